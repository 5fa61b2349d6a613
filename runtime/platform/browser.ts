import type * as platform from './node.js';

const encoder = new TextEncoder();
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const singleBytes = new TextDecoder('latin1');

export const view: typeof platform.view = (bytes) => bytes;

export const allocate: typeof platform.allocate = (length) => new Uint8Array(length);

export const part: typeof platform.part = (memory, offset, length) => new Uint8Array(memory, offset, length);

export const toUtf8: typeof platform.toUtf8 = (text) => encoder.encode(text);

export const writeUtf8: typeof platform.writeUtf8 = (text, target, offset) =>
  encoder.encodeInto(text, target.subarray(offset)).written;

export const fromUtf8: typeof platform.fromUtf8 = (bytes, start, end) => {
  try {
    return utf8.decode(bytes.subarray(start, end));
  } catch {
    return undefined;
  }
};

export const fromSingleBytes: typeof platform.fromSingleBytes = (bytes, start, end) =>
  singleBytes.decode(bytes.subarray(start, end));

export const toBase64: typeof platform.toBase64 = (bytes, start, end) =>
  btoa(Array.from(bytes.subarray(start, end), (byte) => String.fromCharCode(byte)).join(''));

export const writeBase64: typeof platform.writeBase64 = (text, target, offset) => {
  try {
    const binary = atob(text);
    for (let index = 0; index < binary.length; index++) target[offset + index] = binary.charCodeAt(index);
    return binary.length;
  } catch {
    return 0;
  }
};

export const nextTurn: typeof platform.nextTurn = (task) => void setTimeout(task);
