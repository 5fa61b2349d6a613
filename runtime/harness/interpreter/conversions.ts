import type { Conversion, EnumPlan } from '../../../generator/ir/nodes.js';
import { isObject, setMember, type JsonObject, type JsonPath } from '../../json-value.js';
import {
  delimited,
  DELIMITED,
  FIXED32,
  FIXED64,
  split,
  varint,
  VARINT,
  varintValue,
  type EncodedField,
} from './fields.js';
import { base64Bytes, base64Of, entriesOf, exactInteger, parse, parses, print, textOf } from './json.js';
import { malformed } from './verdict.js';

// The table of conversions in MAPPING.md, in both directions.

export type Scalar = Exclude<Conversion, { as: 'message' }>;

export interface Setting {
  enums: Record<string, EnumPlan>;
  /** How deep JSON may nest. */
  levels: number;
}

/** A value that does not fit gives the path to the part that does not. */
type Written = EncodedField | JsonPath;

const DIGITS = /^(0|-?[1-9]\d*)$/;
const MISFIT: JsonPath = [];

function integerOf(value: unknown): bigint | undefined {
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? BigInt(value as number) : undefined;
}

function inRange(value: bigint, type: string): boolean {
  const bits = type.endsWith('32') ? 32 : 64;
  return value === (/^(uint|fixed)/.test(type) ? BigInt.asUintN(bits, value) : BigInt.asIntN(bits, value));
}

function fixed(number: number, size: 4 | 8, write: (bytes: Buffer) => unknown): EncodedField {
  const bytes = Buffer.allocUnsafe(8);
  write(bytes);
  return { number, wireType: size === 4 ? FIXED32 : FIXED64, payload: bytes.subarray(0, size) };
}

function writeInteger(number: number, value: bigint | undefined, type: string): Written {
  if (value === undefined || !inRange(value, type)) return MISFIT;
  if (type.includes('fixed'))
    return fixed(number, type.endsWith('32') ? 4 : 8, (bytes) =>
      bytes.writeBigUInt64LE(BigInt.asUintN(64, value)),
    );
  return varint(number, type.startsWith('sint') ? (value << 1n) ^ (value >> 63n) : value);
}

function readInteger({ payload }: EncodedField, type: string): bigint {
  const isFixed = type.includes('fixed');
  const raw = isFixed
    ? payload.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n)
    : varintValue(payload);
  let value = raw;
  if (type.startsWith('sint')) value = (raw >> 1n) ^ -(raw & 1n);
  else if (/^(int|sfixed)/.test(type)) value = BigInt.asIntN(isFixed ? 8 * payload.length : 64, raw);
  return inRange(value, type) ? value : malformed('an integer is outside its type');
}

export function shortestDecimal(float: number): number {
  const spellings = Array.from({ length: 9 }, (_, index) => Number(float.toPrecision(index + 1)));
  return spellings.find((each) => Math.fround(each) === float) ?? float;
}

function finite(value: number): number {
  return Number.isFinite(value) ? value : malformed('NaN or an infinity');
}

function writeText(number: number, value: unknown): Written {
  return typeof value === 'string' && value.isWellFormed() ? delimited(number, value) : MISFIT;
}

function writeDouble(number: number, value: unknown): Written {
  return Number.isFinite(value) ? fixed(number, 8, (bytes) => bytes.writeDoubleLE(value as number)) : MISFIT;
}

/** A message with a field for each entry, unless one does not fit. */
function nest<Key extends string | number>(
  number: number,
  entries: Iterable<[Key, unknown]>,
  write: (value: unknown, key: Key) => Written,
): Written {
  const fields: EncodedField[] = [];
  for (const [key, value] of entries) {
    const written = write(value, key);
    if (Array.isArray(written)) return [key, ...written];
    fields.push(written);
  }
  return delimited(number, fields);
}

function writeEntry(member: unknown, name: string): Written {
  const value = name.isWellFormed() ? writeValue(2, member) : MISFIT;
  return Array.isArray(value) ? value : delimited(1, [delimited(1, name), value]);
}

function writeStruct(number: number, value: unknown): Written {
  return isObject(value) ? nest(number, entriesOf(value), writeEntry) : MISFIT;
}

function writeList(number: number, value: unknown): Written {
  return Array.isArray(value) ? nest(number, value.entries(), (item) => writeValue(1, item)) : MISFIT;
}

function writeValue(number: number, value: unknown): Written {
  let kind = writeDouble(2, value);
  if (value === null) kind = varint(1, 0);
  else if (typeof value === 'string') kind = writeText(3, value);
  else if (typeof value === 'boolean') kind = varint(4, Number(value));
  else if (typeof value === 'object')
    kind = Array.isArray(value) ? writeList(6, value) : writeStruct(5, value);
  return Array.isArray(kind) ? kind : delimited(number, [kind]);
}

