import type { Loss } from '../../codec/codec.js';
import { printJson } from '../../codec/json/text.js';
import { difference, formatPath, isObject, without, type JsonObject } from '../../json-value.js';
import { memberAt, withMember, type Message } from '../../mcp/message.js';
import { NULL_IS_ABSENT, type MethodExchange, type RelatedMember } from '../../../spec/wire/exchange.js';

// Members that a wire has in another form than MCP. Nothing here changes the message that it is given.

function changeAt(
  value: unknown,
  path: string[],
  change: (holder: JsonObject, key: string) => JsonObject,
): unknown {
  const [key, ...deeper] = path as [string, ...string[]];
  if (key === '*') return Array.isArray(value) ? value.map((item) => changeAt(item, deeper, change)) : value;
  if (!isObject(value)) return value;
  if (deeper.length === 0) return change(value, key);
  return Object.hasOwn(value, key) ? { ...value, [key]: changeAt(value[key], deeper, change) } : value;
}

function changeRelated(
  response: Message,
  params: unknown,
  members: RelatedMember[],
  change: (holder: JsonObject, key: string, given: unknown) => JsonObject,
): Message {
  return members.reduce((changed, { path, source }) => {
    const given = memberAt(params, ...source);
    return given === undefined
      ? changed
      : (changeAt(changed, ['result', ...path], (holder, key) => change(holder, key, given)) as Message);
  }, response);
}

export function withoutRelated(response: Message, params: unknown, members: RelatedMember[]): Message {
  return changeRelated(
    response,
    params,
    members.filter(({ hasField }) => !hasField),
    (holder, key, given) => (difference(holder[key], given) ? holder : without(holder, key)),
  );
}

export function withRelated(response: Message, params: unknown, members: RelatedMember[]): Message {
  return changeRelated(response, params, members, (holder, key, given) =>
    holder[key] === undefined || holder[key] === '' ? { ...holder, [key]: given } : holder,
  );
}

export function paramsToWire(
  message: Message,
  { alias = {}, nullIsAbsent = [] }: MethodExchange,
  onLoss: ((loss: Loss) => void) | undefined,
): Message {
  if (!isObject(message.params)) return message;
  let { params } = message as { params: JsonObject };
  for (const name of nullIsAbsent.filter((each) => params[each] === null)) {
    onLoss?.({ path: formatPath(['params', name]), steps: ['params', name], reason: NULL_IS_ABSENT });
    params = without(params, name);
  }
  for (const [name, other] of Object.entries(alias)) {
    if (params[name] !== undefined && !Object.hasOwn(params, other))
      params = { ...params, [other]: params[name] };
  }
  return params === message.params ? message : { ...message, params };
}

export function paramsFromWire(message: Message, { alias = {}, nullIsAbsent = [] }: MethodExchange): Message {
  if (!isObject(message.params)) return message;
  let { params } = message as { params: JsonObject };
  for (const name of nullIsAbsent.filter((each) => params[each] === null)) params = without(params, name);
  for (const [name, other] of Object.entries(alias)) {
    const isOnlyAlias =
      Object.hasOwn(params, other) &&
      (params[name] === undefined || !difference(params[name], params[other]));
    if (isOnlyAlias) params = withMember(without(params, other), [name], params[other]);
  }
  return params === message.params ? message : { ...message, params };
}

/** A request without its progress token, and without the objects that held nothing else. */
export function withoutToken(request: Message): Message {
  const meta = without(memberAt(request.params, '_meta') as JsonObject, 'progressToken');
  if (Object.keys(meta).length > 0) return withMember(request, ['params', '_meta'], meta);
  const params = without(request.params as JsonObject, '_meta');
  return Object.keys(params).length > 0 ? { ...request, params } : without(request as JsonObject, 'params');
}

export function withStructuredAsText(response: Message): Message {
  const { content, structuredContent } = isObject(response.result) ? response.result : ({} as JsonObject);
  const isAllThereIs = structuredContent !== undefined && Array.isArray(content) && content.length === 0;
  return isAllThereIs
    ? withMember(response, ['result', 'content'], [{ type: 'text', text: printJson(structuredContent) }])
    : response;
}
