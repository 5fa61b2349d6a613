import type { JsonObject } from '../json-value.js';
import type { Random } from './random.js';
import { richSchema } from './schemas.js';
import { FRAGMENTS, HALF_PAIRS, NAMES } from './texts.js';
import {
  ALL_LOOKALIKES,
  boundaries,
  EDGE_INTEGERS,
  EDGE_REALS,
  filler,
  nested,
  objectOf,
  randomCharacter,
  randomJson,
  randomNumber,
  randomText,
  shuffled,
  times,
} from './values.js';

/** A free-form object that holds every value of one kind. */
export interface Sweep {
  name: string;
  value: JsonObject;
}

/** Each fragment alone, and at the start, middle and end of a text. */
export const EDGE_TEXTS: readonly string[] = [
  ...ALL_LOOKALIKES,
  ...FRAGMENTS.flatMap((fragment) => [fragment, `${fragment}a${fragment}b${fragment}`]),
];

/** Plain data that looks like what some library writes for a value that JSON lacks, or like a message. */
function disguises(): unknown[] {
  const tags = ['type', '$type', '__type', '_type', 'kind'];
  const wrappers = [
    '$date',
    '$binary',
    '$bytes',
    '$bigint',
    '$numberLong',
    '$undefined',
    '__bigint',
    'stringValue',
  ];
  return [
    { type: 'Buffer', data: [104, 105] },
    ...tags.flatMap((tag) => ['Date', 'bigint', 'Map', 'bytes'].map((type) => ({ [tag]: type, value: '1' }))),
    ...wrappers.map((wrapper) => ({ [wrapper]: '1' })),
    ...NAMES.map((name) => objectOf([[name, 1]])),
    { $ref: '#' },
    { $ref: '#/$defs/a', $defs: { a: {} } },
    { 0: 'a', 1: 'b' },
    { 0: 'a', length: 1 },
    { low: 1, high: 0, unsigned: false },
    { seconds: 1, nanos: 0 },
    { fields: { a: { numberValue: 1 } } },
    { name: 'Error', message: 'no', stack: 'at run' },
    { jsonrpc: '2.0', id: 1, method: 'ping' },
    { jsonrpc: '2.0', id: 1, error: { code: 1, message: 'no' } },
    [{ key: 'a', value: 1 }],
    [['a', 1]],
  ];
}

/** Null, zeros and empties: alone, in lists, and in objects. */
export function blanks(): JsonObject {
  const each = (): unknown[] => [null, false, 0, '', [], {}];
  return {
    ...objectOf(each().map((blank, index) => [`blank${index}`, blank])),
    list: [...each(), 1, null, null],
    lists: each().map((blank) => [blank]),
    objects: each().map((blank) => ({ blank })),
  };
}

function lists(random: Random): JsonObject {
  return {
    everyLength: times(34, (length) => times(length, (index) => index % 7)),
    unsorted: [
      [3, 1, 2, 10],
      ['b', 'a', 'B'],
      [
        { id: 2, name: 'b' },
        { id: 1, name: 'a' },
      ],
    ],
    repeats: [
      [1, 1, 2, 1],
      ['a', 'a'],
      [true, true],
      [{ a: 1 }, { a: 1 }],
      [[1], [1]],
    ],
    mixed: [
      [1, '1', true, null, [1], { 1: 1 }],
      [1, 2.5],
      [1, 2 ** 40],
      [{ a: 1 }, { b: 2 }, { b: 1, a: null }],
    ],
    bytes: times(256, (byte) => byte),
    fractions: times(200, () => random.below(1e9) / 1e9),
  };
}

/** Past the usual limits on depth, length and width, and still small enough to put at every place. */
export function bulky(): JsonObject {
  return {
    deep: nested(70, 'both'),
    long: times(1030, (index) => index % 10),
    wide: objectOf(times(260, (index) => [`m${(index * 7) % 260}`, 1])),
    text: filler(4200),
  };
}

/** Small enough to send at many places. `levels` is how deep a value may be. */
export function sweeps(random: Random, levels: number): Sweep[] {
  const names = shuffled(random, [...NAMES, ...EDGE_TEXTS, filler(300), filler(1100)]);
  const everyName = (member: (index: number) => unknown): JsonObject =>
    objectOf(shuffled(random, NAMES).map((name, index) => [name, member(index)]));
  const shared = { same: ['object'] };
  return Object.entries({
    'null, zeros and empties': blanks(),
    texts: { edges: EDGE_TEXTS, drawn: times(100, () => randomText(random, { wellFormed: true })) },
    'halves of surrogate pairs': { texts: HALF_PAIRS, names: objectOf(HALF_PAIRS.map((half) => [half, 1])) },
    numbers: { integers: EDGE_INTEGERS, reals: EDGE_REALS, drawn: times(200, () => randomNumber(random)) },
    'member names': objectOf(names.map((name, index) => [name, `value ${index}`])),
    'member names with each kind of value': {
      numbers: everyName((index) => 1.7e12 + index + 0.5),
      digits: everyName(String),
      times: everyName(() => '2026-03-14T09:30:00+01:00'),
      nulls: everyName(() => null),
      flags: everyName((index) => index % 2 === 0),
      objects: everyName((index) => ({ index })),
    },
    'objects that look like something else': { disguises: disguises() },
    lists: lists(random),
    'a JSON Schema': richSchema(),
    'bulky values': bulky(),
    'one object at several places': { first: shared, second: shared, list: [shared, shared.same] },
    nesting: objectOf((['objects', 'lists', 'both'] as const).map((by) => [by, nested(levels - 1, by)])),
    'drawn values': { drawn: times(30, () => randomJson(random, { wellFormed: true })) },
  }).map(([name, value]) => ({ name, value }));
}

/** Too large to send more than a few times. */
export function bulkSweeps(random: Random): Sweep[] {
  const plane = times(256, (page) => String.fromCharCode(...times(256, (code) => page * 256 + code)));
  return Object.entries({
    'every character of the first plane, and some of the others': {
      first: plane.filter((_, page) => page < 0xd8 || page > 0xdf),
      others: times(4000, () => randomCharacter(random)).join(''),
    },
    'texts of many lengths': {
      short: times(300, (length) => filler(length)),
      long: boundaries(2 ** 16 + 1).map((length) => filler(length, random.pick([' ', 'é', '🦉']))),
    },
    'texts that grow when they are encoded': {
      texts: ['\x01', '"', '\\', '\n', '漢'].map((each) => each.repeat(70_000)),
    },
    'long lists': {
      boundaries: boundaries(257).map((length) => times(length, (index) => index)),
      numbers: times(2 ** 17 + 2, (index) => index % 11),
      texts: times(1100, String),
      objects: times(1100, (index) => ({ index })),
    },
    'very many members': objectOf(times(10_100, (index) => [`m${(index * 7919) % 10_100}`, index])),
    'a very long name': { [filler(2 ** 16 + 2)]: 1 },
  }).map(([name, value]) => ({ name, value }));
}