/** The fields of a well-known type or a map entry, by number. `wireTypes` starts with that of field 1. */
export function singularFields(bytes: Uint8Array, wireTypes: number[]): Map<number, EncodedField> {
  const fields = new Map<number, EncodedField>();
  for (const field of split(bytes)) {
    if (wireTypes[field.number - 1] !== field.wireType || fields.has(field.number))
      malformed('a stray or repeated field');
    fields.set(field.number, field);
  }
  return fields;
}

function itemsOf({ payload }: EncodedField): EncodedField[] {
  const items = split(payload);
  return items.every(({ number, wireType }) => number === 1 && wireType === DELIMITED)
    ? items
    : malformed('a stray field');
}

function readStruct(field: EncodedField): JsonObject {
  const object: JsonObject = {};
  for (const { payload } of itemsOf(field)) {
    const entry = singularFields(payload, [DELIMITED, DELIMITED]);
    const name = entry.has(1) ? textOf(entry.get(1)!.payload) : '';
    if (Object.hasOwn(object, name)) malformed('a map has one key twice');
    setMember(object, name, readValue(entry.get(2) ?? malformed('a Value has no kind')));
  }
  return object;
}

function readValue({ payload }: EncodedField): unknown {
  const [kind, second] = singularFields(payload, [
    VARINT,
    FIXED64,
    DELIMITED,
    VARINT,
    DELIMITED,
    DELIMITED,
  ]).values();
  if (!kind || second) malformed('a Value has no kind, or two');
  const kinds = ['null', 'double', 'string', 'bool', 'struct', 'list-value'] as const;
  return readScalar({ as: kinds[kind.number - 1]! }, kind, { enums: {}, levels: 0 });
}

function structText(object: JsonObject): string {
  return Object.keys(object).length === 1 && typeof object.$text === 'string' ? object.$text : print(object);
}

function writeStructText(number: number, value: unknown, levels: number): Written {
  if (typeof value !== 'string') return MISFIT;
  try {
    const spelt = parse(value, levels);
    const written = isObject(spelt) && structText(spelt) === value ? writeStruct(number, spelt) : MISFIT;
    if (!Array.isArray(written)) return written;
  } catch {
    // It is no JSON text, so it travels as any other string does.
  }
  return value.isWellFormed() ? writeStruct(number, { $text: value }) : MISFIT;
}

function readTime(field: EncodedField, as: 'duration-ms' | 'timestamp'): number | string | undefined {
  const parts = singularFields(field.payload, [VARINT, VARINT]);
  const [seconds, nanos] = (['int64', 'int32'] as const).map((type, index) =>
    parts.has(index + 1) ? Number(readInteger(parts.get(index + 1)!, type)) : 0,
  ) as [number, number];
  if (as === 'duration-ms') {
    const isValid = Math.abs(seconds) <= 315_576_000_000 && Math.abs(nanos) < 1e9 && seconds * nanos >= 0;
    return isValid ? seconds * 1000 + nanos / 1e6 : undefined;
  }
  const year = new Date(seconds * 1000).getUTCFullYear();
  if (!(year >= 1 && year <= 9999 && nanos >= 0 && nanos < 1e9)) return undefined;
  const places = [0, 3, 6, 9].find((count) => nanos % 10 ** (9 - count) === 0)!;
  const fraction = places === 0 ? '' : `.${String(nanos).padStart(9, '0').slice(0, places)}`;
  return new Date(seconds * 1000).toISOString().replace('.000', fraction);
}

function writeTime(number: number, value: unknown, as: 'duration-ms' | 'timestamp'): Written {
  let parts = [NaN];
  if (typeof value === 'number') parts = [Math.trunc(value / 1000), Math.round((value % 1000) * 1e6)];
  if (typeof value === 'string')
    parts = [
      Date.parse(`${value.slice(0, 19)}Z`) / 1000,
      Math.round(Number(`0${value.slice(19, -1)}`) * 1e9),
    ];
  if (!parts.every((part) => Number.isSafeInteger(part))) return MISFIT;
  const field = delimited(
    number,
    parts.flatMap((part, index) => (part === 0 ? [] : varint(index + 1, part))),
  );
  return Math.abs(parts[1]!) < 1e9 && readTime(field, as) === value ? field : MISFIT;
}

function writeTextBlock(number: number, value: unknown): Written {
  return isObject(value) && value.type === 'text' && entriesOf(value).length === 2
    ? writeText(number, value.text)
    : MISFIT;
}

