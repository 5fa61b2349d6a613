import { randomUUID } from 'node:crypto';
import type { Context } from '../../codec/codec.js';
import { printJsonBytes } from '../../codec/json/text.js';
import { TransportError } from '../../errors.js';
import {
  CANCELLED,
  cancelledId,
  closedError,
  ErrorCode,
  failureResponse,
  isId,
  isRequest,
  isResponse,
  memberAt,
  PROGRESS,
  PROGRESS_TOKEN,
  SPONTANEOUS,
  type Message,
  type RequestId,
} from '../../mcp/message.js';
import { shutdownAnswer } from '../../transport/failures.js';
import { BaseTransport, contextFor } from '../../transport/base.js';
import type { AcceptedTransport } from '../../transport/connections.js';
import { InFlight } from '../../transport/in-flight.js';
import type { AuthInfo, SendOptions } from '../../transport/types.js';
import type { Reply } from './reply.js';
import {
  abortStatus,
  httpCodec,
  serverClosedError,
  upstreamStatus,
  type HttpServerOptions,
} from './codec.js';

/** What a server says while the client has no stream open waits, up to this size. */
const MOST_WAITING_BYTES = 4 * 1024 * 1024;

interface AwaitedReply {
  reply: Reply;
  method: string;
  token: unknown;
}

/** A session of the 2025 era: many requests and one GET stream, as one connection. */
export class HttpSession extends BaseTransport implements AcceptedTransport {
  readonly id = randomUUID();
  /** The revision that `initialize` agreed on. */
  revision: unknown;
  private readonly options: HttpServerOptions;
  private readonly context: Context;
  private readonly open = new InFlight<AwaitedReply>();
  private stream: Reply | undefined;
  private waiting: Uint8Array[] = [];
  private waitingBytes = 0;
  private readonly idle: NodeJS.Timeout;
  private wanted: { promise: Promise<void>; resolve: () => void } | undefined;
  private isDraining = false;
  private isOver = false;

  constructor(options: HttpServerOptions, authInfo: AuthInfo | undefined, idleMs: number) {
    super(authInfo);
    this.options = options;
    this.context = contextFor('server', options);
    const isInUse = (): boolean =>
      Boolean(this.stream?.isOpen) || [...this.open.values()].some(({ reply }) => reply.isOpen);
    this.idle = setTimeout(() => (isInUse() ? this.idle.refresh() : void this.close()), idleMs).unref();
  }

  /** A promise while the session takes no more. */
  get room(): Promise<void> | undefined {
    return this.wanted?.promise;
  }

  /** Takes the messages of one POST. `reply` is for those that are requests. */
  post(messages: Message[], reply: Reply | undefined): void {
    this.idle.refresh();
    for (const message of messages) {
      const cancelled = cancelledId(message);
      if (cancelled !== undefined) this.conclude(cancelled, undefined);
      if (isRequest(message)) {
        const objection = this.objection(message.id);
        if (objection) {
          reply!.answer(this.encode(objection));
          continue;
        }
        this.open.set(message.id, {
          reply: reply!,
          method: message.method,
          token: memberAt(message, ...PROGRESS_TOKEN),
        });
      }
      this.deliver(message);
    }
    if (reply?.canStream && reply.isOpen && this.revision) this.sendWaiting(reply);
  }

  /** A new GET stream takes the place of the last, whose client may be long gone. */
  listen(stream: Reply): void {
    this.stream?.abandon();
    this.stream = stream;
    stream.ongone = () => this.idle.refresh();
    stream.startStream();
    this.sendWaiting(stream);
  }

  async send(message: Message, options?: SendOptions): Promise<void> {
    if (this.isOver) throw closedError();
    const bytes = this.encode(message);
    if (isResponse(message)) {
      const isOpening = this.open.get(message.id)?.method === 'initialize' && !this.revision;
      if (isOpening) this.revision = memberAt(message.result, 'protocolVersion') ?? 'unknown';
      this.conclude(message.id, bytes, upstreamStatus(message, this.options));
      if (isOpening && message.error) void this.close();
      return;
    }
    const related = this.open.get(options?.relatedRequestId)?.reply;
    const reply = related?.isOpen && related.canStream ? related : this.streamFor(message);
    if (reply) return reply.event(bytes);
    if (this.waitingBytes > MOST_WAITING_BYTES)
      throw new TransportError('overloaded', 'the client has no stream open for what the server says');
    this.waiting.push(bytes);
    this.waitingBytes += bytes.length;
  }

  async close(): Promise<void> {
    this.abort(serverClosedError());
  }

  abort(error: TransportError): void {
    if (this.isOver) return;
    this.isOver = true;
    for (const [id, { reply }] of this.open)
      reply.answer(
        this.encode(failureResponse(id as number, error, ErrorCode.connectionClosed)),
        abortStatus(error),
      );
    this.open.clear();
    this.stream?.end();
    clearTimeout(this.idle);
    this.open.stopWaiting();
    this.finish();
    this.regulate();
  }

  settle(ms: number): Promise<void> {
    this.isDraining = true;
    return this.open.settle(ms);
  }

  protected override regulate(): void {
    if (this.isFull && !this.isOver) {
      let resolve!: () => void;
      this.wanted ??= { promise: new Promise((done) => (resolve = done)), resolve };
    } else {
      this.wanted?.resolve();
      this.wanted = undefined;
    }
  }

  /** An answer that cannot be sent is replaced by the reason. */
  private encode(message: Message): Uint8Array {
    try {
      return httpCodec.encode(message, this.context);
    } catch (error) {
      if (!isResponse(message) || !isId(message.id)) throw error;
      this.report(error as Error);
      return printJsonBytes(failureResponse(message.id, error as TransportError));
    }
  }

  private objection(id: RequestId): Message | undefined {
    if (this.isDraining || this.isOver) return shutdownAnswer(id);
    if (!this.open.has(id)) return undefined;
    const error = new TransportError('malformed', 'a request with this id is already in flight');
    return failureResponse(id, error, ErrorCode.invalidRequest);
  }

  private conclude(id: unknown, answer: Uint8Array | undefined, status?: number): void {
    this.open.take(id)?.reply.answer(answer, status);
    this.idle.refresh();
  }

  /** A server behind another wire does not say which request it speaks about, but all streams lead to the same client. */
  private streamFor({ method, params }: Message): Reply | undefined {
    const usable = [...this.open.values()].filter(({ reply }) => reply.canStream && reply.isOpen);
    const standing = this.stream?.isOpen ? this.stream : undefined;
    if (method === PROGRESS) {
      return usable.find(({ token }) => token === memberAt(params, 'progressToken'))?.reply ?? standing;
    }
    // Only a ping may come before the answer to `initialize`.
    const during = usable.findLast((open) => open.method !== 'initialize' || method === 'ping')?.reply;
    return SPONTANEOUS.test(String(method)) || method === CANCELLED
      ? (standing ?? during)
      : (during ?? standing);
  }

  private sendWaiting(reply: Reply): void {
    if (this.waiting.length === 0) return;
    for (const bytes of this.waiting.splice(0)) reply.event(bytes)?.catch(() => {});
    this.waitingBytes = 0;
  }
}
