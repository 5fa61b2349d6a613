import protobuf from 'protobufjs/minimal.js';
import { allocate, fromBase64 } from '#platform';
import { lastDepth, printJson } from '../json-text.js';
import { isEmptyObject, isObject, type JsonObject } from '../json-value.js';
import type { CaseTable, Test } from './cases.js';
import {
  DECIMAL,
  INTEGERS,
  isPlainVarint,
  shortestFloat,
  WireType,
  type EnumTable,
  type IntegerType,
} from './integers.js';
import { Outcome } from './outcome.js';

export type Write = (w: Writer, value: unknown) => boolean;

/** The scratch buffer is kept between messages up to this size. */
const KEPT_BYTES = 4 * 1024 * 1024;

/**
 * Writes JSON values as protobuf fields. Each method writes a value that will read back exactly and
 * returns true, or writes nothing and returns false. Field number 0 means no tag, for packed lists.
 */
export class Writer extends Outcome {
  raw = protobuf.Writer.create();
  /** Whether the message last written has no bytes. */
  wasEmpty = false;
  /** Where each open message starts, by depth. */
  private readonly starts: number[] = [];

  finish(): Uint8Array {
    const { buf, pos } = this.raw;
    const bytes = allocate(pos);
    if (pos > 48) bytes.set(new Uint8Array(buf.buffer, buf.byteOffset, pos));
    else for (let index = 0; index < pos; index++) bytes[index] = buf[index]!;
    this.raw.pos = 0;
    if (buf.length > KEPT_BYTES) this.raw = protobuf.Writer.create();
    return bytes;
  }

  tag(field: number, wireType: number): protobuf.Writer {
    return field === 0 ? this.raw : this.raw.uint32((field << 3) | wireType);
  }

  string(field: number, value: unknown): boolean {
    if (typeof value !== 'string') return this.misfit('expected a string');
    if (!value.isWellFormed()) return this.misfit('the string has half a surrogate pair');
    this.tag(field, WireType.delimited).string(value);
    return true;
  }

  base64(field: number, value: unknown): boolean {
    const bytes = typeof value === 'string' ? fromBase64(value) : undefined;
    if (!bytes) return this.misfit('expected canonical, padded base64');
    this.tag(field, WireType.delimited).bytes(bytes);
    return true;
  }

  json(field: number, value: unknown): boolean {
    const text = isEmptyObject(value) ? '{}' : (printJson(value, this.context) as string | undefined);
    if (text === undefined) return this.misfit('expected a JSON value');
    this.noteDepth(lastDepth());
    this.tag(field, WireType.delimited).string(text);
    return true;
  }

  rest(field: number, rest: JsonObject | undefined): void {
    if (rest !== undefined) this.json(field, rest);
  }

  /** Writes the whole message as JSON text. */
  embed(field: number, value: unknown): boolean {
    this.route = 'embedded';
    return this.json(field, value);
  }

  /** Sets a delimited field to nothing. */
  empty(field: number): void {
    this.tag(field, WireType.delimited).uint32(0);
  }

  bool(field: number, value: unknown): boolean {
    if (typeof value !== 'boolean') return this.misfit('expected a boolean');
    this.tag(field, WireType.varint).bool(value);
    return true;
  }

  null(field: number, value: unknown): boolean {
    return value === null ? this.bool(field, false) : this.misfit('expected null');
  }

  enum(field: number, value: unknown, table: EnumTable): boolean {
    const number = table.numbers.get(value);
    if (number === undefined) return this.misfit(`${table.name} has no such value`);
    this.tag(field, WireType.varint).int32(number);
    return true;
  }

  integer(field: number, value: unknown, type: IntegerType): boolean {
    if (typeof value === 'number' && value === (value & 0x7fffffff) && isPlainVarint(type)) {
      this.tag(field, WireType.varint).uint32(value);
      return true;
    }
    if (!this.isInteger(value)) return this.misfit('expected an integer');
    const format = INTEGERS[type];
    if (value < format.min || value > format.max)
      return this.misfit(`${value} is outside the range of ${type}`);
    format.write(this.tag(field, format.wireType), BigInt(value));
    return true;
  }

  double(field: number, value: unknown): boolean {
    if (!Number.isFinite(value)) return this.misfit('expected a number that a double holds');
    this.tag(field, WireType.fixed64).double(value as number);
    return true;
  }

  float(field: number, value: unknown): boolean {
    const fits =
      typeof value === 'number' && Number.isFinite(value) && shortestFloat(Math.fround(value)) === value;
    if (!fits) return this.misfit('expected a number that a 32-bit float holds');
    this.tag(field, WireType.fixed32).float(value);
    return true;
  }

