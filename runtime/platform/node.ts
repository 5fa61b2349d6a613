import { Buffer, isUtf8 } from 'node:buffer';

function asBuffer(bytes: Uint8Array): Buffer {
  return bytes instanceof Buffer ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The form of `bytes` that the functions below read fastest. */
export const view: (bytes: Uint8Array) => Uint8Array = asBuffer;

export const allocate: (length: number) => Uint8Array = Buffer.allocUnsafe;

export function toUtf8(text: string): Uint8Array {
  return Buffer.from(text);
}

/** Undefined where the bytes are not UTF-8. */
export function fromUtf8(bytes: Uint8Array, start = 0, end = bytes.length): string | undefined {
  const text = asBuffer(bytes).toString(undefined, start, end);
  // Bad bytes always leave U+FFFD behind, so other text needs no second pass.
  return text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end)) ? undefined : text;
}

export function toBase64(bytes: Uint8Array, start = 0, end = bytes.length): string {
  return asBuffer(bytes).toString('base64', start, end);
}

/** Undefined unless `toBase64` would spell the bytes exactly so. */
export function fromBase64(text: string): Uint8Array | undefined {
  const bytes = Buffer.from(text, 'base64');
  return bytes.toString('base64') === text ? bytes : undefined;
}

/** Runs `task` once every pending promise reaction has run. */
export const nextTurn: (task: () => void) => void = setImmediate;
