import type { ErrorTables, RpcPlan, SideFieldsPlan } from '../../../generator/ir/calls.js';
import { OVERRULED, UNREADABLE } from '../../../generator/ir/constants.js';
import { STATUS_NAMES } from '../../../generator/ir/statuses.js';
import { TransportError, unlessThrown } from '../../errors.js';
import { memberAt, withMember, type Message } from '../../mcp/message.js';
import { refusedAt, relocated, type Context, type Frame, type Loss } from '../codec.js';
import { formatPath, isObject, type JsonObject, type JsonPath } from '../../json-value.js';
import { seek, type BytesTest } from './cases.js';
import { readEnvelope, writeEnvelope, type Envelope } from './envelope.js';
import { partition } from './partition.js';
import { continuedMember } from './result-parts.js';
import { codeOfStatus } from './status.js';

// The response messages of one RPC, where they hold more, or less, than one JSON-RPC message each.

/** The plan's side fields, with code in place of its test and its node. */
export interface SideFields extends Omit<SideFieldsPlan, 'fields' | 'test' | 'node'> {
  paths: number[][];
  test: BytesTest;
  envelope: Envelope;
}

/** What the plan says of an RPC's responses, with code in place of its tests and nodes. */
export interface Responses extends Pick<RpcPlan, 'streaming' | 'join' | 'each'> {
  response?: Envelope;
  sideFields?: SideFields[];
  holdsResult?: BytesTest;
  ignorable?: [number: number, reason: string][];
}

function readSide(side: SideFields, bytes: Uint8Array, errors: ErrorTables, context: Context): Message {
  const message = readEnvelope(side.envelope, bytes, context) as Message;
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

function readResult({ response, each }: Responses, bytes: Uint8Array, context: Context): Message {
  const message = readEnvelope(response!, bytes, context) as Message;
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
): Message | Message[] {
  if (isIgnorable(rpc, frame, context)) return [];
  const messages: Message[] = [];
  let bytes = frame;
  let unreadable: TransportError | undefined;
  for (const side of rpc.sideFields ?? []) {
    if (!side.paths.some((path) => seek(bytes, path))) continue;
    const [taken, left] = partition(bytes, side.paths);
    try {
      if (side.test(taken)) messages.push(readSide(side, taken, errors, context));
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
  if (messages.length === 0) return readResult(rpc, bytes, context);
  if (hasFailed && rpc.sideFields!.some(({ isToolText }) => isToolText)) {
    const failure = asToolFailure(readResult(rpc, bytes, context), messages.at(-1)!.error);
    if (failure) return messages.length === 1 ? failure : [...messages.slice(0, -1), failure];
  }
  // What is left is read in any case, so that a fault in it is found.
  const result =
    bytes.length > 0 || !(rpc.streaming || hasFailed) ? readResult(rpc, bytes, context) : undefined;
  if (result && hasFailed && hasResult) context.onLoss?.({ path: '$.result', steps: [], reason: OVERRULED });
  else if (result && !hasFailed && (hasResult || !rpc.streaming)) messages.push(result);
  return messages.length === 1 ? messages[0]! : messages;
}

/** The frame of an error in the response's own fields, or undefined unless it would arrive there exactly. */
export function writeErrorFields(rpc: Responses, message: Message, context: Context): Frame | undefined {
  const side = rpc.sideFields?.find(
    ({ carries, isStatus, isToolText }) => carries === 'error' && !isStatus && !isToolText,
  );
  if (!side) return undefined;
  const losses: JsonPath[] = [];
  const unobserved = { ...context, onLoss: undefined };
  const frame = unlessThrown(() => writeEnvelope(side.envelope, message, unobserved, losses));
  return frame && losses.length === 0 && side.test(frame.bytes) ? frame : undefined;
}

/** Writes a result as a message for each item of its list. The other members go with the last. */
export function writeItems(rpc: Responses, message: Message, context: Context): Frame {
  const { response, join } = rpc;
  const each = rpc.each!;
  const result = isObject(message.result) ? message.result : {};
  const items = result[each];
  const refusal = (reason: string, ...steps: JsonPath): Error =>
    refusedAt(['result', each, ...steps], reason);
  if (items === undefined && (result.inputRequests ?? result.task) !== undefined)
    return writeEnvelope(response!, message, context);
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
      const { bytes } = writeEnvelope(response!, part, { ...context, onLoss });
      if (bytes.length > 0) parts.push(bytes);
    } catch (error) {
      throw relocated(error, inList);
    }
  }
  const none = new Uint8Array();
  return rpc.streaming ? { route: 'typed', bytes: none, parts } : { route: 'typed', bytes: parts[0] ?? none };
}
