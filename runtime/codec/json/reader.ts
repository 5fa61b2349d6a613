import { fromUtf8 } from '#platform';
import { TransportError } from '../../errors.js';
import { MAX_DEPTH, tooDeep } from '../../limits.js';
import { LONGEST_KEPT_NAME, nameBit, type Input } from '../input.js';
import { hasSpecialByte } from './bytes.js';
import { setMember, type JsonObject } from '../../json-value.js';
import { Scratch } from '../output.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** The byte that each escape of two characters stands for. */
const ESCAPED = new Uint8Array(256);
for (const [index, byte] of [...'"\\/bfnrt'].entries())
  ESCAPED[byte.charCodeAt(0)] = '"\\/\b\f\n\r\t'.charCodeAt(index);

/** Any integer of this many digits is exact as a double. */
const SAFE_DIGITS = 15;

const POWERS_OF_TEN = Array.from({ length: SAFE_DIGITS }, (_, exponent) => Number(`1e${exponent}`));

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
    const first = buf[start] === 0x2d ? start + 1 : start;
    let at = first;
    let digits = 0;
    for (; at < end && isDigit(buf[at]!); at++) digits = digits * 10 + (buf[at]! - 0x30);
    const point = at;
    if (point === first || (buf[first] === 0x30 && point > first + 1)) this.fail('expected a value');
    if (at + 1 < end && buf[at] === 0x2e && isDigit(buf[at + 1]!)) {
      for (at++; at < end && isDigit(buf[at]!); at++) digits = digits * 10 + (buf[at]! - 0x30);
    }
    const hasExponent = at < end && (buf[at]! | 0x20) === 0x65;
    if (hasExponent || at - first > SAFE_DIGITS) return this.longNumber(at, hasExponent, at === point);
    this.pos = at;
    // Both sides are exact, so the quotient is the nearest double.
    const size = at === point ? digits : digits / POWERS_OF_TEN[at - point - 1]!;
    return first === start ? size : -size;
  }

  /** A number that is well formed up to `at`, where its exponent starts if it has one. */
  private longNumber(at: number, hasExponent: boolean, isWhole: boolean): number | bigint {
    const { buf } = this.input;
    if (hasExponent) {
      at += buf[at + 1] === 0x2b || buf[at + 1] === 0x2d ? 2 : 1;
      if (at >= this.end || !isDigit(buf[at]!)) this.fail('expected a value');
      while (at < this.end && isDigit(buf[at]!)) at++;
    }
    const text = this.input.ascii(this.pos, at);
    const value = Number(text);
    const isExact = isWhole && !hasExponent && !this.plainNumbers && !Number.isSafeInteger(value);
    if (!isExact && !Number.isFinite(value)) this.fail('a number overflows a double');
    this.pos = at;
    return isExact ? BigInt(text) : value;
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
      if (escape === 0x75) return this.stringWithLongEscapes(start, at);
      if ((target[to++] = ESCAPED[escape]!) === 0) {
        this.pos = at;
        this.fail('a string has a control character or a bad escape');
      }
    }
    const text = fromUtf8(target, 0, to);
    if (text === undefined) this.fail('a string is not UTF-8');
    this.pos = at;
    return text;
  }

  /** A `\u` escape may be half a surrogate pair, which UTF-8 cannot hold on the way. It is left to the engine. */
  private stringWithLongEscapes(start: number, from: number): string {
    const { buf } = this.input;
    let at = from;
    for (let isEscaped = true; isEscaped; at++) {
      at = buf.indexOf(QUOTE, at);
      if (at === -1 || at >= this.end) this.pos = this.end;
      if (this.pos === this.end) this.fail('a string has no end');
      let before = at - 1;
      while (buf[before] === BACKSLASH) before--;
      isEscaped = (at - before) % 2 === 0;
    }
    const quoted = fromUtf8(buf, start - 1, at) ?? this.fail('a string is not UTF-8');
    try {
      const text: string = JSON.parse(quoted);
      this.pos = at;
      return text;
    } catch {
      return this.fail('a string has a control character or a bad escape');
    }
  }
}

function isDigit(byte: number): boolean {
  return byte >= 0x30 && byte <= 0x39;
}
