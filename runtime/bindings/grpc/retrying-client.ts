import * as grpc from '@grpc/grpc-js';
import { keysFrom } from '../../../generator/ir/calls.js';
import { REVISION_KEY } from '../../../generator/ir/constants.js';
import type { LifecycleFacts } from '../../../generator/ir/lifecycle.js';
import type { ReceivedFrame } from '../../codec/codec.js';
import { notificationStream, type Calls, type Rpc } from '../../codec/protobuf/calls.js';
import { isLegacy, isModern } from '../../mcp/era.js';
import type { ClientOptions } from '../../transport/types.js';
import { dial, type Dialled, type GrpcClientOptions } from './client.js';
import { asBuffer, writeMetadata } from './shared.js';

/** The metadata that ties a client's calls to its stream of notifications. */
export const CLIENT_KEY = 'mcp-client';

/** A grpc-js server keeps a deadline in 32 bits, and would take a longer one for past. */
const LONGEST_DEADLINE_MS = 24 * 86_400_000;

/** A server that replaces a connection refuses the calls that reach it too late. Under load, one call can meet several of those. */
const MOST_ATTEMPTS = 50;

/**
 * Whether grpc-js is reporting HTTP/2's REFUSED_STREAM, which promises that the server did nothing with the call.
 * A server that has run the call can pass on the same words from a backend of its own, but its status comes in
 * headers, which include `content-type`.
 */
function isRefusedStream({ code, details, metadata }: grpc.StatusObject): boolean {
  return (
    code === grpc.status.UNAVAILABLE &&
    details === 'Stream refused by server' &&
    Object.keys(metadata.getMap()).length === 0
  );
}

export interface RpcEvents {
  onBytes(bytes: Buffer): void;
  /** The server has let the call in. */
  onAdmitted?(): void;
  /** Comes once, after the last message. */
  onEnd(status: grpc.StatusObject): void;
  /** Set for a notification that is on its way, which `close` must not cut short. */
  outlivesClient?: boolean;
}

export interface RpcCall {
  cancel(): void;
}

type RpcAttempt = grpc.ClientUnaryCall & Partial<Pick<grpc.ClientReadableStream<Buffer>, 'pause' | 'resume'>>;

/** Makes a client's gRPC calls. It keeps what a server says in metadata, and repeats a call only if the server never ran it. */
export class RetryingClient {
  private readonly rpcs: Map<string | undefined, Rpc>;
  private readonly key: string | undefined;
  private readonly target: string;
  private readonly options: ClientOptions & GrpcClientOptions;
  /** A 2026 client could not ask the server for its era and has only our word for it, so the server may be older. */
  private readonly vouchesForEra: boolean;
  /** By key, the value that the server last issued. */
  private readonly issued: Record<string, string> = {};
  /** By revision that the server refused, the one that it offered in its place. */
  private readonly offered = new Map<string, string>();
  private dialled: Dialled;
  private readonly open = new Map<RpcEvents, RpcCall & { regulate(): void }>();
  private isPaused = false;

  constructor(
    calls: Calls,
    target: string,
    options: ClientOptions & GrpcClientOptions,
    lifecycle: LifecycleFacts | undefined,
  ) {
    this.rpcs = new Map(calls.rpcs.map((rpc) => [rpc.name, rpc]));
    this.key = notificationStream(calls) && crypto.randomUUID();
    this.target = target;
    this.options = options;
    this.vouchesForEra = lifecycle?.local.includes('server/discover') ?? false;
    this.dialled = dial(target, options);
  }

  get client(): grpc.Client {
    return this.dialled.client;
  }

  rpcOf({ rpc }: ReceivedFrame): Rpc {
    return this.rpcs.get(rpc)!;
  }

