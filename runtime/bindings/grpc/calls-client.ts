import * as grpc from '@grpc/grpc-js';
import type { Codec, Context, Frame } from '../../codec/codec.js';
import { hasExactError } from '../../codec/protobuf/status.js';
import { CallAnswer } from '../../codec/protobuf/call-answer.js';
import { notificationStream, type Calls } from '../../codec/protobuf/calls.js';
import { writeMetadata } from '../../codec/protobuf/metadata.js';
import { toTransportError, TransportError } from '../../errors.js';
import { claimedRevision, isLegacy, LAST_LEGACY_REVISION, openingRevision } from '../../mcp/era.js';
import {
  cancelledId,
  closedError,
  failureResponse,
  isRequest,
  LISTEN,
  memberAt,
  subscriptionPath,
  withMember,
  type Message,
  type RequestId,
} from '../../mcp/message.js';
import { BaseTransport, contextFor } from '../../transport/base.js';
import { CONNECT_TIMEOUT_MS, connectTimeout } from '../../transport/framed/client.js';
import type { ClientOptions, SendOptions, Wire } from '../../transport/types.js';
import { Caller, type Call, type CallEvents } from './caller.js';
import { ifStillConnecting, verdict, type GrpcClientOptions } from './client.js';
import { isWireFailure, readMetadata, statusError } from './shared.js';

export interface CallsClientOptions extends GrpcClientOptions {
  /** A gRPC deadline for each request but `subscriptions/listen`. When it passes, the server's handler is aborted. */
  deadlineMs?: number;
}

const REOPEN_MS = 1000;

/** Lets `verdict` hear of a call's fate too. */
function watching(events: CallEvents): Parameters<typeof verdict>[0] {
  const { onEnd } = events;
  return (onAdmitted, alsoOnEnd) => {
    events.onAdmitted = onAdmitted;
    events.onEnd = (status) => {
      onEnd(status);
      alsoOnEnd(status);
    };
  };
}

/** A client that makes one gRPC call for each request. It outlives any one connection or replica. */
export class CallsClient extends BaseTransport {
  readonly hasPerRequestStream = true;
  private readonly codec: Codec;
  private readonly calls: Calls;
  private readonly target: string;
  private readonly options: ClientOptions & CallsClientOptions;
  private readonly inFlight = new Map<RequestId | symbol, Call>();
  /** A 2026 client could not ask the server for its era, and has only our word for it. */
  private readonly vouchesForEra: boolean;
  private caller: Caller | undefined;
  private revision = LAST_LEGACY_REVISION;
  private isAdmitted = false;
  private isClosed = false;

  constructor(
    { codec, lifecycle }: Wire,
    calls: Calls,
    target: string,
    options: ClientOptions & CallsClientOptions,
  ) {
    super();
    this.codec = codec;
    this.calls = calls;
    this.target = target;
    this.options = options;
    this.vouchesForEra = lifecycle?.local.includes('server/discover') ?? false;
  }

  setProtocolVersion = (revision: string): void => {
    this.revision = revision;
  };

  override async start(): Promise<void> {
    if (this.caller) return;
    try {
      this.caller = new Caller(
        this.calls,
        this.target,
        this.options,
        (revision) => isLegacy(revision) || this.vouchesForEra,
      );
    } catch (error) {
      throw toTransportError(error, 'connection', 'could not connect');
    }
    await super.start();
    await this.listenForNotifications();
  }

  async send(message: Message, options?: SendOptions): Promise<void> {
    if (this.isClosed || !this.caller) throw closedError();
    const cancelled = cancelledId(message);
    if (cancelled !== undefined) return this.cancel(cancelled);
    if (message.method === undefined)
      throw new TransportError('refused', 'a stateless wire carries no answers to the server', { path: '$' });
    const context = this.context('client', message);
    const frame = this.codec.toFrame(message, context);
    if (!frame) return;
    if (!isRequest(message)) return this.notify(frame, message.method);
    if (options?.requestSignal?.aborted) return;
    const events = this.request(message.id, frame, this.context('server', message), options);
    if (this.isAdmitted) return;
    // A call that this end cancelled has a better reason, which comes as its answer.
    await verdict(
      watching(events),
      (status) => isWireFailure(status) && status.code !== grpc.status.CANCELLED,
    );
    this.isAdmitted = true;
  }

  async close(): Promise<void> {
    this.isClosed = this.isStarted = true;
    for (const id of [...this.inFlight.keys()]) this.cancel(id);
    this.caller?.client.close();
    this.finish(true);
  }

  protected override regulate(): void {
    for (const call of this.inFlight.values()) call[this.isPaused || this.isBehind ? 'pause' : 'resume']();
  }

  private context(from: Context['from'], message: Message): Context {
    const context = contextFor(from, this.options);
    context.method = message.method as string | undefined;
    context.id = message.id as RequestId | undefined;
    context.revision =
      claimedRevision(message) ?? openingRevision(message.method, message.params) ?? this.revision;
    return context;
  }

