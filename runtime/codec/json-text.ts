import { describeError, TransportError } from '../errors.js';
import { MAX_DEPTH, tooDeep } from '../limits.js';
import { countMembers, nestsDeeper, quoteLongIntegers } from './json-scan.js';
import { findPath, formatPath, narrowest, setMember, type JsonObject } from './json-value.js';

/** What one walk over a value finds out. One instance is reused, as this is the hottest path. */
class Survey {
  depth = 0;
  members = 0;
  /** A lower bound on the length of the value's JSON text. */
  length = 0;
  hasBigint = false;
  /** A number past 2^53, or not finite. */
  hasUnsafe = false;

  of(value: unknown, level = 1): this {
    this.depth = this.members = 0;
    this.hasBigint = this.hasUnsafe = false;
    this.length = this.measure(value, level);
    return this;
  }

  private measure(value: unknown, level: number): number {
    if (typeof value === 'string') return value.length + 2;
    if (typeof value === 'object' && value !== null) return this.measureInside(value, level);
    if (typeof value === 'number') {
      if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) this.hasUnsafe = true;
      // Three characters, as in 1e9, can spell a large number.
      return value >= 0 && value < 100 ? (value < 10 ? 1 : 2) : value < 0 ? 2 : 3;
    }
    if (typeof value === 'bigint') this.hasBigint = true;
    return value === false ? 5 : 4;
  }

  private measureInside(value: object, level: number): number {
    if (level > this.depth) {
      if (level > MAX_DEPTH) throw tooDeep();
      this.depth = level;
    }
    let length = 1;
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) length += this.measure(value[index], level + 1) + 1;
    } else {
      for (const key in value) {
        const member = (value as JsonObject)[key];
        length +=
          key.length + (typeof member === 'string' ? member.length + 6 : this.measure(member, level + 1) + 4);
        this.members++;
      }
    }
    return length === 1 ? 2 : length;
  }
}

const survey = new Survey();

export interface JsonOptions {
  /** Integers past 2^53 are read as numbers, and such numbers are written as integers. */
  plainNumbers?: boolean;
}

/** The nesting of the value last parsed or printed. */
export function lastDepth(): number {
  return survey.depth;
}

export function checkDepth(value: unknown): void {
  survey.of(value);
}

function isNonFinite(value: unknown): boolean {
  return typeof value === 'number' && !Number.isFinite(value);
}

/** Refuses NaN and the infinities, which JSON would turn into null. */
export function checkFinite(value: unknown, kind: 'refused' | 'malformed'): void {
  const path = findPath(value, isNonFinite);
  if (path)
    throw new TransportError(kind, 'the number is not finite as a double', { path: formatPath(path) });
}

/** Takes from `quoted`, the same value with its long integers as strings, what `value` rounded. */
function restoreIntegers(value: unknown, quoted: unknown): unknown {
  if (typeof value === 'number') return typeof quoted === 'string' ? narrowest(BigInt(quoted)) : value;
  if (typeof value !== 'object' || value === null) return value;
  const holder = value as JsonObject;
  for (const key of Object.keys(holder)) {
    setMember(holder, key, restoreIntegers(holder[key], (quoted as JsonObject)[key]));
  }
  return holder;
}

/** The shortest member that could be a repeat: `"":0,`. */
const SHORTEST_MEMBER = 5;

/** Past this size, building a value only to find it too deep could take seconds and gigabytes. */
const SCAN_FIRST_LENGTH = 1 << 20;

/**
 * Parses JSON with exact integers. A repeated member name, an overflow or deep nesting is refused.
 * `wrappers` is how many outer levels are not part of the message.
 */
export function parseJson(text: string, options?: JsonOptions, wrappers = 0): unknown {
  if (text.length > SCAN_FIRST_LENGTH && nestsDeeper(text, MAX_DEPTH + wrappers)) throw tooDeep();
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The engine quotes the text, which may be a secret.
    const reason = describeError(error).replace(
      /, (\.\.\.)?".*is not valid JSON$|^".*" is not valid JSON$/s,
      '',
    );
    throw new TransportError('malformed', reason ? `not valid JSON: ${reason}` : 'not valid JSON');
  }
  survey.of(value, 1 - wrappers);
  if (text.length - survey.length >= SHORTEST_MEMBER && countMembers(text) !== survey.members) {
    throw new TransportError('malformed', 'a JSON object has two members of the same name');
  }
  if (!survey.hasUnsafe) return value;
  if (!options?.plainNumbers) value = restoreIntegers(value, JSON.parse(quoteLongIntegers(text)));
  checkFinite(value, 'malformed');
  return value;
}

/** Prints JSON that `parseJson` reads back as the same value. */
export function printJson(value: unknown, options?: JsonOptions, indent?: number): string {
  const { hasBigint, hasUnsafe } = survey.of(value);
  if (!hasBigint && !hasUnsafe) return JSON.stringify(value, undefined, indent);
  checkFinite(value, 'refused');
  const mark = crypto.getRandomValues(new Uint32Array(4)).join('-');
  const spell = (_key: string, member: unknown): unknown => {
    if (typeof member === 'bigint') return mark + member;
    // With an exponent it comes back as the double that it is, and not as an exact integer.
    const isLargeDouble = typeof member === 'number' && Math.abs(member) > Number.MAX_SAFE_INTEGER;
    return isLargeDouble && !options?.plainNumbers ? mark + member.toExponential() : member;
  };
  return JSON.stringify(value, spell, indent).replace(new RegExp(`"${mark}([^"]+)"`, 'g'), '$1');
}
