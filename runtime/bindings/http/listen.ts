import type { IncomingMessage, ServerResponse } from 'node:http';
import { toTransportError } from '../../errors.js';
import { ErrorCode } from '../../mcp/message.js';
import type { Connections } from '../../transport/connections.js';
import type { ChannelListener, ListenOptions } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import { checkListener, demandsCredential, parseAddress } from '../address.js';
import { createServer, guardFor, pathOf, peerOfRequest, type HttpGuardOptions } from '../http-server.js';
import { bind, identifyPeer } from '../server.js';
import { Endpoint, HttpRefusal } from './endpoint.js';
import { SESSION_HEADER } from './headers.js';
import { sendJson, sendMessage } from './reply.js';
import type { HttpServerOptions } from './codec.js';

export interface HttpListenOptions extends ListenOptions, HttpGuardOptions, HttpServerOptions {
  /** A session with no request and no stream open for this long is closed. 10 minutes by default. */
  idleMs?: number;
}

export const HEALTH_PATH = '/healthz';

/** Longer than a client's, so that it is the client who closes an idle connection, and loses no request by it. */
const KEEPALIVE_MS = 65_000;
const FAREWELL_MS = 1000;

export function sendHealth(response: ServerResponse, isDraining: boolean): void {
  sendJson(
    response,
    isDraining ? 503 : 200,
    Buffer.from(JSON.stringify({ status: isDraining ? 'draining' : 'ok' })),
  );
}

/** For an origin that has passed the guard. True if the request was only asking. */
function allowPage({ method, headers }: IncomingMessage, response: ServerResponse): boolean {
  response.setHeader('access-control-allow-origin', headers.origin!).setHeader('vary', 'origin');
  response.setHeader('access-control-expose-headers', SESSION_HEADER);
  if (method !== 'OPTIONS') return false;
  response.setHeader('access-control-allow-headers', headers['access-control-request-headers'] ?? '');
  response.writeHead(204, { 'access-control-allow-methods': 'POST, GET, DELETE' }).end();
  return true;
}

/** Listens for Streamable HTTP. Each 2025 session is a transport, and so is each 2026 request. */
export async function listenForHttp(
  where: string,
  connections: Connections,
  options: HttpListenOptions,
): Promise<ChannelListener> {
  const address = parseAddress(where, 'http', 'https', [80, 443]);
  if (address.url.pathname === '/') address.url.pathname = '/mcp';
  checkListener(address, options);
  const guard = guardFor(address, options);
  const endpoint = new Endpoint(connections, options);
  const paths = [address.url.pathname, `${address.url.pathname}/`];
  let isDraining = false;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = pathOf(request);
    if (path === HEALTH_PATH) return sendHealth(response, isDraining);
    const objection = guard(request);
    if (objection) throw new HttpRefusal(403, objection);
    if (!paths.includes(path)) throw new HttpRefusal(404, `the MCP endpoint is ${paths[0]}`);
    if (request.headers.origin !== undefined && allowPage(request, response)) return;
    const turnAway = (error: Error): never => {
      response.setHeader('www-authenticate', 'Bearer');
      throw new HttpRefusal(401, error.message);
    };
    const authInfo = demandsCredential(options)
      ? await identifyPeer(peerOfRequest(request), options).catch(turnAway)
      : undefined;
    // A session may still need to answer its server before its own requests can end.
    if (isDraining && request.headers[SESSION_HEADER] === undefined)
      throw new HttpRefusal(503, 'the server is shutting down', ErrorCode.connectionClosed);
    return endpoint.handle({ request, response, authInfo });
  }

  const server = createServer(address, options);
  server.keepAliveTimeout = KEEPALIVE_MS;
  server.on('request', (request, response) => {
    handle(request, response).catch((error: unknown) => {
      if (!(error instanceof HttpRefusal)) options.onerror?.(toTransportError(error, 'connection'));
      const { status, answer } =
        error instanceof HttpRefusal
          ? error
          : new HttpRefusal(500, 'the request could not be handled', ErrorCode.internal);
      if (response.headersSent) response.destroy();
      else sendMessage(response, status, answer);
    });
  });
  return {
    url: await bind(server, address, options),
    stop: () => void (isDraining = true),
    async close() {
      await within(FAREWELL_MS, new Promise((resolve) => server.close(resolve)));
      server.closeAllConnections();
    },
  };
}
