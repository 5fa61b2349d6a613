import { isObject } from '../../../../runtime/json-value.js';
import {
  exclusionsOf,
  type Carrier,
  type Constant,
  type Conversion,
  type MemberPlan,
  type WireField,
  type WireOnly,
  type WireTest,
} from '../../../ir/nodes.js';
import type { Guard } from '../../../ir/rules.js';
import { access, and, constantName, literal, not, or, type Lines } from '../code.js';

const NESTED: Partial<Record<Conversion['as'], string>> = {
  struct: 'Struct',
  value: 'Value',
  'list-value': 'ListValue',
  'struct-text': 'StructText',
  'duration-ms': 'DurationMs',
  timestamp: 'Timestamp',
};

/** What follows `read` or `write` in the name of the function for a nested message. */
export function nestedName(item: Conversion): string | undefined {
  return item.as === 'message' ? item.node : NESTED[item.as];
}

function extraArgument(item: Conversion): string[] {
  if (item.as === 'enum') return [constantName(item.table, 'VALUES')];
  return 'type' in item ? [literal(item.type)] : [];
}

function methodName(item: Conversion): string {
  return item.as === 'text'
    ? 'string'
    : item.as.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
}

export function fieldNumber(field: WireField): number {
  return field.path.at(-1)!;
}

export function tagOf(field: WireField, wireType = field.wireType): number {
  return fieldNumber(field) * 8 + wireType;
}

export function writeItem(item: Conversion, number: number, value: string): string {
  const nested = nestedName(item);
  if (nested) return `w.message(${number}, ${value}, write${nested})`;
  return `w.${methodName(item)}(${[number, value, ...extraArgument(item)].join(', ')})`;
}

/** True if `value` went into the carrier's field. */
export function writeCall({ field, item, collect, embeds }: Carrier, value: string): string {
  if (field.path.length === 0) return `w.attempt(${value}, write${nestedName(item)})`;
  const number = fieldNumber(field);
  switch (collect) {
    case 'list':
      return `w.list(${value}, (item) => ${writeItem(item, number, 'item')})`;
    case 'one-or-many':
      return `w.oneOrMany(${value}, (item) => ${writeItem(item, number, 'item')})`;
    case 'packed':
      return `w.packed(${number}, ${value}, (item) => ${writeItem(item, 0, 'item')})`;
    case 'map':
      return `w.map(${number}, ${value}, (item) => ${writeItem(item, 2, 'item')})`;
    default:
      return embeds && item.as === 'json' ? `w.embed(${number}, ${value})` : writeItem(item, number, value);
  }
}

/** As `writeCall`, for a value that must pass the carrier's guard and, with `zeroMisfits`, not be its zero. */
export function writeAttempt(carrier: Carrier, value: string, zeroMisfits: boolean): string {
  const isZero = zeroMisfits && carrier.zero !== undefined && isZeroValue(carrier.zero, value);
  return and(objectCondition(carrier.guard, value), isZero && not(isZero), writeCall(carrier, value));
}

/** The constants that a writer sets and a reader ignores. */
export function ignoredConstants(wireOnly: WireOnly[]): Constant[] {
  return wireOnly.flatMap(({ field, writes, writesAs }) =>
    writesAs ? [{ field, value: writes!, item: writesAs }] : [],
  );
}

export function writeConstant({ field, value, item }: Constant): Lines {
  return value || field.presence ? [`${writeItem(item, fieldNumber(field), literal(value))};`] : [];
}

/** One item, read with `reader`. */
export function readCall(item: Conversion, reader = 'r'): string {
  const nested = nestedName(item);
  return nested
    ? `${reader}.message(read${nested})`
    : `${reader}.${methodName(item)}(${extraArgument(item).join(', ')})`;
}

export function isZeroValue(zero: unknown, value: string): string {
  if (typeof zero === 'object' && Object.keys(zero ?? {}).length > 0)
    return `!difference(${value}, ${literal(zero)})`;
  if (Array.isArray(zero)) return `isEmptyArray(${value})`;
  if (isObject(zero)) return `isEmptyObject(${value})`;
  return zero === 0 ? `isZero(${value})` : `${value} === ${literal(zero)}`;
}

/** The guard as a condition on `value`, which is known to be an object. Empty if it always holds. */
export function guardCondition(guard: Guard | undefined, value: string): string {
  if (!guard) return '';
  const oneOf = (subject: string, values: string[]): string =>
    or(...values.map((each) => `${subject} === ${literal(each)}`));
  const result = `${value}.result`;
  return and(
    guard.answers && oneOf('w.answers', guard.answers),
    guard.equals && oneOf(access(value, guard.equals.member), guard.equals.values),
    ...(guard.has ?? []).map((name) => `${access(value, name)} !== undefined`),
    ...exclusionsOf(guard).map((other) => not(guardCondition(other, value))),
    guard.result && and(`isObject(${result})`, guardCondition(guard.result, result)),
  );
}

export function objectCondition(guard: Guard | undefined, value: string): string {
  return guard ? and(`isObject(${value})`, guardCondition(guard, value)) : '';
}

export function testExpression(test: WireTest): string {
  if ('of' in test) return `${test.test}(${test.of.map(testExpression).join(', ')})`;
  const path = test.field.path.join(', ');
  if (test.test === 'holds') return `holds(${literal(test.value)}, ${path})`;
  // A list whose first item is zero is still there.
  return `${test.test === 'has' || test.field.cardinality ? 'has' : 'hasNonZero'}(${path})`;
}

/** What a reader fills in when nothing is on the wire for the member. */
export function fillExpression({ fill }: MemberPlan, pass: 'r' | 'w'): string | undefined {
  if (fill?.revisions) return `${pass}.during(${literal(fill.revisions)}, ${literal(fill.value)})`;
  return fill && literal(fill.value);
}

/** Members that are in one `oneof`, and so cannot both be present. */
export function rivalMembers(members: MemberPlan[]): MemberPlan[][] {
  const byOneof = new Map<string, Set<MemberPlan>>();
  for (const member of members) {
    for (const { oneof, path } of [
      ...member.carriers.map(({ field }) => field),
      ...(member.flag ? [member.flag] : []),
    ]) {
      const key = `${path.slice(0, -1).join()} ${oneof}`;
      if (oneof) byOneof.set(key, (byOneof.get(key) ?? new Set<MemberPlan>()).add(member));
    }
  }
  return [...byOneof.values()].filter(({ size }) => size > 1).map((rivals) => [...rivals]);
}

export function severalDefined(names: string[]): string {
  if (names.length === 2) return and(...names.map((name) => `${name} !== undefined`));
  return `[${names.join(', ')}].filter((member) => member !== undefined).length > 1`;
}

export function isChildOf(field: WireField, parent: number[]): boolean {
  return (
    field.path.length === parent.length + 1 && parent.every((number, index) => field.path[index] === number)
  );
}
