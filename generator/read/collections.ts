// Small helpers for the lists and tables of a mapping.

export function listOf<T>(value: T | T[] | undefined): T[] {
  return value === undefined ? [] : Array.isArray(value) ? value : [value];
}

/** An entry of a table whose keys the author chose, so that `constructor` is not found on its prototype. */
export function own<T>(holder: Record<string, T> | undefined, key: string): T | undefined {
  return holder && Object.hasOwn(holder, key) ? holder[key] : undefined;
}

export function addTo<K, V>(groups: Map<K, V[]>, key: K, value: V): void {
  if (!groups.has(key)) groups.set(key, []);
  groups.get(key)!.push(value);
}
