import { toBase64, toUtf8 } from '#platform';
import { TransportError } from '../../errors.js';

export interface WebSocketSettings {
  subprotocol: string;
  /** Binary messages, or text. */
  binary: boolean;
}

export const CloseCode = {
  normal: 1000,
  goingAway: 1001,
  wrongType: 1003,
  noStatus: 1005,
  tooBig: 1009,
  failed: 1011,
  tryLater: 1013,
} as const;

/** A browser cannot set `Authorization`, so it offers its token as one more subprotocol. */
export const BEARER_PREFIX = 'bearer.';

export function bearerProtocol(token: string): string {
  return (
    BEARER_PREFIX + toBase64(toUtf8(token)).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')
  );
}

/** Undefined for an orderly end. */
export function closeError(code: number, reason: string): TransportError | undefined {
  if (code === CloseCode.normal || code === CloseCode.goingAway || code === CloseCode.noStatus)
    return undefined;
  const kind =
    code === CloseCode.tooBig ? 'too-large' : code === CloseCode.tryLater ? 'overloaded' : 'connection';
  return new TransportError(kind, `the WebSocket closed with code ${code}${reason && `: ${reason}`}`);
}

/** With this much waiting in a socket, `send` waits too. */
export const HIGH_WATER_BYTES = 1024 * 1024;
