import protobuf from 'protobufjs/minimal.js';
import { writeBase64, writeUtf8 } from '#platform';
import { WireType, type IntegerType } from '../../../generator/ir/protobuf.js';
import { base64Length, base64TextIn } from '../base64.js';
import { isJsonText } from '../json/text.js';
import type { Context, Frame } from '../codec.js';
import { isObject, type JsonObject, type JsonPath } from '../../json-value.js';
import { JsonWriter } from '../json/writer.js';
import { Output } from '../output.js';
import type { CaseTable, BytesTest } from './cases.js';
import { DECIMAL, INTEGERS, isPlainVarint, shortestFloat, type EnumTable } from './scalars.js';
import { FidelityTracker } from './fidelity-tracker.js';

export type Write = (w: Writer, value: unknown) => boolean;

/** Up to this length, copying characters here is quicker than asking the engine to encode. */
const SHORT_TEXT = 40;

/** Room for a tag and what follows it: a length, or a number. */
const HEADER_BYTES = 16;

/** Scratch space in which protobufjs encodes the integers that are negative, large, zigzag or fixed-width. */
const wide = new protobuf.Writer();

function putVarint(buf: Uint8Array, at: number, value: number): number {
  for (; value > 0x7f; value >>>= 7) buf[at++] = value | 0x80;
  buf[at] = value;
  return at + 1;
}

function varintSize(value: number): number {
  return value < 1 << 7 ? 1 : value < 1 << 14 ? 2 : value < 1 << 21 ? 3 : value < 1 << 28 ? 4 : 5;
}

/**
 * Writes JSON values as protobuf fields. Each method either writes a value that will read back exactly and returns
 * true, or writes nothing, records a misfit and returns false. Field number 0 means no tag, for packed lists.
 * `Reader` has a method of the same name for each conversion.
 */
export class Writer extends FidelityTracker {
  /** Whether the message, list or map last written has no bytes. */
  wasEmpty = false;
  private readonly out = new Output();
  private readonly jsonWriter = new JsonWriter(this.out);
  /** Where the content of each open message starts, by depth. */
  private readonly starts: number[] = [];

  /** Starts on `message`. The path of each loss will be added to `lost`. */
  start(message: unknown, context: Context, newestRevision: string, lost?: JsonPath[]): void {
    this.root = message;
    this.context = context;
    this.newestRevision = newestRevision;
    this.lost = lost;
    this.route = 'typed';
    this.depth = 0;
    this.mayBeTooDeep = false;
  }

  /** Returns what was written, reports the losses, and is then ready for another message. */
  finish(): Frame {
    const frame = { route: this.route, bytes: this.out.take() };
    this.reportLosses();
    return frame;
  }

  string(field: number, value: unknown): boolean {
    if (typeof value !== 'string') return this.misfit('expected a string');
    const { out } = this;
    const { length } = value;
    if (length > SHORT_TEXT) return this.anyString(field, value);
    const before = out.pos;
    const buf = this.tag(field, WireType.delimited, length);
    const start = out.pos + 1;
    let bits = 0;
    for (let index = 0; index < length; index++) bits |= buf[start + index] = value.charCodeAt(index);
    if (bits > 0x7f) {
      out.pos = before;
      return this.anyString(field, value);
    }
    buf[start - 1] = length;
    out.pos = start + length;
    return true;
  }

  base64(field: number, value: unknown): boolean {
    const length = typeof value === 'string' ? base64Length(value) : -1;
    const { out } = this;
    const before = out.pos;
    if (length >= 0) {
      const buf = this.tag(field, WireType.delimited, length);
      const start = putVarint(buf, out.pos, length);
      out.pos = start + length;
      if (writeBase64(value as string, buf, start) === length) return true;
    }
    out.pos = before;
    return this.misfit('expected canonical, padded base64');
  }

  /** Writes the bytes that the base64 `value` spells. If those bytes look like base64 themselves, writes `value` as text. */
  base64OrText(field: number, value: unknown): boolean {
    const { out } = this;
    const before = out.pos;
    if (!this.base64(field, value)) return false;
    if (base64TextIn(out.buf, out.pos - base64Length(value as string), out.pos) === undefined) return true;
    out.pos = before;
    return this.string(field, value);
  }

  /** Writes `hello` as it is. A string that is valid JSON, such as `42`, and any other value go as JSON text. */
  textOrJson(field: number, value: unknown): boolean {
    const isPlain = typeof value === 'string' && value.isWellFormed() && !isJsonText(value);
    return isPlain ? this.string(field, value) : this.json(field, value);
  }

  /** Writes `{ type: 'text', text }` as just its text. */
  textBlock(field: number, value: unknown): boolean {
    const isPlain =
      isObject(value) &&
      value.type === 'text' &&
      Object.keys(value).every((key) => key === 'type' || key === 'text' || value[key] === undefined);
    return isPlain ? this.string(field, value.text) : this.misfit('the wire takes only plain text here');
  }

