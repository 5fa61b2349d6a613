import { Tokenizer, Type, type DecodeOptions } from 'cborg';
import { toBase64 } from '#platform';
import { TransportError } from '../../errors.js';
import { MAX_DEPTH, tooDeep } from '../../limits.js';
import { Input, nameBit } from '../input.js';
import { narrowest, setMember, type JsonObject } from '../json-value.js';

const STRICT: DecodeOptions = {
  allowUndefined: false,
  allowInfinity: false,
  allowNaN: false,
  allowBigInt: true,
  allowIndefinite: true,
};

const BREAK = 0xff;

/** The low bits of a first byte from which the length is in the 1, 2, 4 or 8 bytes that follow. */
const LENGTH_FOLLOWS = 24;
const LONGEST_LENGTH = 27;

/**
 * Reads CBOR items as JSON values. Strings are taken from the frame as the other encodings take them, without
 * a copy and with names remembered, and cborg reads the rest.
 */
export class CborReader extends Tokenizer {
  private readonly input = new Input();
  private readonly plainNumbers: boolean;

  constructor(bytes: Uint8Array, plainNumbers = false) {
    super(bytes, STRICT);
    this.input.load(bytes);
    this.plainNumbers = plainNumbers;
  }

  /** The one item that the frame holds. */
  whole(): unknown {
    const value = this.value(1);
    return this.done() ? value : this.fail('more follows the item');
  }

  value(level: number): unknown {
    const major = this.data[this._pos]! >> 5;
    if (major === Type.string.major) return this.text(false);
    if (major === Type.bytes.major) return toBase64(this.data, this.span(), this._pos);
    if (this.done()) this.fail('the frame ends too soon');
    const { type, value } = this.next();
    if (type === Type.tag) this.fail(`the tag ${value} has no place here`);
    if (type === Type.break) this.fail('a break has no place here');
    if (type.terminal) {
      return typeof value !== 'bigint' ? value : this.plainNumbers ? Number(value) : narrowest(value);
    }
    if (level > MAX_DEPTH) throw tooDeep();
    return type === Type.map ? this.object(value, level + 1) : this.array(value, level + 1);
  }

  private array(count: number, level: number): unknown[] {
    const array: unknown[] = [];
    while (this.hasMore(count--)) array.push(this.value(level));
    return array;
  }

  private object(count: number, level: number): JsonObject {
    const object: JsonObject = {};
    let seen = 0;
    while (this.hasMore(count--)) {
      if (this.data[this._pos]! >> 5 !== Type.string.major)
        this.fail(this.done() ? 'the frame ends too soon' : 'a map key is not text');
      const name = this.text(true);
      const bit = nameBit(name);
      if ((seen & bit) !== 0 && Object.hasOwn(object, name)) this.fail('a map has one key twice');
      seen |= bit;
      setMember(object, name, this.value(level));
    }
    return object;
  }

  /** An indefinite length is Infinity, and ends at a break. */
  private hasMore(left: number): boolean {
    if (left !== Infinity || this.data[this._pos] !== BREAK) return left > 0;
    this._pos++;
    return false;
  }

  private text(isName: boolean): string {
    const start = this.span();
    const text = isName ? this.input.name(start, this._pos) : this.input.text(start, this._pos);
    return text ?? this.fail('a string is not UTF-8');
  }

  /** Steps over a string, and returns where its bytes start. */
  private span(): number {
    const { data } = this;
    let start = this._pos;
    let length = data[start++]! & 31;
    if (length > LONGEST_LENGTH) this.fail('a string has no definite length');
    if (length >= LENGTH_FOLLOWS) {
      const end = start + (1 << (length - LENGTH_FOLLOWS));
      for (length = 0; start < end; start++) length = length * 256 + data[start]!;
    }
    if (!(start + length <= data.length)) this.fail('the frame ends too soon');
    this._pos = start + length;
    return start;
  }

  private fail(reason: string): never {
    throw new TransportError('malformed', `${reason} (at byte ${this._pos})`);
  }
}
