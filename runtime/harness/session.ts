import { migratePlan } from '../../generator/ir/migrate.js';
import { callsOf, travels, type Plan } from '../../generator/ir/plan.js';
import { setTimeout } from 'node:timers/promises';
import type { Catalogue } from '../mcp/catalogue/types.js';
import { isModern, REVISIONS } from '../mcp/era.js';
import {
  otherSide,
  PROGRESS,
  subscriptionPath,
  memberAt,
  withMember,
  type Message,
  type RequestId,
  type Side,
} from '../mcp/message.js';
import { withRelated, withStructuredAsText } from '../transport/exchange/members.js';
import { rulesFor, type MethodExchange } from '../../spec/wire/exchange.js';
import { hideCapabilities } from '../transport/lifecycle/capabilities.js';
import { NotApplicable, type Attempt } from './check.js';
import { copyOf } from './copy.js';
import { catalogueFor } from './corpus.js';
import { Ends, type Arrival } from './ends.js';
import { expectNoBigint, expectOneKind, expectSame, expectSameOrder, preview, Violation } from './expect.js';
import { carriedPart } from './fates.js';
import { replaceAt } from './mutate.js';
import { callSample, toolResultSample } from './plain-samples.js';
import { fullest, methodSamples, only, type Sample } from './samples.js';
import type { AnyTransport, Subject } from './subject.js';
import { RenamedTokens } from './tokens.js';

/** A message that is fit to send, and what should come out at the other end. */
export interface Parcel {
  name: string;
  from: Side;
  method?: string;
  message: Message;
  expected: Message;
}

/** A request that has arrived, and is waiting for its answer. */
export interface ArrivedRequest extends Arrival {
  parcel: Parcel;
}

export const OPENING = ['initialize', 'notifications/initialized', 'server/discover'];

export function revisionsOf({ revisions, mapping }: Subject): string[] {
  return revisions ?? mapping?.revisions ?? [...REVISIONS];
}

/** A conversation at one revision, in which each message is compared with what should arrive. */
export class Session extends Ends {
  readonly subject: Subject;
  readonly revision: string;
  readonly catalogue: Catalogue;
  /** What this session had to leave out, and why. */
  readonly untested = new Set<string>();
  private lastId = 100;
  private readonly mapping: Plan | undefined;
  private readonly tokens: RenamedTokens | undefined;

  constructor(subject: Subject, revision: string) {
    super(subject.timeoutMs);
    this.subject = subject;
    this.revision = revision;
    this.mapping = subject.mapping && migratePlan(subject.mapping);
    this.catalogue = catalogueFor(revision, subject.mapping);
    const mode = subject.mapping?.exchange?.progressTokens;
    this.tokens = mode && new RenamedTokens(mode);
  }

  get isStateless(): boolean {
    return this.subject.mapping?.methods.some(({ rpc }) => rpc) ?? false;
  }

  /** grpc-js takes several times as long for a message as other wires do, so the counts are smaller on it. */
  get isGrpc(): boolean {
    return this.tap.route === 'grpc:';
  }

  get hasStreamPerRequest(): boolean {
    return this.subject.streamPerRequest ?? (this.client.hasPerRequestStream === true || this.tap.sawPost);
  }

  /** Whether an id means the same at both ends, and may be quoted or left out. */
  get passesIdsOn(): boolean {
    return !this.hasStreamPerRequest && (this.subject.mapping?.ids ?? 'carried') === 'carried';
  }

  /** Whether every message is to arrive as it was sent, however odd. */
  get isLossless(): boolean {
    const { mapping } = this.subject;
    return !mapping || (mapping.embeds && mapping.losses.length === 0 && mapping.ids === 'carried');
  }

  get seed(): number {
    return this.subject.seed ?? 1;
  }

  newId(): number {
    return ++this.lastId;
  }

  travels(method: string, from: Side): boolean {
    const { mapping } = this.subject;
    const declared = mapping?.methods.find(({ name }) => name === method);
    if (!mapping) return true;
    // What a server says, it says here during a tool call.
    const calls = callsOf(mapping);
    const call = calls?.notifications
      ? undefined
      : calls?.rpcs.find(({ methods }) => methods.includes('tools/call'));
    const fitsCall =
      from === 'client' || (call?.notifications.some((each) => each === method || each === '*') ?? true);
    // A client's progress is about a server's request, and none is open when it is sent here.
    const hasOwner = !(this.tokens && method === PROGRESS && from === 'client');
    return (
      travels(declared ?? mapping.otherMethods, from) &&
      fitsCall &&
      hasOwner &&
      !this.exchangeOf(method)?.unanswered
    );
  }

