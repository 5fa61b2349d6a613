import { fromSingleBytes, fromUtf8, view } from '#platform';
import { wordsOf } from './output.js';

const NOTHING = new Uint8Array(0);

/** Strings are cut from a piece of this size, which is all that one of them can keep alive. */
const WINDOW_BYTES = 1024;

/** Up to this length, checking for ASCII here is quicker than asking the engine to decode. */
const SHORT_BYTES = 96;

export const LONGEST_KEPT_NAME = 48;

/** Member names repeat, and a string that is already a property name is much quicker to use as one again. */
const NAME_SLOTS = 2048;
const NAMES = new Array<string>(NAME_SLOTS).fill('');
const NAME_BYTES = new Uint8Array(NAME_SLOTS * LONGEST_KEPT_NAME);

/** The bytes of a frame, and the strings in them. */
export class Input {
  buf: Uint8Array = NOTHING;
  private dataView: DataView | undefined;
  private window = '';
  private windowStart = 0;

  load(bytes: Uint8Array | undefined): Uint8Array {
    this.dataView = undefined;
    this.window = '';
    return (this.buf = bytes ? view(bytes) : NOTHING);
  }

  get words(): DataView {
    return (this.dataView ??= wordsOf(this.buf));
  }

  /** Undefined where the bytes are not UTF-8. */
  text(start: number, end: number): string | undefined {
    const { buf } = this;
    if (end - start > SHORT_BYTES) return fromUtf8(buf, start, end);
    let bits = 0;
    for (let at = start; at < end; at++) bits |= buf[at]!;
    return bits < 0x80 ? this.ascii(start, end) : fromUtf8(buf, start, end);
  }

  /** For bytes that are known to be ASCII. */
  ascii(start: number, end: number): string {
    if (start < this.windowStart || end > this.windowStart + this.window.length) {
      if (end - start > WINDOW_BYTES / 4) return fromSingleBytes(this.buf, start, end);
      this.window = fromSingleBytes(this.buf, start, Math.min(this.buf.length, start + WINDOW_BYTES));
      this.windowStart = start;
    }
    return this.window.slice(start - this.windowStart, end - this.windowStart);
  }

  /** As `text`, for the name of a member. */
  name(start: number, end: number): string | undefined {
    const { buf } = this;
    const length = end - start;
    if (length === 0 || length > LONGEST_KEPT_NAME) return this.text(start, end);
    const slot = nameHash(buf, start, end) & (NAME_SLOTS - 1);
    const kept = NAMES[slot]!;
    if (kept.length !== length) return this.keepName(slot, start, end);
    for (let at = start, keptAt = slot * LONGEST_KEPT_NAME; at < end; at++, keptAt++) {
      if (NAME_BYTES[keptAt] !== buf[at]) return this.keepName(slot, start, end);
    }
    return kept;
  }

  private keepName(slot: number, start: number, end: number): string | undefined {
    const name = this.text(start, end);
    // Only for ASCII is the length of the string that of its bytes.
    if (name?.length !== end - start) return name;
    for (let at = start; at < end; at++) NAME_BYTES[slot * LONGEST_KEPT_NAME + at - start] = this.buf[at]!;
    return (NAMES[slot] = name);
  }
}

function nameHash(buf: Uint8Array, start: number, end: number): number {
  return (end - start) * 961 + buf[start]! * 131 + buf[end - 1]! * 17 + buf[(start + end) >> 1]! * 7;
}

/** One of 32 bits for a name. Only a name whose bit an object has already seen can be a repeat. */
export function nameBit(name: string): number {
  return name.length === 0
    ? 1
    : 1 << ((name.length * 7 + name.charCodeAt(0) + name.charCodeAt(name.length - 1) * 3) & 31);
}
