import { once } from 'node:events';
import { chmodSync, existsSync, lstatSync, unlinkSync } from 'node:fs';
import net from 'node:net';
import { dirname } from 'node:path';
import tls from 'node:tls';
import type {
  Accept,
  Channel,
  ChannelListener,
  ClientOptions,
  CommonOptions,
  ListenOptions,
  Receiver,
} from '../../transport/types.js';
import { within } from '../../transport/within.js';
import { checkClient, checkListener, misconfigured, parseAddress } from '../address.js';
import { bind, clientTls, identifyPeer, peerOf, serverTls, trackSockets } from '../server.js';
import type { Framing } from './framing.js';
import { channelOver, flushed, receiveFrom } from './streams.js';

/** When a peer's input ends, it may still be reading or it may be dead. The answers in flight get this long. */
export const HALF_CLOSE_MS = 1000;
const CLOSE_MS = 5000;
const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 };

function unixPath(address: string, { tls: secure }: CommonOptions): string | undefined {
  const path = /^unix:(?:\/\/)?(.+)$/s.exec(address)?.[1];
  if (path && secure) throw misconfigured('a Unix socket is guarded by its file permissions, and not by TLS');
  // The system would cut a longer one short, and bind somewhere else.
  if (path && Buffer.byteLength(path) > 103)
    throw misconfigured('the path of a Unix socket is at most 103 bytes');
  return path;
}

function socketChannel(socket: net.Socket, framing: Framing): Channel {
  const closed = new Promise((resolve) => socket.once('close', resolve));
  return channelOver({ input: socket, output: socket }, framing, async () => {
    await within(CLOSE_MS, flushed(socket));
    // Closing with input unread would reset the connection, and could lose what was just sent.
    void within(CLOSE_MS, closed).then(() => socket.destroy());
    await within(HALF_CLOSE_MS / 10, closed);
  });
}

function receiveFromSocket(
  socket: net.Socket,
  framing: Framing,
  receiver: Receiver,
  options: CommonOptions,
): void {
  receiveFrom(socket, framing, receiver, options, () => receiver.end(HALF_CLOSE_MS));
  socket.once('close', () => receiver.close());
}

export async function connectSocket(target: string, options: ClientOptions): Promise<net.Socket> {
  const path = unixPath(target, options);
  const address = path ? undefined : parseAddress(target, 'tcp', 'tls');
  if (address) checkClient(address, options);
  const where = address ? { host: address.host, port: address.port } : { path: path! };
  const servername = address && !net.isIP(address.host) ? address.host : undefined;
  const socket = address?.isSecure
    ? tls.connect({ ...SOCKET_OPTIONS, ...where, ...clientTls(options.tls), servername }).setNoDelay()
    : net.connect({ ...SOCKET_OPTIONS, ...where });
  await once(socket, address?.isSecure ? 'secureConnect' : 'connect');
  return socket;
}

export async function openSocket(
  target: string,
  framing: Framing,
  receiver: Receiver,
  options: ClientOptions,
): Promise<Channel> {
  const socket = await connectSocket(target, options);
  receiveFromSocket(socket, framing, receiver, options);
  return socketChannel(socket, framing);
}

/** Removes a socket file that a dead listener left behind, and nothing else. */
async function clearStaleSocket(path: string): Promise<void> {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSocket()) return;
  const probe = net.connect(path);
  await once(probe, 'connect').catch(
    (error: NodeJS.ErrnoException) => error.code === 'ECONNREFUSED' && unlinkSync(path),
  );
  probe.destroy();
}

async function bindUnix(server: net.Server, path: string): Promise<string> {
  // Node would report a missing folder as EACCES.
  if (process.platform !== 'win32' && !existsSync(dirname(path)))
    throw misconfigured(`there is no folder ${dirname(path)}`);
  await clearStaleSocket(path);
  server.listen(path);
  // The bind has happened by now, and nothing is accepted before the mode is set.
  if (server.listening && process.platform !== 'win32') chmodSync(path, 0o600);
  await once(server, 'listening');
  return `unix:${path}`;
}

export async function listenSocket(
  where: string,
  framing: Framing,
  accept: Accept,
  options: ListenOptions,
): Promise<ChannelListener> {
  const path = unixPath(where, options);
  const address = path ? undefined : parseAddress(where, 'tcp', 'tls');
  if (address) checkListener(address, options);
  const admit = (socket: net.Socket): void => {
    socket.on('error', () => socket.destroy());
    identifyPeer({ ...peerOf(socket), headers: {} }, options).then(
      (authInfo) =>
        socket.destroyed ||
        receiveFromSocket(socket, framing, accept(socketChannel(socket, framing), authInfo), options),
      () => socket.destroy(),
    );
  };
  const server = address?.isSecure
    ? tls.createServer({ ...SOCKET_OPTIONS, ...serverTls(options.tls) }, admit)
    : net.createServer(SOCKET_OPTIONS, admit);
  const close = trackSockets(server);
  return {
    url: address ? await bind(server, address, options) : await bindUnix(server, path!),
    stop: () => void server.close(),
    close,
  };
}
