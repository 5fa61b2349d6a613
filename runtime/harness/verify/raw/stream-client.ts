import { isObject } from '../../../json-value.js';
import { describeError, type TransportError } from '../../../errors.js';
import { preview, Violation } from '../../expect.js';
import {
  ErrorCode,
  errorResponse,
  isId,
  isRequest,
  type Request,
  type RequestId,
} from '../../../mcp/message.js';
import { connectTimeout } from '../../../transport/client.js';
import { within } from '../../../transport/within.js';
import { HARMLESS } from '../requests.js';
import { cameEmbedded } from '../route.js';
import { RawClient, type Answer, type Question } from './client.js';
import type { Ending, Link, LinkEvents } from './link.js';

/** A server that floods us must not fill the memory. */
const MOST_UNCLAIMED = 1000;

const FAREWELL_MS = 1000;

/** The raw client of every binding that has connections. */
export class StreamClient extends RawClient {
  link!: Link;
  ending: Ending | undefined;
  /** Answers that no request has taken. */
  readonly unclaimed: Answer[] = [];
  /** Requests that have had their answer. */
  readonly answeredIds = new Set<unknown>();
  /** How many frames held several answers. */
  batchesHeard = 0;
  private readonly sentIds = new Set<unknown>();
  /** The last frame that could not be read, until a wait fails for it. */
  private unreadable: string | undefined;
  /** An answer without an id may then be to what needs no answer, and not to the next request. */
  private hasJustPosted = false;
  private wake = (): void => {};

  get isOpen(): boolean {
    return this.ending === undefined;
  }

  get denial(): TransportError | undefined {
    return this.ending?.denial;
  }

  async connect(open: (events: LinkEvents) => Link | Promise<Link>): Promise<this> {
    const opening = (async () =>
      open({
        onFrame: (bytes) => this.receive(bytes),
        onFault: (problem) => this.noteFault(problem),
        onEnd: (ending) => {
          this.ending ??= ending;
          this.wake();
        },
      }))();
    if (!(await within(this.target.timeoutMs, opening))) {
      opening.then((link) => link.drop()).catch(() => {});
      throw connectTimeout(this.target.timeoutMs);
    }
    this.link = await opening;
    return this;
  }

  /** With no other request in flight, an answer with a wrong id is still this one's. The check of ids judges it. */
  ask(question: Question, send = (bytes: Uint8Array): void => this.link.send(bytes)): Promise<Answer> {
    const frame = this.frameOf(question);
    const earlier = new Set(this.unclaimed);
    this.sentIds.add(question.request.id);
    send(frame.bytes);
    const couldBeIts = (answer: Answer): boolean =>
      !earlier.has(answer) &&
      (isId(answer.message.id) ? !this.sentIds.has(answer.message.id) : !this.hasJustPosted);
    return this.answerTo(question, couldBeIts, this.patienceFor(frame));
  }

  async askAll(
    questions: Question[],
    send = (frames: Uint8Array[]): void => frames.forEach((frame) => this.link.send(frame)),
  ): Promise<Answer[]> {
    for (const { request } of questions) this.sentIds.add(request.id);
    send(questions.map((question) => this.frameOf(question).bytes));
    const answers: Answer[] = [];
    for (const question of questions) answers.push(await this.answerTo(question));
    return answers;
  }

  leaveOpen(request: Request): () => boolean {
    this.sentIds.add(request.id);
    this.link.send(this.frameOf({ name: request.method, request }).bytes);
    return () => !this.unclaimed.some(({ message }) => message.id === request.id);
  }

  async notify(method: string, params?: object): Promise<void> {
    const frame = this.carries(method) && this.encode({ jsonrpc: '2.0', method, ...(params && { params }) });
    if (frame) await this.post(frame.bytes);
  }

  /** Sends a frame that needs no answer: a notification, or an answer with this `id`. */
  async post(bytes: Uint8Array, id?: RequestId): Promise<void> {
    if (id !== undefined) this.sentIds.add(id);
    this.hasJustPosted = true;
    this.link.send(bytes);
    // Once this is answered, an error without an id is no longer about that frame. Other checks judge the answer.
    const request = HARMLESS.map((each) => this.tryRequest(each)).findLast(Boolean);
    if (request) await this.ask({ name: request.method, request }).catch(() => {});
    this.hasJustPosted = false;
  }

  /** Undefined if the connection is still open after `ms`. */
  ended(ms = this.target.timeoutMs): Promise<Ending | undefined> {
    return this.until(() => this.ending, ms);
  }

  drop(): void {
    this.link.drop();
    this.ending ??= { how: 'our own close', isOrderly: false };
  }

  override async close(): Promise<void> {
    if (this.isOpen) this.link.end();
    await this.ended(FAREWELL_MS);
    this.drop();
  }

  private async answerTo(
    { name, request: { id } }: Question,
    couldBeIts: (answer: Answer) => boolean = () => false,
    ms = this.target.timeoutMs,
  ): Promise<Answer> {
    const find = (): Answer | undefined =>
      this.unclaimed.find(({ message }) => message.id === id) ?? this.unclaimed.find(couldBeIts);
    await this.until(() => find() ?? this.ending ?? this.unreadable, ms);
    const answer = find();
    if (!answer) throw new Violation(name, this.whyUnanswered(id, ms));
    this.unclaimed.splice(this.unclaimed.indexOf(answer), 1);
    this.answeredIds.add(id);
    return answer;
  }

  private whyUnanswered(id: unknown, ms: number): string {
    const { unreadable, ending } = this;
    this.unreadable = undefined;
    if (unreadable) return unreadable;
    if (ending) return `no answer came, as the connection ended with ${ending.how}`;
    const other = this.unclaimed.at(-1);
    const instead = other ? `; the last that came was ${preview(other.message)}` : '';
    return `no answer with the id ${preview(id)} came in ${ms} ms${instead}`;
  }

  private async until<T>(find: () => T | undefined, ms: number): Promise<T | undefined> {
    const deadline = Date.now() + ms;
    while (find() === undefined && Date.now() < deadline)
      await within(deadline - Date.now(), new Promise<void>((resolve) => (this.wake = resolve)));
    return find();
  }

  private receive(bytes: Uint8Array): void {
    const { binding, plan, options } = this.target;
    try {
      const context = { ...this.context('server', {}), maxMessageBytes: options.maxMessageBytes };
      const decoded: unknown = binding.wire.codec.decode(bytes, context);
      if (Array.isArray(decoded)) this.batchesHeard++;
      for (const message of [decoded].flat()) this.take(message, cameEmbedded(plan, bytes));
    } catch (error) {
      this.unreadable = `the server sent a malformed frame: ${describeError(error)}`;
      this.noteFault(this.unreadable);
    }
    this.wake();
  }

  private take(message: unknown, isEmbedded: boolean): void {
    if (!isObject(message)) throw new Error('a message is a JSON object');
    if (isRequest(message)) this.answerServer(message);
    else if (message.method === undefined && this.unclaimed.length < MOST_UNCLAIMED)
      this.unclaimed.push({ message, isEmbedded });
  }

  private answerServer(request: Request): void {
    const { id, method } = request;
    const answer =
      method === 'ping'
        ? { jsonrpc: '2.0', id, result: {} }
        : errorResponse(id, ErrorCode.methodNotFound, 'this client has no capabilities');
    const context = { ...this.context('client', request), method };
    try {
      this.link.send(this.target.binding.wire.codec.encode(answer, context));
    } catch {
      // The mapping has no place for the answer, or we have ended our side. Neither is the server's fault.
    }
  }
}
