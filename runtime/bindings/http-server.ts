import { createServer as createHttpServer, type IncomingMessage, type Server } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { isIP } from 'node:net';
import type { ListenOptions, Peer } from '../transport/types.js';
import { isLoopback, type Address } from './address.js';
import { bearerToken, peerOf, serverTls } from './server.js';

// What WebSocket and Streamable HTTP listeners share.

export interface HttpGuardOptions {
  /** Names, beside its own, under which the listener may be reached, as behind a reverse proxy. */
  allowedHosts?: string[];
  /** The origins of web pages that may connect, such as `https://app.example`. On loopback, local pages may too. */
  allowedOrigins?: string[];
}

export function createServer({ isSecure }: Address, { tls }: ListenOptions): Server {
  return isSecure ? createHttpsServer(serverTls(tls)) : createHttpServer();
}

/**
 * Returns a check that gives the reason to turn a request away. It keeps out web pages, which could otherwise
 * reach a local listener directly, or by pointing a name of their own at it.
 */
export function guardFor(
  address: Address,
  options: HttpGuardOptions,
): (request: IncomingMessage) => string | undefined {
  const hosts = new Set([address.host, ...(options.allowedHosts ?? [])].map((name) => name.toLowerCase()));
  const origins = new Set(options.allowedOrigins?.map((origin) => origin.toLowerCase().replace(/\/$/, '')));
  const isLocal = isLoopback(address.host);
  const isOurName = (host: string): boolean => {
    const name = /^(?:\[(.*)\]|([^:]*))(?::\d+)?$/.exec(host)?.slice(1).find(Boolean) ?? '';
    // Under TLS the certificate vouches for the name, and a bare address cannot be rebound.
    const isVouchedFor = !isLocal && !options.allowedHosts && (address.isSecure || isIP(name) !== 0);
    return hosts.has(name) || hosts.has(host) || isLoopback(name) || isVouchedFor;
  };
  const isOurPage = (origin: string, host: string): boolean => {
    // Some clients that are no browser name the server itself.
    const isSelf = origin === `https://${host}` || (!address.isSecure && origin === `http://${host}`);
    return (
      isSelf ||
      origins.has(origin) ||
      (isLocal && URL.canParse(origin) && isLoopback(new URL(origin).hostname))
    );
  };
  return ({ headers }) => {
    const host = headers.host?.toLowerCase() ?? '';
    // Version 8 of WebSocket, which ws still takes, has a header of its own.
    const origin = headers.origin ?? headers['sec-websocket-origin'];
    if (!isOurName(host)) return 'this Host is not allowed (allowedHosts)';
    return origin === undefined || isOurPage(String(origin).toLowerCase(), host)
      ? undefined
      : 'this Origin is not allowed (allowedOrigins)';
  };
}

export function peerOfRequest({ headers, socket }: IncomingMessage): Peer {
  return {
    ...peerOf(socket),
    headers: headers as Peer['headers'],
    token: bearerToken(headers.authorization),
  };
}

export function pathOf({ url = '/' }: IncomingMessage): string {
  return url.split('?', 1)[0]!;
}