  private exchangeOf(method: unknown): MethodExchange | undefined {
    const exchange = this.subject.mapping?.exchange;
    return exchange && rulesFor(exchange, method);
  }

  /** Undefined if the mapping does not carry the sample. Parts that it refuses are cut out. */
  parcel(
    sample: Omit<Sample, 'revision'>,
    id: RequestId | undefined = sample.message.id === undefined ? undefined : this.newId(),
  ): Parcel | undefined {
    const { mapping } = this;
    const { name, from, method } = sample;
    const message = id === undefined ? sample.message : { ...sample.message, id };
    if (!mapping) return { name, from, method, message, expected: copyOf(message) };
    if (typeof message.method === 'string' && !this.travels(message.method, from)) return undefined;
    // Where pages are gathered, a cursor would have the server asked again.
    const whole = this.exchangeOf(method)?.gather
      ? replaceAt(message, ['result', 'nextCursor'], undefined)
      : message;
    const numbered = mapping.ids === 'carried' || id === undefined ? whole : { ...whole, id: 1 };
    const carry = (onWire: Message): ReturnType<typeof carriedPart> =>
      carriedPart(mapping, { name, from, method, message: onWire, revision: this.revision });
    let carried = carry(this.tokens?.onWire(numbered) ?? numbered);
    if (carried && this.exchangeOf(method)?.structuredAsText)
      carried = carry(withStructuredAsText(carried.sample.message));
    if (!carried) return undefined;
    // A mapping may declare that an id is lost, such as `""` in a field that cannot tell it from none.
    const restored = (each: Message): Message =>
      id === undefined || (mapping.ids === 'carried' && each.id === undefined) ? each : { ...each, id };
    const expected = mapping.lifecycle
      ? hideCapabilities(carried.arrives, method, mapping.lifecycle)
      : carried.arrives;
    const pair: [Message, Message] = [restored(carried.sample.message), restored(copyOf(expected))];
    const both = this.tokens ? this.tokens.restore(message, ...pair) : pair;
    return both && { name, from, method, message: both[0], expected: both[1] };
  }

  /** A request of the client's, with the `_meta` that the revision needs. */
  request(name: string, method: string, params: object, id?: RequestId): Parcel | undefined {
    return this.parcel(callSample(name, 'client', this.revision, { id: 1, method, params }), id);
  }

  /** A call of a tool, for checks that only need something in flight. */
  toolCall(name: string, args: object = {}, id?: RequestId): Parcel {
    const meta = this.tokens && {
      _meta: { progressToken: this.lastId % 2 ? this.lastId : String(this.lastId) },
    };
    const parcel = this.request(name, 'tools/call', { name: 'probe', arguments: args, ...meta }, id);
    if (!parcel) throw new NotApplicable('the mapping does not carry tools/call');
    return parcel;
  }

  toolResult(name: string, text = 'done'): Omit<Sample, 'revision'> {
    return toolResultSample(name, this.revision, { content: [{ type: 'text', text }] });
  }

  /** The next message at `side`. What only the lifecycle adapter made is passed over. */
  async next(side: Side, name: string): Promise<Arrival> {
    const arrival = await this.until(name, 'it never arrived', () => this.inbox[side].shift());
    return this.subject.mapping?.lifecycle?.local.includes(arrival.message.method as string)
      ? this.next(side, name)
      : arrival;
  }

  compare({ name, expected }: Parcel, message: Message): void {
    const { mapping } = this.subject;
    const arrived = this.tokens?.comparable(message) ?? message;
    let wanted = this.tokens?.comparable(expected) ?? expected;
    if (mapping && mapping.ids !== 'carried' && arrived.method !== undefined && arrived.id !== undefined)
      wanted = { ...wanted, id: arrived.id };
    // On such wires an id that is quoted follows the request that it names.
    const quoted = subscriptionPath(arrived);
    if ((this.isStateless || mapping?.ids === 'numbered') && memberAt(arrived, ...quoted) !== undefined)
      wanted = withMember(wanted, quoted, memberAt(arrived, ...quoted));
    if (
      (this.isStateless || mapping?.lifecycle?.local.includes('server/discover')) &&
      isModern(this.revision) &&
      wanted.result
    ) {
      const added = ['resultType', 'ttlMs', 'cacheScope'].map((key) => [key, memberAt(arrived.result, key)]);
      wanted = { ...wanted, result: { ...Object.fromEntries(added), ...wanted.result } };
    }
    expectSame(name, wanted, arrived);
    expectSameOrder(name, wanted, arrived);
  }

