import { nextTurn } from '#platform';
import type { Codec, Context, Frame } from '../../codec/codec.js';
import type { TransportError } from '../../errors.js';
import {
  cancellation,
  closedError,
  failureResponse,
  isRequest,
  isResponse,
  LISTEN,
  type Message,
} from '../../mcp/message.js';
import { frameOfFailure } from '../failures.js';
import { BaseTransport } from '../base.js';
import type { AcceptedTransport } from '../connections.js';
import type { AuthInfo } from '../types.js';
import { within } from '../within.js';
import type { IncomingCall } from './types.js';

/** A server's end of one call, on every wire with a call per request. It delivers one message, and ends with the answer. */
export class ServedCall extends BaseTransport implements AcceptedTransport {
  readonly isCall = true;
  namedRevision: string | undefined;
  private readonly incoming: IncomingCall;
  private readonly codec: Codec;
  private readonly context: Context;
  private isOver = false;

  /** `context` is for what the server sends. */
  constructor(
    incoming: IncomingCall,
    message: Message,
    codec: Codec,
    context: Context,
    authInfo: AuthInfo | undefined,
  ) {
    super(authInfo);
    this.incoming = incoming;
    this.codec = codec;
    this.context = context;
    if (isRequest(message)) [context.id, context.method] = [message.id, message.method];
    this.deliver(message);
  }

  async send(message: Message): Promise<void> {
    if (this.isOver) throw closedError();
    if (isResponse(message)) return this.answer(message);
    const frame = this.incoming.takes(message) && this.codec.toFrame(message, this.context);
    if (frame) await this.incoming.write(frame);
  }

  async close(): Promise<void> {
    this.abort();
  }

  abort(error?: TransportError): void {
    if (!this.isOver) this.incoming.abort(error);
    // A server that has not started by now has turned the call down, and must not be given its message.
    const isUnwanted = !this.isStarted;
    this.isOver = this.isStarted = true;
    this.finish(isUnwanted);
  }

  async settle(ms: number): Promise<void> {
    const { id, method } = this.context;
    if (!this.isOver && id !== undefined && method !== LISTEN) await within(ms, this.ended);
  }

  /** The client has cancelled, gone away, or run past its deadline. */
  cancel(reason: string): void {
    if (this.isOver) return;
    if (this.context.id !== undefined) this.deliver(cancellation(this.context.id, reason));
    this.endAfter(nextTurn);
  }

  /** Sends nothing more from now, and closes when `wait` says so. */
  endAfter(wait: (close: () => void) => void): void {
    this.isOver = true;
    wait(() => this.finish());
  }

  private answer(response: Message): void {
    const { id } = this.context;
    // A stream that only carries notifications has no request to answer.
    if (id === undefined) return;
    this.endAfter(queueMicrotask);
    let frame: Frame | undefined;
    try {
      frame = this.codec.toFrame(response, this.context);
    } catch (error) {
      // The client is waiting for this answer, so it gets the reason instead.
      endWithFailure(this.incoming, this.codec, failureResponse(id, error as TransportError), this.context);
      if (this.incoming.reportsUnsentAnswer) return this.report(error as Error);
      throw error;
    }
    this.incoming.end(frame, response);
  }
}

export function endWithFailure(
  incoming: IncomingCall,
  codec: Codec,
  failure: Message,
  context: Context,
): void {
  incoming.end(frameOfFailure(codec, failure, context), failure);
}
