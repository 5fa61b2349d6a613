import {
  carriersOf,
  membersOf,
  type Carrier,
  type Conversion,
  type Node,
} from '../../../generator/ir/nodes.js';
import type { ProtobufPlan } from '../../../generator/ir/plan.js';
import type { Guard } from '../../../generator/ir/rules.js';
import { formatPath, isObject, type JsonPath } from '../../json-value.js';
import type { Message } from '../../mcp/message.js';
import { valueAt } from '../expect.js';
import { contextOf } from '../fates.js';
import { print } from '../interpreter/json.js';
import { replaceAt, wrapped } from '../mutate.js';
import type { Probe } from './probe.js';
import type { Site } from './sites.js';

// Each member of each node of a protobuf plan, with values that fit its field and values that do not.

const ANY_KIND: unknown[] = [undefined, null, '', 'x', 0, 1, false, true, [], {}];

/** More items than a page usually has, or than one byte of a varint counts. */
const LONG_LIST = 130;

const INTEGERS = [
  -1,
  0.5,
  2 ** 31 - 1,
  2 ** 31,
  -(2 ** 31) - 1,
  2 ** 32,
  2n ** 63n - 1n,
  2n ** 63n,
  -(2n ** 63n) - 1n,
  2n ** 64n,
];
const REALS = [-1.5, 0.1, 1 / 3, 1e300, 2n ** 53n + 1n];
const TEXTS = [' MiXed e\u0301 🦉\r\n'.padEnd(5000), '\ud800'];
const FREE_FORM = [
  ...TEXTS,
  -1.5,
  [1, 'x'],
  { b: [null, {}], a: true },
  { n: 2n ** 53n + 1n },
  { '\ud800': 1 },
];
const BLOCKS = [
  { type: 'text', text: '' },
  { type: 'text', text: 'x', other: 1 },
];

/** Values at the edges of what each conversion takes. */
const EDGES: Partial<Record<Conversion['as'], unknown[]>> = {
  string: TEXTS,
  text: TEXTS,
  base64: ['aGk=', 'aGk', 'YUdrPQ=='],
  'base64-or-text': ['aGk=', 'aGk', 'YUdrPQ=='],
  integer: INTEGERS,
  digits: INTEGERS.map(String),
  decimal: ['7', '07', -7, 0.5, 2n ** 64n, '\ud800'],
  double: REALS,
  float: REALS,
  json: FREE_FORM,
  'text-or-json': [...FREE_FORM, '7'],
  struct: FREE_FORM,
  value: FREE_FORM,
  'list-value': FREE_FORM,
  'struct-text': [...TEXTS, '{"a":1}', '{ "a": 1 }', '{"$text":"x"}'],
  'text-block': BLOCKS,
  'text-blocks': [...BLOCKS.map((block) => [block]), [BLOCKS[0], BLOCKS[0]]],
  'duration-ms': [-1500, 0.25, 1e-7, 1e18],
  timestamp: ['2026-03-14T09:30:00.120Z', '2026-03-14T09:30:00.12Z', '2026-03-14T09:30:00+01:00'],
};

function edgesOf({ item, collect }: Carrier, { enums }: ProtobufPlan): unknown[] {
  const items =
    item.as === 'enum' ? enums[item.table]!.values.map(({ json }) => json) : (EDGES[item.as] ?? []);
  if (!collect) return items;
  const all = [...items, null, '', 0, {}];
  if (collect === 'map') return [...all.map((each) => ({ key: each })), { '': items[0], '\ud800': items[0] }];
  return [
    ...(collect === 'one-or-many' ? items : []),
    ...all.map((each) => [each]),
    [items[0] ?? 'x', items[1] ?? 'x'],
  ];
}

/** For each shape that the values have, the shortest of them. */
function variety(values: unknown[]): unknown[] {
  const shape = (value: unknown): string => {
    if (Array.isArray(value)) return `[${shape(value[0])}`;
    return isObject(value)
      ? `{${typeof value.type === 'string' ? value.type : Object.keys(value).length > 0}`
      : typeof value;
  };
  const longestFirst = values
    .map((value) => ({ value, size: print(value).length }))
    .sort((a, b) => b.size - a.size);
  return [...new Map(longestFirst.map(({ value }) => [shape(value), value])).values()];
}

