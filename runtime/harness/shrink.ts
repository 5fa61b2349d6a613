import { isObject } from '../json-value.js';
import { objectOf } from './values.js';

export interface ShrinkLimits {
  /** How often the test may be run. 1,000 by default. */
  tries?: number;
  /** After this long, the smallest value so far will do. 3 seconds by default. */
  ms?: number;
}

type Fails<T> = (candidate: T) => boolean | Promise<boolean>;

class Shrinker {
  private tries: number;
  private readonly deadline: number;

  constructor({ tries = 1000, ms = 3000 }: ShrinkLimits) {
    this.tries = tries;
    this.deadline = Date.now() + ms;
  }

  async value(value: unknown, fails: Fails<unknown>): Promise<unknown> {
    if (typeof value === 'string')
      return (await this.fewer([...value], (characters) => fails(characters.join('')))).join('');
    if (typeof value === 'number') return value !== 0 && (await this.confirms(fails, 0)) ? 0 : value;
    if (Array.isArray(value))
      return this.holder([...value.entries()], (entries) => entries.map(([, item]) => item), fails);
    return isObject(value) ? this.holder(Object.entries(value), objectOf, fails) : value;
  }

  private get isSpent(): boolean {
    return this.tries <= 0 || Date.now() > this.deadline;
  }

  private async confirms<T>(fails: Fails<T>, candidate: T): Promise<boolean> {
    if (this.isSpent) return false;
    this.tries--;
    return fails(candidate);
  }

  /** Removes all the items, then halves of them, then quarters, and so on. */
  private async fewer<T>(all: T[], fails: Fails<T[]>): Promise<T[]> {
    let items = all;
    for (
      let size = items.length;
      size > 0;
      size = size === 1 ? 0 : Math.ceil(Math.min(size, items.length) / 2)
    ) {
      for (let at = 0; at < items.length && !this.isSpent;) {
        const rest = items.toSpliced(at, size);
        if (await this.confirms(fails, rest)) items = rest;
        else at += size;
      }
    }
    return items;
  }

  /** Shrinks a list or an object: to fewer entries, to its only entry if that is of its own kind, and then each entry. */
  private async holder<Key>(
    all: [Key, unknown][],
    build: (entries: [Key, unknown][]) => unknown,
    fails: Fails<unknown>,
  ): Promise<unknown> {
    const entries = [...(await this.fewer(all, (rest) => fails(build(rest))))];
    const only = entries.length === 1 ? entries[0]![1] : undefined;
    const isSameKind = Array.isArray(build([])) ? Array.isArray(only) : isObject(only);
    if (isSameKind && (await this.confirms(fails, only))) return this.value(only, fails);
    for (const [index, [key, member]] of entries.entries()) {
      if (this.isSpent) break;
      const smaller = await this.value(member, (each) => fails(build(entries.with(index, [key, each]))));
      entries[index] = [key, smaller];
    }
    return build(entries);
  }
}

/**
 * A smaller JSON value that still fails, given one that does. Each part keeps its JSON type. `fails` must return false
 * for a candidate that is no longer a fair input, such as a message without its method.
 */
export async function shrink<T>(value: T, fails: Fails<T>, limits: ShrinkLimits = {}): Promise<T> {
  return (await new Shrinker(limits).value(value, fails as Fails<unknown>)) as T;
}
