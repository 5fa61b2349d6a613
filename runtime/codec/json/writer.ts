import { writeUtf8 } from '#platform';
import { TransportError } from '../../errors.js';
import { MAX_DEPTH, tooDeep } from '../../limits.js';
import { hasSpecialByte } from './bytes.js';
import type { JsonObject } from '../../json-value.js';
import type { Output } from '../output.js';

/** Up to this length, copying characters here is quicker than asking the engine to encode. */
const SHORT_TEXT = 48;

/** What follows the backslash, for each byte that needs an escape of two characters. */
const SHORT_ESCAPES = new Uint8Array(256);
for (const [index, byte] of [...'"\\\b\f\n\r\t'].entries())
  SHORT_ESCAPES[byte.charCodeAt(0)] = '"\\bfnrt'.charCodeAt(index);

export const NOT_FINITE = 'the number is not finite';

function isOmitted(value: unknown): boolean {
  return value === undefined || typeof value === 'function' || typeof value === 'symbol';
}

/**
 * Writes JSON straight into a frame. `JSON.stringify` would throw at a bigint, turn NaN into null and not
 * limit nesting; a walk to guard against those cost as much as the printing.
 */
export class JsonWriter {
  /** The deepest level written since this was last reset. */
  deepest = 0;
  /** Writes a double past 2^53 as an integer, as `JSON.stringify` does. */
  plainNumbers = false;
  private readonly out: Output;

  constructor(out: Output) {
    this.out = out;
  }

  /** What JSON has no form for is treated as `JSON.stringify` treats it in an array. */
  value(value: unknown, level: number): void {
    if (typeof value === 'string') this.string(value, 0);
    else if (typeof value === 'object' && value !== null) this.container(value, level);
    else if (typeof value === 'number') this.number(value);
    else if (typeof value === 'boolean') this.ascii(value ? 'true' : 'false');
    else this.ascii(typeof value === 'bigint' ? value.toString() : 'null');
  }

  private container(value: object, level: number): void {
    if (level > this.deepest) {
      if (level > MAX_DEPTH) throw tooDeep();
      this.deepest = level;
    }
    let separator: number;
    if (Array.isArray(value)) {
      separator = 0x5b;
      for (let index = 0; index < value.length; index++, separator = 0x2c) {
        this.byte(separator);
        this.value(value[index], level + 1);
      }
      if (separator !== 0x2c) this.byte(separator);
      return this.byte(0x5d);
    }
    const { toJSON } = value as JsonObject;
    if (typeof toJSON === 'function') return this.converted(toJSON.call(value), level);
    separator = 0x7b;
    for (const key in value) {
      const member = (value as JsonObject)[key];
      if (isOmitted(member) || !Object.prototype.hasOwnProperty.call(value, key)) continue;
      this.string(key, separator);
      if (typeof member === 'string') this.string(member, 0x3a);
      else {
        this.byte(0x3a);
        this.value(member, level + 1);
      }
      separator = 0x2c;
    }
    if (separator !== 0x2c) this.byte(separator);
    this.byte(0x7d);
  }

  /** A `toJSON` that returns another such object goes a level down, so that a loop of them ends. */
  private converted(value: unknown, level: number): void {
    this.value(value, typeof (value as JsonObject | null)?.toJSON === 'function' ? level + 1 : level);
  }

  private number(value: number): void {
    if (!Number.isFinite(value)) throw new TransportError('refused', NOT_FINITE);
    // With an exponent it comes back as the double that it is, and not as an exact integer.
    const isLarge = Math.abs(value) > Number.MAX_SAFE_INTEGER && !this.plainNumbers;
    this.ascii(isLarge ? value.toExponential() : String(value));
  }

  private byte(byte: number): void {
    const { out } = this;
    out.reserve(1)[out.pos++] = byte;
  }

  private ascii(text: string): void {
    const { out } = this;
    const buf = out.reserve(text.length);
    const { pos } = out;
    for (let index = 0; index < text.length; index++) buf[pos + index] = text.charCodeAt(index);
    out.pos = pos + text.length;
  }

  /** `before` is a byte to put first, or 0. */
  private string(text: string, before: number): void {
    const { length } = text;
    const { out } = this;
    const buf = out.reserve(SHORT_TEXT + 3);
    if (before !== 0) buf[out.pos++] = before;
    if (length > SHORT_TEXT) return this.anyString(text);
    let { pos } = out;
    buf[pos++] = 0x22;
    for (let index = 0; index < length; index++) {
      const code = text.charCodeAt(index);
      if (code < 0x20 || code > 0x7e || code === 0x22 || code === 0x5c) return this.anyString(text);
      buf[pos++] = code;
    }
    buf[pos] = 0x22;
    out.pos = pos + 1;
  }

  private anyString(text: string): void {
    const { out } = this;
    const buf = out.reserve(3 * text.length + 2);
    const start = out.pos + 1;
    const end = start + writeUtf8(text, buf, start);
    // A character for each byte means ASCII. Otherwise, half a surrogate pair may have become U+FFFD.
    if (end - start !== text.length && !text.isWellFormed()) return this.rareString(text);
    let at = start;
    const { words } = out;
    while (at + 4 <= end && !hasSpecialByte(words.getInt32(at, true))) at += 4;
    while (at < end && buf[at]! >= 0x20 && SHORT_ESCAPES[buf[at]!] === 0) at++;
    buf[out.pos] = 0x22;
    out.pos = end;
    if (at < end && !this.escapeFrom(at)) {
      out.pos = start - 1;
      return this.rareString(text);
    }
    this.byte(0x22);
  }

  /** Escapes the bytes from `start` on. They are first moved ahead, so that what is written never overtakes them. */
  private escapeFrom(start: number): boolean {
    const { out } = this;
    const length = out.pos - start;
    const buf = out.reserve(length).copyWithin(out.pos, start, out.pos);
    const { words } = out;
    let to = start;
    for (let from = out.pos, end = from + length; from < end;) {
      for (
        let word;
        from + 4 <= end && !hasSpecialByte((word = words.getInt32(from, true)));
        from += 4, to += 4
      ) {
        words.setInt32(to, word, true);
      }
      for (const stop = Math.min(end, from + 4); from < stop; from++) {
        const byte = buf[from]!;
        const escape = SHORT_ESCAPES[byte]!;
        if (escape !== 0) buf[to++] = 0x5c;
        else if (byte < 0x20) return false;
        buf[to++] = escape || byte;
      }
    }
    out.pos = to;
    return true;
  }

  /** A string that needs a `\u` escape. */
  private rareString(text: string): void {
    const quoted = JSON.stringify(text);
    const { out } = this;
    const written = writeUtf8(quoted, out.reserve(3 * quoted.length), out.pos);
    out.pos += written;
  }
}
