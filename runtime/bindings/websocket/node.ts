import { STATUS_CODES, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { WebSocket, WebSocketServer } from 'ws';
import { TransportError } from '../../errors.js';
import { hardLimit } from '../../limits.js';
import { framedBinding, type Binding } from '../../transport/binding.js';
import { CONNECT_TIMEOUT_MS } from '../../transport/client.js';
import type {
  Accept,
  Channel,
  ChannelListener,
  ClientOptions,
  CommonOptions,
  ListenOptions,
  Receiver,
  Wire,
} from '../../transport/types.js';
import { checkClient, checkListener, parseAddress } from '../address.js';
import { createServer, guardFor, pathOf, peerOfRequest, type HttpGuardOptions } from '../http-server.js';
import { bind, clientTls, identifyPeer, trackSockets } from '../server.js';
import { channelOver, receiveFrom, type PingOptions } from './channel.js';
import { BEARER_PREFIX, type WebSocketSettings } from './protocol.js';

export interface WebSocketClientOptions extends PingOptions {
  /** For the opening request. A browser cannot send them. */
  headers?: Record<string, string>;
}

export type WebSocketListenOptions = HttpGuardOptions & PingOptions;

/** A message within the limit is taken if its fragments are of this size on average. */
const SMALLEST_FRAGMENT = 256;

function socketOptions({ maxMessageBytes }: CommonOptions): {
  maxPayload: number;
  maxFragments: number;
  perMessageDeflate: boolean;
} {
  const maxPayload = hardLimit(maxMessageBytes);
  return { maxPayload, maxFragments: Math.ceil(maxPayload / SMALLEST_FRAGMENT), perMessageDeflate: false };
}

function open(
  settings: WebSocketSettings,
  target: string,
  receiver: Receiver,
  options: ClientOptions & WebSocketClientOptions,
): Promise<Channel> {
  const address = parseAddress(target, 'ws', 'wss', [80, 443]);
  checkClient(address, options);
  const websocket = new WebSocket(address.url, settings.subprotocol, {
    ...socketOptions(options),
    ...clientTls(options.tls),
    handshakeTimeout: options.connectTimeoutMs ?? CONNECT_TIMEOUT_MS,
    headers: {
      ...options.headers,
      ...(options.token === undefined ? {} : { authorization: `Bearer ${options.token}` }),
    },
  });
  return new Promise((resolve, reject) => {
    websocket.on('error', reject);
    websocket.once('unexpected-response', (_, { statusCode = 0, statusMessage }) => {
      const kind = statusCode === 401 || statusCode === 403 ? 'unauthenticated' : 'connection';
      reject(new TransportError(kind, `the server answered ${statusCode} ${statusMessage}`));
      websocket.terminate();
    });
    websocket.once('upgrade', ({ socket }) =>
      websocket.once('open', () => {
        receiveFrom(websocket, socket, settings, receiver, options);
        resolve(channelOver(websocket, socket, settings));
      }),
    );
  });
}

function turnAway(socket: Socket, status: number, reason: string): void {
  const headers = [
    'Connection: close',
    `Content-Length: ${reason.length}`,
    ...(status === 401 ? ['WWW-Authenticate: Bearer'] : []),
  ];
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers.join('\r\n')}\r\n\r\n${reason}`, () =>
    socket.destroy(),
  );
}

async function listen(
  settings: WebSocketSettings,
  where: string,
  accept: Accept,
  options: ListenOptions & WebSocketListenOptions,
): Promise<ChannelListener> {
  const address = parseAddress(where, 'ws', 'wss', [80, 443]);
  checkListener(address, options);
  const guard = guardFor(address, options);
  const upgrader = new WebSocketServer({
    ...socketOptions(options),
    noServer: true,
    clientTracking: false,
    handleProtocols: () => settings.subprotocol,
  });

  async function upgrade(request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    socket.on('error', () => socket.destroy());
    const objection = guard(request);
    if (objection) return turnAway(socket, 403, objection);
    if (address.url.pathname !== '/' && pathOf(request) !== address.url.pathname)
      return turnAway(socket, 404, 'no MCP endpoint has this path');
    const offered = (request.headers['sec-websocket-protocol'] ?? '').split(',').map((name) => name.trim());
    if (!offered.includes(settings.subprotocol))
      return turnAway(socket, 400, `the subprotocol is ${settings.subprotocol}`);
    const peer = peerOfRequest(request);
    const bearer = offered.find((name) => name.startsWith(BEARER_PREFIX))?.slice(BEARER_PREFIX.length);
    if (bearer) peer.token ??= Buffer.from(bearer, 'base64url').toString();
    try {
      const authInfo = await identifyPeer(peer, options);
      upgrader.handleUpgrade(request, socket, head, (websocket) => {
        receiveFrom(
          websocket,
          socket,
          settings,
          accept(channelOver(websocket, socket, settings), authInfo),
          options,
        );
      });
    } catch (error) {
      turnAway(socket, 401, (error as Error).message);
    }
  }

  const server = createServer(address, options);
  server.on('request', (_, response) =>
    response.writeHead(426, { upgrade: 'websocket', connection: 'close' }).end(),
  );
  server.on('upgrade', (request, socket, head) => void upgrade(request, socket as Socket, head));
  const close = trackSockets(server);
  return { url: await bind(server, address, options), stop: () => void server.close(), close };
}

/** One WebSocket message for each frame. */
export function websocketBinding(
  wire: Wire,
  settings: WebSocketSettings,
): Binding<WebSocketClientOptions, WebSocketListenOptions> {
  return framedBinding<WebSocketClientOptions, WebSocketListenOptions, string, string>(wire, {
    open: async (...args) => open(settings, ...args),
    listen: (...args) => listen(settings, ...args),
  });
}