  textBlocks(field: number, value: unknown): boolean {
    if (!Array.isArray(value) || value.length !== 1)
      return this.misfit('the wire takes exactly one block of text');
    return this.textBlock(field, value[0]);
  }

  json(field: number, value: unknown): boolean {
    if (value === undefined || typeof value === 'function' || typeof value === 'symbol')
      return this.misfit('expected a JSON value');
    const { jsonWriter } = this;
    jsonWriter.plainNumbers = this.context.plainNumbers === true;
    jsonWriter.deepest = 0;
    this.open(field);
    jsonWriter.value(value, 1);
    this.noteDepth(jsonWriter.deepest);
    return this.close();
  }

  /** Writes the members that no field carries, if there are any, as JSON text. */
  rest(field: number, rest: JsonObject | undefined): void {
    if (rest !== undefined) this.json(field, rest);
  }

  /** Writes the whole message as JSON text. */
  embed(field: number, value: unknown): boolean {
    this.route = 'embedded';
    return this.json(field, value);
  }

  /** Writes a message field with no content. */
  empty(field: number): void {
    this.tag(field, WireType.delimited)[this.out.pos++] = 0;
  }

  bool(field: number, value: unknown): boolean {
    return typeof value === 'boolean' ? this.varint(field, value ? 1 : 0) : this.misfit('expected a boolean');
  }

  negated(field: number, value: unknown): boolean {
    return this.bool(field, typeof value === 'boolean' ? !value : value);
  }

  null(field: number, value: unknown): boolean {
    return value === null ? this.varint(field, 0) : this.misfit('expected null');
  }

  enum(field: number, value: unknown, table: EnumTable): boolean {
    const number = table.numbers.get(value);
    return number === undefined
      ? this.misfit(`${table.name} has no such value`)
      : this.integer(field, number, 'int32');
  }

  integer(field: number, value: unknown, type: IntegerType): boolean {
    if (typeof value === 'number' && value === (value & 0x7fffffff) && isPlainVarint(type))
      return this.varint(field, value);
    if (!this.isInteger(value)) return this.misfit('expected an integer');
    const format = INTEGERS[type];
    if (value < format.min || value > format.max)
      return this.misfit(`${value} is outside the range of ${type}`);
    format.write(wide.reset(), value);
    const buf = this.tag(field, format.wireType);
    for (let index = 0; index < wide.pos; index++) buf[this.out.pos++] = wide.buf[index]!;
    return true;
  }

  double(field: number, value: unknown): boolean {
    if (!Number.isFinite(value)) return this.misfit('expected a number that a double holds');
    this.tag(field, WireType.fixed64);
    this.out.words.setFloat64(this.out.pos, value as number, true);
    this.out.pos += 8;
    return true;
  }

  float(field: number, value: unknown): boolean {
    const fits =
      typeof value === 'number' && Number.isFinite(value) && shortestFloat(Math.fround(value)) === value;
    if (!fits) return this.misfit('expected a number that a 32-bit float holds');
    this.tag(field, WireType.fixed32);
    this.out.words.setFloat32(this.out.pos, value, true);
    this.out.pos += 4;
    return true;
  }

  /** For a string field that holds ids of both types: 7 goes as "7" and "abc" as itself, so the string "7" is a misfit. */
  decimal(field: number, value: unknown): boolean {
    if (this.isInteger(value)) return this.string(field, BigInt(value).toString());
    if (typeof value === 'string' && DECIMAL.test(value))
      return this.misfit('the string would read as an integer');
    return this.string(field, value);
  }

  /** Writes a string of digits, such as "7", in an integer field. */
  digits(field: number, value: unknown, type: IntegerType): boolean {
    if (typeof value !== 'string' || !DECIMAL.test(value)) return this.misfit('expected a decimal string');
    return this.integer(field, BigInt(value), type);
  }

  /** Writes `value` as a nested message. A value that the mapping drops writes nothing, and counts as written. */
  message(field: number, value: unknown, write: Write): boolean {
    const { out, depth } = this;
    const before = out.pos;
    const losses = this.losses.length;
    const start = this.open(field);
    if (write(this, value)) {
      this.wasEmpty = out.pos === start;
      return this.close();
    }
    this.rewind(before, depth, losses);
    return this.takeOmission(value);
  }

  /** Lets `write` add fields to the current message, and undoes them if it fails. With `cases`, a reader must also choose that case. */
  attempt(value: unknown, write: Write, cases?: CaseTable): boolean {
    const { position, depth } = this;
    const losses = this.losses.length;
    if (write(this, value)) {
      this.wasEmpty = this.out.pos === position;
      if (!cases || cases.select(this.written(position))?.write === write) return true;
      this.misfit('on the wire it would look like another kind of value');
    }
    this.rewind(position, depth, losses);
    return false;
  }

