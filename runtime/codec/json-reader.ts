import { fromUtf8 } from '#platform';
import { TransportError } from '../errors.js';
import { MAX_DEPTH, tooDeep } from '../limits.js';
import { LONGEST_KEPT_NAME, nameBit, type Input } from './input.js';
import { hasSpecialByte } from './json-bytes.js';
import { narrowest, setMember, type JsonObject } from './json-value.js';
import { Scratch } from './output.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** The byte that each escape of two characters stands for. */
const ESCAPED = new Uint8Array(256);
for (const [index, byte] of [...'"\\/bfnrt'].entries())
  ESCAPED[byte.charCodeAt(0)] = '"\\/\b\f\n\r\t'.charCodeAt(index);

const NUMBER = /^-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** Any integer of this many digits is exact as a double. */
const SAFE_DIGITS = 15;

const unescaped = new Scratch();

/**
 * Reads JSON straight from a frame. `JSON.parse` would round large integers, keep the last of two members of one
 * name and not limit nesting, and only a second pass could tell.
 */
export class JsonReader {
  /** The deepest level read since this was last reset. */
  deepest = 0;
  /** Reads an integer past 2^53 as the nearest number. */
  plainNumbers = false;
  private readonly input: Input;
  private start = 0;
  private pos = 0;
  private end = 0;

  constructor(input: Input) {
    this.input = input;
  }

  /** The one value between two offsets of the input. `level` is how deep that value itself is. */
  read(start: number, end: number, level: number): unknown {
    this.start = this.pos = start;
    this.end = end;
    const value = this.value(level);
    unescaped.trim();
    return this.peek() === -1 ? value : this.fail('more follows the value');
  }

  /** It never quotes the text, which may be a secret. */
  private fail(reason: string): never {
    const problem =
      this.pos >= this.end ? 'it ends too soon' : `${reason} at offset ${this.pos - this.start}`;
    throw new TransportError('malformed', `not valid JSON: ${problem}`);
  }

  /** The next byte that is not white space, or -1. */
  private peek(): number {
    const { buf } = this.input;
    for (; this.pos < this.end; this.pos++) {
      const byte = buf[this.pos]!;
      if (byte > 0x20 || (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09)) return byte;
    }
    return -1;
  }

  private value(level: number): unknown {
    const byte = this.peek();
    if (byte === QUOTE) return this.string(false);
    if (byte === 0x7b || byte === 0x5b) {
      if (level > this.deepest) {
        if (level > MAX_DEPTH) throw tooDeep();
        this.deepest = level;
      }
      this.pos++;
      return byte === 0x7b ? this.object(level + 1) : this.array(level + 1);
    }
    if (byte === 0x74) return this.word('true', true);
    if (byte === 0x66) return this.word('false', false);
    return byte === 0x6e ? this.word('null', null) : this.number();
  }

  /** Steps over a comma, or over the closing byte. True if more follows. */
  private continues(closing: number): boolean {
    const byte = this.peek();
    if (byte !== 0x2c && byte !== closing) this.fail(`expected "," or "${String.fromCharCode(closing)}"`);
    this.pos++;
    return byte === 0x2c;
  }

  private object(level: number): JsonObject {
    const object: JsonObject = {};
    let seen = 0;
    for (let more = this.peek() !== 0x7d || this.continues(0x7d); more; more = this.continues(0x7d)) {
      if (this.peek() !== QUOTE) this.fail('expected a name in quotes');
      const name = this.string(true);
      const bit = nameBit(name);
      if ((seen & bit) !== 0 && Object.hasOwn(object, name))
        this.fail('an object has two members of one name');
      seen |= bit;
      if (this.peek() !== 0x3a) this.fail('expected ":"');
      this.pos++;
      setMember(object, name, this.value(level));
    }
    return object;
  }

  private array(level: number): unknown[] {
    const array: unknown[] = [];
    for (let more = this.peek() !== 0x5d || this.continues(0x5d); more; more = this.continues(0x5d))
      array.push(this.value(level));
    return array;
  }

  private word<T>(word: string, value: T): T {
    const { buf } = this.input;
    for (let index = 0; index < word.length; index++, this.pos++) {
      if (this.pos >= this.end || buf[this.pos] !== word.charCodeAt(index)) this.fail('expected a value');
    }
    return value;
  }

