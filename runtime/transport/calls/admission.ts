import type { Context, ReceivedFrame } from '../../codec/codec.js';
import { toTransportError, TransportError } from '../../errors.js';
import {
  claimedRevision,
  isKnownRevision,
  isModernMessage,
  MODERN_REVISION,
  REVISIONS,
  withModernMeta,
} from '../../mcp/era.js';
import { ErrorCode, errorResponse, isId, isRequest, type Message } from '../../mcp/message.js';
import { isRounded, rejection, roundedIdError } from '../failures.js';
import type { ListenOptions, Wire } from '../types.js';
import { endWithFailure } from './served-call.js';
import type { IncomingCall } from './types.js';

// From the first frame of a call to the message that the server is given, on a wire that a mapping describes.

/** A call has one request, so where the wire carries no id, this one will do. */
const IMPLIED_ID = 1;

/** The call's message. Undefined once the call has been turned away. `context` is for the answer, and gets the message's method and id. */
export function decodeCall(
  { codec }: Wire,
  incoming: IncomingCall,
  frame: ReceivedFrame,
  context: Context,
  { onerror }: ListenOptions,
): Message | undefined {
  const receiving: Context = { ...context, from: 'client', id: IMPLIED_ID };
  try {
    const message = codec.fromFrame(frame, receiving);
    if (typeof message.method !== 'string')
      throw new TransportError('malformed', 'a call holds a request or a notification');
    if (context.plainNumbers && isRounded(message.id)) throw roundedIdError();
    context.method = message.method;
    context.id = isId(message.id) ? message.id : undefined;
    return message;
  } catch (error) {
    const failure = toTransportError(error, 'malformed');
    onerror?.(failure);
    const { id = IMPLIED_ID } = codec.identify(frame.bytes, frame.bytes, receiving);
    endWithFailure(incoming, codec, rejection(id, failure), { ...context, id });
    return undefined;
  }
}

/** The error for a call whose metadata names an unknown revision. One in the body, as in `initialize`, is the server's to judge. */
export function revisionError(message: Message, named: string | undefined): Message | undefined {
  if (
    named === undefined ||
    isKnownRevision(named) ||
    isModernMessage(message) ||
    message.method === 'initialize'
  )
    return undefined;
  const problem = `the metadata names the revision ${named}: use one of ${REVISIONS.join(', ')}`;
  const id = isId(message.id) ? message.id : undefined;
  return errorResponse(id, ErrorCode.unsupportedVersion, problem, { requested: named, supported: REVISIONS });
}

/** A plain client names its revision in metadata, and a 2026 server looks for it in `_meta`. */
export function inNamedEra(message: Message, named: string | undefined, { lifecycle }: Wire): Message {
  if (named !== MODERN_REVISION || !lifecycle?.revisions.includes(named)) return message;
  // A client that cannot ask `server/discover` names 2026 on our word alone, and the server may be older.
  if (lifecycle.local.includes('server/discover')) return message;
  const isBare = isRequest(message) && message.method !== 'initialize' && !claimedRevision(message);
  return isBare ? withModernMeta(message, lifecycle.clientInfo) : message;
}
