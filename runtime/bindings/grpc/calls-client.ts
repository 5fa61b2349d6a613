import * as grpc from '@grpc/grpc-js';
import type { Codec, Context, Frame } from '../../codec/codec.js';
import { notificationStream, type Calls, type Rpc } from '../../codec/protobuf/calls.js';
import { toTransportError, TransportError } from '../../errors.js';
import {
  cancelledId,
  claimedRevision,
  closedError,
  failureResponse,
  isRequest,
  isResponse,
  LISTEN,
  memberAt,
  subscriptionPath,
  withMember,
  type Message,
  type RequestId,
} from '../../message.js';
import { BaseTransport, contextFor } from '../../transport/base.js';
import { CONNECT_TIMEOUT_MS, connectTimeout } from '../../transport/client.js';
import { LAST_LEGACY_REVISION } from '../../transport/lifecycle.js';
import type { ClientOptions, SendOptions } from '../../transport/types.js';
import { dial, ifStillConnecting, verdict, type Dialled, type GrpcClientOptions } from './client.js';
import { asBuffer, isWireFailure, readMetadata, statusError, writeMetadata } from './shared.js';

export interface CallsClientOptions extends GrpcClientOptions {
  /** A gRPC deadline for each request but `subscriptions/listen`. When it passes, the server's handler is aborted. */
  deadlineMs?: number;
}

/** The metadata that ties a client's calls to its stream of notifications. */
export const CLIENT_KEY = 'mcp-client';

const REOPEN_MS = 1000;

/** A grpc-js server keeps a deadline in 32 bits, and would take a longer one for past. */
const LONGEST_DEADLINE_MS = 24 * 86_400_000;

type Call = grpc.ClientUnaryCall & Partial<Pick<grpc.ClientReadableStream<Buffer>, 'pause' | 'resume'>>;

/** A client that makes one gRPC call for each request. It outlives any one connection or replica. */
export class CallsClient extends BaseTransport {
  readonly hasPerRequestStream = true;
  private readonly codec: Codec;
  private readonly calls: Calls;
  private readonly target: string;
  private readonly options: ClientOptions & CallsClientOptions;
  private readonly inFlight = new Map<RequestId | symbol, Call>();
  private readonly key = crypto.randomUUID();
  private dialled: Dialled | undefined;
  private revision = LAST_LEGACY_REVISION;
  private isAdmitted = false;
  private isClosed = false;

  constructor(codec: Codec, calls: Calls, target: string, options: ClientOptions & CallsClientOptions) {
    super();
    this.codec = codec;
    this.calls = calls;
    this.target = target;
    this.options = options;
  }

  setProtocolVersion = (revision: string): void => {
    this.revision = revision;
  };

  override async start(): Promise<void> {
    if (this.dialled) return;
    try {
      this.dialled = dial(this.target, this.options);
    } catch (error) {
      throw toTransportError(error, 'connection', 'could not connect');
    }
    await super.start();
    await this.listenForNotifications();
  }

  async send(message: Message, options?: SendOptions): Promise<void> {
    if (this.isClosed || !this.dialled) throw closedError();
    const cancelled = cancelledId(message);
    if (cancelled !== undefined) return this.cancel(cancelled);
    if (message.method === undefined)
      throw new TransportError('refused', 'a stateless wire carries no answers to the server', { path: '$' });
    const context = this.context('client', message);
    const frame = this.codec.toFrame(message, context);
    if (!frame) return;
    if (!isRequest(message)) return this.notify(frame);
    if (options?.requestSignal?.aborted) return;
    const call = this.request(message.id, frame, this.context('server', message), options);
    if (this.isAdmitted) return;
    // A call that this end cancelled has a better reason, which comes as its answer.
    await verdict(call, (status) => isWireFailure(status) && status.code !== grpc.status.CANCELLED);
    this.isAdmitted = true;
  }

  async close(): Promise<void> {
    this.isClosed = this.isStarted = true;
    for (const id of [...this.inFlight.keys()]) this.cancel(id);
    this.dialled?.client.close();
    this.finish(true);
  }

  protected override regulate(): void {
    for (const call of this.inFlight.values()) call[this.isPaused || this.isBehind ? 'pause' : 'resume']?.();
  }

  private context(from: Context['from'], message: Message): Context {
    const context = contextFor(from, this.options);
    context.method = message.method as string | undefined;
    context.id = message.id as RequestId | undefined;
    context.revision = claimedRevision(message) ?? this.revision;
    return context;
  }

  private cancel(id: RequestId | symbol): void {
    const call = this.inFlight.get(id);
    this.inFlight.delete(id);
    call?.cancel();
  }

  /** After a failure, grpc-js fails every call for seconds without trying, though the server may be back. */
  private redialIfDown(): Dialled {
    const state = this.dialled!.client.getChannel().getConnectivityState(false);
    // A call in flight may be one that waits for this very channel.
    if (state === grpc.connectivityState.TRANSIENT_FAILURE && this.inFlight.size === 0) {
      this.dialled!.client.close();
      this.dialled = dial(this.target, this.options);
    }
    return this.dialled!;
  }

