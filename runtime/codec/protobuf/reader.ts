import { toBase64 } from '#platform';
import { WireType, type IntegerType } from '../../../generator/ir/protobuf.js';
import { TransportError } from '../../errors.js';
import { base64TextIn } from '../base64.js';
import { JsonReader } from '../json/reader.js';
import { isJsonText } from '../json/text.js';
import { difference, isObject, narrowest, setMember, type JsonObject } from '../../json-value.js';
import { DECIMAL, INTEGERS, isPlainVarint, shortestFloat, type EnumTable } from './scalars.js';
import { FieldReader, ZEROS } from './field-reader.js';

export type Read = (r: Reader) => unknown;

/** Holds the place of an enum number that the table lacks, until `known` takes its member out. */
const UNKNOWN_VALUE = Symbol('unknown enum value');

/** Reads protobuf fields as JSON values and puts objects together, as the reverse of `Writer`. What could be read in two ways fails. */
export class Reader extends FieldReader {
  private readonly jsonReader = new JsonReader(this.input);

  /** Checks a field that always holds `constant`. */
  expect(value: unknown, constant: unknown): true {
    return value === constant || this.fail(`${this.field} must be ${JSON.stringify(constant)}`);
  }

  /** Returns `value`. Fails if another field has already given the same member, as `earlier`. */
  sole(earlier: unknown, value: unknown): unknown {
    return earlier === undefined ? value : this.fail('two fields carry the same member');
  }

  /** Returns `value`. Fails if it is undefined, and names it as `what`. */
  need<T>(value: T | undefined, what: string): T {
    return value === undefined
      ? this.fail(`${what} is missing, so the sender must set a field for it`)
      : value;
  }

  /** As `need`, for a `message` in which one field holds the whole value. */
  needValue(value: unknown, message: string): unknown {
    return value === undefined ? this.need(value, `the value of ${message}`) : value;
  }

  string(): string {
    const start = this.span();
    return this.input.text(start, this.raw.pos) ?? this.fail(`${this.field} is not UTF-8`);
  }

  /** A string that is to be the name of a member. */
  name(): string {
    const start = this.span();
    return this.input.name(start, this.raw.pos) ?? this.fail(`${this.field} is not UTF-8`);
  }

  base64(): string {
    const start = this.span();
    return toBase64(this.raw.buf, start, this.raw.pos);
  }

  /** Bytes that are base64 text are taken as that text. */
  base64OrText(): string {
    const start = this.span();
    const { buf, pos } = this.raw;
    return base64TextIn(buf, start, pos) ?? toBase64(buf, start, pos);
  }

  textOrJson(): unknown {
    const before = this.raw.pos;
    const text = this.string();
    if (!isJsonText(text)) return text;
    this.raw.pos = before;
    return this.json();
  }

  textBlock(): JsonObject {
    return { type: 'text', text: this.string() };
  }

  textBlocks(): JsonObject[] {
    return [this.textBlock()];
  }

  json(): unknown {
    const start = this.span();
    const { jsonReader } = this;
    jsonReader.plainNumbers = this.context.plainNumbers === true;
    jsonReader.deepest = 0;
    try {
      const value = jsonReader.read(start, this.raw.pos, 1);
      this.noteDepth(jsonReader.deepest);
      return value;
    } catch (error) {
      const { kind, message } = error as TransportError;
      if (kind !== 'malformed') throw error;
      return this.fail(`${this.field} must hold JSON text, with a string in quotes: ${message}`);
    }
  }

  rest(): JsonObject {
    const rest = this.json();
    return isObject(rest) ? rest : this.fail('`rest` is not a JSON object');
  }

  /**
   * Adds the members of `rest` to `value`, and fails if one is in both. The exception is a member that `onWire` lists
   * as undefined: `value` has only a default for it, such as "" for a string field that was left out.
   */
  merge(value: JsonObject, rest: JsonObject, onWire: JsonObject = {}): void {
    for (const key in rest) {
      const givesWay = Object.hasOwn(onWire, key) && onWire[key] === undefined;
      if (Object.hasOwn(value, key) && !givesWay)
        this.fail(`member "${key}" is both in its field and in \`rest\``);
      setMember(value, key, rest[key]);
    }
  }

  /** Takes out of `rest` the part for the nested object at `path`. */
  split(rest: JsonObject, ...path: string[]): JsonObject {
    const key = path.pop()!;
    const holder = path.reduce<unknown>((outer, name) => (isObject(outer) ? outer[name] : undefined), rest);
    if (!isObject(holder) || !isObject(holder[key])) return {};
    const part = holder[key];
    delete holder[key];
    return part;
  }

  bool(): boolean {
    return this.integer('uint64') !== 0;
  }

