import type { ErrorTables, Join } from '../../../generator/ir/calls.js';
import { OVERRULED, UNREADABLE } from '../../../generator/ir/constants.js';
import { TransportError } from '../../errors.js';
import { memberAt, withMember, type Message } from '../../mcp/message.js';
import { relocated, type Context, type Frame, type Loss } from '../codec.js';
import { formatPath, isObject, type JsonObject, type JsonPath } from '../../json-value.js';
import { seek, type BytesTest } from './cases.js';
import { readEnvelope, writeEnvelope, type Envelope } from './envelope.js';
import { partition } from './partition.js';
import { continuedMember } from './result-parts.js';
import { codeOfStatus, STATUS_NAMES } from './status.js';

// The response messages of one RPC, where they hold more, or less, than one JSON-RPC message each.

/** Fields of a response that carry a notification or an error beside those of the result. */
export interface SideFields {
  /** The notification's method, or `error`. */
  carries: string;
  paths: number[][];
  /** Passes if the response has such a message. */
  test: BytesTest;
  /** Reads and writes the response with these fields alone. */
  envelope: Envelope;
  /** The error's code is a gRPC status. */
  isStatus?: boolean;
  /** The error is only a text, which belongs to the result if that says that the tool failed. */
  isToolText?: boolean;
}

export interface Responses {
  streaming: boolean;
  response?: Envelope;
  sideFields?: SideFields[];
  /** For a stream of bare results: passes if a message has any field of the result. */
  holdsResult?: BytesTest;
  /** For a stream of envelopes: the dropped fields that make a message with nothing else one to pass over. */
  ignorable?: [number: number, reason: string][];
  join?: Join;
  /** The list of the result of which each message holds one item. */
  each?: string;
}

function readSide(
  side: SideFields,
  bytes: Uint8Array,
  errors: ErrorTables,
  context: Context,
  revision: string,
): Message {
  const message = readEnvelope(side.envelope, bytes, context, revision) as Message;
  const code = memberAt(message.error, 'code');
  const isStatus = side.isStatus && typeof code === 'number' && code > 0 && code < STATUS_NAMES.length;
  return isStatus ? withMember(message, ['error', 'code'], codeOfStatus(code, errors, context)) : message;
}

function isIgnorable({ ignorable, response }: Responses, bytes: Uint8Array, context: Context): boolean {
  const found = ignorable?.find(([number]) => seek(bytes, [number]));
  if (!found || response!.cases?.select(bytes)) return false;
  context.onLoss?.({ path: '$', steps: [], reason: found[1] });
  return true;
}

function readResult(
  { response, each }: Responses,
  bytes: Uint8Array,
  context: Context,
  revision: string,
): Message {
  const message = readEnvelope(response!, bytes, context, revision) as Message;
  if (each === undefined || !isObject(message.result)) return message;
  const item = message.result[each];
  const isOtherKind =
    item === undefined && (message.result.inputRequests ?? message.result.task) !== undefined;
  return isOtherKind ? message : withMember(message, ['result', each], item === undefined ? [] : [item]);
}

/** The result with the error's text as one more block, if it is that of a tool that failed. */
function asToolFailure(response: Message, error: unknown): Message | undefined {
  const { isError, content } = response.result as JsonObject;
  if (isError !== true || !Array.isArray(content)) return undefined;
  const said = content.filter((block) => memberAt(block, 'text') !== '');
  return withMember(
    response,
    ['result', 'content'],
    [...said, { type: 'text', text: memberAt(error, 'message') }],
  );
}

