import protobuf from 'protobufjs/minimal.js';
import type { WireField, WireTest } from '../../../generator/ir/nodes.js';
import { malformed, Rejection } from './verdict.js';

// Protobuf's records, one level at a time. Reflection would hide repeated fields, and stops at 100 levels.

export const [VARINT, FIXED64, DELIMITED, GROUP, FIXED32] = [0, 1, 2, 3, 5];

export interface EncodedField {
  number: number;
  wireType: number;
  /** What follows the tag and any length. Read from a frame, it is a view of that frame. */
  payload: Uint8Array;
}

export const NOTHING: Uint8Array = new Uint8Array();

export function delimited(number: number, content: Uint8Array | string | EncodedField[]): EncodedField {
  const payload =
    typeof content === 'string' ? Buffer.from(content) : Array.isArray(content) ? join(content) : content;
  return { number, wireType: DELIMITED, payload };
}

export function varint(number: number, value: bigint | number): EncodedField {
  const bytes = [];
  let left = BigInt.asUintN(64, BigInt(value));
  for (; left > 127n; left >>= 7n) bytes.push(Number(left & 127n) | 128);
  return { number, wireType: VARINT, payload: Buffer.from([...bytes, Number(left)]) };
}

export function varintValue(bytes: Uint8Array): bigint {
  return bytes.reduceRight((value, byte) => (value << 7n) | BigInt(byte & 127), 0n);
}

export function join(fields: EncodedField[]): Uint8Array {
  const writer = protobuf.Writer.create();
  for (const { number, wireType, payload } of fields) {
    writer.uint64(number * 8 + wireType);
    if (wireType === DELIMITED) writer.uint32(payload.length);
    writer.raw(payload);
  }
  return writer.finish();
}

/** With `packed`, the bytes are the items of that field, with no tags between them. */
export function split(bytes: Uint8Array, packed?: Omit<EncodedField, 'payload'>): EncodedField[] {
  const reader = new protobuf.Reader(bytes);
  const fields: EncodedField[] = [];
  try {
    while (reader.pos < reader.len) {
      const tag = packed ? packed.number * 8 + packed.wireType : reader.tag();
      const [number, wireType] = [tag >>> 3, tag & 7];
      const length = wireType === DELIMITED ? reader.size() : 0;
      const start = reader.pos;
      if (wireType === DELIMITED && number !== 0) reader.skip(length);
      else reader.skipType(wireType, 0, number);
      const payload = bytes.subarray(start, reader.pos);
      if (wireType === VARINT && payload.length >= 10 && (payload.length > 10 || payload[9]! > 1))
        malformed('a varint has more than 64 bits');
      fields.push({ number, wireType, payload });
    }
  } catch (error) {
    throw error instanceof Rejection ? error : new Rejection('malformed', 'it is not protobuf');
  }
  return fields;
}

export function zeroOf(number: number, wireType: number): EncodedField {
  const length = wireType === VARINT ? 1 : wireType === FIXED64 ? 8 : wireType === FIXED32 ? 4 : 0;
  return { number, wireType, payload: new Uint8Array(length) };
}

export function holdsZero({ wireType, payload }: EncodedField): boolean {
  if (wireType === DELIMITED) return payload.length === 0;
  return payload.every((byte) => (wireType === VARINT ? byte & 127 : byte) === 0);
}

/** The first field at a path of numbers. */
export function find(fields: EncodedField[], path: number[]): EncodedField | undefined {
  const found = fields.find((field) => field.number === path[0]);
  if (!found || path.length === 1) return found;
  return found.wireType === DELIMITED
    ? find(split(found.payload), path.slice(1))
    : malformed('a message of another wire type');
}

export function isSet(fields: EncodedField[], { path, presence, cardinality }: WireField): boolean {
  const found = find(fields, path);
  return found !== undefined && (presence || cardinality !== undefined || !holdsZero(found));
}

export function passes(test: WireTest, fields: EncodedField[]): boolean {
  if ('of' in test) return test.of[test.test === 'all' ? 'every' : 'some']((each) => passes(each, fields));
  if (test.test !== 'holds') return isSet(fields, { ...test.field, presence: test.test === 'has' });
  const found = find(fields, test.field.path);
  if (!found) return !test.value;
  if (found.wireType === DELIMITED) return Buffer.from(found.payload).toString() === test.value;
  return Number(BigInt.asIntN(64, varintValue(found.payload))) === test.value;
}