  /** Sends a parcel, and waits for it to arrive. One from the server goes out during the request `during`. */
  async deliver(parcel: Parcel, during?: Arrival, attempt?: Attempt): Promise<ArrivedRequest> {
    const via: AnyTransport = parcel.from === 'client' ? this.client : (during?.via ?? this.servers.at(-1)!);
    const before = copyOf(parcel.message);
    const isRelated = during && parcel.message.method !== undefined;
    let failure: Error | undefined;
    void this.post(
      via,
      parcel.message,
      isRelated ? { relatedRequestId: during.message.id as RequestId } : undefined,
    ).then((error) => (failure = error));
    await this.until(
      parcel.name,
      'it never arrived',
      () => this.inbox[otherSide(parcel.from)].length > 0 || failure,
    );
    if (failure) throw new Violation(parcel.name, `send failed: ${failure.message.slice(0, 200)}`);
    const arrival = await this.next(otherSide(parcel.from), parcel.name);
    this.tokens?.noteCall(parcel.message, arrival.message);
    const check = (): void => {
      this.compare(parcel, arrival.message);
      expectNoBigint(parcel.name, arrival.message);
      expectOneKind(parcel.name, arrival.message);
      expectSame(`${parcel.name}, as its sender holds it after send`, before, parcel.message);
    };
    await (attempt ? attempt(check) : check());
    return { ...arrival, parcel };
  }

  /** The parcel that answers a request: with the id that arrived, to come back with the id that was sent. */
  answerTo(request: ArrivedRequest, sample: Omit<Sample, 'revision'>): Parcel | undefined {
    const parcel = this.parcel(sample, request.message.id as RequestId);
    const { id, method, params } = request.parcel.message;
    const related = this.exchangeOf(method)?.fromRequest ?? [];
    if (!parcel) return undefined;
    const expected = withRelated(parcel.expected, params, related);
    return { ...parcel, expected: expected.id === undefined ? expected : { ...expected, id } };
  }

  /** Answers with the sample or, if the mapping does not carry that, with an error. Tells whether it was the sample. */
  async answer(
    request: ArrivedRequest,
    sample: Omit<Sample, 'revision'>,
    attempt?: Attempt,
  ): Promise<boolean> {
    const error = { jsonrpc: '2.0', id: 1, error: { code: -32603, message: 'no result' } };
    const wanted = this.answerTo(request, sample);
    const parcel = wanted ?? this.answerTo(request, { ...sample, message: error });
    if (parcel) await this.deliver(parcel, request, attempt);
    return wanted !== undefined;
  }

  /** One plain exchange, to show that the connection works. */
  async exchange(name: string): Promise<void> {
    await this.answer(
      await this.deliver(this.toolCall(`${name}: request`)),
      this.toolResult(`${name}: result`),
    );
  }

  async open(style = fullest(5)): Promise<void> {
    const samples = methodSamples(only(this.catalogue, OPENING), [style]);
    for (const method of OPENING) {
      const { calls, results } = samples.find((each) => each.method.name === method) ?? {};
      const parcel = calls && this.parcel(calls.at(-1)!);
      const request = parcel && (await this.deliver(parcel));
      if (request && results![0]) await this.answer(request, results!.at(-1)!);
      this.client.setProtocolVersion?.(this.revision);
    }
  }

  /** Fails if anything is left over, such as a message that came twice. */
  async expectQuiet(): Promise<void> {
    await setTimeout(20);
    const local = this.subject.mapping?.lifecycle?.local ?? [];
    const extra = [...this.inbox.client, ...this.inbox.server].find(
      ({ message }) => !local.includes(message.method as string),
    );
    if (extra) throw new Violation(preview(extra.message), 'it arrived, but was not sent, or not twice');
  }
}
