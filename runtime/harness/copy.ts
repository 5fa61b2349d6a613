import type { JsonObject } from '../json-value.js';

/**
 * As `structuredClone` for plain data, and several times as fast.
 * Only with an empty map as `copies` does an object that is at two places stay one object.
 */
export function copyOf<T>(value: T, copies?: Map<object, unknown>): T {
  if (typeof value !== 'object' || value === null) return value;
  if (copies?.has(value)) return copies.get(value) as T;
  const copy = (Array.isArray(value) ? value.slice() : { ...value }) as JsonObject;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value))
    if (typeof copy[key] === 'object') copy[key] = copyOf(copy[key], copies);
  copies?.set(value, copy);
  return copy as T;
}
