import * as grpc from '@grpc/grpc-js';
import { keysFrom } from '../../../generator/ir/calls.js';
import { notificationStream, type Calls, type Rpc } from '../../codec/protobuf/calls.js';
import { claimedRevision, LAST_LEGACY_REVISION } from '../../mcp/era.js';
import { isRequest } from '../../mcp/message.js';
import { contextFor } from '../../transport/base.js';
import type { Binding } from '../../transport/binding.js';
import { decodeCall, inNamedEra, revisionError } from '../../transport/calls/admission.js';
import { callsBinding } from '../../transport/calls/binding.js';
import { endWithFailure, ServedCall } from '../../transport/calls/served-call.js';
import type { Connections } from '../../transport/connections.js';
import type { AuthInfo, ListenOptions, Wire } from '../../transport/types.js';
import { CLIENT_KEY } from './retrying-client.js';
import { GrpcCallChannel, type CallsClientOptions } from './call-channel.js';
import { host, identifyCaller, type GrpcAddress, type GrpcListenOptions, type Service } from './host.js';
import { GrpcIncomingCall, type ServerCall, type UnaryCallback } from './incoming-call.js';
import { rawMethod, readMetadata, writeMetadata } from './shared.js';

export interface CallsService {
  calls: Calls;
  /** The service's full name. */
  service: string;
  /** FileDescriptorProtos as base64, for reflection. */
  descriptors: string[];
}

/** Nothing says when a server has dealt with a notification, so its transport stays open this long. */
const NOTIFICATION_MS = 1000;

function namedRevision(rpc: Rpc, metadata: Record<string, string>): string | undefined {
  return keysFrom(rpc, 'revision')
    .map((key) => metadata[key])
    .find(Boolean);
}

/** The values that a client is to send back. The server keeps nothing, so it repeats one that the call came with. */
function issuedMetadata(rpc: Rpc, metadata: Record<string, string>): Record<string, string> | undefined {
  const keys = keysFrom(rpc, 'server');
  return keys.length > 0
    ? Object.fromEntries(keys.map((key) => [key, metadata[key] ?? crypto.randomUUID()]))
    : undefined;
}

/** Turns each incoming call into a transport. */
class Dispatcher {
  /** By client, its stream of notifications. */
  private readonly streams = new Map<string, ServerCall>();
  private readonly wire: Wire;
  private readonly calls: Calls;
  private readonly connections: Connections;
  private readonly options: ListenOptions;

  constructor(wire: Wire, calls: Calls, connections: Connections, options: ListenOptions) {
    this.wire = wire;
    this.calls = calls;
    this.connections = connections;
    this.options = options;
  }

  handle(rpc: Rpc, call: ServerCall, reply: UnaryCallback | undefined): void {
    const incoming = new GrpcIncomingCall(call, reply, rpc, contextFor('server', this.options));
    const identified = identifyCaller(call, this.options);
    if (!identified) return this.admit(incoming, undefined);
    identified.then(
      (authInfo) => this.admit(incoming, authInfo),
      (error: Error) => incoming.fail(grpc.status.UNAUTHENTICATED, error.message),
    );
  }

  private admit(incoming: GrpcIncomingCall, authInfo: AuthInfo | undefined): void {
    const { call, rpc, context } = incoming;
    const { wire } = this;
    if (call.cancelled) return;
    const metadata = readMetadata(call.metadata);
    const named = namedRevision(rpc, metadata);
    context.revision = named ?? LAST_LEGACY_REVISION;
    context.method = rpc.request && rpc.methods[0];
    // The stream of notifications gets a server of its own, as a client that has only just connected would.
    const message = rpc.request
      ? decodeCall(wire, incoming, { bytes: call.request, rpc: rpc.name, metadata }, context, this.options)
      : { jsonrpc: '2.0', method: 'notifications/initialized' };
    if (!message) return;
    const error = revisionError(message, named);
    if (error) return endWithFailure(incoming, wire.codec, error, context);
    context.revision = claimedRevision(message) ?? context.revision;
    const served = new ServedCall(incoming, inNamedEra(message, named, wire), wire.codec, context, authInfo);
    served.namedRevision = named;
    call.once('cancelled', () => served.cancel('the call was cancelled'));
    if (notificationStream(this.calls) && metadata[CLIENT_KEY]) {
      const key = JSON.stringify([metadata[CLIENT_KEY], authInfo?.clientId]);
      if (rpc.request) incoming.sideStream = () => this.streams.get(key);
      else {
        this.streams.set(key, call);
        void served.ended.then(() => this.streams.get(key) === call && this.streams.delete(key));
      }
    }
    const issued = issuedMetadata(rpc, metadata);
    if (rpc.streaming || issued) call.sendMetadata(writeMetadata(issued));
    if (rpc.request && !isRequest(message)) {
      served.endAfter((close) => setTimeout(close, NOTIFICATION_MS).unref());
      incoming.succeed([]);
    }
    this.connections.add(served);
  }
}

function serviceFor({ calls, service, descriptors }: CallsService, dispatcher: Dispatcher): Service {
  const handler = (rpc: Rpc) => (call: ServerCall, reply?: UnaryCallback) =>
    dispatcher.handle(rpc, call, reply);
  return {
    definition: Object.fromEntries(
      calls.rpcs.map(({ name, path, streaming }) => [name, rawMethod(path, false, streaming)]),
    ),
    handlers: Object.fromEntries(calls.rpcs.map((rpc) => [rpc.name, handler(rpc)])),
    extras: async (server) =>
      (await import('./standard-services.js')).addStandardServices(server, service, descriptors),
  };
}

/** One gRPC call for each request, and no state between them. */
export function grpcCallsBinding(
  wire: Wire,
  settings: CallsService,
): Binding<CallsClientOptions, GrpcListenOptions, string, GrpcAddress> {
  const { calls } = settings;
  return callsBinding<CallsClientOptions, GrpcListenOptions, GrpcAddress>(wire, {
    connect: (target, receiver, options) => new GrpcCallChannel(wire, calls, target, receiver, options),
    listen: (address, connections, options) =>
      host(address, serviceFor(settings, new Dispatcher(wire, calls, connections, options)), options),
  });
}
