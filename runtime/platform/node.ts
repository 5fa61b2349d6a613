import { Buffer, isAscii, isUtf8, transcode } from 'node:buffer';

/** The methods behind `write` and `toString`, without their dispatch on the encoding, which costs as much as a short call. */
interface DirectBuffer extends Buffer {
  utf8Write(text: string, offset: number): number;
  utf8Slice(start: number, end: number): string;
  latin1Slice(start: number, end: number): string;
}

function asBuffer(bytes: Uint8Array): DirectBuffer {
  return (
    bytes instanceof Buffer ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
  ) as DirectBuffer;
}

/** The form of `bytes` that the functions below take fastest. */
export const view: (bytes: Uint8Array) => Uint8Array = asBuffer;

export const allocate: (length: number) => Uint8Array = Buffer.allocUnsafe;

/** Part of a buffer from `allocate`. */
export const part: (memory: ArrayBufferLike, offset: number, length: number) => Uint8Array = Buffer.from;

export function toUtf8(text: string): Uint8Array {
  return Buffer.from(text);
}

/** Returns how many bytes it wrote. `target` is from `allocate`, and has room. */
export function writeUtf8(text: string, target: Uint8Array, offset: number): number {
  return (target as DirectBuffer).utf8Write(text, offset);
}

/** From this size on, the vectorized converter repays the cost of calling it. */
const LONG_TEXT = 4096;

function longText(bytes: DirectBuffer): string | undefined {
  if (isAscii(bytes)) return bytes.latin1Slice(0, bytes.length);
  return isUtf8(bytes) ? transcode(bytes, 'utf8', 'utf16le').toString('utf16le') : undefined;
}

/** Undefined where the bytes are not UTF-8. */
export function fromUtf8(bytes: Uint8Array, start = 0, end = bytes.length): string | undefined {
  if (end - start >= LONG_TEXT) return longText(asBuffer(bytes.subarray(start, end)));
  const text = asBuffer(bytes).utf8Slice(start, end);
  // Bad bytes always leave U+FFFD behind, so other text needs no second pass.
  return text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end)) ? undefined : text;
}

/** A character for each byte. Only those for ASCII bytes are of any use. */
export function fromSingleBytes(bytes: Uint8Array, start: number, end: number): string {
  return asBuffer(bytes).latin1Slice(start, end);
}

export function toBase64(bytes: Uint8Array, start = 0, end = bytes.length): string {
  return asBuffer(bytes).toString('base64', start, end);
}

/** Takes the URL alphabet too, and skips what it does not know. Returns how many bytes it wrote. */
export function writeBase64(text: string, target: Uint8Array, offset: number): number {
  return asBuffer(target).write(text, offset, 'base64');
}

/** Runs `task` once every pending promise reaction has run. */
export const nextTurn: (task: () => void) => void = setImmediate;
