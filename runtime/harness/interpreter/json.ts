import { setMember, type JsonObject, type JsonPath } from '../../json-value.js';
import { malformed, Rejection } from './verdict.js';

// JSON as MAPPING.md defines it, on the engine's own parser and printer.

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function textOf(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    return malformed('text is not UTF-8');
  }
}

export function exactInteger(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

export function isWithin(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return levels > 0 && Object.values(value).every((member) => isWithin(member, levels - 1));
}

export function checkNesting(value: unknown, levels: number): void {
  if (!isWithin(value, levels)) throw new Rejection('too-large', 'it is nested too deep');
}

/** What the engine reads in a text. Undefined if it is not JSON. */
function engineValue(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function parses(text: string): boolean {
  return engineValue(text) !== undefined;
}

/** Deeper values take the slow way, which reports their depth. */
const PLAIN_LEVELS = 300;

/** Whether the engine's parser and printer treat a value as MAPPING.md does: it has no huge number and no `toJSON`. */
function isPlain(value: unknown, levels: number): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null)
    return typeof value === 'string' || typeof value === 'boolean' || value === null;
  return (
    levels > 0 && !('toJSON' in value) && Object.values(value).every((member) => isPlain(member, levels - 1))
  );
}

/** Once the text is known to parse, commas and colons say nothing more. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s,:{}[\]"]+/g;

export function parse(text: string, levels: number): unknown {
  const quick = engineValue(text);
  if (quick === undefined) malformed('JSON text does not parse');
  // A text that prints back as it was has no repeated name, so the engine has read it rightly.
  if (isPlain(quick, Math.min(levels, PLAIN_LEVELS)) && JSON.stringify(quick) === text) return quick;
  const tokens = text.match(TOKEN)!;
  let at = 0;
  const value = (left: number): unknown => {
    const token = tokens[at++]!;
    if (token !== '[' && token !== '{') {
      const scalar: unknown = /^-?\d{16,}$/.test(token) ? exactInteger(BigInt(token)) : JSON.parse(token);
      return scalar === Infinity || scalar === -Infinity ? malformed('a number overflows a double') : scalar;
    }
    if (left === 0) throw new Rejection('too-large', 'it is nested too deep');
    const [items, object]: [unknown[], JsonObject] = [[], {}];
    while (tokens[at] !== ']' && tokens[at] !== '}') {
      const next = value(left - 1);
      if (token === '[') items.push(next);
      else if (Object.hasOwn(object, next as string)) malformed('an object has two members of one name');
      else setMember(object, next as string, value(left - 1));
    }
    at++;
    return token === '[' ? items : object;
  };
  return value(levels);
}

/** The members that JSON has: those that are not undefined. */
export function entriesOf(object: object): [string, unknown][] {
  return Object.entries(object).filter(([, value]) => value !== undefined);
}

export function memberOf(object: JsonObject | undefined, name: string): unknown {
  return object && Object.hasOwn(object, name) ? object[name] : undefined;
}

export function print(value: unknown): string {
  if (isPlain(value, PLAIN_LEVELS)) return JSON.stringify(value);
  if (typeof value === 'bigint') return String(value);
  // Written as digits, it would be read as an exact integer, which it is not.
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toExponential();
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null';
  if (Array.isArray(value)) return `[${value.map(print).join()}]`;
  return `{${entriesOf(value).map(([name, member]) => `${JSON.stringify(name)}:${print(member)}`)}}`;
}

/** The bytes that a string spells, if it is canonical base64. */
export function base64Bytes(value: unknown): Buffer | undefined {
  const bytes = typeof value === 'string' ? Buffer.from(value, 'base64') : undefined;
  return bytes?.toString('base64') === value ? bytes : undefined;
}

export function base64Of(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString('base64');
}

export function startsWith(path: JsonPath, prefix: JsonPath): boolean {
  return prefix.every((step, index) => path[index] === step);
}