  /** An integer as its digits, and any string that could not be taken for one as itself. */
  decimal(field: number, value: unknown): boolean {
    if (this.isInteger(value)) return this.string(field, BigInt(value).toString());
    if (typeof value === 'string' && DECIMAL.test(value))
      return this.misfit('the string would read as an integer');
    return this.string(field, value);
  }

  /** A string of digits as the integer that it spells. */
  digits(field: number, value: unknown, type: IntegerType): boolean {
    if (typeof value !== 'string' || !DECIMAL.test(value)) return this.misfit('expected a decimal string');
    return this.integer(field, BigInt(value), type);
  }

  message(field: number, value: unknown, write: Write): boolean {
    const start = this.raw.pos;
    const losses = this.losses.length;
    this.open(field);
    const contentStart = this.raw.pos;
    if (write(this, value)) {
      this.wasEmpty = this.raw.pos === contentStart;
      return this.close();
    }
    this.abandon(start, losses);
    return this.acceptOmission(value);
  }

  /** Tries one way of writing `value` into the current message. With `cases`, it must also read back that way. */
  attempt(value: unknown, write: Write, cases?: CaseTable): boolean {
    const { pos } = this.raw;
    const { depth } = this;
    const losses = this.losses.length;
    if (write(this, value)) {
      this.wasEmpty = this.raw.pos === pos;
      if (!cases || cases.select(this.written(pos))?.write === write) return true;
      this.misfit('on the wire it would look like another kind of value');
    }
    this.unwind(depth);
    this.rewind(pos, losses);
    return false;
  }

  /** Whether what was written since `start` passes a test. */
  shows(start: number, test: Test): boolean {
    return test(this.written(start));
  }

  list(value: unknown, writeItem: (item: unknown) => boolean): boolean {
    if (!Array.isArray(value)) return this.misfit('expected an array');
    const start = this.raw.pos;
    const losses = this.losses.length;
    for (let index = 0; index < value.length; index++) {
      if (writeItem(value[index])) continue;
      this.rewind(start, losses);
      return this.at(value, index);
    }
    return true;
  }

  packed(field: number, value: unknown, writeItem: (item: unknown) => boolean): boolean {
    return this.message(field, value, () => this.list(value, writeItem));
  }

  /** A lone value as a list of one. An array of one cannot be told from that. */
  oneOrMany(value: unknown, writeItem: (item: unknown) => boolean): boolean {
    if (!Array.isArray(value)) return writeItem(value);
    return value.length === 1
      ? this.misfit('an array of one would read as its item')
      : this.list(value, writeItem);
  }

  map(field: number, value: unknown, writeValue: (item: unknown) => boolean): boolean {
    if (!isObject(value)) return this.misfit('expected an object');
    const start = this.raw.pos;
    const losses = this.losses.length;
    for (const key in value) {
      if (value[key] === undefined) continue;
      const entry = this.open(field);
      const valueStart = this.string(1, key) ? this.raw.pos : -1;
      if (valueStart === -1 || !writeValue(value[key])) {
        this.abandon(start, losses);
        return this.at(value, key);
      }
      if (this.raw.pos === valueStart) this.abandon(entry, this.losses.length);
      else this.close();
    }
    return true;
  }

  /** Starts a nested message, and returns where it starts. */
  open(field: number): number {
    const start = this.raw.pos;
    this.descend();
    this.tag(field, WireType.delimited).fork();
    this.starts[this.depth] = start;
    return start;
  }

  close(): true {
    this.depth--;
    this.raw.ldelim();
    return true;
  }

  /** Ends a flattened message, which is left out if it holds nothing. */
  closeUnlessEmpty(contentStart: number): void {
    if (this.raw.pos > contentStart) this.close();
    else this.abandon(this.starts[this.depth]!, this.losses.length);
  }

  get position(): number {
    return this.raw.pos;
  }

  private isInteger(value: unknown): value is number | bigint {
    if (typeof value === 'bigint' || Number.isSafeInteger(value)) return true;
    return this.context.plainNumbers === true && Number.isInteger(value);
  }

  private written(start: number): Uint8Array {
    return this.raw.buf.subarray(start, this.raw.pos);
  }

  /** Gives up the messages left open below `depth`. */
  private unwind(depth: number): void {
    for (; this.depth > depth; this.depth--) this.raw.reset();
  }

  /** Gives up every open message that starts at or after `start`. */
  private abandon(start: number, losses: number): void {
    while (this.depth > 0 && this.starts[this.depth]! >= start) this.unwind(this.depth - 1);
    this.rewind(start, losses);
  }

  private rewind(position: number, losses: number): void {
    this.raw.pos = position;
    if (this.losses.length > losses) this.losses.length = losses;
  }
}
