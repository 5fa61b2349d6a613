import type { Loss } from '../codec/codec.js';
import { setMember, visit, type JsonObject, type JsonPath } from '../json-value.js';
import type { Message } from '../mcp/message.js';
import type { Random } from './random.js';

const REPLACEMENTS: unknown[] = [
  null,
  0,
  -1,
  0.5,
  0.1 + 0.2,
  2 ** 31,
  1e300,
  2n ** 53n + 1n,
  2n ** 64n,
  '',
  '0',
  'x',
  '\ud800',
  'é',
  'aGk',
  false,
  true,
  [],
  [null],
  [{}],
  {},
  { type: 'text' },
];

const NAMES = [
  'extra',
  '__proto__',
  'toString',
  '',
  'type',
  'id',
  'method',
  'text',
  'blob',
  '_meta',
  'task',
  'resultType',
  'error',
];

/** A copy of `root` with another value at `path`, or with none. */
export function replaceAt<T>(root: T, [key, ...deeper]: JsonPath, value: unknown): T {
  if (key === undefined) return value as T;
  if (typeof root !== 'object' || root === null) return root;
  const member =
    deeper.length === 0
      ? value
      : replaceAt(Object.hasOwn(root, key) ? (root as JsonObject)[key] : undefined, deeper, value);
  if (Array.isArray(root))
    return (member === undefined ? root.toSpliced(Number(key), 1) : root.with(Number(key), member)) as T;
  const copy: JsonObject = { ...(root as JsonObject) };
  if (member === undefined) delete copy[key];
  else setMember(copy, String(key), member);
  return copy as T;
}

/** A value inside an object for each step: `['a', 'b']` and 1 give `{ a: { b: 1 } }`. */
export function wrapped(steps: JsonPath, value: unknown): unknown {
  return steps.reduceRight((inner, step) => replaceAt({}, [step], inner), value);
}

/** The message as it arrives after its declared losses. */
export function afterLosses(message: Message, losses: Loss[]): Message {
  // The deepest and last go first, as taking an item out moves those after it.
  const depthFirst = ({ steps: a }: Loss, { steps: b }: Loss): number =>
    b.length - a.length || Number(b.at(-1)) - Number(a.at(-1)) || 0;
  return losses
    .toSorted(depthFirst)
    .reduce((changed, { steps, becomes }) => replaceAt(changed, steps, becomes), message);
}

/** The message with one value replaced, removed or added. */
export function mutate<T>(message: T, random: Random): T {
  const places: [JsonPath, unknown][] = [];
  visit(message, (value, path) => places.push([[...path], value]));
  const [path, value] = random.pick(places);
  const replacement = structuredClone(random.pick(REPLACEMENTS));
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  if (isObject && (path.length === 0 || random.chance(40)))
    return replaceAt(message, [...path, random.pick(NAMES)], replacement);
  return replaceAt(message, path, random.chance(25) ? undefined : replacement);
}

/** The frame cut short, or with bytes changed, added, removed or repeated. */
export function damage(frame: Uint8Array, random: Random): Uint8Array {
  const bytes = [...frame];
  for (let count = 1 + random.below(3); count > 0; count--) {
    const at = random.below(bytes.length + 1);
    const byte = random.chance(50) ? random.below(256) : random.pick([0, 1, 0x7f, 0x80, 0xff, 0x22, 0x7b]);
    const harms = [
      () => bytes.splice(at),
      () => bytes.splice(at, 1, byte),
      () => bytes.splice(at, 1, (bytes[at] ?? 0) ^ (1 << random.below(8))),
      () => bytes.splice(at, 0, byte),
      () => bytes.splice(at, 1 + random.below(4)),
      () => bytes.push(...bytes.slice(at, at + 64)),
    ];
    random.pick(harms)();
  }
  return Uint8Array.from(bytes);
}