/** What one response message holds: mostly one JSON-RPC message, and otherwise a list of any number. */
export function readResponse(
  rpc: Responses,
  frame: Uint8Array,
  errors: ErrorTables,
  context: Context,
  revision: string,
): Message | Message[] {
  if (isIgnorable(rpc, frame, context)) return [];
  const messages: Message[] = [];
  let bytes = frame;
  let unreadable: TransportError | undefined;
  for (const side of rpc.sideFields ?? []) {
    if (!side.paths.some((path) => seek(bytes, path))) continue;
    const [taken, left] = partition(bytes, side.paths);
    try {
      if (side.test(taken)) messages.push(readSide(side, taken, errors, context, revision));
    } catch (error) {
      if (!(error instanceof TransportError) || error.kind !== 'malformed' || side.carries === 'error')
        throw error;
      unreadable ??= error;
    }
    bytes = left;
  }
  const hasResult = rpc.holdsResult?.(bytes) ?? true;
  const hasFailed = messages.some(({ error }) => error !== undefined);
  if (unreadable && !hasResult && !hasFailed) throw unreadable;
  // The tool has run by now, so a bad log entry must not cost the caller its answer.
  if (unreadable) context.onLoss?.({ path: '$', steps: [], reason: UNREADABLE });
  if (messages.length === 0) return readResult(rpc, bytes, context, revision);
  if (hasFailed && rpc.sideFields!.some(({ isToolText }) => isToolText)) {
    const failure = asToolFailure(readResult(rpc, bytes, context, revision), messages.at(-1)!.error);
    if (failure) return messages.length === 1 ? failure : [...messages.slice(0, -1), failure];
  }
  // What is left is read in any case, so that a fault in it is found.
  const result =
    bytes.length > 0 || !(rpc.streaming || hasFailed) ? readResult(rpc, bytes, context, revision) : undefined;
  if (result && hasFailed && hasResult) context.onLoss?.({ path: '$.result', steps: [], reason: OVERRULED });
  else if (result && !hasFailed && (hasResult || !rpc.streaming)) messages.push(result);
  return messages.length === 1 ? messages[0]! : messages;
}

/** The frame of an error in the response's own fields, or undefined unless it would arrive there exactly. */
export function writeErrorFields(
  rpc: Responses,
  message: Message,
  context: Context,
  revision: string,
): Frame | undefined {
  const side = rpc.sideFields?.find(
    ({ carries, isStatus, isToolText }) => carries === 'error' && !isStatus && !isToolText,
  );
  if (!side) return undefined;
  const losses: JsonPath[] = [];
  try {
    const frame = writeEnvelope(side.envelope, message, { ...context, onLoss: undefined }, revision, losses);
    return losses.length === 0 && side.test(frame.bytes) ? frame : undefined;
  } catch {
    return undefined;
  }
}

/** Writes a result as a message for each item of its list. The other members go with the last. */
export function writeItems(rpc: Responses, message: Message, context: Context, revision: string): Frame {
  const { response, join } = rpc;
  const each = rpc.each!;
  const result = isObject(message.result) ? message.result : {};
  const items = result[each];
  const refusal = (reason: string, ...steps: JsonPath): TransportError =>
    new TransportError('refused', reason, { path: formatPath(['result', each, ...steps]) });
  if (items === undefined && (result.inputRequests ?? result.task) !== undefined)
    return writeEnvelope(response!, message, context, revision);
  if (!Array.isArray(items)) throw refusal('expected an array');
  if (!rpc.streaming && items.length > 1) throw refusal('the response has a place for one item only', 1);
  const parts: Uint8Array[] = [];
  for (let index = 0; index < Math.max(items.length, 1); index++) {
    const isLast = index >= items.length - 1;
    if (index < items.length && !isObject(items[index])) throw refusal('expected an object', index);
    if (join === 'concat' && index > 0 && continuedMember(items[index - 1], items[index]))
      throw refusal('it would be joined to the item before it', index);
    // Paths are those of the whole result, in which the item is in a list.
    const inList = (steps: JsonPath): JsonPath => (steps[1] === each ? steps.toSpliced(2, 0, index) : steps);
    const onLoss = (loss: Loss): void => {
      const steps = inList(loss.steps);
      if (isLast || steps[1] === each) context.onLoss?.({ ...loss, steps, path: formatPath(steps) });
    };
    const part = { ...message, result: { ...(isLast && result), [each]: items[index] } };
    try {
      const { bytes } = writeEnvelope(response!, part, { ...context, onLoss }, revision);
      if (bytes.length > 0) parts.push(bytes);
    } catch (error) {
      throw relocated(error, inList);
    }
  }
  const none = new Uint8Array();
  return rpc.streaming ? { route: 'typed', bytes: none, parts } : { route: 'typed', bytes: parts[0] ?? none };
}
