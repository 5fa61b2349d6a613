import { toBase64 } from '#platform';
import type { ErrorTables } from '../../../generator/ir/calls.js';
import { MAX_DETAILS_LENGTH, MAX_TRAILER_BYTES, STATUS_LOSS } from '../../../generator/ir/constants.js';
import { knowsMissingResources, NOT_FOUND, UNKNOWN } from '../../../generator/ir/statuses.js';
import { TransportError } from '../../errors.js';
import { ErrorCode, memberAt, type Message } from '../../mcp/message.js';
import { fromBase64 } from '../base64.js';
import { refusedAt, type Context, type Frame, type ReceivedFrame } from '../codec.js';
import { parseJsonBytes, printJsonBytes } from '../json/text.js';
import { difference, isObject } from '../../json-value.js';
import { errorCodeIn } from '../../mcp/era.js';

// An error as the end of a gRPC call, for responses that have no place for one.

export function statusDetails(message: unknown): string {
  return (typeof message === 'string' ? message : '').slice(0, MAX_DETAILS_LENGTH).toWellFormed();
}

function statusOf(error: unknown, tables: ErrorTables, { method }: Context): number {
  const code = memberAt(error, 'code');
  // The SDKs report a missing resource as invalid params, where gRPC peers look for NOT_FOUND.
  const isMissing =
    method === 'resources/read' &&
    code === ErrorCode.invalidParams &&
    (memberAt(error, 'data', 'uri') !== undefined ||
      /not found/i.test(statusDetails(memberAt(error, 'message'))));
  if (isMissing && knowsMissingResources(tables)) return NOT_FOUND;
  return (typeof code === 'number' && tables.toStatus[code]) || (tables.toStatus['*'] ?? UNKNOWN);
}

export function writeStatus(message: Message, tables: ErrorTables, context: Context): Frame {
  const stray =
    message.jsonrpc === '2.0'
      ? Object.keys(message).find((key) => !['jsonrpc', 'id', 'error'].includes(key))
      : 'jsonrpc';
  if (stray ?? !isObject(message.error))
    throw refusedAt([stray ?? 'error'], 'a gRPC status has no place for this');
  const code = memberAt(message.error, 'code');
  const status = {
    code: statusOf(message.error, tables, context),
    details: statusDetails(memberAt(message.error, 'message')),
  };
  const frame: Frame = { route: 'typed', bytes: new Uint8Array(), status };
  const exact = [message.error, { code, message: status.details }]
    .map((error) => printJsonBytes(error, context))
    .find(({ length }) => length <= MAX_TRAILER_BYTES);
  if (tables.trailer && exact) frame.metadata = { [tables.trailer]: toBase64(exact) };
  if (tables.codeTrailer && Number.isSafeInteger(code))
    frame.metadata = { ...frame.metadata, [tables.codeTrailer]: String(code) };
  const becomes = context.onLoss && readStatus(frame, tables, context).error;
  if (becomes && difference(message.error, becomes)) {
    context.onLoss!({ path: '$.error', steps: ['error'], reason: STATUS_LOSS, becomes });
  }
  return frame;
}

export function codeOfStatus(status: number, tables: ErrorTables, { revision }: Context): number {
  return errorCodeIn(revision, tables.fromStatus[status] ?? ErrorCode.internal);
}

function codeInTrailer(
  { codeTrailer }: ErrorTables,
  metadata: ReceivedFrame['metadata'],
): number | undefined {
  const text = codeTrailer && metadata?.[codeTrailer];
  return text && /^-?\d{1,15}$/.test(text) ? Number(text) : undefined;
}

/** Whether a trailer says that the status stands for an error of MCP's. */
export function hasExactError(tables: ErrorTables, metadata: Record<string, string>): boolean {
  return metadata[tables.trailer ?? ''] !== undefined || codeInTrailer(tables, metadata) !== undefined;
}

export function readStatus(
  { status, metadata }: ReceivedFrame,
  tables: ErrorTables,
  context: Context,
): Message {
  const trailer = tables.trailer && metadata?.[tables.trailer];
  const error = trailer
    ? parseJsonBytes(fromBase64(trailer) ?? new Uint8Array(), context)
    : {
        code: codeInTrailer(tables, metadata) ?? codeOfStatus(status!.code, tables, context),
        message: status!.details,
      };
  if (!isObject(error))
    throw new TransportError('malformed', `the trailer ${tables.trailer} is not a JSON object`);
  return context.id === undefined ? { jsonrpc: '2.0', error } : { jsonrpc: '2.0', id: context.id, error };
}
