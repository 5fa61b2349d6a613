import protobuf from 'protobufjs/minimal.js';
import { toBase64, view } from '#platform';
import { DEPLOYER_FIELD, UNKNOWN_FIELD } from '../../../generator/ir/constants.js';
import { WireType, type IntegerType } from '../../../generator/ir/protobuf.js';
import { TransportError } from '../../errors.js';
import { base64TextIn } from '../base64.js';
import { Input } from '../input.js';
import { JsonReader } from '../json/reader.js';
import { isJsonText } from '../json/text.js';
import { difference, isObject, narrowest, setMember, type JsonObject } from '../../json-value.js';
import { DECIMAL, INTEGERS, isPlainVarint, shortestFloat, type EnumTable } from './scalars.js';
import { fieldsAround, findField, isDeployerField, type FieldTable } from './field-names.js';
import { Pass } from './pass.js';

export type Read = (r: Reader) => unknown;

const ZEROS = view(new Uint8Array(8));

/** Holds the place of an enum number that the table lacks, until `known` takes its member out. */
const UNKNOWN_VALUE = Symbol('unknown enum value');

/** Reads protobuf fields as JSON values, and refuses whatever could be read in two ways. */
export class Reader extends Pass {
  readonly raw = new protobuf.Reader(ZEROS);
  /** The tag last read. */
  current = 0;
  /** The names of fields, and the type of the frame. Without them, errors give numbers. */
  fields: FieldTable | undefined;
  frameType = '';
  private readonly input = new Input();
  private readonly jsonReader = new JsonReader(this.input);

  /** Starts on `bytes`; with none, lets go of the last ones. */
  load(bytes?: Uint8Array): this {
    this.raw.buf = this.input.load(bytes);
    this.raw.pos = this.depth = this.current = 0;
    this.raw.len = bytes?.length ?? 0;
    this.mayBeTooDeep = false;
    return this;
  }

  more(): boolean {
    return this.raw.pos < this.raw.len;
  }

  tag(): number {
    const { raw } = this;
    const byte = raw.buf[raw.pos]!;
    if (!(byte < 0x80 && raw.pos < raw.len)) return (this.current = raw.tag());
    raw.pos++;
    return (this.current = byte);
  }

  fail(reason: string): never {
    throw new TransportError('malformed', `${reason} (at byte ${this.raw.pos})`);
  }

  /** The field last read, as an error names it. */
  get field(): string {
    const number = this.current >>> 3;
    const around = this.fieldsHere();
    const own = around.findLast((each) => each.number === number);
    if (own && own === around.at(-1)) return `${own.name} (field ${number})`;
    return around.length > 0 ? `field ${number} in ${around.at(-1)!.name}` : `field ${number}`;
  }

  /** As `fail`, for a fault inside a well-known type: names the field of the user's proto that holds it. */
  failInField(reason: string): never {
    const holder = this.fieldsHere().at(-1);
    return this.fail(holder ? `${reason}, in ${holder.name}` : reason);
  }

  private fieldsHere(): { name: string; number: number }[] {
    return this.fields ? fieldsAround(this.fields, this.frameType, this.raw.buf, this.raw.pos) : [];
  }

  /** Comes before a singular field, or an arm of a union, given what has been read for it so far. */
  once(earlier: unknown): this {
    if (earlier !== undefined) this.fail(`${this.field} sets a value that is already set`);
    return this;
  }

  /** As `once`, for a field without presence. A zero is skipped, as other readers cannot see it. */
  nonZero(earlier: unknown): boolean {
    this.once(earlier);
    return !skipZero(this.raw, this.current & 7);
  }

  /** A field that has no place here. With `known`, one that the schema does not list is skipped. */
  stray(message: string, known?: number[]): void {
    const field = this.current >>> 3;
    if (known && field !== 0 && !known.includes(field)) return this.drop(message, UNKNOWN_FIELD);
    if (isDeployerField(this.fields, message, field)) return this.drop(message, DEPLOYER_FIELD);
    const name = findField(this.fields, message, field)?.[1];
    const cause = name
      ? `\`${name}\` has another type, or does not belong with the other fields that are set`
      : 'check that both ends have the same .proto';
    this.fail(`${message} has no place here for field ${field} of wire type ${this.current & 7}: ${cause}`);
  }

