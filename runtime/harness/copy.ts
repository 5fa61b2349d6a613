import { setMember, type JsonObject } from '../json-value.js';

/** As `structuredClone` for plain data, and several times as fast. An object at two places stays one object. */
export function copyOf<T>(value: T, copies = new Map<object, unknown>()): T {
  if (typeof value !== 'object' || value === null) return value;
  let copy = copies.get(value);
  if (copy) return copy as T;
  if (Array.isArray(value)) copy = value.map((item: unknown) => copyOf(item, copies));
  else {
    copy = {};
    for (const name of Object.keys(value))
      setMember(copy as JsonObject, name, copyOf((value as JsonObject)[name], copies));
  }
  copies.set(value, copy);
  return copy as T;
}
