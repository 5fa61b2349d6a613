// Merges the rules from YAML with those from annotations.

import { difference, isObject, setMember, type JsonObject } from '../../runtime/json-value.js';
import type { Report } from '../diagnostics/report.js';
import type { Places } from './places.js';

/** Values that are data, and so are not merged key by key. */
const WHOLE = new Set(['supply']);

/** `a` and `[a]` say the same, as do `grpc` and `{ grpc: {} }`. */
function canonical(key: string, value: unknown): unknown {
  if (key === 'binding' && typeof value === 'string') return { [value]: {} };
  return Array.isArray(value) && value.length === 1 ? value[0] : value;
}

/** A new object with the keys of both. If they differ on a key, both source positions are reported. */
export function merge(
  first: JsonObject,
  second: JsonObject,
  places: Places,
  report: Report,
  within = '',
): JsonObject {
  const merged: JsonObject = {};
  for (const side of [first, second]) {
    for (const [key, value] of Object.entries(side)) {
      if (!Object.hasOwn(merged, key)) {
        setMember(merged, key, value);
        places.set(merged, key, places.entry(side, key));
        continue;
      }
      const [a, b] = [canonical(key, merged[key]), canonical(key, value)];
      const isOtherBinding = key === 'binding' && within === '' && Object.keys(a!)[0] !== Object.keys(b!)[0];
      if (isObject(a) && isObject(b) && !WHOLE.has(within) && !isOtherBinding) {
        setMember(merged, key, merge(a, b, places, report, key));
      } else if (difference(a, b)) {
        const details = { key, first: JSON.stringify(value), second: JSON.stringify(merged[key]) };
        report.add('conflict', places.value(first, key), details, places.value(second, key));
      }
    }
  }
  return merged;
}
