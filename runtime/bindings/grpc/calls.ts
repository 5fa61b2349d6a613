import * as grpc from '@grpc/grpc-js';
import type { Context } from '../../codec/codec.js';
import { notificationStream, type Calls, type Rpc } from '../../codec/protobuf/calls.js';
import { keysFrom } from '../../codec/protobuf/metadata.js';
import { toTransportError, TransportError } from '../../errors.js';
import {
  claimedRevision,
  isKnownRevision,
  LAST_LEGACY_REVISION,
  MODERN_REVISION,
  REVISIONS,
  withModernMeta,
} from '../../mcp/era.js';
import { ErrorCode, errorResponse, isId, isRequest, type Message } from '../../mcp/message.js';
import { frameOfFailure, isRounded, rejection, roundedIdError } from '../../transport/answers.js';
import { contextFor } from '../../transport/base.js';
import type { Binding } from '../../transport/binding.js';
import { adaptClient } from '../../transport/lifecycle/client.js';
import type { Connections } from '../../transport/connections.js';
import { clientExchange } from '../../transport/exchange/adapter.js';
import { listenWith } from '../../transport/listener.js';
import { checkOptions } from '../../transport/options.js';
import { serveOver } from '../../transport/sdk/serve.js';
import type { AuthInfo, ListenOptions, Wire } from '../../transport/types.js';
import { CallTransport, endWithFrame, endWithStatus, type IncomingCall } from './call-transport.js';
import { CLIENT_KEY } from './caller.js';
import { CallsClient, type CallsClientOptions } from './calls-client.js';
import { host, identifyCaller, type GrpcAddress, type GrpcListenOptions, type Service } from './host.js';
import { rawMethod, readMetadata, writeMetadata } from './shared.js';

export interface CallsService {
  calls: Calls;
  /** The service's full name. */
  service: string;
  /** FileDescriptorProtos as base64, for reflection. */
  descriptors: string[];
}

/** A call has one request, so where the wire carries no id, this one will do. */
const IMPLIED_ID = 1;

function namedRevision(rpc: Rpc, metadata: Record<string, string>): string | undefined {
  return keysFrom(rpc, 'revision')
    .map((key) => metadata[key])
    .find(Boolean);
}

/** A plain gRPC client names its revision in metadata, and a 2026 server looks for it in `_meta`. */
function inNamedEra(message: Message, named: string | undefined, { lifecycle }: Wire): Message {
  if (named !== MODERN_REVISION || !lifecycle?.revisions.includes(named)) return message;
  // A client that cannot ask `server/discover` names 2026 on our word alone, and the server may be older.
  if (lifecycle.local.includes('server/discover')) return message;
  const isBare = isRequest(message) && message.method !== 'initialize' && !claimedRevision(message);
  return isBare ? withModernMeta(message, lifecycle.clientInfo) : message;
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
  private readonly streams = new Map<string, CallTransport>();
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

  handle(rpc: Rpc, incoming: IncomingCall): void {
    const identified = identifyCaller(incoming.call, this.options);
    if (!identified) return this.admit(rpc, incoming, undefined);
    identified.then(
      (authInfo) => this.admit(rpc, incoming, authInfo),
      (error: Error) => endWithStatus(incoming, grpc.status.UNAUTHENTICATED, error.message),
    );
  }

  private admit(rpc: Rpc, incoming: IncomingCall, authInfo: AuthInfo | undefined): void {
    const { call } = incoming;
    if (call.cancelled) return;
    const metadata = readMetadata(call.metadata);
    const context = contextFor('server', this.options);
    const named = namedRevision(rpc, metadata);
    context.revision = named ?? LAST_LEGACY_REVISION;
    // The stream of notifications gets a server of its own, as a client that has only just connected would.
    const message = rpc.request
      ? this.decode(rpc, incoming, metadata, context)
      : { jsonrpc: '2.0', method: 'notifications/initialized' };
    if (!message) return;
    const claimed = claimedRevision(message);
    // A revision in the body, as in `initialize`, is the server's to judge.
    if (named !== undefined && !claimed && message.method !== 'initialize' && !isKnownRevision(named)) {
      const data = { requested: named, supported: REVISIONS };
      const problem = `the metadata names the revision ${named}: use one of ${REVISIONS.join(', ')}`;
      return this.turnAway(
        rpc,
        incoming,
        errorResponse(context.id, ErrorCode.unsupportedVersion, problem, data),
        context,
      );
    }
    context.revision = claimed ?? context.revision;
    const transport = new CallTransport(incoming, rpc, this.wire.codec, context, authInfo);
    transport.namedRevision = named;
    if (notificationStream(this.calls) && metadata[CLIENT_KEY]) {
      const key = JSON.stringify([metadata[CLIENT_KEY], authInfo?.clientId]);
      if (rpc.request) transport.sideStream = () => this.streams.get(key);
      else {
        this.streams.set(key, transport);
        void transport.ended.then(() => this.streams.get(key) === transport && this.streams.delete(key));
      }
    }
    const issued = issuedMetadata(rpc, metadata);
    if (rpc.streaming || issued) call.sendMetadata(writeMetadata(issued));
    transport.open(inNamedEra(message, named, this.wire));
    this.connections.add(transport);
  }

  /** The call's message, with `context` filled in for the answer. Undefined once the call has been turned away. */
  private decode(
    rpc: Rpc,
    incoming: IncomingCall,
    metadata: Record<string, string>,
    context: Context,
  ): Message | undefined {
    const { codec } = this.wire;
    const bytes = incoming.call.request;
    const receiving = {
      ...context,
      from: 'client' as const,
      id: IMPLIED_ID,
      method: rpc.methods[0],
    };
    try {
      const message = codec.fromFrame({ bytes, rpc: rpc.name, metadata }, receiving);
      if (typeof message.method !== 'string')
        throw new TransportError('malformed', 'a call holds a request or a notification');
      if (context.plainNumbers && isRounded(message.id)) throw roundedIdError();
      context.method = message.method;
      context.id = isId(message.id) ? message.id : undefined;
      return message;
    } catch (error) {
      const failure = toTransportError(error, 'malformed');
      this.options.onerror?.(failure);
      const { id = IMPLIED_ID } = codec.identify(bytes, bytes, receiving);
      this.turnAway(rpc, incoming, rejection(id, failure), { ...context, method: receiving.method, id });
      return undefined;
    }
  }

  private turnAway(rpc: Rpc, incoming: IncomingCall, failure: Message, context: Context): void {
    const frame = rpc.response && frameOfFailure(this.wire.codec, failure, context);
    if (frame) endWithFrame(incoming, frame);
    else
      endWithStatus(incoming, grpc.status.INVALID_ARGUMENT, (failure.error as { message: string }).message);
  }
}

function serviceFor({ calls, service, descriptors }: CallsService, dispatcher: Dispatcher): Service {
  const handler =
    (rpc: Rpc): ((call: IncomingCall['call'], reply?: IncomingCall['reply']) => void) =>
    (call: IncomingCall['call'], reply?: IncomingCall['reply']) =>
      dispatcher.handle(rpc, { call, reply });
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
  const listen = listenWith<GrpcListenOptions, GrpcAddress>(wire, (address, connections, options) =>
    host(address, serviceFor(settings, new Dispatcher(wire, calls, connections, options)), options),
  );
  return {
    clientTransport(target, given = {}) {
      const options = checkOptions(given);
      const client = new CallsClient(wire, calls, target, options);
      return adaptClient(clientExchange(client, wire.exchange, options), wire.lifecycle);
    },
    listen,
    serve: serveOver(listen, true),
  };
}
