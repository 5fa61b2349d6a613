import { isObject } from '../../../../runtime/json-value.js';
import {
  exclusionsOf,
  type Carrier,
  type Constant,
  type Conversion,
  type MemberPlan,
  type WireField,
  type WireTest,
} from '../../../ir/nodes.js';
import type { Guard } from '../../../ir/rules.js';
import { access, constantName, literal, type Lines } from '../code.js';
import { and, not, or } from '../conditions.js';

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

/** The code for a value that `part` of the plan gives. In a shared function it is a parameter: see shared-cases.ts. */
export function codeFor(part: object, value: unknown): string {
  return 'parameter' in part ? String(part.parameter) : literal(value);
}

export function numberCode(field: WireField): string {
  return codeFor(field, fieldNumber(field));
}

export function writeItem(item: Conversion, number: number | string, value: string): string {
  const nested = nestedName(item);
  if (nested) return `w.message(${number}, ${value}, write${nested})`;
  return `w.${methodName(item)}(${[number, value, ...extraArgument(item)].join(', ')})`;
}

/** A call that writes `value` into the carrier's field, and is true if it fits. */
export function writeCall({ field, item, collect, embeds }: Carrier, value: string): string {
  if (field.path.length === 0) return `w.attempt(${value}, write${nestedName(item)})`;
  const number = numberCode(field);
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

export function writeConstant(constant: Constant): Lines {
  const { field, value, item } = constant;
  return value || field.presence ? [`${writeItem(item, fieldNumber(field), codeFor(constant, value))};`] : [];
}

/** A call that reads one item. */
export function readCall(item: Conversion, reader = 'r'): string {
  const nested = nestedName(item);
  return nested
    ? `${reader}.message(read${nested})`
    : `${reader}.${methodName(item)}(${extraArgument(item).join(', ')})`;
}

export function isZeroValue(zero: unknown, value: string): string {
  if (typeof zero === 'object' && Object.keys(zero ?? {}).length > 0)
    return `isEqual(${value}, ${literal(zero)})`;
  if (Array.isArray(zero)) return `isEmptyArray(${value})`;
  if (isObject(zero)) return `isEmptyObject(${value})`;
  return zero === 0 ? `isZero(${value})` : `${value} === ${literal(zero)}`;
}

/** The guard as a condition on `value`, which is known to be an object. Empty if it always holds. */
export function guardCondition(guard: Guard | undefined, value: string): string {
  if (!guard) return '';
  const oneOf = (subject: string, values: string[]): string =>
    or(...values.map((each) => `${subject} === ${literal(each)}`));
  const result = access(value, 'result');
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
export function fillExpression({ fill }: MemberPlan, variable: 'r' | 'w'): string | undefined {
  if (fill?.revisions) return `${variable}.during(${literal(fill.revisions)}, ${literal(fill.value)})`;
  return fill && literal(fill.value);
}

export function severalDefined(names: string[]): string {
  if (names.length === 2) return and(...names.map((name) => `${name} !== undefined`));
  return `[${names.join(', ')}].filter((member) => member !== undefined).length > 1`;
}
