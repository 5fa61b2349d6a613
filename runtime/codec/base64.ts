import { allocate, fromUtf8, writeBase64 } from '#platform';

/** The last four characters, with the bits that padding leaves over at zero. */
const LAST_GROUP = /^[A-Za-z0-9+/](?:[AQgw]==|[A-Za-z0-9+/][AEIMQUYcgkosw048]=|[A-Za-z0-9+/]{3})$/;

/** How many bytes the text spells, or -1 if it cannot be canonical base64. */
export function base64Length(text: string): number {
  if (text.length === 0) return 0;
  if (text.length % 4 !== 0 || !LAST_GROUP.test(text.slice(-4))) return -1;
  // A decoder takes these for other characters. Any that it does not know, it skips, and comes out short.
  if (text.includes('-') || text.includes('_') || /[\u0100-\uffff]/.test(text)) return -1;
  return (text.length / 4) * 3 - (text.endsWith('==') ? 2 : text.endsWith('=') ? 1 : 0);
}

/** Undefined unless `toBase64` would spell the bytes exactly so. */
export function fromBase64(text: string): Uint8Array | undefined {
  const length = base64Length(text);
  if (length < 0) return undefined;
  const bytes = allocate(length + 2);
  return writeBase64(text, bytes, 0) === length ? bytes.subarray(0, length) : undefined;
}

/** Enough to tell nearly any image or sound from text, without a pass over the whole. */
const FIRST_BYTES = 16;

/** The text that the bytes are, if that is canonical base64. */
export function base64TextIn(bytes: Uint8Array, start: number, end: number): string | undefined {
  const head = String.fromCharCode(...bytes.subarray(start, Math.min(end, start + FIRST_BYTES)));
  const text = /^[A-Za-z0-9+/=]+$/.test(head) ? fromUtf8(bytes, start, end) : undefined;
  return text !== undefined && fromBase64(text) ? text : undefined;
}
