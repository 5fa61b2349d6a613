import { TransportError } from '../errors.js';
import type { ClientOptions, ListenOptions } from '../transport/types.js';

export interface Address {
  url: URL;
  /** Without brackets. */
  host: string;
  port: number;
  isSecure: boolean;
}

export function misconfigured(message: string): TransportError {
  return new TransportError('configuration', message);
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/i.test(host);
}

/** An address as it may be shown: without a password or query, which may hold secrets. */
export function shown(text: string): string {
  return String(text)
    .replace(/\/\/[^/]*@/, '//')
    .replace(/\?.*/, '');
}

/** Parses an address whose scheme is `plain` or `secure`. A port is needed unless `ports` gives defaults. */
export function parseAddress(text: string, plain: string, secure: string, ports?: [number, number]): Address {
  // With no host, a listener binds to loopback.
  const spelt = String(text).replace(/^(\w+:\/\/):/, '$1127.0.0.1:');
  const url = URL.canParse(spelt) ? new URL(spelt) : undefined;
  const isSecure = url?.protocol === `${secure}:`;
  const port = url?.port ? Number(url.port) : ports?.[Number(isSecure)];
  if (!url?.hostname || port === undefined || !(isSecure || url.protocol === `${plain}:`)) {
    throw misconfigured(
      `"${shown(text)}" is not an address of the form ${plain}://host:port or ${secure}://host:port`,
    );
  }
  if (url.username || url.password)
    throw misconfigured('a credential does not go in the address: use `token`');
  return { url, host: url.hostname.replace(/^\[|\]$/g, ''), port, isSecure };
}

export function withPort({ url }: Address, port: number): string {
  return `${url.protocol}//${url.hostname}:${port}${url.pathname === '/' ? '' : url.pathname}`;
}

function checkCommon({ url, isSecure }: Address, { tls, token }: ClientOptions): void {
  if (tls && !isSecure)
    throw misconfigured(`TLS settings were given, but ${url.protocol}// is not encrypted`);
  if (token !== undefined && !/^[\x21-\x7e]+$/.test(token))
    throw misconfigured('a token is printable ASCII without spaces, and not empty');
}

export function checkClient(address: Address, options: ClientOptions): void {
  checkCommon(address, options);
  if (options.token !== undefined && !address.isSecure && !isLoopback(address.host) && !options.insecure) {
    throw misconfigured(
      `the token would go to ${address.host} in the clear: use TLS, or allow it with \`insecure\``,
    );
  }
}

/** Refuses a listener that strangers could reach, unless that was asked for. */
export function checkListener(address: Address, options: ListenOptions, hasOwnTls = false): void {
  const { tls, insecure } = options;
  checkCommon(address, options);
  if (address.isSecure && !hasOwnTls && !(tls?.cert && tls.key)) {
    throw misconfigured(`${address.url.protocol}// needs a TLS certificate and key`);
  }
  const isGuarded = (address.isSecure || hasOwnTls) && demandsCredential(options);
  if (isGuarded || insecure || isLoopback(address.host)) return;
  throw misconfigured(
    `listening on ${address.host} needs TLS and a credential (a token, a client CA or \`authenticate\`), or an explicit \`insecure\``,
  );
}

export function demandsCredential({ token, authenticate, tls }: ListenOptions): boolean {
  return (token ?? authenticate ?? tls?.ca) !== undefined;
}
