import type { Long, Reader, Writer } from 'protobufjs/minimal.js';
import { WireType, type IntegerType } from '../../../spec/wire/protobuf.js';

export interface IntegerFormat {
  wireType: number;
  min: bigint;
  max: bigint;
  write(raw: Writer, value: number | bigint): void;
  /** Reads all 64 bits of a varint, so that the caller can refuse what other readers would cut short. */
  read(raw: Reader): bigint;
}

// protobufjs writes a bigint as 0, so it is handed the two halves.
function halves(value: bigint): Long {
  const [low, high] = [value, value >> 32n].map((half) => Number(BigInt.asIntN(32, half)));
  return { low: low!, high: high!, unsigned: false };
}

function format(bits: 32 | 64, signed: boolean, method: IntegerType, wireType: number): IntegerFormat {
  return {
    wireType,
    min: signed ? -(1n << BigInt(bits - 1)) : 0n,
    max: (1n << BigInt(signed ? bits - 1 : bits)) - 1n,
    write: (raw, value) =>
      void raw[method](
        (typeof value === 'number' && Number.isSafeInteger(value)
          ? value
          : method.endsWith('32')
            ? Number(value)
            : halves(BigInt(value))) as number,
      ),
    read(raw) {
      const value: number | Long = raw[method]();
      if (typeof value === 'number') return BigInt(value);
      return (BigInt(value.unsigned ? value.high >>> 0 : value.high) << 32n) + BigInt(value.low >>> 0);
    },
  };
}

export const INTEGERS: Record<IntegerType, IntegerFormat> = {
  int32: format(32, true, 'int64', WireType.varint),
  uint32: format(32, false, 'uint64', WireType.varint),
  sint32: format(32, true, 'sint64', WireType.varint),
  fixed32: format(32, false, 'fixed32', WireType.fixed32),
  sfixed32: format(32, true, 'sfixed32', WireType.fixed32),
  int64: format(64, true, 'int64', WireType.varint),
  uint64: format(64, false, 'uint64', WireType.varint),
  sint64: format(64, true, 'sint64', WireType.varint),
  fixed64: format(64, false, 'fixed64', WireType.fixed64),
  sfixed64: format(64, true, 'sfixed64', WireType.fixed64),
};

/** The types in which a small number is its own varint. */
export function isPlainVarint(type: IntegerType): boolean {
  return type === 'int64' || type === 'int32' || type === 'uint64' || type === 'uint32';
}

/** An integer as JSON would spell it. */
export const DECIMAL = /^(?:0|-?[1-9]\d*)$/;

/** The shortest decimal that is the same 32-bit float, so that 0.7 reads as 0.7. */
export function shortestFloat(float: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const candidate = Number(float.toPrecision(digits));
    if (Math.fround(candidate) === float) return candidate;
  }
  return Number(float.toPrecision(9));
}

export interface EnumTable {
  name: string;
  numbers: Map<unknown, number>;
  values: Map<number, string>;
}

export function enumTable(name: string, entries: [number: number, json: string][]): EnumTable {
  return {
    name,
    values: new Map(entries),
    numbers: new Map(entries.map(([number, json]) => [json, number])),
  };
}