  private cancel(id: RequestId | symbol): void {
    const call = this.inFlight.get(id);
    this.inFlight.delete(id);
    call?.cancel();
  }

  private call(frame: Omit<Frame, 'route'>, deadlineMs: number | undefined, events: CallEvents): Call {
    const call = this.caller!.start(frame, deadlineMs, events);
    if (this.isPaused) call.pause();
    return call;
  }

  private notify(frame: Frame, method: unknown): Promise<void> {
    return new Promise((resolve, reject) => {
      const onEnd = (status: grpc.StatusObject): void => {
        // A server that keeps no session has no use for this one, and need not have an RPC for it.
        const isNeedless =
          status.code === grpc.status.UNIMPLEMENTED && method === 'notifications/initialized';
        if (status.code === grpc.status.OK || isNeedless) resolve();
        else reject(statusError(status));
      };
      this.call(frame, this.options.deadlineMs, { onBytes() {}, onEnd });
    });
  }

  private request(
    id: RequestId,
    frame: Frame,
    context: Context,
    options: SendOptions | undefined,
  ): CallEvents {
    const isSubscription = context.method === LISTEN;
    const isOpen = (): boolean => this.inFlight.get(id) === call;
    const withOwnId = (message: Message): Message => {
      const path = subscriptionPath(message);
      return isSubscription && memberAt(message, ...path) !== undefined
        ? withMember(message, path, id)
        : message;
    };
    const answer = (response: Message): void => {
      this.inFlight.delete(id);
      this.revision = openingRevision(context.method, response.result) ?? this.revision;
      this.deliver({ ...withOwnId(response), id });
    };
    const fail = (error: TransportError): void => {
      this.cancel(id);
      this.report(error);
      // While the first `send` is waiting, it is the one to bring the bad news.
      if (this.isAdmitted) answer(failureResponse(id, error));
      else setImmediate(answer, failureResponse(id, error));
    };
    const read = (bytes: Uint8Array): Message => this.codec.fromFrame({ bytes, rpc: frame.rpc }, context);
    const responses = new CallAnswer(this.caller!.rpcOf(frame), read, context);
    const onBytes = (bytes: Buffer): void => {
      if (!isOpen()) return;
      try {
        for (const message of responses.add(bytes)) {
          if (message.id !== undefined)
            throw new TransportError(
              'malformed',
              'the server sent a request, which a stateless wire cannot answer',
            );
          this.deliver(withOwnId(message), id);
        }
      } catch (error) {
        if (this.codec.identify(bytes, bytes, context).kind === 'notification') this.report(error as Error);
        else fail(toTransportError(error, 'malformed'));
      }
    };
    const outcome = (status: grpc.StatusObject): Message => {
      if (status.code === grpc.status.OK) {
        const response = responses.finish();
        if (response) return response;
        throw new TransportError('connection', 'the call ended without an answer');
      }
      const metadata = readMetadata(status.metadata);
      const isExact = hasExactError(this.calls.errors, metadata);
      if (isWireFailure(status) && !isExact && !(status.code in this.calls.errors.fromStatus))
        throw statusError(status);
      return this.codec.fromFrame({ bytes: new Uint8Array(), status, metadata }, context);
    };
    const onEnd = (status: grpc.StatusObject): void => {
      if (!isOpen()) return;
      try {
        answer(outcome(status));
      } catch (error) {
        fail(toTransportError(error, 'malformed'));
      }
      options?.onRequestStreamEnd?.();
    };
    const events = { onBytes, onEnd };
    const call = this.call(frame, isSubscription ? undefined : this.options.deadlineMs, events);
    this.inFlight.set(id, call);
    const ms = this.options.connectTimeoutMs ?? CONNECT_TIMEOUT_MS;
    ifStillConnecting(this.caller!.client, ms, () => isOpen() && fail(connectTimeout(ms)));
    options?.requestSignal?.addEventListener('abort', () => isOpen() && this.cancel(id), { once: true });
    return events;
  }

  private async listenForNotifications(): Promise<void> {
    const stream = notificationStream(this.calls);
    if (!stream || this.isClosed) return;
    const rpc = stream.name;
    const id = Symbol(rpc);
    const events: CallEvents = {
      onBytes: (bytes) => {
        try {
          for (const message of [this.codec.fromFrame({ bytes, rpc }, this.context('server', {}))].flat())
            this.deliver(message);
        } catch (error) {
          this.report(error as Error);
        }
      },
      onEnd: (status) => {
        if (!this.inFlight.delete(id)) return;
        if (status.code !== grpc.status.OK) this.report(statusError(status));
        if (status.code !== grpc.status.UNIMPLEMENTED)
          setTimeout(() => void this.listenForNotifications(), REOPEN_MS).unref();
      },
    };
    const metadata = writeMetadata(stream, {}, this.revision, []);
    this.inFlight.set(id, this.call({ rpc, bytes: new Uint8Array(), metadata }, undefined, events));
    await verdict(watching(events), () => false);
  }
}
