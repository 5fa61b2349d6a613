import { fromUtf8, toBase64, toUtf8 } from '#platform';
import { fromBase64 } from './base64.js';
import { isNumber } from '../json-value.js';

// How MCP mirrors a member of the body into an HTTP header, and we into gRPC metadata too.

const WRAPPED = /^=\?base64\?(.*)\?=$/s;
const PLAIN = /^(?! )[\x20-\x7e]*(?<! )$/;

/** The cause of the error for metadata that disagrees with the body, which MCP gives a code of its own. */
export const METADATA_MISMATCH = 'metadata mismatch';

/** Undefined for a value that is not mirrored. */
export function mirroredText(value: unknown): string | undefined {
  const isMirrored = typeof value === 'string' || typeof value === 'boolean' || isNumber(value);
  return isMirrored ? String(value).toWellFormed() : undefined;
}

export function encodeHeaderValue(text: string): string {
  return PLAIN.test(text) && !WRAPPED.test(text) ? text : `=?base64?${toBase64(toUtf8(text))}?=`;
}

/** Undefined if the value is damaged. */
export function decodeHeaderValue(header: string): string | undefined {
  const wrapped = WRAPPED.exec(header)?.[1];
  if (wrapped === undefined) return PLAIN.test(header.replaceAll('\t', ' ')) ? header : undefined;
  const bytes = fromBase64(wrapped);
  return bytes && fromUtf8(bytes);
}
