import * as grpc from '@grpc/grpc-js';
import type { Codec, Context, Frame } from '../../codec/codec.js';
import { carriesNotification, NO_STREAM, type Rpc } from '../../codec/protobuf/calls.js';
import { statusDetails } from '../../codec/protobuf/status.js';
import { TransportError } from '../../errors.js';
import {
  cancellation,
  closedError,
  failureResponse,
  isRequest,
  isResponse,
  LISTEN,
  LOG,
  PROGRESS,
  type Message,
} from '../../mcp/message.js';
import { AcceptedEnd } from '../../transport/calls/accepted-end.js';
import { frameOfFailure } from '../../transport/answers.js';
import type { AuthInfo } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import { drained } from '../writable.js';
import { statusFor, writeMetadata } from './shared.js';

/** A call as grpc-js hands it over: with a callback if it is unary. */
export interface IncomingCall {
  call: grpc.ServerWritableStream<Buffer, Uint8Array>;
  reply?: grpc.sendUnaryData<Uint8Array>;
}

export function endWithStatus(
  { call, reply }: IncomingCall,
  code: number,
  details: string,
  trailers?: Record<string, string>,
): void {
  const status = { code, details: statusDetails(details), metadata: writeMetadata(trailers) };
  if (reply) reply(status);
  else call.emit('error', status);
}

/** Ends a call with its answer. */
export function endWithFrame(
  incoming: IncomingCall,
  { bytes, parts, status, metadata }: Omit<Frame, 'route'>,
): void {
  if (status) endWithStatus(incoming, status.code, status.details, metadata);
  else if (incoming.reply) incoming.reply(null, bytes);
  else {
    for (const part of parts ?? [bytes]) incoming.call.write(part);
    incoming.call.end();
  }
}

/** Nothing says when a server has dealt with a notification, so its transport stays open this long. */
const NOTIFICATION_MS = 1000;

/** The server's end of one call: it delivers one message, and ends with the answer. */
export class CallTransport extends AcceptedEnd {
  readonly isCall = true;
  namedRevision: string | undefined;
  /** The same client's stream of notifications, for what this call cannot carry. */
  sideStream: (() => CallTransport | undefined) | undefined;
  private readonly incoming: IncomingCall;
  private readonly rpc: Rpc;
  private readonly codec: Codec;
  private readonly context: Context;

  constructor(
    incoming: IncomingCall,
    rpc: Rpc,
    codec: Codec,
    context: Context,
    authInfo: AuthInfo | undefined,
  ) {
    super(authInfo);
    this.incoming = incoming;
    this.rpc = rpc;
    this.codec = codec;
    this.context = context;
    incoming.call.once('cancelled', () => this.cancelled());
  }

  /** Hands the server the call's message. */
  open(message: Message): void {
    this.deliver(message);
    if (isRequest(message) || !this.rpc.request) return;
    this.isOver = true;
    if (this.incoming.reply) this.incoming.reply(null, new Uint8Array());
    else this.incoming.call.end();
    setTimeout(() => this.end(), NOTIFICATION_MS).unref();
  }

  async send(message: Message): Promise<void> {
    if (this.isOver) throw closedError();
    if (isResponse(message)) return this.answer(message);
    if (message.id !== undefined) {
      throw new TransportError(
        'refused',
        `a stateless wire cannot carry ${String(message.method)} to the client`,
        { path: '$.method' },
      );
    }
    // A handler must not fail because it reported progress on a call that can only answer.
    const isAside = message.method === PROGRESS || message.method === LOG;
    if (isAside && !this.sideStream && !carriesNotification(this.rpc, message.method))
      return this.context.onLoss?.({ path: '$', steps: [], reason: NO_STREAM });
    const frame = this.codec.toFrame(message, this.context);
    const stream = frame?.rpc === this.rpc.name ? this : this.sideStream?.();
    if (!frame) return;
    if (!stream)
      throw new TransportError('refused', 'the client has no stream of notifications open to this server');
    const { call } = stream.incoming;
    if (!call.write(frame.bytes)) await drained(call, 'cancelled');
  }

  async close(): Promise<void> {
    this.abort(new TransportError('connection', 'the server closed the call without an answer'));
  }

  abort(error: TransportError): void {
    if (!this.isOver) endWithStatus(this.incoming, statusFor(error), error.message);
    this.isStarted = true;
    this.end();
  }

  async settle(ms: number): Promise<void> {
    if (!this.isOver && this.rpc.request && this.context.method !== LISTEN) await within(ms, this.ended);
  }

  private answer(response: Message): void {
    // The stream of notifications has no request of the client's to answer.
    if (!this.rpc.request) return;
    try {
      endWithFrame(this.incoming, this.codec.toFrame(response, this.context)!);
    } catch (error) {
      const frame = frameOfFailure(
        this.codec,
        failureResponse(this.context.id, error as TransportError),
        this.context,
      );
      if (frame) endWithFrame(this.incoming, frame);
      else endWithStatus(this.incoming, grpc.status.INTERNAL, (error as Error).message);
      throw error;
    } finally {
      this.isOver = true;
      queueMicrotask(() => this.end());
    }
  }

  /** The client cancelled, went away, or ran past its deadline. */
  private cancelled(): void {
    if (this.isOver) return;
    this.isOver = true;
    if (this.context.id !== undefined) this.deliver(cancellation(this.context.id, 'the call was cancelled'));
    setImmediate(() => this.end());
  }
}
