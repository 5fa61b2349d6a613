import type * as platform from './node.js';

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export const view: typeof platform.view = (bytes) => bytes;

export const allocate: typeof platform.allocate = (length) => new Uint8Array(length);

export const toUtf8: typeof platform.toUtf8 = (text) => encoder.encode(text);

export const fromUtf8: typeof platform.fromUtf8 = (bytes, start, end) => {
  try {
    return decoder.decode(bytes.subarray(start, end));
  } catch {
    return undefined;
  }
};

export const toBase64: typeof platform.toBase64 = (bytes, start, end) =>
  btoa(Array.from(bytes.subarray(start, end), (byte) => String.fromCharCode(byte)).join(''));

export const fromBase64: typeof platform.fromBase64 = (text) => {
  try {
    const binary = atob(text);
    return btoa(binary) === text ? Uint8Array.from(binary, (byte) => byte.charCodeAt(0)) : undefined;
  } catch {
    return undefined;
  }
};

export const nextTurn: typeof platform.nextTurn = (task) => void setTimeout(task);
