import protobuf from 'protobufjs/minimal.js';
import { view } from '#platform';
import { DEPLOYER_FIELD, UNKNOWN_FIELD } from '../../../generator/ir/constants.js';
import { WireType } from '../../../generator/ir/protobuf.js';
import { TransportError } from '../../errors.js';
import { Input } from '../input.js';
import { fieldsAround, findField, isDeployerField, type FieldTable } from './field-names.js';
import { Traversal } from './traversal.js';

/** Reads as the zero of any field type. */
export const ZEROS = view(new Uint8Array(8));

/**
 * Steps through the fields of a protobuf frame, and fails the frame at a field that is unknown, repeated or cut
 * short. `Reader` adds the conversions to JSON. Generated codecs call these methods, so the names cannot change.
 */
export class FieldReader extends Traversal {
  readonly raw = new protobuf.Reader(ZEROS);
  /** The tag last read. */
  current = 0;
  /** The names of fields, and the type of the frame. Without them, errors give numbers. */
  fields: FieldTable | undefined;
  frameType = '';
  protected readonly input = new Input();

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

  /** Fails if the member that this field carries already has a value, as in `name = r.once(name).string()`. */
  once(earlier: unknown): this {
    if (earlier !== undefined) this.fail(`${this.field} sets a value that is already set`);
    return this;
  }

  /** As `once`, for a field without presence. Skips a zero and returns false, as other readers cannot tell it from unset. */
  nonZero(earlier: unknown): boolean {
    this.once(earlier);
    return !skipZero(this.raw, this.current & 7);
  }

  /** Skips the value of the field last read. */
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

  /** Throws, because the mapping refuses frames that set `field`. */
  forbid(field: string, reason: string): never {
    throw new TransportError('refused', `${field} is set: ${reason}`);
  }

  /** Fails at a field that `message` does not expect here. It skips a deployer's field, and with `known` any number not in it. */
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

  fail(reason: string): never {
    throw new TransportError('malformed', `${reason} (at byte ${this.raw.pos})`);
  }

  /** As `fail`, for a fault inside a well-known type: names the field of the user's proto that holds it. */
  failInField(reason: string): never {
    const holder = this.fieldsHere().at(-1);
    return this.fail(holder ? `${reason}, in ${holder.name}` : reason);
  }

  /** The field last read, as an error names it. */
  get field(): string {
    const number = this.current >>> 3;
    const around = this.fieldsHere();
    const own = around.findLast((each) => each.number === number);
    if (own && own === around.at(-1)) return `${own.name} (field ${number})`;
    return around.length > 0 ? `field ${number} in ${around.at(-1)!.name}` : `field ${number}`;
  }

  /** protobufjs drops the bits past 64, where other readers refuse the frame. Nine bytes hold 63 of them. */
  protected checkVarint({ buf, pos, len }: protobuf.Reader): void {
    const tenth = pos + 9;
    if (tenth < len && buf[tenth]! > 1 && buf.subarray(pos, tenth).every((byte) => byte >= 0x80))
      this.fail(`${this.field} holds a varint of more than 64 bits`);
  }

  private fieldsHere(): { name: string; number: number }[] {
    return this.fields ? fieldsAround(this.fields, this.frameType, this.raw.buf, this.raw.pos) : [];
  }

  private skipValue(raw: protobuf.Reader, tag: number): void {
    if ((tag & 7) === WireType.varint) this.checkVarint(raw);
    raw.skipType(tag & 7, 0, tag >>> 3);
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
