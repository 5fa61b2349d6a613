import * as grpc from '@grpc/grpc-js';
import type { Context, Frame } from '../../codec/codec.js';
import { carriesNotification, NO_STREAM, type Rpc } from '../../codec/protobuf/calls.js';
import { statusDetails } from '../../codec/protobuf/status.js';
import { TransportError } from '../../errors.js';
import { ErrorCode, LOG, PROGRESS, type Message } from '../../mcp/message.js';
import type { IncomingCall } from '../../transport/calls/types.js';
import { drained } from '../writable.js';
import { statusFor, writeMetadata } from './shared.js';

export type ServerCall = grpc.ServerWritableStream<Buffer, Uint8Array>;

/** grpc-js gives one with a unary call. */
export type UnaryCallback = grpc.sendUnaryData<Uint8Array>;

export class GrpcIncomingCall implements IncomingCall {
  readonly call: ServerCall;
  readonly rpc: Rpc;
  readonly context: Context;
  /** Finds the same client's stream of notifications, for what this call cannot carry. */
  sideStream: (() => ServerCall | undefined) | undefined;
  private readonly reply: UnaryCallback | undefined;

  constructor(call: ServerCall, reply: UnaryCallback | undefined, rpc: Rpc, context: Context) {
    this.call = call;
    this.reply = reply;
    this.rpc = rpc;
    this.context = context;
  }

  takes({ id, method }: Message): boolean {
    if (id !== undefined) {
      const problem = `a stateless wire cannot carry ${String(method)} to the client`;
      throw new TransportError('refused', problem, { path: '$.method' });
    }
    // A handler must not fail because it reported progress on a call that can only answer.
    const isLost =
      (method === PROGRESS || method === LOG) && !this.sideStream && !carriesNotification(this.rpc, method);
    if (isLost) this.context.onLoss?.({ path: '$', steps: [], reason: NO_STREAM });
    return !isLost;
  }

  write({ rpc, bytes }: Frame): Promise<void> | undefined {
    const stream = rpc === this.rpc.name ? this.call : this.sideStream?.();
    if (!stream)
      throw new TransportError('refused', 'the client has no stream of notifications open to this server');
    return stream.write(bytes) ? undefined : drained(stream, 'cancelled');
  }

  end(frame: Frame | undefined, { error }: Message): void {
    if (frame?.status) return this.fail(frame.status.code, frame.status.details, frame.metadata);
    if (frame) return this.succeed(frame.parts ?? [frame.bytes]);
    const { code, message } = error as { code: number; message: string };
    this.fail(code === ErrorCode.internal ? grpc.status.INTERNAL : grpc.status.INVALID_ARGUMENT, message);
  }

  abort(error = new TransportError('connection', 'the server closed the call without an answer')): void {
    this.fail(statusFor(error), error.message);
  }

  /** Ends the call well. A unary call cannot do so without a response, so it gets an empty one. */
  succeed(responses: Uint8Array[]): void {
    if (this.reply) return this.reply(null, responses[0] ?? new Uint8Array());
    for (const response of responses) this.call.write(response);
    this.call.end();
  }

  fail(code: number, details: string, trailers?: Record<string, string>): void {
    const status = { code, details: statusDetails(details), metadata: writeMetadata(trailers) };
    if (this.reply) this.reply(status);
    else this.call.emit('error', status);
  }
}