/** The members that a guard looks at. */
export function namesIn(guard: Guard | undefined): string[] {
  const { equals, has = [], not = [] } = guard ?? {};
  return [...(equals ? [equals.member] : []), ...has, ...not.flatMap(namesIn)];
}

/** A value for the place at `steps` within what a node writes. */
export type Edit = [steps: JsonPath, value: unknown];

/** Edits that give each member the values that it had in the samples. */
export function ordinaryEdits(node: Node, { seen }: Site): Edit[] {
  const places = node.kind === 'record' ? membersOf(node.scope).map(({ path }) => path) : [[]];
  return places.flatMap((steps) =>
    variety(seen.map((value) => valueAt(value, steps)).filter((value) => value !== undefined)).map(
      (value): Edit => [steps, value],
    ),
  );
}

export function oddEdits(node: Node, encoding: ProtobufPlan): Edit[] {
  const at = (steps: JsonPath, values: unknown[]): Edit[] => values.map((value) => [steps, value]);
  const edges = (carriers: Carrier[]): unknown[] => carriers.flatMap((carrier) => edgesOf(carrier, encoding));
  const guards = node.kind === 'record' ? [node.guard] : node.excluded.map(({ guard }) => guard);
  const guarded = [...new Set(guards.flatMap(namesIn))].flatMap((name) => at([name], [undefined, 'x', null]));
  if (node.kind !== 'record') return [...at([], [...ANY_KIND, ...edges(carriersOf(node))]), ...guarded];
  const unknown = (steps: JsonPath): Edit[] => [
    ...at([...steps, 'other'], [1, null]),
    [[...steps, '__proto__'], {}],
  ];
  const members = membersOf(node.scope).flatMap(({ member, path }) => {
    const own = [member.supply?.value, member.absentAs].filter((value) => value !== undefined);
    const values =
      member.constant === undefined ? [...ANY_KIND, ...own, ...edges(member.carriers)] : [undefined, 'x'];
    return [...at(path, values), ...(member.scope ? unknown(path) : [])];
  });
  return [...at([], [null, 'x', [], {}]), ...guarded, ...unknown([]), ...members];
}

/** The site's message after the edits. An object that is missing on the way to a member is made. */
export function edited({ sample, path }: Site, ...edits: Edit[]): Message {
  return edits.reduce((message, [steps, value]) => {
    const missing = steps.findIndex(
      (_, depth) => !isObject(valueAt(message, [...path, ...steps.slice(0, depth)])),
    );
    if (missing === -1 || value === undefined) return replaceAt(message, [...path, ...steps], value);
    return replaceAt(message, [...path, ...steps.slice(0, missing)], wrapped(steps.slice(missing), value));
  }, sample.message);
}

export function* memberProbes(encoding: ProtobufPlan, site: Site): Generator<Probe> {
  const node = encoding.nodes[site.node]!;
  const probe = (...edits: Edit[]): Probe => {
    const message = edited(site, ...edits);
    const name = `${site.sample.name}, changed at ${edits.map(([steps]) => formatPath([...site.path, ...steps])).join(' and ')}`;
    return { name, message, context: contextOf({ ...site.sample, message: message ?? {} }) };
  };
  const ordinary = ordinaryEdits(node, site);
  for (const edit of [...ordinary, ...oddEdits(node, encoding)]) yield probe(edit);
  for (const [steps, value] of ordinary)
    if (Array.isArray(value) && value.length > 0)
      yield probe([steps, Array<unknown>(LONG_LIST).fill(value[0])]);
  if (node.kind !== 'record') return;
  const inOneof = membersOf(node.scope).filter(
    ({ member }) => member.carriers.some(({ field }) => field.oneof) || member.flag?.oneof,
  );
  const rivals = ordinary.filter(([steps]) => inOneof.some(({ path }) => `${path}` === `${steps}`));
  for (const [index, edit] of rivals.entries())
    for (const other of rivals.slice(0, index)) yield probe(other, edit);
}
