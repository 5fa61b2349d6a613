import { MAX_DEPTH } from './limits.js';

export type JsonObject = Record<string, unknown>;

export type JsonPath = (string | number)[];

/** True for a JSON object. What has `toJSON`, such as a Date, stands for some other value. */
export function isObject(value: unknown): value is JsonObject {
  return (
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    typeof (value as JsonObject).toJSON !== 'function'
  );
}

export function isNumber(value: unknown): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}

export function isZero(value: unknown): boolean {
  return value === 0 || value === 0n;
}

export function isEmptyArray(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

export function isEmptyObject(value: unknown): boolean {
  if (!isObject(value)) return false;
  for (const key in value) if (value[key] !== undefined) return false;
  return true;
}

/** The value of `holder[key]`, unless that is only inherited, as `constructor` is. */
export function ownMember(holder: unknown, key: string): unknown {
  return Object.hasOwn(holder ?? {}, key) ? (holder as JsonObject)[key] : undefined;
}

/** Assignment that treats `__proto__` as the ordinary name that it is in JSON. */
export function setMember(holder: JsonObject, key: string, value: unknown): void {
  if (key !== '__proto__') holder[key] = value;
  else Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
}

/** An integer as decoders give it: a number where that is exact. */
export function narrowest(value: bigint): number | bigint {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

/** The path of the first place where two JSON values differ, or undefined if they are equal. */
export function difference(left: unknown, right: unknown): JsonPath | undefined {
  if (left === right) return undefined;
  if (isNumber(left) && isNumber(right)) {
    return typeof left !== typeof right && Number(left) === Number(right) && left == right ? undefined : [];
  }
  const bothArrays = Array.isArray(left) && Array.isArray(right);
  if (!bothArrays && !(isObject(left) && isObject(right))) return [];
  for (const key of new Set([...Object.keys(left as object), ...Object.keys(right as object)])) {
    const deeper = difference(ownMember(left, key), ownMember(right, key));
    if (deeper) return [bothArrays ? Number(key) : key, ...deeper];
  }
  return undefined;
}

export function isEqual(left: unknown, right: unknown): boolean {
  return difference(left, right) === undefined;
}

/** Visits every value under `root`, stopping at the nesting limit so that a cycle ends too. */
export function visit(root: unknown, visitor: (value: unknown, path: JsonPath) => void): void {
  const path: JsonPath = [];
  const open = new Set<object>();
  const step = (value: unknown): void => {
    visitor(value, path);
    if (typeof value !== 'object' || value === null || open.has(value) || path.length > MAX_DEPTH) return;
    open.add(value);
    for (const [key, member] of Object.entries(value)) {
      path.push(Array.isArray(value) ? Number(key) : key);
      step(member);
      path.pop();
    }
    open.delete(value);
  };
  step(root);
}

export function findPath(root: unknown, matches: (value: unknown) => boolean): JsonPath | undefined {
  let found: JsonPath | undefined;
  visit(root, (value, path) => {
    if (!found && matches(value)) found = [...path];
  });
  return found;
}

/** The reverse of `formatPath`. */
export function parsePath(text: string): JsonPath {
  const steps = text.slice(1).matchAll(/\.([\w$]+)|\[(\d+|"(?:[^"\\]|\\.)*")\]/g);
  return Array.from(steps, ([, name, quoted]) => name ?? JSON.parse(quoted!));
}

export function formatPath(path: JsonPath): string {
  const step = (key: string | number): string =>
    typeof key === 'string' && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return `$${path.map(step).join('')}`;
}

export function without(holder: JsonObject, key: string): JsonObject {
  return Object.fromEntries(Object.entries(holder).filter(([each]) => each !== key));
}
