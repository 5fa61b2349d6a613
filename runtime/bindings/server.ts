import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo, Server, Socket } from 'node:net';
import type { PeerCertificate, TLSSocket, TlsOptions as NodeTlsOptions } from 'node:tls';
import { describeError, TransportError } from '../errors.js';
import type { AuthInfo, ListenOptions, Peer, TlsOptions } from '../transport/types.js';
import { withPort, type Address } from './address.js';

// What listeners on Node share: binding a port, TLS, and deciding who a peer is.

/** Binds, and returns the address with the port that was given. */
export async function bind(server: Server, address: Address, { onerror }: ListenOptions): Promise<string> {
  server.listen(address.port, address.host);
  await once(server, 'listening');
  server.on('error', (error) => onerror?.(error));
  return withPort(address, (server.address() as AddressInfo).port);
}

/** Remembers a server's sockets, and returns a function that destroys those that are left. */
export function trackSockets(server: Server): () => void {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  return () => sockets.forEach((socket) => socket.destroy());
}

export function pem(value: string | Uint8Array | undefined): Buffer | undefined {
  return value === undefined ? undefined : Buffer.from(value);
}

export function clientTls({ ca, cert, key }: TlsOptions = {}): Pick<NodeTlsOptions, 'ca' | 'cert' | 'key'> {
  return { ca: pem(ca), cert: pem(cert), key: pem(key) };
}

export function serverTls(tls: TlsOptions = {}): NodeTlsOptions {
  return { ...clientTls(tls), requestCert: tls.ca !== undefined, rejectUnauthorized: true };
}

export function describeCertificate(certificate: PeerCertificate | undefined): Peer['certificate'] {
  if (!certificate?.raw) return undefined;
  return {
    subject: { ...certificate.subject },
    fingerprint256: certificate.fingerprint256,
    raw: certificate.raw,
  };
}

export function peerOf(socket: Socket): Pick<Peer, 'address' | 'certificate'> {
  const secure = socket as Partial<TLSSocket>;
  return {
    address: socket.remoteAddress,
    certificate: describeCertificate(secure.authorized ? secure.getPeerCertificate!() : undefined),
  };
}

export function bearerToken(authorization: string | undefined): string | undefined {
  return /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
}

function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}

/** Who the peer is, if the listener asks. The error says no more than a stranger may know. */
export async function identifyPeer(
  peer: Peer,
  { token, authenticate, onerror }: ListenOptions,
): Promise<AuthInfo | undefined> {
  const turnAway = (cause?: unknown): never => {
    const error = new TransportError('unauthenticated', 'the credential is missing or was not accepted');
    onerror?.(
      cause === undefined
        ? error
        : new TransportError('unauthenticated', `\`authenticate\` threw: ${describeError(cause)}`, { cause }),
    );
    throw error;
  };
  if (token !== undefined && !isSameSecret(peer.token ?? '', token)) turnAway();
  if (authenticate) return (await (async () => authenticate(peer))().catch(turnAway)) || turnAway();
  if (token === undefined && !peer.certificate) return undefined;
  return { token: token ?? '', clientId: String(peer.certificate?.subject.CN ?? 'bearer'), scopes: [] };
}
