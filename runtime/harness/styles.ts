import type { Shape, Type } from '../mcp/catalogue/types.js';
import type { JsonObject } from '../json-value.js';
import type { Random } from './random.js';
import { fullest, type Style } from './samples.js';
import { richSchema } from './schemas.js';
import { blanks, bulky } from './sweeps.js';
import { LOOKALIKES, NAMES } from './texts.js';
import {
  ALL_LOOKALIKES,
  cycle,
  filler,
  objectOf,
  randomInteger,
  randomJson,
  randomName,
  randomNumber,
  randomObject,
  randomText,
  times,
  untidyText,
} from './values.js';

// Styles that fill every member of MCP's own types with an awkward value of the type that MCP gives it.

/** Where a style's values come from. */
interface Palette {
  text(name: string): string;
  integer(): number;
  number(): number;
  object(): JsonObject;
  any(): unknown;
  bytes(): number;
}

/** MCP limits the keys of `_meta` to these characters, and gives `progressToken` a type. */
const META_KEYS = [
  ...NAMES.filter((name) => /^[a-z\d]([\w.-]*[a-z\d])?$/i.test(name) && name !== 'progressToken'),
  ...['com.example/Key', 'com.example/key', 'com.example.deep/a.b-c_d', 'x/y', 'tracestate', 'baggage'],
  ...['io.modelcontextprotocol/example', 'dev.mcp/example'],
];

/** Names that a wire may copy into a header, which has a limit of its own. */
const ROUTED = ['name', 'uri', 'taskId'];
const LONGEST_ROUTED = 1100;

/** MCP allows no more values in a completion. */
const MOST_COMPLETIONS = 100;

const SMALL = { depth: 2, longest: 12, wellFormed: true };

function drawn(random: Random): Palette {
  return {
    text: () => randomText(random, { wellFormed: true }),
    integer: () => randomInteger(random),
    number: () => randomNumber(random),
    object: () => randomObject(random, SMALL),
    any: () => randomJson(random, SMALL),
    bytes: () => random.below(100),
  };
}

/** A little of each kind of value, for places that are too many to take a whole sweep. */
function assortment(random: Random): JsonObject {
  return objectOf([
    [
      'zebra',
      { ...blanks(), text: ' Mixed e\u0301\0\r\n<&>🦉 ', digits: '007', time: '2026-03-14T09:30:00Z' },
    ],
    ['apple', [2, 1, 1, 0.1 + 0.2, -(2 ** 53 - 1), 1e300]],
    ...['__proto__', 'a.b', '$schema', '$ref', '_x', 'a_b', 'aB', 'Ab', '', 'password'].map(
      (name) => [name, { a: 1 }] as const,
    ),
    ...times(4, () => [randomName(random, SMALL), randomJson(random, SMALL)] as const),
  ]);
}

function inRange(value: number, { minimum = -Infinity, maximum = Infinity }, random: Random): number {
  if (value >= minimum && value <= maximum) return value;
  if (maximum - minimum === 1) return minimum + random.below(1e9) / 1e9;
  return Math.min(maximum, Math.max(minimum, -value));
}

function leaf(palette: Palette, random: Random, type: Type, name: string): unknown {
  switch (type.kind) {
    case 'string':
      if (type.values || name === 'resultType' || name === 'cacheScope') return undefined;
      if (type.base64) return Buffer.from(times(palette.bytes(), () => random.below(256))).toString('base64');
      return type.dateTime
        ? random.pick(LOOKALIKES.time.filter((time) => time.includes('T')))
        : palette.text(name);
    case 'integer':
      return Math.trunc(inRange(palette.integer(), type, random));
    case 'number':
      return inRange(palette.number(), type, random);
    case 'object':
      return name === '_meta'
        ? metaEntries(palette, random)
        : { ...palette.object(), ...(type.example as object) };
    case 'any':
      return palette.any();
    default:
      return undefined;
  }
}

function metaEntries(palette: Palette, random: Random): JsonObject {
  return objectOf(
    times(3, (index) => [random.pick(META_KEYS), index === 0 ? palette.any() : palette.text('')]),
  );
}

/** Members that MCP does not define. `_meta` has a type everywhere, and validators drop `__proto__` from what they know. */
function unknownMembers({ members }: Shape, palette: Palette, random: Random): JsonObject {
  const taken = ['_meta', '__proto__', ...members.map(({ name }) => name)];
  const names = times(2, () => randomName(random, SMALL)).filter((name) => !taken.includes(name));
  return objectOf(names.map((name) => [name, palette.any()]));
}