  /** Skips an item of a list that holds only fields that the schema lacks, as a new kind of item does. */
  skipsNewKind(message: string, known: number[]): boolean {
    const { raw } = this;
    const { pos } = raw;
    const item = new protobuf.Reader(raw.buf.subarray(this.span(), raw.pos));
    let isNew = item.len > 0;
    while (isNew && item.pos < item.len) {
      const tag = item.tag();
      isNew = !known.includes(tag >>> 3);
      if (isNew) this.skipValue(item, tag);
    }
    if (isNew) this.context.onLoss?.({ path: message, steps: [], reason: UNKNOWN_FIELD });
    else raw.pos = pos;
    return isNew;
  }

  /** Skips a field that only repeats what other fields say. */
  skip(): void {
    this.skipValue(this.raw, this.current);
  }

  /** Skips a field that the mapping declares as dropped. */
  drop(message: string, reason: string): void {
    const number = this.current >>> 3;
    this.skip();
    if (!this.context.onLoss) return;
    const name = findField(this.fields, message, number)?.[1];
    this.context.onLoss({ path: name ? `${message}.${name}` : `${message}#${number}`, steps: [], reason });
  }

  forbid(field: string, reason: string): never {
    throw new TransportError('refused', `${field} is set: ${reason}`);
  }

  expect(value: unknown, constant: unknown): true {
    return value === constant || this.fail(`${this.field} must be ${JSON.stringify(constant)}`);
  }

  /** `value`, unless another field has already given the same member. */
  sole(earlier: unknown, value: unknown): unknown {
    return earlier === undefined ? value : this.fail('two fields carry the same member');
  }

  need<T>(value: T | undefined, what: string): T {
    return value === undefined
      ? this.fail(`${what} is missing, so the sender must set a field for it`)
      : value;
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

  /** Adds `rest` to `value`. A member that is undefined in `onWire` was only filled in, and gives way. */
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

  /** Undefined for a zero that stands for no value. */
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

  /** A member that was read with `openEnum`, or undefined if it is to be dropped. */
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

  /** Narrows the input to a nested message, so that nothing in it can overrun. Returns the outer end. */
  enter(): number {
    const outer = this.raw.len;
    const start = this.span();
    this.descend();
    this.raw.len = this.raw.pos;
    this.raw.pos = start;
    return outer;
  }

  leave(outer: number): void {
    this.depth--;
    this.raw.len = outer;
  }

  /** Steps over a delimited value, and returns where its bytes start. */
  span(): number {
    const { raw } = this;
    const first = raw.buf[raw.pos]!;
    const length = first < 0x80 && raw.pos++ < raw.len ? first : raw.size();
    const start = raw.pos;
    if (length > raw.len - start) this.fail(`${this.field} runs past the end of its message`);
    raw.pos = start + length;
    return start;
  }

  /** What `read` makes of a field that was left out. */
  private zero(read: () => unknown): unknown {
    const { buf, pos, len } = this.raw;
    Object.assign(this.raw, { buf: ZEROS, pos: 0, len: ZEROS.length });
    const value = read();
    Object.assign(this.raw, { buf, pos, len });
    return value;
  }

  private skipValue(raw: protobuf.Reader, tag: number): void {
    if ((tag & 7) === WireType.varint) this.checkVarint(raw);
    raw.skipType(tag & 7, 0, tag >>> 3);
  }

  /** protobufjs drops the bits past 64, where other readers refuse the frame. Nine bytes hold 63 of them. */
  private checkVarint({ buf, pos, len }: protobuf.Reader): void {
    const tenth = pos + 9;
    if (tenth < len && buf[tenth]! > 1 && buf.subarray(pos, tenth).every((byte) => byte >= 0x80))
      this.fail(`${this.field} holds a varint of more than 64 bits`);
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

/** Steps over the value at the reader's position if it is zero. */
export function skipZero(raw: protobuf.Reader, wireType: number): boolean {
  const { buf, pos, len } = raw;
  let end = pos;
  if (wireType === WireType.varint || wireType === WireType.delimited) {
    while (buf[end] === 0x80 && end - pos < 9) end++;
    if (buf[end++] !== 0) return false;
  } else {
    const width = wireType === WireType.fixed64 ? 8 : 4;
    while (end - pos < width) if (buf[end++] !== 0) return false;
  }
  if (end <= len) raw.pos = end;
  return end <= len;
}

/** Marks a string that its own field could have carried, which therefore may not come from `rest`. */
export function fitsString(value: unknown): true | undefined {
  return typeof value === 'string' && value.isWellFormed() ? true : undefined;
}
