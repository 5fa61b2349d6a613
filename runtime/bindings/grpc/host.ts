import { createServer, type Server, type Socket } from 'node:net';
import { setImmediate, setTimeout } from 'node:timers/promises';
import * as grpc from '@grpc/grpc-js';
import type { AuthInfo, ChannelListener, ListenOptions } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import { checkListener, demandsCredential, parseAddress } from '../address.js';
import { bearerToken, bind, describeCertificate, identifyPeer, pem, trackSockets } from '../server.js';
import { grpcOptions, readMetadata } from './shared.js';

export interface GrpcListenOptions {
  /** In place of what the scheme and `tls` would give. */
  credentials?: grpc.ServerCredentials;
  channelOptions?: grpc.ChannelOptions;
  interceptors?: grpc.ServerInterceptor[];
}

/** An address to listen on, or a server of the user's own, which they bind and shut down. */
export type GrpcAddress = string | grpc.Server;

type Options = ListenOptions & GrpcListenOptions;

export interface Service {
  definition: grpc.ServiceDefinition;
  handlers: grpc.UntypedServiceImplementation;
  /** Adds what belongs beside the service on a server of ours. Returns what to call when it stops. */
  extras?(server: grpc.Server): Promise<() => void>;
}

/** How long a connection that was just accepted gets to send its call, before it is told to go away. */
const ARRIVAL_MS = 100;

const FAREWELL_MS = 2000;
const QUEUE_MS = 1000;

type CallHead = Pick<grpc.ServerUnaryCall<unknown, unknown>, 'metadata' | 'getPeer' | 'getAuthContext'>;

/** Undefined if the listener asks nothing of its peers, so that a call need not wait. */
export function identifyCaller(call: CallHead, options: Options): Promise<AuthInfo | undefined> | undefined {
  if (!demandsCredential(options)) return undefined;
  const headers = readMetadata(call.metadata);
  const certificate = describeCertificate(call.getAuthContext().sslPeerCertificate);
  return identifyPeer(
    { headers, token: bearerToken(headers.authorization), address: call.getPeer(), certificate },
    options,
  );
}

function credentialsFor(isSecure: boolean, { tls }: Options): grpc.ServerCredentials {
  if (!isSecure) return grpc.ServerCredentials.createInsecure();
  const pair = { private_key: pem(tls!.key)!, cert_chain: pem(tls!.cert)! };
  return grpc.ServerCredentials.createSsl(pem(tls!.ca) ?? null, [pair], tls!.ca !== undefined);
}

/**
 * Closing a port resets the connections that wait in its queue, and a load balancer will not send their calls again.
 * Node takes one from the queue in each turn, so this waits for a turn that brings none, and is too short to have missed one.
 */
async function closeWhenQuiet(port: Server): Promise<void> {
  const began = performance.now();
  let isQuiet = false;
  port.on('connection', () => (isQuiet = false));
  await setImmediate();
  for (let start = performance.now(); !isQuiet && start - began < QUEUE_MS; start = performance.now()) {
    isQuiet = true;
    await setImmediate();
    // A busy process has no short turns, so the longer this takes, the more will do.
    isQuiet &&= performance.now() - start < (start - began) / 100;
  }
  port.close();
}

/** Puts a service on a server. */
export async function host(where: GrpcAddress, service: Service, options: Options): Promise<ChannelListener> {
  if (typeof where !== 'string') {
    where.addService(service.definition, service.handlers);
    return { url: '', stop: () => where.removeService(service.definition), close() {} };
  }
  const address = parseAddress(where, 'grpc', 'grpcs');
  checkListener(address, options, options.credentials?._isSecure());
  const server = new grpc.Server({
    ...grpcOptions(options),
    ...options.channelOptions,
    interceptors: options.interceptors,
  });
  server.addService(service.definition, service.handlers);
  const stopExtras = await service.extras?.(server);
  // With a port of our own, it can be closed a moment before the connections are, and no call falls between.
  const injector = server.createConnectionInjector(
    options.credentials ?? credentialsFor(address.isSecure, options),
  );
  let held: Socket[] | undefined;
  const port = createServer({ noDelay: true }, (socket) =>
    held ? held.push(socket.on('error', () => {})) : injector.injectConnection(socket),
  );
  const destroySockets = trackSockets(port);
  let shutdown: Promise<unknown> | undefined;
  return {
    url: await bind(port, address, options),
    async stop() {
      stopExtras?.();
      // Callers who are kept waiting make no more calls, which lets the port fall quiet.
      held = [];
      await setTimeout(ARRIVAL_MS);
      await closeWhenQuiet(port);
      for (const socket of held) if (!socket.destroyed) injector.injectConnection(socket);
      await setTimeout(ARRIVAL_MS);
      shutdown = new Promise((resolve) => server.tryShutdown(resolve));
    },
    async close() {
      await within(FAREWELL_MS, shutdown);
      server.forceShutdown();
      destroySockets();
    },
  };
}
