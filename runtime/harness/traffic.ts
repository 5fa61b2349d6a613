import { setTimeout } from 'node:timers/promises';
import { callsOf } from '../../generator/ir/plan.js';
import { findPath, type JsonPath } from '../json-value.js';
import {
  isRequest,
  LOG,
  otherSide,
  PROGRESS,
  type Message,
  type RequestId,
  type Side,
} from '../mcp/message.js';
import type { SendOptions } from '../transport/types.js';
import { NotApplicable } from './check.js';
import type { Arrival } from './ends.js';
import { valueAt, Violation } from './expect.js';
import { replaceAt } from './mutate.js';
import { callSample, PLAIN_METHOD, requestHolding, resultHolding, SIDES } from './plain-samples.js';
import { Random } from './random.js';
import type { Sample } from './samples.js';
import type { ArrivedRequest, Parcel, Session } from './session.js';
import type { AnyTransport } from './subject.js';
import { times } from './values.js';

export type Kind = 'notification' | 'request' | 'result' | 'error';

/** A parcel with its way out. */
export interface Outgoing extends Parcel {
  via: AnyTransport;
  options?: SendOptions;
}

/** A parcel with a place for a text. Copying it spares asking the mapping about each of thousands of messages. */
interface Template {
  parcel: Parcel;
  sentAt: JsonPath;
  arrivesAt: JsonPath;
}

const ENDURANCE_MS = 20_000;

const PLACE = 'the text goes here';

/** Each text starts with a label such as `#000042#`, which tells its message from all others. */
const LABEL = /^#\d{6}#/;

function labelOf(message: Message): string | undefined {
  const path = findPath(message, (value) => typeof value === 'string' && LABEL.test(value));
  return path && LABEL.exec(valueAt(message, path) as string)![0];
}

/** Makes plain messages of every kind from either side, sends many at once, and checks what arrives. */
export class Traffic {
  readonly session: Session;
  readonly random: Random;
  /** A call that stays open, as only then does every transport let a server speak. */
  readonly held: ArrivedRequest;
  private readonly templates = new Map<string, Template[]>();
  private serial = 0;
  private failure: Violation | undefined;

  private constructor(session: Session, held: ArrivedRequest) {
    this.session = session;
    this.random = new Random(session.seed);
    this.held = held;
  }

  static async on(session: Session): Promise<Traffic> {
    return new Traffic(session, await session.deliver(session.toolCall('a call to hold open')));
  }

  async finish(): Promise<void> {
    await this.session.answer(this.held, this.session.toolResult('the result of the call held open'));
  }

  /** Answers the held call, for a check that sends notifications with no request in flight. */
  async finishEarly(from: Side): Promise<void> {
    if (
      this.session.subject.mapping?.exchange?.progressTokens &&
      this.template('notification', from)?.parcel.method === PROGRESS
    )
      throw new NotApplicable(`the mapping carries the ${from}'s notifications only during a request`);
    await this.finish();
  }

  end(side: Side): AnyTransport {
    return side === 'client' ? this.session.client : this.held.via;
  }

  get hasEnded(): boolean {
    return SIDES.some((side) => this.session.closes.has(this.end(side)));
  }

  /** Whether the requests and notifications of one side share a stream. */
  keepsOrder(from: Side): boolean {
    return from === 'client'
      ? !this.session.hasStreamPerRequest
      : !callsOf(this.session.subject.mapping)?.notifications;
  }

  /** Whether `from` opens a stream for each of its messages. */
  callsEachTime(from: Side): boolean {
    return from === 'client' && this.session.hasStreamPerRequest;
  }

  /** Whether the mapping carries such a message with a text in it. If not, the report says so. */
  carries(kind: Kind, from: Side): boolean {
    const isCarried = this.template(kind, from) !== undefined;
    if (!isCarried) this.session.untested.add(this.lack(kind, from));
    return isCarried;
  }

  /** Whether requests of `from`'s can be made and answered. */
  canAsk(from: Side): boolean {
    return this.carries('request', from) && this.carries('result', otherSide(from));
  }

  newLabel(): string {
    return `#${String(++this.serial).padStart(6, '0')}#`;
  }

  route(parcel: Parcel): Outgoing {
    const options =
      parcel.from === 'server' ? { relatedRequestId: this.held.message.id as RequestId } : undefined;
    return { ...parcel, via: this.end(parcel.from), options };
  }

  /** `sort` chooses between progress and a log, where the side can send both. */
  notification(from: Side, text = '', sort = 0): Outgoing {
    const parcel = this.stamp('notification', from, text, sort);
    // MCP wants progress to grow.
    for (const { params } of [parcel.message, parcel.expected] as { params: { progress?: number } }[])
      if (params.progress !== undefined) params.progress = this.serial;
    return this.route(parcel);
  }

