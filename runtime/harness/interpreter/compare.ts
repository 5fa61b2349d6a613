import type { Plan, ProtobufPlan } from '../../../generator/ir/plan.js';
import type { Context, Frame } from '../../codec/codec.js';
import { difference } from '../../json-value.js';
import { readCbor } from './cbor.js';
import { DELIMITED, split } from './fields.js';
import { rootNode } from './index.js';
import { base64Of, parse, print, textOf } from './json.js';

// Whether two frames say the same in the same fields. The order of fields and the spelling of JSON text are free.

function isSameJson(expected: Uint8Array, actual: Uint8Array): boolean {
  try {
    return !difference(parse(textOf(expected), Infinity), parse(textOf(actual), Infinity));
  } catch {
    return false;
  }
}

function fieldDifference(
  expected: Uint8Array,
  actual: Uint8Array,
  message: string,
  schema: ProtobufPlan['schema'],
  isEntry = false,
): string | undefined {
  if (Buffer.compare(expected, actual) === 0) return undefined;
  const [wanted, found] = [split(expected), split(actual)];
  for (const number of new Set([...wanted, ...found].map((field) => field.number))) {
    const entryField = {
      name: number === 1 ? 'key' : 'value',
      type: number === 1 ? 'string' : message,
      label: undefined,
    };
    const field = isEntry
      ? entryField
      : schema.messages[message.slice(1)]?.find((each) => each.number === number);
    const name = `${message.slice(1)}.${field?.name ?? number}`;
    const [ours, theirs] = [wanted, found].map((fields) => fields.filter((each) => each.number === number));
    if (ours!.length !== theirs!.length)
      return `${name} is set ${theirs!.length} times, and should be set ${ours!.length} times`;
    for (const [index, { wireType, payload }] of ours!.entries()) {
      const other = theirs![index]!;
      if (other.wireType !== wireType) return `${name} has another wire type`;
      const isNested =
        field && wireType === DELIMITED && (field.label === 'map' || field.type.slice(1) in schema.messages);
      const inner =
        isNested && fieldDifference(payload, other.payload, field.type, schema, field.label === 'map');
      if (inner) return inner;
      if (!isNested && Buffer.compare(payload, other.payload) !== 0 && !isSameJson(payload, other.payload))
        return `${name} holds something else`;
    }
  }
  return undefined;
}

function bytesDifference(
  plan: Plan,
  expected: Uint8Array,
  actual: Uint8Array,
  node: string | undefined,
): string | undefined {
  const { encoding } = plan;
  if (encoding.kind === 'protobuf')
    return fieldDifference(expected, actual, `.${encoding.nodes[node!]!.message}`, encoding.schema);
  if (encoding.kind === 'json') return isSameJson(expected, actual) ? undefined : 'it is other JSON';
  const [wanted, found] = [expected, actual].map((bytes) => readCbor(bytes, Infinity).outline);
  const at = difference(wanted, found)?.[0] as number | undefined;
  return at === undefined
    ? undefined
    : `CBOR item ${at} is "${found![at]?.slice(0, 60)}", and should be "${wanted![at]?.slice(0, 60)}", with its major type first`;
}

/** The first way in which a frame differs from the expected one. */
export function frameDifference(
  plan: Plan,
  expected: Frame,
  actual: Frame,
  context: Context,
): string | undefined {
  for (const key of ['route', 'rpc', 'metadata', 'status'] as const)
    if (difference(expected[key], actual[key]))
      return `its ${key} is ${print(actual[key])}, and should be ${print(expected[key])}`;
  const [wanted, found] = [expected, actual].map(({ bytes, parts = [] }) => [bytes, ...parts]) as [
    Uint8Array[],
    Uint8Array[],
  ];
  if (wanted.length !== found.length || !expected.parts !== !actual.parts)
    return `it has ${found.length - 1} parts, and should have ${wanted.length - 1}`;
  const node = rootNode(plan, expected, context);
  try {
    return wanted.map((bytes, index) => bytesDifference(plan, bytes, found[index]!, node)).find(Boolean);
  } catch {
    return `it is malformed: ${base64Of(actual.bytes).slice(0, 120)}`;
  }
}
