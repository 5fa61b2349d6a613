import { fromUtf8, toUtf8 } from '#platform';
import { TransportError } from '../../errors.js';
import { MAX_DEPTH, tooDeep } from '../../limits.js';
import { Input } from '../input.js';
import { JsonReader } from './reader.js';
import { findPath, formatPath } from '../../json-value.js';
import { JsonWriter, NOT_FINITE } from './writer.js';
import { Output } from '../output.js';

export interface JsonOptions {
  /** Integers past 2^53 are read as numbers, and such numbers are written as integers. */
  plainNumbers?: boolean;
}

const input = new Input();
const reader = new JsonReader(input);

/**
 * Parses JSON with exact integers. A repeated member name, an overflow or deep nesting is refused.
 * `wrappers` is how many outer levels are not part of the message.
 */
export function parseJsonBytes(bytes: Uint8Array, options?: JsonOptions, wrappers = 0): unknown {
  input.load(bytes);
  reader.plainNumbers = options?.plainNumbers === true;
  try {
    return reader.read(0, bytes.length, 1 - wrappers);
  } finally {
    input.load(undefined);
  }
}

export function parseJson(text: string, options?: JsonOptions): unknown {
  // UTF-8 cannot hold half a surrogate pair, but an escape can.
  const escaped = text.isWellFormed()
    ? text
    : text.replace(/\p{Cs}/gu, (half) => JSON.stringify(half).slice(1, -1));
  return parseJsonBytes(toUtf8(escaped), options);
}

/** The error for a number that is not finite, with its path in `root`. Any other is returned as it is. */
export function locateNumber(error: unknown, root: unknown): unknown {
  if (!(error instanceof TransportError) || error.message !== NOT_FINITE) return error;
  const path = findPath(root, (value) => typeof value === 'number' && !Number.isFinite(value));
  return new TransportError('refused', NOT_FINITE, { path: formatPath(path ?? []) });
}

// Taken while in use, so that a call from inside a `toJSON` gets its own.
let idle: { out: Output; writer: JsonWriter } | undefined;

/** Prints JSON that `parseJsonBytes` reads back as the same value. */
export function printJsonBytes(value: unknown, options?: JsonOptions): Uint8Array {
  const out = idle?.out ?? new Output();
  const printer = idle ?? { out, writer: new JsonWriter(out) };
  idle = undefined;
  printer.writer.plainNumbers = options?.plainNumbers === true;
  try {
    printer.writer.value(value, 1);
  } catch (error) {
    throw locateNumber(error, value);
  }
  idle = printer;
  return out.take();
}

export function printJson(value: unknown, options?: JsonOptions): string {
  return fromUtf8(printJsonBytes(value, options))!;
}

export function checkDepth(value: unknown, level = 1): void {
  if (typeof value !== 'object' || value === null) return;
  if (level > MAX_DEPTH) throw tooDeep();
  for (const member of Object.values(value)) checkDepth(member, level + 1);
}

export function isJsonText(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
