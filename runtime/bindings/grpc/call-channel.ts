import * as grpc from '@grpc/grpc-js';
import type { Context, Frame, ReceivedFrame } from '../../codec/codec.js';
import { hasExactError } from '../../codec/protobuf/status.js';
import { CallAnswer } from '../../codec/protobuf/call-answer.js';
import { notificationStream, type Calls } from '../../codec/protobuf/calls.js';
import { writeMetadata } from '../../codec/protobuf/metadata.js';
import { toTransportError, type TransportError } from '../../errors.js';
import { closedError, LISTEN, type Message, type Request } from '../../mcp/message.js';
import type {
  AnswerParts,
  CallChannel,
  CallEvents,
  CallReceiver,
  OutgoingCall,
} from '../../transport/calls/types.js';
import { CONNECT_TIMEOUT_MS, connectTimeout } from '../../transport/client.js';
import type { ClientOptions, Wire } from '../../transport/types.js';
import { RetryingClient, type RpcEvents } from './retrying-client.js';
import { admission, ifStillConnecting, type GrpcClientOptions } from './client.js';
import { isWireFailure, readMetadata, statusError } from './shared.js';

export interface CallsClientOptions extends GrpcClientOptions {
  /** A gRPC deadline for each request but `subscriptions/listen`. When it passes, the server's handler is aborted. */
  deadlineMs?: number;
}

const REOPEN_MS = 1000;

/** Lets `admission` hear when the call is let in or ends, beside `events`. */
function watching(events: RpcEvents): Parameters<typeof admission>[0] {
  const { onEnd } = events;
  return (onAdmitted, alsoOnEnd) => {
    events.onAdmitted = onAdmitted;
    events.onEnd = (status) => {
      onEnd(status);
      alsoOnEnd(status);
    };
  };
}

/** A client's gRPC calls, one for each request. It outlives any one connection or replica. */
export class GrpcCallChannel implements CallChannel {
  readonly isStateless = true;
  private readonly calls: Calls;
  private readonly receiver: CallReceiver;
  private readonly options: ClientOptions & CallsClientOptions;
  private readonly dial: () => RetryingClient;
  private dialled: RetryingClient | undefined;
  private isAdmitted = false;
  private isClosed = false;

  constructor(
    { lifecycle }: Wire,
    calls: Calls,
    target: string,
    receiver: CallReceiver,
    options: ClientOptions & CallsClientOptions,
  ) {
    this.calls = calls;
    this.receiver = receiver;
    this.options = options;
    this.dial = () => new RetryingClient(calls, target, options, lifecycle);
  }

  async open(): Promise<void> {
    if (this.dialled) return;
    try {
      this.dialled = this.dial();
    } catch (error) {
      throw toTransportError(error, 'connection', 'could not connect');
    }
    await this.listenForNotifications();
  }

  call(frame: Frame, { method }: Request, events: CallEvents): OutgoingCall {
    const { deadlineMs, connectTimeoutMs = CONNECT_TIMEOUT_MS } = this.options;
    const watched: RpcEvents = {
      onBytes: events.receive,
      onEnd: (status) => events.end(this.outcomeOf(status)),
    };
    const { cancel } = this.client.start(frame, method === LISTEN ? undefined : deadlineMs, watched);
    ifStillConnecting(this.client.client, connectTimeoutMs, () =>
      events.end(connectTimeout(connectTimeoutMs)),
    );
    if (this.isAdmitted) return { cancel };
    // A call that this end cancelled has a better reason, which comes as its answer.
    const heard = admission(
      watching(watched),
      (status) => isWireFailure(status) && status.code !== grpc.status.CANCELLED,
    );
    return { cancel, admitted: heard.then(() => void (this.isAdmitted = true)) };
  }

  post(frame: Frame, { method }: Message): Promise<void> {
    return new Promise((resolve, reject) => {
      const onEnd = (status: grpc.StatusObject): void => {
        // A server that keeps no session has no use for this one, and need not have an RPC for it.
        const isNeedless =
          status.code === grpc.status.UNIMPLEMENTED && method === 'notifications/initialized';
        if (status.code === grpc.status.OK || isNeedless) resolve();
        else reject(statusError(status));
      };
      this.client.start(frame, this.options.deadlineMs, { onBytes() {}, onEnd, outlivesClient: true });
    });
  }

  gather(frame: Frame, read: (bytes: Uint8Array) => Message, context: Context): AnswerParts {
    return new CallAnswer(this.client.rpcOf(frame), read, context);
  }

  setPaused(isPaused: boolean): void {
    this.dialled?.setPaused(isPaused);
  }

  close(): void {
    this.isClosed = true;
    this.dialled?.close();
  }

  private get client(): RetryingClient {
    if (!this.dialled) throw closedError();
    return this.dialled;
  }

  /** A status is the server's answer, unless it speaks only of the way to the server. */
  private outcomeOf(status: grpc.StatusObject): TransportError | ReceivedFrame | undefined {
    if (status.code === grpc.status.OK) return undefined;
    const { errors } = this.calls;
    const metadata = readMetadata(status.metadata);
    const isAnswer =
      !isWireFailure(status) || hasExactError(errors, metadata) || status.code in errors.fromStatus;
    return isAnswer ? { bytes: new Uint8Array(), status, metadata } : statusError(status);
  }

  private async listenForNotifications(): Promise<void> {
    const stream = notificationStream(this.calls);
    if (!stream || this.isClosed) return;
    const rpc = stream.name;
    const events: RpcEvents = {
      onBytes: (bytes) => this.receiver.receive({ bytes, rpc }),
      onEnd: (status) => {
        if (status.code !== grpc.status.OK) this.receiver.report(statusError(status));
        if (status.code !== grpc.status.UNIMPLEMENTED)
          setTimeout(() => void this.listenForNotifications(), REOPEN_MS).unref();
      },
    };
    const metadata = writeMetadata(stream, {}, this.receiver.revision(), []);
    this.client.start({ rpc, bytes: new Uint8Array(), metadata }, undefined, events);
    await admission(watching(events), () => false);
  }
}
