import type { JsonObject } from '../json-value.js';
import { isModern, withModernMeta } from '../mcp/era.js';
import { otherSide, type Message, type Side } from '../mcp/message.js';
import type { Sample } from './samples.js';

// Ordinary messages around a value that a check wants carried.

export const SIDES: readonly Side[] = ['client', 'server'];

/** The request that each side makes when a check needs one. */
export const PLAIN_METHOD = { client: 'tools/call', server: 'sampling/createMessage' } as const;

/** A request or notification, with the `_meta` that the revision needs. */
export function callSample(
  name: string,
  from: Side,
  revision: string,
  call: Message & { method: string },
): Sample {
  const bare: Message = { jsonrpc: '2.0', ...call };
  const needsMeta = from === 'client' && call.id !== undefined && isModern(revision);
  const message = needsMeta ? withModernMeta(bare, { name: 'harness', version: '1' }) : bare;
  return { name, from, method: call.method, revision, message };
}

export function answerSample(name: string, { from, method, revision }: Sample, answer: Message): Sample {
  return { name, from: otherSide(from), method, revision, message: { jsonrpc: '2.0', id: 1, ...answer } };
}

export function pingSample(name: string, from: Side): Omit<Sample, 'revision'> {
  return { name, from, method: 'ping', message: { jsonrpc: '2.0', id: 1, method: 'ping' } };
}

export function pongSample({ name, from }: Pick<Sample, 'name' | 'from'>): Omit<Sample, 'revision'> {
  return { name, from: otherSide(from), method: 'ping', message: { jsonrpc: '2.0', id: 1, result: {} } };
}

export function toolResultSample(name: string, revision: string, members: JsonObject): Sample {
  const result = { ...members, ...(isModern(revision) && { resultType: 'complete' }) };
  return { name, from: 'server', method: 'tools/call', revision, message: { jsonrpc: '2.0', id: 1, result } };
}

/** A request that holds `value` as free-form JSON. */
export function requestHolding(name: string, from: Side, revision: string, value: JsonObject): Sample {
  const params =
    from === 'client' ? { name: 'probe', arguments: value } : { messages: [], maxTokens: 1, metadata: value };
  return callSample(name, from, revision, { id: 1, method: PLAIN_METHOD[from], params });
}

/** The result of the other side's `requestHolding`, with a text and perhaps free-form JSON. */
export function resultHolding(
  name: string,
  from: Side,
  revision: string,
  text: string,
  value?: JsonObject,
): Sample {
  const content = { type: 'text', text };
  if (from === 'server')
    return toolResultSample(name, revision, {
      content: [content],
      ...(value && { structuredContent: value }),
    });
  const result = { role: 'assistant', model: 'probe', content, ...(value && { _meta: { value } }) };
  return { name, from, method: PLAIN_METHOD.server, revision, message: { jsonrpc: '2.0', id: 1, result } };
}
