import { fromUtf8, toUtf8 } from '#platform';
import { fromBase64 } from '../../../../runtime/codec/base64.js';
import type { Codec, Context, ReceivedFrame } from '../../../../runtime/codec/codec.js';
import { parseJson, printJson } from '../../../../runtime/codec/json/text.js';
import { describeError } from '../../../../runtime/errors.js';
import * as runtime from '../../../../runtime/entries/index.js';
import { isId, type Message, type Side } from '../../../../runtime/mcp/message.js';
import type { WireSchema } from '../../../ir/protobuf.js';
import { toHex, type Annotation } from './annotation.js';
import { startControls, startSearch } from './navigation.js';

/** What the build puts into the page. */
export interface PageData {
  /** The generated codec, as CommonJS. */
  codec: string;
  examples: { name: string; from: Side; method?: string; revision: string; json: string }[];
  schema?: WireSchema;
  /** The protobuf message for `from` or, on a wire with calls, for `from rpc`. */
  types: Record<string, string>;
}

export type Annotate = (bytes: Uint8Array, schema: WireSchema, type: string) => Annotation[];

const MOST_ROWS = 2000;

function element<T extends HTMLElement = HTMLInputElement>(id: string): T {
  return document.getElementById(`try-${id}`) as T;
}

/** Indents compact JSON text without parsing it, so that its integers stay exact. */
function laidOut(json: string): string {
  let depth = 0;
  const newLine = (change: number): string => `\n${'  '.repeat((depth += change))}`;
  return json.replace(/"(?:[^"\\]|\\.)*"|\{\}|\[\]|[{}[\],:]/g, (token) => {
    if (token.length > 1 || token === ':') return token === ':' ? ': ' : token;
    return '}]'.includes(token) ? newLine(-1) + token : token + newLine(token === ',' ? 0 : 1);
  });
}

/** Takes hex, base64, or the text of a JSON frame. */
function parseBytes(text: string): Uint8Array {
  const bare = text.replace(/\s+/g, '');
  if (/^([0-9a-f]{2})*$/i.test(bare))
    return Uint8Array.from(bare.match(/../g) ?? [], (pair) => parseInt(pair, 16));
  return fromBase64(bare) ?? toUtf8(text);
}

function showRows(bytes: Uint8Array, rows: Annotation[]): void {
  const lines = rows.slice(0, MOST_ROWS).map(({ start, end, depth, text }) => {
    const row = document.createElement('tr');
    const cells = [
      String(start),
      toHex(bytes.subarray(start, Math.min(end, start + 24))) + (end - start > 24 ? ' …' : ''),
      '  '.repeat(depth) + text.slice(0, 400),
    ];
    for (const cell of cells) row.insertCell().textContent = cell;
    return row;
  });
  element('rows').replaceChildren(...lines);
}

function startPlayground(data: PageData, codec: Codec, annotate: Annotate | undefined): void {
  let revision: string | undefined;
  const run = (direction: 'encode' | 'decode'): void => {
    const notes: string[] = [];
    const from = element('from').value as Side;
    const context: Context = { from, revision, id: 1, method: element('method').value || undefined };
    context.onLoss = ({ path, reason }) => notes.push(`Declared loss at ${path}: ${reason}`);
    element('status').className = '';
    element('rows').replaceChildren();
    try {
      let frame: (ReceivedFrame & { route?: string }) | undefined = {
        bytes: parseBytes(element('bytes').value),
      };
      if (direction === 'encode') {
        const message = parseJson(element('json').value) as Message;
        frame = codec.toFrame(message, { ...context, id: isId(message.id) ? message.id : undefined });
        element('bytes').value = toHex(frame?.bytes ?? new Uint8Array());
        if (typeof message.method === 'string' && from === 'client') element('method').value = message.method;
      } else element('json').value = laidOut(printJson(codec.fromFrame(frame, context)));
      if (frame) {
        const { bytes, route, rpc, status, metadata } = frame;
        const type = [`${from} ${rpc}`, `${from} ${context.method}`, `${from} *`, from]
          .map((key) => data.types[key])
          .find(Boolean);
        const whole = [{ start: 0, end: bytes.length, depth: 0, text: fromUtf8(bytes) ?? '' }];
        showRows(bytes, annotate ? annotate(bytes, data.schema!, type!) : whole);
        const call = [rpc && `in ${rpc}`, status && `as status ${status.code}`, JSON.stringify(metadata)];
        notes.unshift([`${bytes.length} bytes`, route, ...call].filter(Boolean).join(', '));
      }
    } catch (error) {
      element('status').className = 'refused';
      notes.push(describeError(error));
    }
    element('status').textContent = notes.join('\n');
  };

  const choice = element<HTMLSelectElement>('example');
  choice.append(
    ...data.examples.map(
      ({ name }, index) => new Option(name, String(index), false, name === 'tools/call request'),
    ),
  );
  const load = (): void => {
    const example = data.examples[Number(choice.value)];
    if (!example) return;
    revision = example.revision;
    element('from').value = example.from;
    element('method').value = example.method ?? '';
    element('json').value = laidOut(example.json);
    run('encode');
  };
  choice.addEventListener('change', load);
  for (const id of ['json', 'from', 'method']) element(id).addEventListener('input', () => run('encode'));
  element('bytes').addEventListener('input', () => run('decode'));
  load();
}

/** Brings mapping.html to life. `library` is what the codec imports for its encoding. */
export function startPage(library: object, annotate?: Annotate): void {
  const data: PageData = JSON.parse(document.getElementById('page-data')!.textContent!);
  const exports = {} as { codec: Codec };
  new Function('exports', 'require', data.codec)(exports, (name: string) =>
    name.endsWith('/runtime') ? runtime : library,
  );
  startControls();
  startSearch();
  startPlayground(data, exports.codec, annotate);
}