function isBase64Text(bytes: Uint8Array): boolean {
  return bytes.length > 0 && base64Bytes(Buffer.from(bytes).toString('latin1')) !== undefined;
}

export function writeScalar(
  item: Scalar,
  number: number,
  value: unknown,
  { enums, levels }: Setting,
): Written {
  if (value === undefined) return MISFIT;
  switch (item.as) {
    case 'string':
    case 'text':
      return writeText(number, value);
    case 'base64':
    case 'base64-or-text': {
      const bytes = base64Bytes(value);
      return bytes
        ? delimited(number, item.as !== 'base64' && isBase64Text(bytes) ? (value as string) : bytes)
        : MISFIT;
    }
    case 'text-or-json':
    case 'json': {
      const isPlain =
        item.as !== 'json' && typeof value === 'string' && value.isWellFormed() && !parses(value);
      return delimited(number, isPlain ? value : print(value));
    }
    case 'bool':
    case 'negated':
      return typeof value === 'boolean' ? varint(number, Number(value === (item.as === 'bool'))) : MISFIT;
    case 'null':
      return value === null ? varint(number, 0) : MISFIT;
    case 'double':
      return writeDouble(number, value);
    case 'float':
      return Number.isFinite(value) && shortestDecimal(Math.fround(value as number)) === value
        ? fixed(number, 4, (bytes) => bytes.writeFloatLE(value))
        : MISFIT;
    case 'decimal':
      return typeof value === 'string' && DIGITS.test(value)
        ? MISFIT
        : writeText(number, integerOf(value)?.toString() ?? value);
    case 'integer':
      return writeInteger(number, integerOf(value), item.type);
    case 'digits':
      return writeInteger(
        number,
        typeof value === 'string' && DIGITS.test(value) ? BigInt(value) : undefined,
        item.type,
      );
    case 'enum':
      return writeInteger(
        number,
        integerOf(enums[item.table]!.values.findLast(({ json }) => json === value)?.number),
        'int32',
      );
    case 'text-block':
      return writeTextBlock(number, value);
    case 'text-blocks':
      return Array.isArray(value) && value.length === 1 ? writeTextBlock(number, value[0]) : MISFIT;
    case 'struct':
      return writeStruct(number, value);
    case 'value':
      return writeValue(number, value);
    case 'list-value':
      return writeList(number, value);
    case 'struct-text':
      return writeStructText(number, value, levels);
    case 'duration-ms':
    case 'timestamp':
      return writeTime(number, value, item.as);
  }
}

/** Stands for an enum number that the table lacks. */
export const UNLISTED = Symbol('unlisted enum value');

/** Undefined for an enum's zero that stands for no value. */
export function readScalar(item: Scalar, field: EncodedField, { enums, levels }: Setting): unknown {
  const { payload } = field;
  switch (item.as) {
    case 'string':
    case 'text':
      return textOf(payload);
    case 'base64':
    case 'base64-or-text':
      return item.as !== 'base64' && isBase64Text(payload) ? textOf(payload) : base64Of(payload);
    case 'text-or-json':
    case 'json': {
      const text = textOf(payload);
      return item.as === 'json' || parses(text) ? parse(text, levels) : text;
    }
    case 'bool':
    case 'negated':
      return (varintValue(payload) !== 0n) === (item.as === 'bool');
    case 'null':
      return varintValue(payload) === 0n ? null : malformed('NullValue is not 0');
    case 'double':
      return finite(Buffer.from(payload).readDoubleLE());
    case 'float':
      return shortestDecimal(finite(Buffer.from(payload).readFloatLE()));
    case 'decimal':
      return DIGITS.test(textOf(payload)) ? exactInteger(BigInt(textOf(payload))) : textOf(payload);
    case 'integer':
      return exactInteger(readInteger(field, item.type));
    case 'digits':
      return String(readInteger(field, item.type));
    case 'enum': {
      const number = Number(readInteger(field, 'int32'));
      return (
        enums[item.table]!.values.findLast((each) => each.number === number)?.json ??
        (number === 0 ? undefined : UNLISTED)
      );
    }
    case 'text-block':
      return { type: 'text', text: textOf(payload) };
    case 'text-blocks':
      return [{ type: 'text', text: textOf(payload) }];
    case 'struct':
      return readStruct(field);
    case 'value':
      return readValue(field);
    case 'list-value':
      return itemsOf(field).map(readValue);
    case 'struct-text':
      return structText(readStruct(field));
    case 'duration-ms':
    case 'timestamp':
      return readTime(field, item.as) ?? malformed('a time is out of range');
  }
}