  request(from: Side, text = '', id: RequestId = this.session.newId()): Outgoing {
    const parcel = this.stamp('request', from, text);
    parcel.message.id = parcel.expected.id = id;
    return this.route(parcel);
  }

  /** A notification or, if the mapping carries none from that side, a request. */
  call(from: Side, text = '', sort = 0): Outgoing {
    return this.template('notification', from)
      ? this.notification(from, text, sort)
      : this.request(from, text);
  }

  answer(
    { parcel: request, message, via }: ArrivedRequest,
    text = '',
    kind: 'result' | 'error' = 'result',
  ): Outgoing {
    const from = otherSide(request.from);
    const parcel = this.stamp(kind === 'error' && this.carries(kind, from) ? kind : 'result', from, text);
    parcel.message.id = message.id;
    parcel.expected.id = request.message.id;
    return { ...parcel, via };
  }

  /** Opens requests a hundred at a time, as a listener queues only so many new connections. */
  async openRequests(from: Side, count: number): Promise<ArrivedRequest[]> {
    const open: ArrivedRequest[] = [];
    while (open.length < count)
      open.push(...(await this.pass(times(Math.min(100, count - open.length), () => this.request(from)))));
    return open;
  }

  /** One message of each kind that `from` can send. Each is an object of its own. */
  async oneOfEach(from: Side, text = ''): Promise<Outgoing[]> {
    const peer = otherSide(from);
    const owed = this.canAsk(peer) ? await this.openRequests(peer, 2) : [];
    // Some wires put an error's text in a header, which has a limit of its own.
    const errorText = this.session.hasStreamPerRequest ? '' : text;
    return [
      ...(this.carries('notification', from) ? [this.notification(from, text)] : []),
      ...(this.canAsk(from) ? [this.request(from, text)] : []),
      ...owed.map((request, index) =>
        index ? this.answer(request, errorText, 'error') : this.answer(request, text),
      ),
    ].map((parcel) => ({ ...parcel, message: structuredClone(parcel.message) }));
  }

  /** Starts a send that must succeed. */
  async post({ name, via, message, options }: Outgoing): Promise<void> {
    const error = await this.session.post(via, message, options);
    if (error) this.failure ??= new Violation(name, `send failed: ${error.message.slice(0, 200)}`);
  }

  /** Starts sends that may fail. They are held back for a moment, so that their receiver reads them together. */
  async postInOneChunk(parcels: Outgoing[]): Promise<void> {
    const release = this.session.tap.hold(parcels[0]!.from);
    for (const { via, message, options } of parcels) void this.session.post(via, message, options);
    await setTimeout(10);
    release();
  }

  /** Waits for parcels of one sender, in their order if the wire has one. */
  async receive(parcels: Parcel[]): Promise<ArrivedRequest[]> {
    const [first] = parcels;
    if (!first) return [];
    const { session } = this;
    const side = otherSide(first.from);
    const hasAnswers = parcels.some(({ message }) => message.method === undefined);
    const isOrdered = this.keepsOrder(first.from) && !(hasAnswers && session.hasStreamPerRequest);
    const byLabel = new Map(isOrdered ? [] : parcels.map((each) => [labelOf(each.expected), each]));
    const arrivals: ArrivedRequest[] = [];
    for (const due of parcels) {
      const name = isOrdered ? due.name : `one of ${parcels.length} messages from the ${due.from}`;
      if (session.inbox[side].length === 0)
        await session.until(name, 'it never arrived', () => session.inbox[side].length > 0 || this.failure);
      if (this.failure) throw this.failure;
      const arrival = await session.next(side, name);
      const parcel = isOrdered ? due : (byLabel.get(labelOf(arrival.message)) ?? due);
      this.compare(parcel, arrival.message);
      arrivals.push({ ...arrival, parcel });
    }
    if (!isOrdered) this.expectEachOnce(parcels, arrivals);
    return arrivals;
  }

  /** Sends parcels of one sender without waiting between them, and then receives them. */
  pass(parcels: Outgoing[]): Promise<ArrivedRequest[]> {
    for (const parcel of parcels) void this.post(parcel);
    return this.receive(parcels);
  }

  /** Answers those of the arrivals that are plain requests. */
  async answerAll(arrivals: ArrivedRequest[]): Promise<void> {
    const requests = arrivals.filter(({ message }) => isRequest(message));
    await this.pass(requests.map((request) => this.answer(request)));
  }

  /** Passes parcels, and answers the requests among them. */
  async complete(parcels: Outgoing[]): Promise<void> {
    await this.answerAll(await this.pass(parcels));
  }

