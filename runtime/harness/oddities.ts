import { parseJson } from '../codec/json/text.js';
import type { JsonObject } from '../json-value.js';
import type { Message } from '../mcp/message.js';

/** A request and its answer, of a kind that converters get wrong. */
export interface Oddity {
  name: string;
  method: string;
  params: JsonObject;
  answer: Pick<Message, 'result' | 'error'>;
  /** Only a codec, or a transport with exact integers, can be asked for it. */
  needsBigint?: boolean;
}

const text = (value: string): JsonObject => ({ type: 'text', text: value });

function toolCall(
  name: string,
  args: unknown,
  result: JsonObject = { content: [], structuredContent: args },
): Oddity {
  return { name, method: 'tools/call', params: { name: 'probe', arguments: args }, answer: { result } };
}

function nested(levels: number): JsonObject {
  return levels === 1 ? { leaf: true } : { down: nested(levels - 1) };
}

export const ODDITIES: Oddity[] = [
  toolCall('zeros, empties and null', { nothing: null, zero: 0, blank: '', no: false, list: [], object: {} }),
  toolCall('empty text and a false flag', {}, { content: [text('')], isError: false }),
  toolCall('member order', { zebra: 1, apple: 2, inner: { second: 1, first: 2 } }),
  toolCall(
    'names that objects inherit',
    parseJson('{"__proto__":{"polluted":true},"constructor":1,"toString":2,"":3}'),
  ),
  toolCall('numbers', {
    negative: -7,
    wide: 2 ** 40,
    safest: Number.MAX_SAFE_INTEGER,
    third: 1 / 3,
    tiny: 5e-324,
  }),
  {
    ...toolCall('integers past 2^53', { odd: 2n ** 53n + 1n, least: -(2n ** 63n), vast: 10n ** 30n + 7n }),
    needsBigint: true,
  },
  toolCall('sixty levels', nested(60)),
  toolCall(
    'unusual characters',
    { mark: '\ufeffstart' },
    { content: [text('\ufeffü 漢 🦉 \u2028 \0 \r\n "\\')] },
  ),
  toolCall('half a surrogate pair', { half: '\udc00' }, { content: [text('cut \ud83d')] }),
  toolCall(
    'base64 as it was spelt',
    {},
    {
      content: ['aGk', 'a-_b', 'aGl=', 'aGk=\n', ''].map((data) => ({
        type: 'image',
        data,
        mimeType: 'image/png',
      })),
    },
  ),
  toolCall(
    'an unknown kind of content',
    {},
    { content: [text('before'), { type: 'hologram', depth: 3 }, text('after')] },
  ),
  toolCall(
    'unknown members',
    {},
    { content: [{ ...text('x'), shade: 2, annotations: { priority: 0.3, tone: 'dry' } }], vendor: { a: [] } },
  ),
  {
    name: 'keys of _meta',
    method: 'tools/call',
    params: { name: 'probe', _meta: { progressToken: '0', 'com.example/tenant': { id: 4 } } },
    answer: { result: { content: [], _meta: { 'com.example/cost': 0 } } },
  },
  {
    name: 'absent and false hints, empty cursors',
    method: 'tools/list',
    params: { cursor: '' },
    answer: {
      result: {
        tools: [{}, { destructiveHint: false }].map((annotations) => ({
          name: 'probe',
          inputSchema: { type: 'object' },
          annotations,
          icons: [],
        })),
        nextCursor: '',
      },
    },
  },
  {
    name: 'empty params, and null for a string',
    method: 'prompts/list',
    params: {},
    answer: { result: { prompts: [{ name: 'p', title: null }] } },
  },
  {
    name: 'empty text and blob',
    method: 'resources/read',
    params: { uri: 'mem:é' },
    answer: {
      result: {
        contents: [
          { uri: 'mem:1', blob: '' },
          { uri: 'mem:2', text: '' },
        ],
      },
    },
  },
  {
    name: 'a wrong type',
    method: 'tools/call',
    params: { name: 42 },
    answer: { error: { code: -32602, message: '', data: null } },
  },
  {
    name: 'a missing member',
    method: 'tools/call',
    params: {},
    answer: { error: { code: 0, message: '100% ü\n', data: [0] } },
  },
  {
    name: 'an unknown method',
    method: 'example/rebuild',
    params: { deep: true },
    answer: { result: { started: 2 } },
  },
];

export const ODD_IDS = [0, '', '7', 7, -1, 2 ** 32 + 1, Number.MAX_SAFE_INTEGER, 'ü 🦉'];