  start(frame: ReceivedFrame, deadlineMs: number | undefined, events: RpcEvents): RpcCall {
    const rpc = this.rpcOf(frame);
    const wanted = frame.metadata?.[REVISION_KEY];
    const options =
      deadlineMs === undefined ? {} : { deadline: Date.now() + Math.min(deadlineMs, LONGEST_DEADLINE_MS) };
    let [attempts, isCancelled, hasAnswered] = [0, false, false];
    let current: RpcAttempt;
    const onBytes = (bytes: Buffer): void => {
      hasAnswered = true;
      events.onBytes(bytes);
    };
    const attempt = (): void => {
      const sent = this.offered.get(wanted!) ?? wanted;
      let headers: grpc.Metadata | undefined;
      current = this.attempt(
        rpc,
        frame.bytes,
        this.metadataFor(rpc, frame, sent),
        options,
        onBytes,
        (status) => {
          this.noteIssued(rpc, status.metadata);
          const wasNotRun = headers === undefined && isRefusedStream(status);
          const mayRepeat = !hasAnswered && !isCancelled && ++attempts < MOST_ATTEMPTS;
          if (mayRepeat && (wasNotRun || (sent === wanted && this.takeOffer(wanted, status, headers))))
            return attempt();
          this.open.delete(events);
          events.onEnd(status);
        },
      );
      current.once('metadata', (received: grpc.Metadata) => {
        headers = received;
        this.noteIssued(rpc, received);
        events.onAdmitted?.();
      });
      if (this.isPaused) current.pause?.();
    };
    this.redialIfDown();
    attempt();
    const call = {
      cancel(): void {
        isCancelled = true;
        current.cancel();
      },
      regulate: (): void => void current[this.isPaused ? 'pause' : 'resume']?.(),
    };
    this.open.set(events, call);
    return call;
  }

  setPaused(isPaused: boolean): void {
    this.isPaused = isPaused;
    for (const call of this.open.values()) call.regulate();
  }

  close(): void {
    for (const [events, call] of this.open) if (!events.outlivesClient) call.cancel();
    this.client.close();
  }

  /** After a failure, grpc-js fails every call for seconds without trying, though the server may be back. */
  private redialIfDown(): void {
    const state = this.client.getChannel().getConnectivityState(false);
    // A call in flight may be waiting for this channel to reconnect, so it must stay.
    if (state !== grpc.connectivityState.TRANSIENT_FAILURE || this.open.size > 0) return;
    this.client.close();
    this.dialled = dial(this.target, this.options);
  }

  private metadataFor(rpc: Rpc, frame: ReceivedFrame, revision: string | undefined): grpc.Metadata {
    const metadata = writeMetadata(frame.metadata, this.dialled.metadata());
    if (this.key) metadata.set(CLIENT_KEY, this.key);
    if (revision !== frame.metadata?.[REVISION_KEY])
      for (const key of keysFrom(rpc, 'revision')) metadata.set(key, revision!);
    if (rpc.otherMetadata)
      for (const key of keysFrom(rpc, 'server')) if (this.issued[key]) metadata.set(key, this.issued[key]);
    return metadata;
  }

  private noteIssued(rpc: Rpc, received: grpc.Metadata): void {
    for (const key of rpc.otherMetadata ? keysFrom(rpc, 'server') : []) {
      const [value] = received.get(key);
      if (typeof value === 'string') this.issued[key] = value;
    }
  }

  /** A server refuses a revision with UNIMPLEMENTED, and names its own in the metadata. True if that one is to be used. */
  private takeOffer(
    wanted: string | undefined,
    status: grpc.StatusObject,
    headers: grpc.Metadata | undefined,
  ): boolean {
    if (status.code !== grpc.status.UNIMPLEMENTED || wanted === undefined) return false;
    if (isModern(wanted) && !this.vouchesForEra) return false;
    const [offer] = [...(headers?.get(REVISION_KEY) ?? []), ...status.metadata.get(REVISION_KEY)];
    const isTaken = typeof offer === 'string' && offer !== wanted && isLegacy(offer);
    if (isTaken) this.offered.set(wanted, offer);
    return isTaken;
  }

  private attempt(
    { path, streaming }: Rpc,
    bytes: Uint8Array,
    metadata: grpc.Metadata,
    options: grpc.CallOptions,
    onBytes: (bytes: Buffer) => void,
    onEnd: (status: grpc.StatusObject) => void,
  ): RpcAttempt {
    if (!streaming) {
      const onReply = (_: unknown, reply?: Buffer): void => reply && onBytes(reply);
      return this.client
        .makeUnaryRequest(path, asBuffer, asBuffer, bytes, metadata, options, onReply)
        .once('status', onEnd);
    }
    const call = this.client.makeServerStreamRequest(path, asBuffer, asBuffer, bytes, metadata, options);
    call.on('data', onBytes).on('error', () => {});
    return call.once('status', (status: grpc.StatusObject) => {
      while (call.readableLength > 0) call.read();
      onEnd(status);
    });
  }
}
