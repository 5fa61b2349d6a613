import type { RpcPlan } from '../../../generator/ir/calls.js';
import type { Loss } from '../../codec/codec.js';
import { difference, isObject, setMember, type JsonObject, type JsonPath } from '../../json-value.js';
import { isResponse, type Message } from '../../mcp/message.js';
import { writeEnvelope, type EnvelopeReading, type WrittenEnvelope } from './envelope.js';
import { holdsZero, NOTHING, passes, split } from './fields.js';
import { base64Bytes, base64Of, memberOf } from './json.js';
import { lacksItems, readResponse } from './responses.js';
import type { Scene } from './scene.js';
import { lossAt, malformed, Rejection } from './verdict.js';

// A result that travels as several messages of a response stream.

/** The member in which an item goes on where the one before it stopped. */
function continued(earlier: unknown, next: unknown): string | undefined {
  if (!isObject(earlier) || !isObject(next)) return undefined;
  const name = ['text', 'blob'].find(
    (each) => typeof earlier[each] === 'string' && typeof next[each] === 'string',
  );
  return Object.entries(next).every(
    ([key, value]) => key === name || value === '' || !difference(earlier[key], value),
  )
    ? name
    : undefined;
}

export function writeItems(rpc: RpcPlan, message: Message, scene: Scene): WrittenEnvelope {
  const list = rpc.each!;
  const result = isObject(message.result) ? message.result : {};
  if (lacksItems(result, list)) return writeEnvelope(rpc.response!, message, scene);
  const misfit = (...steps: JsonPath): never => {
    throw new Rejection('refused', 'it does not fit', [['result', list, ...steps]]);
  };
  const items = Array.isArray(result[list]) ? (result[list] as unknown[]) : misfit();
  if (!rpc.streaming && items.length > 1) misfit(1);
  const losses: Loss[] = [];
  const written = (items.length > 0 ? items : [undefined]).map((item, index, all) => {
    if (items.length > 0 && (!isObject(item) || (rpc.join === 'concat' && continued(all[index - 1], item))))
      misfit(index);
    const isLast = index === all.length - 1;
    const inList = (path: JsonPath): JsonPath =>
      path[1] === list ? ['result', list, index, ...path.slice(2)] : path;
    try {
      const part = writeEnvelope(
        rpc.response!,
        { ...message, result: { ...(isLast && result), [list]: item } },
        scene,
      );
      for (const loss of part.losses)
        if (isLast || loss.steps[1] === list)
          losses.push({ ...loss, ...lossAt(inList(loss.steps), loss.reason, loss.becomes) });
      return part.frame.bytes;
    } catch (error) {
      throw error instanceof Rejection ? error.moved(inList) : error;
    }
  });
  const parts = written.filter(({ length }) => length > 0);
  return {
    frame: rpc.streaming
      ? { route: 'typed', bytes: NOTHING, parts }
      : { route: 'typed', bytes: parts[0] ?? NOTHING },
    losses,
  };
}

function appended(earlier: unknown[], next: unknown[], { join }: RpcPlan): unknown[] {
  const [last, first] = [earlier.at(-1), next[0]] as [JsonObject, JsonObject];
  const name = join === 'concat' ? continued(last, first) : undefined;
  if (!name) return [...earlier, ...next];
  const chunks = [last[name], first[name]];
  const whole =
    name === 'text'
      ? chunks.join('')
      : base64Of(
          Buffer.concat(chunks.map((each) => base64Bytes(each) ?? malformed('a chunk is not base64'))),
        );
  return [...earlier.slice(0, -1), { ...last, [name]: whole }, ...next.slice(1)];
}

export function readParts(rpc: RpcPlan, parts: Uint8Array[], scene: Scene): EnvelopeReading {
  const { reasons } = scene.plan;
  const [losses, notifications, answers]: [Loss[], Message[], Message[]] = [[], [], []];
  let empty: Message | undefined;
  for (const bytes of parts) {
    const read = readResponse(rpc, bytes, scene);
    const fields = split(bytes);
    const isBlankPart = rpc.join !== undefined && rpc.join !== 'last' && fields.every(holdsZero);
    const hasNoAnswer = rpc.streaming && !isBlankPart && rpc.holdsResult && !passes(rpc.holdsResult, fields);
    losses.push(...read.losses);
    empty = undefined;
    for (const message of [read.message].flat()) {
      if (!isObject(message)) malformed('a message is not an object');
      if (!isResponse(message)) notifications.push(message);
      else if (hasNoAnswer && message.error === undefined) empty = message;
      else if (answers.some(({ error }) => error !== undefined || !rpc.join)) malformed('a second answer');
      else answers.push(message);
    }
  }
  const blank = ((): Message | undefined => {
    try {
      return readResponse(rpc, NOTHING, scene).message as Message;
    } catch {
      return rpc.each === undefined
        ? undefined
        : { jsonrpc: '2.0', id: scene.context.id, result: { [rpc.each]: [] } };
    }
  })();
  /** `unset` is what a part says of a member that it does not set. */
  const merge = (earlier: unknown, next: unknown, unset: unknown, path: JsonPath): unknown => {
    const isFailure = path.at(-1) === 'isError';
    const isUnset = (value: unknown): boolean =>
      value === undefined || (path.length > 1 && !difference(value, unset));
    if ((isFailure && unset === true) || isUnset(earlier)) return next;
    if (isUnset(next) || (isFailure && earlier === true)) return earlier;
    if (Array.isArray(earlier) && Array.isArray(next)) return appended(earlier, next, rpc);
    if (!isObject(earlier) || !isObject(next) || rpc.join === 'last') {
      if (rpc.join === 'last' || difference(earlier, next))
        losses.push(lossAt(path, reasons.replaced, rpc.join === 'last' ? undefined : next));
      return next;
    }
    const whole = { ...earlier };
    for (const [name, value] of Object.entries(next))
      setMember(
        whole,
        name,
        merge(memberOf(earlier, name), value, isObject(unset) ? memberOf(unset, name) : undefined, [
          ...path,
          name,
        ]),
      );
    return whole;
  };
  let answer =
    answers.at(-1) ?? empty ?? (rpc.each !== undefined || (rpc.join && parts.length > 0) ? blank : undefined);
  if (!answer) malformed('the call ended without an answer');
  if (answers.length > 1 && answer.error === undefined)
    answer = {
      ...answer,
      result: answers
        .map(({ result }) => result)
        .reduce((whole, next) => merge(whole, next, blank?.result, ['result'])),
    };
  return { message: notifications.length > 0 ? [...notifications, answer] : answer, losses };
}
