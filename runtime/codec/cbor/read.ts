import { Tokenizer, Type, type DecodeOptions } from 'cborg';
import { allocate, toBase64 } from '#platform';
import { TransportError } from '../../errors.js';
import { MAX_DEPTH, tooDeep } from '../../limits.js';
import { Input, nameBit } from '../input.js';
import { narrowest, setMember, type JsonObject } from '../../json-value.js';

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
const INDEFINITE = 31;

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
    if (major === Type.bytes.major) return this.bytes();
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

  private bytes(): string {
    if (!this.isChunked()) return toBase64(this.data, this.span(), this._pos);
    const joined = allocate(this.measureChunks());
    let length = 0;
    this.eachChunk(() => {
      const chunk = this.data.subarray(this.span(), this._pos);
      joined.set(chunk, length);
      length += chunk.length;
    });
    return toBase64(joined);
  }

  private text(isName: boolean): string {
    if (this.isChunked()) {
      let joined = '';
      this.eachChunk(() => (joined += this.text(false)));
      return joined;
    }
    const start = this.span();
    const text = isName ? this.input.name(start, this._pos) : this.input.text(start, this._pos);
    return text ?? this.fail('a string is not UTF-8');
  }

  /** Some libraries write every long string in chunks, as one of indefinite length. */
  private isChunked(): boolean {
    return (this.data[this._pos]! & 31) === INDEFINITE;
  }

  private eachChunk(read: () => unknown): void {
    const major = this.data[this._pos++]! >> 5;
    while (this.hasMore(Infinity)) {
      if (this.data[this._pos]! >> 5 !== major || this.isChunked()) this.fail('a string has a bad chunk');
      read();
    }
  }

  private measureChunks(): number {
    const start = this._pos;
    let length = 0;
    this.eachChunk(() => {
      const from = this.span();
      length += this._pos - from;
    });
    this._pos = start;
    return length;
  }

  /** Steps over a string, and returns where its bytes start. */
  private span(): number {
    const { data } = this;
    let start = this._pos;
    let length = data[start++]! & 31;
    if (length > LONGEST_LENGTH) this.fail('a string has a reserved length');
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
