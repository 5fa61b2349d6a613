import protobuf from 'protobufjs/minimal.js';
import { WireType } from '../../../spec/wire/protobuf.js';

export function concatBytes(chunks: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(chunks.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return whole;
}

function wrapped(tag: number, content: Uint8Array): Uint8Array[] {
  return content.length === 0 ? [] : [new protobuf.Writer().uint32(tag).bytes(content).finish()];
}

/**
 * Splits a message into two of the same type: one with the fields at `paths`, and one with all others.
 * A nested message that ends up empty on either side is left out there.
 */
export function partition(bytes: Uint8Array, paths: number[][]): [taken: Uint8Array, left: Uint8Array] {
  const raw = new protobuf.Reader(bytes);
  const [taken, left]: [Uint8Array[], Uint8Array[]] = [[], []];
  let untouchedFrom = 0;
  while (raw.pos < raw.len) {
    const start = raw.pos;
    const tag = raw.tag();
    const inner = paths.filter(([number]) => number === tag >>> 3).map((path) => path.slice(1));
    const isTaken = inner.some(({ length }) => length === 0);
    if (inner.length > 0 && !isTaken && (tag & 7) === WireType.delimited) {
      const [within, beside] = partition(raw.bytes(), inner);
      taken.push(...wrapped(tag, within));
      left.push(bytes.subarray(untouchedFrom, start), ...wrapped(tag, beside));
    } else {
      raw.skipType(tag & 7, 0, tag >>> 3);
      if (!isTaken) continue;
      taken.push(bytes.subarray(start, raw.pos));
      left.push(bytes.subarray(untouchedFrom, start));
    }
    untouchedFrom = raw.pos;
  }
  return [concatBytes(taken), concatBytes([...left, bytes.subarray(untouchedFrom)])];
}
