import { setMember, type JsonObject } from '../json-value.js';
import type { Random } from './random.js';
import { FRAGMENTS, HALF_PAIRS, LOOKALIKES, NAMES } from './texts.js';

// Seeded values over everything that JSON can hold. Each survives JSON.stringify and JSON.parse.

export const ALL_LOOKALIKES: readonly string[] = Object.values(LOOKALIKES).flat();

export function times<T>(count: number, make: (index: number) => T): T[] {
  const items: T[] = [];
  for (let index = 0; index < Math.floor(count); index++) items.push(make(index));
  return items;
}

/** An object in which `__proto__` is a member like any other. */
export function objectOf(entries: Iterable<readonly [string, unknown]>): JsonObject {
  const object: JsonObject = {};
  for (const [name, value] of entries) setMember(object, name, value);
  return object;
}

export function shuffled<T>(random: Random, items: readonly T[]): T[] {
  const result = [...items];
  for (let last = result.length - 1; last > 0; last--) {
    const other = random.below(last + 1);
    [result[last], result[other]] = [result[other]!, result[last]!];
  }
  return result;
}

/** Gives each of the values in turn, in an order of its own. */
export function cycle<T>(random: Random, values: readonly T[]): () => T {
  const order = shuffled(random, values);
  let turn = 0;
  return () => order[turn++ % order.length]!;
}

const POWERS = [...times(54, (bits) => 2 ** bits), ...times(16, (digits) => 10 ** digits)];
const BOUNDARIES = [...new Set(POWERS.flatMap((power) => [power - 1, power, power + 1]))].sort(
  (a, b) => a - b,
);

/** Every power of two and of ten up to `most`, with its two neighbours. */
export function boundaries(most: number): number[] {
  return BOUNDARIES.filter((each) => each <= most);
}

export const EDGE_INTEGERS: readonly number[] = boundaries(Number.MAX_SAFE_INTEGER).flatMap((each) =>
  each === 0 ? [0] : [each, -each],
);

/** Fractions that need every digit, the ends of each floating-point format, and whole numbers past 2^53. */
export const EDGE_REALS: readonly number[] = [
  ...[0.5, 0.1, 0.1 + 0.2, 1 / 3, 1.005, 1 + Number.EPSILON, 1 - Number.EPSILON / 2, 123456789.12345679],
  ...[2 ** 31 + 0.5, 2 ** 51 + 0.5, 65504.5, 1e-6, 1e-7, 1.5e-10, 1e-46, 2 ** -1022, Number.MIN_VALUE],
  ...[2 ** 53, 2 ** 53 + 2, 1e18, 2 ** 63, 2 ** 64, 1e20, 1e21, 1.5e22, 3.5e38, 1e300, Number.MAX_VALUE],
].flatMap((each) => [each, -each]);

/** A length up to `most`: short ones are likeliest, and then those at a boundary. */
export function randomLength(random: Random, most: number): number {
  if (random.chance(70)) return random.below(Math.min(most, 5) + 1);
  return random.chance(50) ? random.pick(boundaries(most)) : random.below(most + 1);
}

/** A safe integer of any magnitude. */
export function randomInteger(random: Random): number {
  if (random.chance(40)) return random.pick(EDGE_INTEGERS);
  const bits = random.below(2 ** 26) * 2 ** 27 + random.below(2 ** 27);
  const size = Math.floor(bits / 2 ** random.below(53));
  return random.chance(30) ? 0 - size : size;
}

export function randomNumber(random: Random): number {
  if (random.chance(40)) return randomInteger(random);
  if (random.chance(40)) return random.pick(EDGE_REALS);
  const exponent = random.chance(70) ? random.below(20) - 10 : random.below(600) - 300;
  return (random.below(2 ** 30) / 1_073_741_789 - 0.5) * 10 ** exponent;
}