  /** Whether what was written since `start` passes a test. */
  shows(start: number, test: BytesTest): boolean {
    return test(this.written(start));
  }

  list(value: unknown, writeItem: (item: unknown) => boolean): boolean {
    if (!Array.isArray(value)) return this.misfit('expected an array');
    const { position, depth } = this;
    const losses = this.losses.length;
    for (let index = 0; index < value.length; index++) {
      if (writeItem(value[index])) continue;
      this.rewind(position, depth, losses);
      return this.at(value, index);
    }
    this.wasEmpty = this.position === position;
    return true;
  }

  packed(field: number, value: unknown, writeItem: (item: unknown) => boolean): boolean {
    return this.message(field, value, () => this.list(value, writeItem));
  }

  /** Writes a lone value as a list of one item. An array of one item would read back as that item, so it is a misfit. */
  oneOrMany(value: unknown, writeItem: (item: unknown) => boolean): boolean {
    if (!Array.isArray(value)) return writeItem(value);
    return value.length === 1
      ? this.misfit('an array of one would read as its item')
      : this.list(value, writeItem);
  }

  map(field: number, value: unknown, writeValue: (item: unknown) => boolean): boolean {
    if (!isObject(value)) return this.misfit('expected an object');
    const { position, depth } = this;
    const losses = this.losses.length;
    for (const key in value) {
      if (value[key] === undefined) continue;
      const entry = this.out.pos;
      this.open(field);
      const valueStart = this.string(1, key) ? this.out.pos : -1;
      if (valueStart === -1 || !writeValue(value[key])) {
        this.rewind(position, depth, losses);
        return this.at(value, key);
      }
      // A value that is declared as dropped takes its entry with it.
      if (this.out.pos === valueStart) this.rewind(entry, depth, this.losses.length);
      else this.close();
    }
    this.wasEmpty = this.position === position;
    return true;
  }

  /** Starts a nested message, and returns where its content starts. One byte is left for its length. */
  open(field: number): number {
    this.descend();
    this.tag(field, WireType.delimited);
    return (this.starts[this.depth] = ++this.out.pos);
  }

  close(): true {
    const start = this.starts[this.depth--]!;
    const length = this.out.pos - start;
    if (length < 0x80) this.out.buf[start - 1] = length;
    else this.placeLength(start, 1);
    return true;
  }

  /** Ends a flattened message, which is left out if it holds nothing. `before` is where its tag is. */
  closeUnlessEmpty(before: number): void {
    if (this.out.pos > this.starts[this.depth]!) this.close();
    else this.rewind(before, this.depth - 1, this.losses.length);
  }

  get position(): number {
    return this.out.pos;
  }

  /** Writes a tag, and makes room for a number or for `extra` bytes and their length. */
  private tag(field: number, wireType: number, extra = 0): Uint8Array {
    const { out } = this;
    const buf = out.reserve(HEADER_BYTES + extra);
    if (field > 15) out.pos = putVarint(buf, out.pos, ((field << 3) | wireType) >>> 0);
    else if (field !== 0) buf[out.pos++] = (field << 3) | wireType;
    return buf;
  }

  private varint(field: number, value: number): true {
    const buf = this.tag(field, WireType.varint);
    this.out.pos = putVarint(buf, this.out.pos, value);
    return true;
  }

  private anyString(field: number, value: string): boolean {
    const { out } = this;
    const before = out.pos;
    const buf = this.tag(field, WireType.delimited, 3 * value.length);
    const guess = varintSize(value.length);
    const start = out.pos + guess;
    const length = writeUtf8(value, buf, start);
    // A character for each byte means ASCII. Otherwise, half a surrogate pair may have become U+FFFD.
    const isExact = length === value.length || value.isWellFormed();
    out.pos = isExact ? start + length : before;
    if (isExact) this.placeLength(start, guess);
    return isExact || this.misfit('the string has half a surrogate pair');
  }

  /** Writes the length of the content at `start` into the `room` bytes before it. If it needs more, the content moves up. */
  private placeLength(start: number, room: number): void {
    const { out } = this;
    const length = out.pos - start;
    const shift = varintSize(length) - room;
    if (shift > 0) out.reserve(shift).copyWithin(start + shift, start, out.pos);
    putVarint(out.buf, start - room, length);
    out.pos += shift;
  }

  private isInteger(value: unknown): value is number | bigint {
    if (typeof value === 'bigint' || Number.isSafeInteger(value)) return true;
    return this.context.plainNumbers === true && Number.isInteger(value);
  }

  private written(start: number): Uint8Array {
    return this.out.buf.subarray(start, this.out.pos);
  }

  /** Undoes a failed write, by going back to an earlier position, number of open messages and number of losses. */
  private rewind(position: number, depth: number, losses: number): void {
    this.out.pos = position;
    this.depth = depth;
    if (this.losses.length > losses) this.losses.length = losses;
  }
}
