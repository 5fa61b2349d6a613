import { defineCodec, type Context, type ReceivedFrame } from '../../codec/codec.js';
import { jsonEncoding } from '../../codec/json/encoding.js';
import { TransportError, type TransportErrorKind } from '../../errors.js';
import { isObject } from '../../json-value.js';
import {
  ErrorCode,
  failureKind,
  failureResponse,
  isResponse,
  memberAt,
  type Message,
} from '../../mcp/message.js';
import type { CommonOptions } from '../../transport/types.js';

// Streamable HTTP carries JSON-RPC as it is. What is left to map is the status of a response.

const KINDS: Record<number, TransportErrorKind> = {
  401: 'unauthenticated',
  403: 'unauthenticated',
  413: 'too-large',
  429: 'overloaded',
};

export function statusError(status: number): TransportError {
  return new TransportError(
    KINDS[status] ?? 'connection',
    `the server answered with the HTTP status ${status}`,
  );
}

/** The answer in a response that is no event stream. `bytes` is empty where the body is not JSON. */
function readResponse({ bytes }: ReceivedFrame, status: number, context: Context): Message {
  const isReadable = bytes.length > 0 && KINDS[status] !== 'unauthenticated';
  const body = isReadable ? [jsonEncoding.read({ bytes }, context)].flat() : [];
  const answer = body.filter(isObject).find(isResponse);
  if (answer && (status < 300 || typeof memberAt(answer.error, 'code') === 'number')) return answer;
  // A 2025 server has no other way to say that it does not know the 2026 era.
  if (context.method === 'server/discover' && [400, 404, 405].includes(status))
    return failureResponse(context.id, statusError(status), ErrorCode.methodNotFound);
  throw status < 300 ? new TransportError('malformed', 'the server sent no answer') : statusError(status);
}

export const httpCodec = defineCodec({
  ...jsonEncoding,
  read: (frame, context) =>
    frame.status ? readResponse(frame, frame.status.code, context) : jsonEncoding.read(frame, context),
});

export interface HttpServerOptions extends CommonOptions {
  /** Says that each caller's credential goes upstream, so that its being turned away there is a 401 here. */
  forwardsCredential?: boolean;
}

/** The status of an answer, where the failure of an upstream decides it. */
export function upstreamStatus(
  { error }: Message,
  { forwardsCredential }: HttpServerOptions,
): number | undefined {
  return forwardsCredential === true && failureKind(error) === 'unauthenticated' ? 401 : undefined;
}

/** The status of the answers that the listener gives when it ends a connection for this reason. */
export function abortStatus({ kind }: TransportError): number {
  return kind === 'overloaded' ? 503 : 200;
}

export function serverClosedError(): TransportError {
  return new TransportError('closed', 'the server closed the connection');
}
