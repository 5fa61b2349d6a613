import protobuf from 'protobufjs/minimal.js';
import { WireType } from '../../../spec/wire/protobuf.js';
import type { MessageKind } from '../../mcp/message.js';
import { findField } from './field-names.js';
import { skipZero } from './field-reader.js';
import type { Read, Reader } from './reader.js';
import type { Write } from './writer.js';

/** A question about a message's bytes. `field` is set where one top-level field's presence answers it. */
export type BytesTest = ((bytes: Uint8Array) => boolean) & { field?: number };

/** A reader at the value of the field at `path`, or undefined if it is not there. The bytes may be cut short. */
export function seek(
  bytes: Uint8Array,
  path: number[],
): { raw: protobuf.Reader; wireType: number } | undefined {
  const raw = new protobuf.Reader(bytes);
  for (let level = 0; raw.pos < raw.len;) {
    const tag = raw.tag();
    if (tag >>> 3 !== path[level]) raw.skipType(tag & 7, 0, tag >>> 3);
    else if (++level === path.length) return { raw, wireType: tag & 7 };
    else raw.len = Math.min(raw.size() + raw.pos, raw.len);
  }
  return undefined;
}

export function has(...path: number[]): BytesTest {
  const test: BytesTest = (bytes) => seek(bytes, path) !== undefined;
  if (path.length === 1) test.field = path[0];
  return test;
}

export function hasNonZero(...path: number[]): BytesTest {
  return (bytes) => {
    const found = seek(bytes, path);
    return found !== undefined && !skipZero(found.raw, found.wireType);
  };
}

/** The string or varint field at `path` holds `expected`; a field left out holds its zero. */
export function holds(expected: string | number, ...path: number[]): BytesTest {
  return (bytes) => {
    const found = seek(bytes, path);
    if (!found) return !expected;
    return expected === (found.wireType === WireType.delimited ? found.raw.string() : found.raw.int32());
  };
}

export function all(...tests: BytesTest[]): BytesTest {
  return (bytes) => tests.every((test) => test(bytes));
}

export function any(...tests: BytesTest[]): BytesTest {
  return (bytes) => tests.some((test) => test(bytes));
}

/** One way of reading and writing a message, such as a `Frame` that holds a `tools/call` request. */
export interface CaseCodec {
  test: BytesTest;
  read: Read;
  write: Write;
  /** In an envelope: the kind of JSON-RPC message, if this case holds only one kind. */
  kind?: MessageKind;
}

const MOST_NAMED = 8;

/** The ways in which one protobuf message is read. The first case whose test passes decides. */
export class CaseTable {
  private readonly message: string;
  private readonly cases: CaseCodec[];
  private readonly byField: Map<number, CaseCodec> | undefined;
  private readonly otherwise: Read | undefined;

  /** `otherwise` reads a message that passes no test. */
  constructor(
    message: string,
    cases: [test: BytesTest, read: Read, write: Write, kind?: MessageKind][],
    otherwise?: Read,
  ) {
    this.message = message;
    this.otherwise = otherwise;
    this.cases = cases.map(([test, read, write, kind]) => ({ test, read, write, kind }));
    if (this.cases.every(({ test }) => test.field !== undefined)) {
      this.byField = new Map(this.cases.map((entry) => [entry.test.field!, entry]));
    }
  }

  select(bytes: Uint8Array): CaseCodec | undefined {
    return this.byField ? this.scan(new protobuf.Reader(bytes)) : this.cases.find(({ test }) => test(bytes));
  }

  read(r: Reader): unknown {
    const { buf, pos, len } = r.raw;
    const found = this.byField ? this.scan(r.raw) : this.select(buf.subarray(pos, len));
    r.raw.pos = pos;
    const read = found?.read ?? this.otherwise;
    return read ? read(r) : r.fail(this.explainEmpty(r));
  }

  private explainEmpty({ fields }: Reader): string {
    const marked = this.cases.filter(({ test }) => test.field !== undefined).slice(0, MOST_NAMED + 1);
    const names = marked.flatMap(({ test }) => findField(fields, this.message, test.field!)?.[1] ?? []);
    const shown = names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED), '…'] : names;
    const remedy =
      names.length > 0
        ? `set one of ${shown.join(', ')}`
        : 'set the field that marks its kind to a value that the mapping lists';
    return `${this.message} does not say what it holds: ${remedy}`;
  }

  /** Stops at the first field that selects a case. That case's reader refuses a second one. */
  private scan(raw: protobuf.Reader): CaseCodec | undefined {
    while (raw.pos < raw.len) {
      const tag = raw.tag();
      const found = this.byField!.get(tag >>> 3);
      if (found) return found;
      raw.skipType(tag & 7, 0, tag >>> 3);
    }
    return undefined;
  }
}
