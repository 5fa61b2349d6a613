import type { Place } from '../diagnostics/source.js';

export interface Entry {
  key: Place;
  value: Place;
  comment?: string;
}

/**
 * The source position of each key of the model. It is stored by the object that has the key, so it survives merging.
 */
export class Places {
  private readonly entries = new Map<object, Map<string, Entry>>();
  private readonly fallback: Place;

  constructor(fallback: Place) {
    this.fallback = fallback;
  }

  set(holder: object, key: string | number, entry: Entry): void {
    if (!this.entries.has(holder)) this.entries.set(holder, new Map());
    this.entries.get(holder)!.set(String(key), entry);
  }

  /** Takes in the places of another model, whose parts have become parts of this one. */
  adopt(other: Places): void {
    for (const [holder, entries] of other.entries) this.entries.set(holder, entries);
  }

  /** Without a key, or for one that is not there, the holder's first entry. */
  entry(holder: object | undefined, key?: string | number): Entry {
    const entries = holder && this.entries.get(holder);
    const found = entries?.get(String(key));
    const near = entries?.values().next().value?.key ?? this.fallback;
    return found ?? { key: near, value: near };
  }

  key(holder: object | undefined, key?: string | number): Place {
    return this.entry(holder, key).key;
  }

  value(holder: object | undefined, key: string | number): Place {
    return this.entry(holder, key).value;
  }
}