  /** After a failure the connection may end. If it stays open, it must still carry messages both ways. */
  async expectGoesOnOrCloses(first: Side, when: string): Promise<void> {
    const { session } = this;
    for (const from of [first, otherSide(first)]) {
      if (this.hasEnded || !this.template('notification', from)) continue;
      const parcel = this.notification(from);
      const name = `${parcel.name}, ${when}`;
      const inbox = session.inbox[otherSide(from)];
      const find = (): Arrival | undefined =>
        inbox.find(({ message }) => labelOf(message) === labelOf(parcel.expected));
      void session.post(parcel.via, parcel.message, parcel.options);
      await session.until(
        name,
        'it never arrived, and the connection stayed open',
        () => find() ?? this.hasEnded,
      );
      const arrival = find();
      if (!arrival) continue;
      inbox.splice(inbox.indexOf(arrival), 1);
      session.compare({ ...parcel, name }, arrival.message);
    }
  }

  /** Repeats a round of `step` units until `total` have passed, or the subject's time for it is up. */
  async endure(total: number, step: number, unit: string, round: () => Promise<void>): Promise<void> {
    const deadline = Date.now() + (this.session.subject.enduranceMs ?? ENDURANCE_MS);
    let done = 0;
    do await round();
    while ((done += step) < total && Date.now() < deadline);
    if (done < total)
      this.session.untested.add(`more than ${done} ${unit} each way: \`enduranceMs\` ran out`);
  }

  private compare(parcel: Parcel, message: Message): void {
    try {
      this.session.compare(parcel, message);
    } catch (error) {
      const [due, came] = [parcel.expected, message].map(labelOf);
      if (!came || came === due) throw error;
      throw new Violation(
        parcel.name,
        `message ${came} came in its place: one was lost, repeated or overtaken`,
      );
    }
  }

  private expectEachOnce(parcels: Parcel[], arrivals: ArrivedRequest[]): void {
    const arrived = new Set(arrivals.map(({ parcel }) => parcel));
    const missing = parcels.find((parcel) => !arrived.has(parcel));
    if (missing) throw new Violation(missing.name, 'another message came twice in its place');
  }

  private lack(kind: Kind, from: Side): string {
    return `${kind}s from the ${from}: the mapping carries none that holds a text`;
  }

  private stamp(kind: Kind, from: Side, text: string, sort = 0): Parcel {
    const template = this.template(kind, from, sort);
    if (!template) throw new NotApplicable(this.lack(kind, from));
    const { parcel, sentAt, arrivesAt } = template;
    const label = this.newLabel();
    return {
      name: `the ${from}'s ${kind} ${label}`,
      from,
      method: parcel.method,
      message: replaceAt(parcel.message, sentAt, label + text),
      expected: replaceAt(parcel.expected, arrivesAt, label + text),
    };
  }

  private template(kind: Kind, from: Side, sort = 0): Template | undefined {
    const key = `${kind} ${from}`;
    const templates = this.templates.get(key) ?? this.makeTemplates(kind, from);
    this.templates.set(key, templates);
    // Where tokens are renamed, progress is only a last resort.
    return templates[this.session.subject.mapping?.exchange?.progressTokens ? 0 : sort % templates.length];
  }

  private makeTemplates(kind: Kind, from: Side): Template[] {
    return this.samples(kind, from).flatMap((sample) => {
      const parcel = this.session.catalogue.methods.has(sample.method!) && this.session.parcel(sample);
      if (!parcel) return [];
      const [sentAt, arrivesAt] = [parcel.message, parcel.expected].map((each) =>
        findPath(each, (value) => value === PLACE),
      );
      return sentAt && arrivesAt ? [{ parcel, sentAt, arrivesAt }] : [];
    });
  }

  /** The messages that could serve as a template, the best first. */
  private samples(kind: Kind, from: Side): Sample[] {
    const { revision, catalogue, subject } = this.session;
    if (kind === 'request') return [requestHolding(kind, from, revision, { text: PLACE })];
    if (kind === 'result') return [resultHolding(kind, from, revision, PLACE)];
    if (kind === 'error') {
      const message = { jsonrpc: '2.0', id: 1, error: { code: -32603, message: PLACE } };
      return [{ name: kind, from, method: PLAIN_METHOD[otherSide(from)], revision, message }];
    }
    const progress = { method: PROGRESS, params: { progressToken: 1, progress: 1, message: PLACE } };
    const log = { method: LOG, params: { level: 'info', data: PLACE } };
    // Where tokens are renamed, progress depends on which other requests are open.
    return (subject.mapping?.exchange?.progressTokens ? [log, progress] : [progress, log])
      .filter(({ method }) => catalogue.methods.get(method)?.from.includes(from))
      .map((call) => callSample(kind, from, revision, call));
  }
}