  /** Starts a call. `onEnd` comes after its last message. */
  private call(
    frame: Omit<Frame, 'route'>,
    deadlineMs: number | undefined,
    onBytes: (bytes: Buffer) => void,
    onEnd: (status: grpc.StatusObject) => void,
  ): Call {
    const { client, metadata: common } = this.redialIfDown();
    const { path, streaming } = this.calls.rpcs.find(({ name }) => name === frame.rpc) as Rpc;
    const metadata = writeMetadata(frame.metadata, common());
    if (notificationStream(this.calls)) metadata.set(CLIENT_KEY, this.key);
    const options =
      deadlineMs === undefined ? {} : { deadline: Date.now() + Math.min(deadlineMs, LONGEST_DEADLINE_MS) };
    if (!streaming) {
      const onReply = (_: unknown, bytes?: Buffer): void => bytes && onBytes(bytes);
      return client
        .makeUnaryRequest(path, asBuffer, asBuffer, frame.bytes, metadata, options, onReply)
        .once('status', onEnd);
    }
    const call = client.makeServerStreamRequest(path, asBuffer, asBuffer, frame.bytes, metadata, options);
    call.on('data', onBytes).on('error', () => {});
    call.once('status', (status: grpc.StatusObject) => {
      while (call.readableLength > 0) call.read();
      onEnd(status);
    });
    return this.isPaused ? call.pause() : call;
  }

  private notify(frame: Frame): Promise<void> {
    return new Promise((resolve, reject) => {
      const onEnd = (status: grpc.StatusObject): void =>
        status.code === grpc.status.OK ? resolve() : reject(statusError(status));
      this.call(frame, this.options.deadlineMs, () => {}, onEnd);
    });
  }

  private request(id: RequestId, frame: Frame, context: Context, options: SendOptions | undefined): Call {
    const isSubscription = context.method === LISTEN;
    /** The answer waits for the end of the call: what a server sends in parts must not pass for whole. */
    let held: Message | undefined;
    const answer = (response: Message): void => {
      this.inFlight.delete(id);
      this.deliver({ ...response, id });
    };
    const fail = (error: TransportError): void => {
      this.cancel(id);
      this.report(error);
      // While the first `send` is waiting, it is the one to bring the bad news.
      if (this.isAdmitted) answer(failureResponse(id, error));
      else setImmediate(answer, failureResponse(id, error));
    };
    const receive = (received: Omit<Frame, 'route'>): void => {
      if (this.inFlight.get(id) !== call) return;
      try {
        let message = this.codec.fromFrame(received, context);
        const path = subscriptionPath(message);
        if (isSubscription && memberAt(message, ...path) !== undefined)
          message = withMember(message, path, id);
        if (isResponse(message) && held)
          throw new TransportError(
            'malformed',
            `the server sent a second answer on ${frame.rpc}, and MCP has one`,
          );
        if (isResponse(message)) held = message;
        else if (message.id === undefined) this.deliver(message);
        else
          throw new TransportError(
            'malformed',
            'the server sent a request, which a stateless wire cannot answer',
          );
      } catch (error) {
        const isNotification =
          this.codec.identify(received.bytes, received.bytes, context).kind === 'notification';
        if (isNotification) this.report(error as Error);
        else fail(toTransportError(error, 'malformed'));
      }
    };
    const onEnd = (status: grpc.StatusObject): void => {
      if (this.inFlight.get(id) !== call) return;
      if (status.code !== grpc.status.OK) {
        const metadata = readMetadata(status.metadata);
        const isExact = metadata[this.calls.errors.trailer ?? ''] !== undefined;
        held = undefined;
        if (isWireFailure(status) && !isExact && !(status.code in this.calls.errors.fromStatus))
          fail(statusError(status));
        else receive({ bytes: new Uint8Array(), status, metadata });
      }
      if (held) answer(held);
      else if (this.inFlight.get(id) === call)
        fail(new TransportError('connection', 'the call ended without an answer'));
      options?.onRequestStreamEnd?.();
    };
    const deadlineMs = isSubscription ? undefined : this.options.deadlineMs;
    const call = this.call(frame, deadlineMs, (bytes) => receive({ bytes, rpc: frame.rpc }), onEnd);
    this.inFlight.set(id, call);
    const ms = this.options.connectTimeoutMs ?? CONNECT_TIMEOUT_MS;
    ifStillConnecting(
      this.dialled!.client,
      ms,
      () => this.inFlight.get(id) === call && fail(connectTimeout(ms)),
    );
    options?.requestSignal?.addEventListener(
      'abort',
      () => this.inFlight.get(id) === call && this.cancel(id),
      { once: true },
    );
    return call;
  }

  private async listenForNotifications(): Promise<void> {
    const rpc = notificationStream(this.calls)?.name;
    if (rpc === undefined || this.isClosed) return;
    const id = Symbol(rpc);
    const onBytes = (bytes: Buffer): void => {
      try {
        this.deliver(this.codec.fromFrame({ bytes, rpc }, this.context('server', {})));
      } catch (error) {
        this.report(error as Error);
      }
    };
    const call = this.call({ rpc, bytes: new Uint8Array() }, undefined, onBytes, (status) => {
      if (!this.inFlight.delete(id)) return;
      if (status.code !== grpc.status.OK) this.report(statusError(status));
      if (status.code !== grpc.status.UNIMPLEMENTED)
        setTimeout(() => void this.listenForNotifications(), REOPEN_MS).unref();
    });
    this.inFlight.set(id, call);
    await verdict(call, () => false);
  }
}