/** The SDK's check of any message reads the objects in `_meta` that MCP defines, and keeps only their known members. */
function isInsideMeta(name: string): boolean {
  return name.includes('/') || name === 'icons';
}

function styleOf(base: Style, palette: Palette, random: Random, unknownPercent = 0): Style {
  return {
    ...base,
    value: (type, name) => leaf(palette, random, type, name),
    key: () => randomName(random, SMALL),
    extras: (shape, name) =>
      name === '_meta'
        ? metaEntries(palette, random)
        : !isInsideMeta(name) && random.chance(unknownPercent)
          ? unknownMembers(shape, palette, random)
          : {},
  };
}

/** Each style has every member, or members at random, and a name for what it puts in them. */
export function awkwardStyles(random: Random): [name: string, style: Style][] {
  const plain = drawn(random);
  const full = (turn: number, palette: Partial<Palette>, unknownPercent?: number): Style =>
    styleOf(fullest(turn), { ...plain, ...palette }, random, unknownPercent);
  const untidy = {
    text: () => untidyText(random),
    object: () => assortment(random),
    any: () => assortment(random),
  };
  const empty = {
    text: () => '',
    integer: () => 0,
    number: () => 0,
    object: () => ({}),
    any: () => null,
    bytes: () => 0,
  };
  const long = {
    text: (name: string) => filler(ROUTED.includes(name) ? LONGEST_ROUTED : 4200),
    bytes: () => 4200,
  };
  const sparse: Style = {
    includes: (depth) => depth < 7 && random.chance(55),
    choose: (count) => random.below(count),
    length: (_, depth) => random.below(depth < 3 ? 5 : 3),
  };
  const crowded: Style = {
    ...sparse,
    includes: (depth) => depth < 2,
    length: (_, depth, name) => (name === 'values' ? MOST_COMPLETIONS : depth < 2 ? 1030 : 1),
  };
  const tiny = { ...empty, text: () => random.pick(['b', 'a', 'c']) };
  return [
    ...times(2, (turn): [string, Style] => ['untidy values', full(turn, untidy)]),
    ...times(2, (turn): [string, Style] => ['empty values', full(turn, empty)]),
    ['empty lists', { ...full(0, {}), length: () => 0 }],
    ['long texts', full(2, long)],
    [
      'bulky values',
      { ...full(0, { ...tiny, object: bulky, any: bulky }), includes: (depth) => depth < 4, length: () => 1 },
    ],
    [
      'values that are schemas',
      {
        ...full(0, { ...tiny, object: richSchema, any: richSchema }),
        includes: (depth) => depth < 4,
        length: () => 1,
      },
    ],
    ['long lists', styleOf(crowded, tiny, random)],
    ['unknown members', full(3, {}, 100)],
    ['unusual URIs', full(4, { text: () => LOOKALIKES.uri[0] })],
    ['unusual media types', full(5, { text: () => LOOKALIKES.label[0] })],
    ...(['number', 'word', 'json', 'time', 'base64', 'uri'] as const).map((kind, turn): [string, Style] => [
      `texts that look like a ${kind}`,
      full(turn, { text: () => random.pick(LOOKALIKES[kind]) }),
    ]),
    ...times(4, (): [string, Style] => ['drawn values', styleOf(sparse, plain, random, 10)]),
  ];
}

/**
 * Small messages, in which each member gets one lookalike after the other: all of them if it is in a list, and else as
 * many as there are styles.
 */
export function lookalikeStyles(random: Random): [name: string, style: Style][] {
  const texts = new Map<string, () => string>();
  const text = (name: string): string =>
    texts.set(name, texts.get(name) ?? cycle(random, ALL_LOOKALIKES)).get(name)!();
  const palette = { ...drawn(random), text, object: () => ({}), any: () => text('') };
  const style = (depths: number, length: number): [string, Style] => [
    'texts that look like something else',
    styleOf(
      {
        includes: (depth, name) => depth < depths && name !== '_meta',
        choose: (count) => random.below(count),
        length: (_, depth, name) =>
          depth > 1 ? 1 : name === 'values' ? Math.min(length, MOST_COMPLETIONS) : length,
      },
      palette,
      random,
    ),
  ];
  return [style(3, ALL_LOOKALIKES.length), ...times(10, () => style(1, 2))];
}

/** One style of each main sort, for where all of them would take too long. */
export function mainStyles(random: Random): Map<string, Style> {
  return new Map(awkwardStyles(random).filter(([name]) => /values|unknown|long/.test(name)));
}