  private number(): number | bigint {
    const { buf } = this.input;
    const { pos: start, end } = this;
    let at = start;
    let whole = 0;
    for (; at < end && buf[at]! >= 0x30 && buf[at]! <= 0x39; at++) whole = whole * 10 + (buf[at]! - 0x30);
    const digits = at - start;
    for (; at < end && isInNumber(buf[at]!); at++);
    const isPlain =
      digits > 0 && at - start === digits && digits <= SAFE_DIGITS && (digits === 1 || buf[start] !== 0x30);
    const value = isPlain ? whole : this.otherNumber(this.input.ascii(start, at));
    this.pos = at;
    return value;
  }

  private otherNumber(text: string): number | bigint {
    const [, fraction, exponent] = NUMBER.exec(text) ?? this.fail('expected a value');
    const value = Number(text);
    if (!fraction && !exponent && !this.plainNumbers && !Number.isSafeInteger(value))
      return narrowest(BigInt(text));
    return Number.isFinite(value) ? value : this.fail('a number overflows a double');
  }

  private string(isName: boolean): string {
    const { input, end } = this;
    const { buf } = input;
    const start = this.pos + 1;
    let at = start;
    let bits = 0;
    for (let stop = Math.min(end, start + LONGEST_KEPT_NAME), byte = 0; at < stop; at++) {
      byte = buf[at]!;
      if (byte === QUOTE || byte === BACKSLASH || byte < 0x20) break;
      bits |= byte;
    }
    if (at - start === LONGEST_KEPT_NAME) {
      const { words } = input;
      for (let word; at + 4 <= end && !hasSpecialByte((word = words.getInt32(at, true))); at += 4)
        bits |= word;
      for (; at < end && buf[at] !== QUOTE && buf[at] !== BACKSLASH && buf[at]! >= 0x20; at++)
        bits |= buf[at]!;
    }
    if (at >= end || buf[at] !== QUOTE) return this.escapedString(start);
    const text = isName
      ? input.name(start, at)
      : (bits & 0x80808080) === 0
        ? input.ascii(start, at)
        : fromUtf8(buf, start, at);
    if (text === undefined) this.fail('a string is not UTF-8');
    this.pos = at + 1;
    return text;
  }

  private escapedString(start: number): string {
    const { buf, words } = this.input;
    const { end } = this;
    const { buf: target, words: targetWords } = unescaped.need(end - start);
    let at = start;
    let to = 0;
    let hasLongEscape = false;
    for (;;) {
      for (let word; at + 4 <= end && !hasSpecialByte((word = words.getInt32(at, true))); at += 4, to += 4) {
        targetWords.setInt32(to, word, true);
      }
      let byte = at < end ? buf[at++]! : 0;
      while (byte !== QUOTE && byte !== BACKSLASH && byte >= 0x20) {
        target[to++] = byte;
        byte = at < end ? buf[at++]! : 0;
      }
      if (byte === QUOTE) break;
      const escape = byte === BACKSLASH && at < end ? buf[at++]! : 0;
      if (escape === 0x75) hasLongEscape = true;
      else if ((target[to++] = ESCAPED[escape]!) === 0) {
        this.pos = at;
        this.fail('a string has a control character or a bad escape');
      }
    }
    const text = hasLongEscape ? this.withLongEscapes(start - 1, at) : fromUtf8(target, 0, to);
    if (text === undefined) this.fail('a string is not UTF-8, or has a bad escape');
    this.pos = at;
    return text;
  }

  /** A `\u` escape may be half a surrogate pair, which UTF-8 cannot hold on the way. */
  private withLongEscapes(start: number, end: number): string | undefined {
    try {
      return JSON.parse(fromUtf8(this.input.buf, start, end)!) ?? undefined;
    } catch {
      return undefined;
    }
  }
}

function isInNumber(byte: number): boolean {
  return (
    (byte >= 0x30 && byte <= 0x39) ||
    byte === 0x2d ||
    byte === 0x2b ||
    byte === 0x2e ||
    (byte | 0x20) === 0x65
  );
}
