import { FRAME_ERRORS } from '../../spec/wire/constants.js';
import type { Codec, Context, Frame } from '../codec/codec.js';
import { METADATA_MISMATCH } from '../codec/header-value.js';
import { TransportError } from '../errors.js';
import { ErrorCode, failureResponse, type Message, type RequestId } from '../mcp/message.js';

// The JSON-RPC errors with which a transport answers in the place of a peer.

function isMethodRefusal({ kind, path }: TransportError): boolean {
  return kind === 'refused' && path === '$.method';
}

/** The answer to a request that could not be sent on to its server. */
export function unsentAnswer(id: RequestId | undefined, error: TransportError): Message {
  return failureResponse(id, error, isMethodRefusal(error) ? FRAME_ERRORS.refusedMethod : undefined);
}

/** The answer to a request that arrived, but could not be decoded or is not carried. */
export function rejection(id: RequestId | undefined, error: TransportError): Message {
  if (error.cause === METADATA_MISMATCH) return failureResponse(id, error, FRAME_ERRORS.metadataMismatch);
  if (isMethodRefusal(error)) return unsentAnswer(id, error);
  return failureResponse(
    id,
    error,
    id === undefined && error.kind === 'malformed' ? FRAME_ERRORS.unidentified : FRAME_ERRORS.request,
  );
}

/** Encodes an error of the transport's own. If the mapping refuses it, this tries again without `data` and with a short message. */
export function frameOfFailure(codec: Codec, failure: Message, context: Context): Frame | undefined {
  const { code, message } = failure.error as { code: number; message: string };
  for (const candidate of [
    failure,
    { ...failure, error: { code, message: message.slice(0, 200).toWellFormed() } },
  ]) {
    try {
      return codec.toFrame(candidate, { ...context, onLoss: undefined });
    } catch {
      // The next candidate has less in it, and may fit.
    }
  }
  return undefined;
}

/** Whether the id is an integer that was rounded on its way to a number. */
export function isRounded(id: unknown): boolean {
  return typeof id === 'number' && Math.abs(id) > Number.MAX_SAFE_INTEGER;
}

export function roundedIdError(): TransportError {
  return new TransportError('refused', 'an integer id past 2^53 needs the option exactIntegers', {
    path: '$.id',
  });
}

/** The answer to a request that arrived after the listener began to close. */
export function shutdownAnswer(id: RequestId): Message {
  const error = new TransportError('closed', 'the server is shutting down');
  return failureResponse(id, error, ErrorCode.connectionClosed);
}