/** Any character but half a surrogate pair. Each width of UTF-8 is as likely as the others. */
export function randomCharacter(random: Random): string {
  const code = random.below(random.pick([0x80, 0x800, 0x10000, 0x110000]));
  return String.fromCodePoint(code >= 0xd800 && code <= 0xdfff ? code - 0x800 : code);
}

/** Text of exactly `length` UTF-16 units that never repeats itself, so that a piece out of place shows. */
export function filler(length: number, separator = ' '): string {
  const line = times(Math.min(200, length), (index) => index.toString(36) + separator).join('');
  const lines = times(Math.ceil(length / (line.length || 1)), (index) => `${index}${line}`);
  return lines.join('').slice(0, length).toWellFormed();
}

/** One text that has every fragment, and space at both ends: whatever tidies text changes it. */
export function untidyText(random: Random): string {
  return ` ${shuffled(random, FRAGMENTS).join('x')}\n`;
}

export interface ValueOptions {
  /** How many levels of lists and objects a value may have. 4 by default. */
  depth?: number;
  /** The most items in a list, members in an object, or characters in a text. 300 by default. */
  longest?: number;
  /** Leaves out halves of surrogate pairs, which send a message down a binary wire's fallback route. */
  wellFormed?: boolean;
}

export function randomText(random: Random, { longest = 300, wellFormed }: ValueOptions = {}): string {
  const roll = random.below(100);
  if (roll < 2 && !wellFormed) return random.pick(HALF_PAIRS);
  if (roll < 35) return random.pick(ALL_LOOKALIKES);
  if (roll < 50) return filler(randomLength(random, longest), random.pick([' ', 'é', '🦉']));
  if (roll < 65) return times(randomLength(random, longest), () => randomCharacter(random)).join('');
  return times(1 + random.below(4), () => (random.chance(70) ? random.pick(FRAGMENTS) : 'Word')).join('');
}

export function randomName(random: Random, options?: ValueOptions): string {
  return random.chance(65) ? random.pick(NAMES) : randomText(random, options);
}

function randomScalar(random: Random, options: ValueOptions): unknown {
  const roll = random.below(100);
  if (roll < 25) return random.pick([null, true, false, 0, '']);
  return roll < 55 ? randomNumber(random) : randomText(random, options);
}

/** The options for what a list or object of `count` values holds: a long one holds small things. */
function inside({ depth = 4, longest = 300, wellFormed }: ValueOptions, count: number): ValueOptions {
  return count > 5 ? { depth: 0, longest: 8, wellFormed } : { depth: depth - 1, longest, wellFormed };
}

/** A list of one kind of value or of many, in no order, and with repeats. */
export function randomList(random: Random, options: ValueOptions = {}): unknown[] {
  const count = randomLength(random, options.longest ?? 300);
  const inner = inside(options, count);
  const mixed = (): unknown => randomJson(random, inner);
  const item = random.chance(60)
    ? mixed
    : random.pick([() => random.below(256), () => randomNumber(random), () => randomText(random, inner)]);
  const list: unknown[] = [];
  while (list.length < count)
    list.push(list.length > 0 && random.chance(15) ? structuredClone(random.pick(list)) : item());
  return list;
}

export function randomObject(random: Random, options: ValueOptions = {}): JsonObject {
  const count = randomLength(random, options.longest ?? 300);
  const inner = inside(options, count);
  return objectOf(times(count, () => [randomName(random, inner), randomJson(random, inner)]));
}

export function randomJson(random: Random, options: ValueOptions = {}): unknown {
  if ((options.depth ?? 4) <= 0 || random.chance(45)) return randomScalar(random, options);
  return random.chance(45) ? randomList(random, options) : randomObject(random, options);
}

/** A value inside `levels` objects, lists, or both in turn. */
export function nested(levels: number, by: 'objects' | 'lists' | 'both', leaf: unknown = 'leaf'): unknown {
  let value = leaf;
  for (let level = 0; level < levels; level++)
    value = by === 'lists' || (by === 'both' && level % 2 === 0) ? [value] : { down: value };
  return value;
}