  negated(): boolean {
    return !this.bool();
  }

  null(): null {
    return this.bool() ? this.fail('NullValue is not 0') : null;
  }

  /** Returns undefined for a zero that the table lacks, such as `ROLE_UNSPECIFIED`. */
  enum(table: EnumTable): string | undefined {
    const number = this.integer('int32') as number;
    const value = table.values.get(number);
    if (value !== undefined || number === 0) return value;
    throw new TransportError(
      'refused',
      `${this.field} holds ${number}, which this end's ${table.name} lacks`,
    );
  }

  /** As `enum`, for a member that is dropped if it holds a number that the table lacks. */
  openEnum(table: EnumTable): unknown {
    const number = this.integer('int32') as number;
    return table.values.get(number) ?? (number === 0 ? undefined : UNKNOWN_VALUE);
  }

  /** Returns a member that was read with `openEnum`. If it holds an unknown number, reports the loss and returns undefined. */
  known<T>(value: T, field: string, reason: string): T | undefined {
    const items: unknown[] = typeof value === 'object' && value !== null ? Object.values(value) : [value];
    if (!items.includes(UNKNOWN_VALUE)) return value;
    this.context.onLoss?.({ path: field, steps: [], reason });
    return undefined;
  }

  /** Adds to an object the members that came in a `Struct` or as JSON text beside the fields of its own. */
  others(value: JsonObject, others: unknown): void {
    if (others === undefined) return;
    if (!isObject(others)) this.fail('the JSON text is not an object');
    for (const key in others) {
      if (Object.hasOwn(value, key) && difference(value[key], others[key]))
        this.fail(`member "${key}" has one value in its field, and another among the other members`);
      setMember(value, key, others[key]);
    }
  }

  integer(type: IntegerType): number | bigint {
    const { raw } = this;
    const { buf, pos } = raw;
    // A varint that ends within four bytes is in the range of every type.
    if (isPlainVarint(type) && (buf[pos]! & buf[pos + 1]! & buf[pos + 2]! & buf[pos + 3]! & 0x80) === 0) {
      return raw.uint32();
    }
    return this.exact(this.wide(type));
  }

  double(): number {
    return this.finite(this.raw.double());
  }

  float(): number {
    return shortestFloat(this.finite(this.raw.float()));
  }

  decimal(): string | number | bigint {
    const text = this.string();
    return DECIMAL.test(text) ? this.exact(BigInt(text)) : text;
  }

  digits(type: IntegerType): string {
    return this.wide(type).toString();
  }

  message<T>(read: (r: Reader) => T): T {
    const outer = this.enter();
    const value = read(this);
    this.leave(outer);
    return value;
  }

  packed(list: unknown[], readItem: () => unknown): void {
    const outer = this.enter();
    while (this.more()) list.push(this.need(readItem(), 'a list item'));
    this.leave(outer);
  }

  /** One entry of a map, whose value has the tag `valueTag`. */
  entry(map: JsonObject, valueTag: number, readValue: () => unknown): void {
    const outer = this.enter();
    let key: string | undefined;
    let value: unknown;
    while (this.more()) {
      if (this.tag() === 10) key = this.once(key).name();
      else if (this.current !== valueTag) this.stray('a map entry');
      else if (this.once(value)) value = this.need(readValue(), 'a map value');
    }
    this.leave(outer);
    key ??= '';
    if (Object.hasOwn(map, key)) this.fail(`a map has the key "${key}" twice`);
    setMember(map, key, value === undefined ? this.need(this.zero(readValue), 'a map value') : value);
  }

  /** What `read` makes of a field that was left out. */
  private zero(read: () => unknown): unknown {
    const { buf, pos, len } = this.raw;
    Object.assign(this.raw, { buf: ZEROS, pos: 0, len: ZEROS.length });
    const value = read();
    Object.assign(this.raw, { buf, pos, len });
    return value;
  }

  private wide(type: IntegerType): bigint {
    const { read, min, max, wireType } = INTEGERS[type];
    if (wireType === WireType.varint) this.checkVarint(this.raw);
    const value = read(this.raw);
    return value < min || value > max ? this.fail(`${value} is outside the range of ${type}`) : value;
  }

  private exact(value: bigint): number | bigint {
    return this.context.plainNumbers ? this.finite(Number(value)) : narrowest(value);
  }

  private finite(value: number): number {
    return Number.isFinite(value) ? value : this.fail(`JSON has no ${value}`);
  }
}

/** For `merge`'s `onWire`: true for a string that its own field could have carried, which therefore may not come from `rest`. */
export function fitsString(value: unknown): true | undefined {
  return typeof value === 'string' && value.isWellFormed() ? true : undefined;
}
