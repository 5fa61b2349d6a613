import type { TransportError } from '../../errors.js';
import { lossAt, refusedAt, type Loss, type Route } from '../codec.js';
import {
  difference,
  findPath,
  isObject,
  setMember,
  visit,
  type JsonObject,
  type JsonPath,
} from '../../json-value.js';
import { Traversal } from './traversal.js';
import { shortestFloat } from './scalars.js';

/** Points at `holder[key]`, or with no key at `holder` itself. Its JSON path is worked out only if it is reported. */
interface Pointer {
  holder: unknown;
  key?: string | number;
}

type PendingLoss = Pointer & { reason: string; becomes?: unknown };

function extend(path: JsonPath | undefined, { key }: Pointer): JsonPath {
  return key === undefined ? (path ?? []) : [...(path ?? []), key];
}

/**
 * Adds a member to `rest`, the object for members that no field carries, and returns that object.
 * With `parents`, it is nested: `keep(undefined, 'a', 1, 'params')` gives `{ params: { a: 1 } }`.
 */
export function keep(
  rest: JsonObject | undefined,
  key: string,
  value: unknown,
  ...parents: string[]
): JsonObject | undefined {
  if (value === undefined) return rest;
  rest ??= {};
  let holder = rest;
  for (const name of parents)
    holder = (Object.hasOwn(holder, name) ? holder[name] : (holder[name] = {})) as JsonObject;
  setMember(holder, key, value);
  return rest;
}

/**
 * Tracks each way in which the message being written would not arrive as it was sent. There are three.
 *
 * - A misfit is a value that its field would not give back exactly, such as `null` in a string field. The write
 *   returns false, and the caller tries a fallback: `rest`, or embedding the message. See `misfit`, `at` and `reject`.
 * - A refusal is a `refuse` rule of the mapping. It throws, so no fallback is tried. See `forbid`.
 * - A loss is a change that the mapping declares, such as a `drop`. Writing goes on, and `onLoss` hears of it at the
 *   end. See `lose` for a member, and `omit` for a whole value.
 *
 * Generated codecs call these methods, so the names cannot change.
 */
export class FidelityTracker extends Traversal {
  /** The whole message, from which paths are counted. */
  root: unknown;
  route: Route = 'typed';
  /** If set, the path of each loss is added to it, even when the context has no `onLoss`. */
  lost: JsonPath[] | undefined;
  protected readonly losses: PendingLoss[] = [];
  // The last misfit: why it was one, and where.
  private reason = '';
  private holder: unknown;
  private key: string | number | undefined;
  /** The reason given to `omit`, until the enclosing write records the loss. */
  private omission: string | undefined;

  /** The method that the message answers, if it is a response. */
  get answers(): string | undefined {
    return this.context.method;
  }

  /** Records why the value being written does not fit. The reason is shown only if no fallback takes the value. */
  misfit(reason: string): false {
    this.reason = reason;
    this.holder = undefined;
    return false;
  }

  /** Records that the last misfit was in `holder[key]`. Callers do this on the way out, and the innermost one counts. */
  at(holder: unknown, key: string | number): false {
    if (this.holder === undefined) {
      this.holder = holder;
      this.key = key;
    }
    return false;
  }

  /** Records a misfit of the member `holder[key]`: `misfit` and `at` in one. */
  reject(holder: unknown, key: string, reason: string): false {
    return this.misfit(reason) || this.at(holder, key);
  }

  /** Records that the member `holder[key]` is not the constant that the wire implies, such as "2.0" for `jsonrpc`. */
  expected(holder: unknown, key: string, constant: string): false {
    return this.reject(holder, key, `expected "${constant}"`);
  }

  /** Throws, because the mapping refuses `holder[key]`, or with no key the whole of `holder`. */
  forbid(holder: unknown, key: string | undefined, reason: string): never {
    throw this.refusal({ holder, key }, reason);
  }

  /** Records that the member `holder[key]` will arrive as `becomes`, or not at all. Returns `becomes`. */
  lose(holder: unknown, key: string, reason: string, becomes?: unknown): unknown {
    if ((this.lost ?? this.context.onLoss) && isObject(holder) && difference(holder[key], becomes)) {
      this.losses.push({ holder, key, reason, becomes });
    }
    return becomes;
  }

  /** Returns the nearest number that a float or integer field holds, and records the loss. Other values pass unchanged. */
  round(holder: unknown, key: string, reason: string, to: 'float' | 'integer'): unknown {
    const value = (holder as JsonObject)[key];
    if (typeof value !== 'number' || !Number.isFinite(Math.fround(value))) return value;
    const nearest = to === 'float' ? shortestFloat(Math.fround(value)) : Math.round(value) + 0;
    return this.lose(holder, key, reason, nearest);
  }

  /** Moves the last misfit from `copy`, a temporary object with some members of `original`, to `original`, which has a path. */
  atCopy(copy: unknown, original: unknown): false {
    if (this.holder === copy) this.holder = original;
    return false;
  }

  /** Drops the whole value being written, such as an audio block in a list of content. Its list or object leaves it out. */
  omit(reason: string): false {
    this.omission = reason;
    return this.misfit(reason);
  }

  /** If the write of `value` failed because of `omit`, records the loss and returns true. */
  protected takeOmission(value: unknown): boolean {
    if (this.omission === undefined) return false;
    this.losses.push({ holder: value, reason: this.omission });
    this.omission = undefined;
    return true;
  }

  /** The error for a message that no fallback could carry. It names the last misfit. */
  misfitError(): TransportError {
    const { holder, key } = this;
    return this.refusal(holder ? { holder, key } : { holder: this.root }, this.reason);
  }

  /** Calls `onLoss` for each loss, now that the write has succeeded, and lets go of the message. */
  protected reportLosses(): void {
    const { root } = this;
    this.root = this.holder = this.omission = undefined;
    if (this.losses.length === 0) return;
    const losses = this.losses.splice(0);
    if (!this.lost && !this.context.onLoss) return;
    const paths = new Map<unknown, JsonPath[]>(losses.map(({ holder }) => [holder, []]));
    visit(root, (value, path) => paths.get(value)?.push([...path]));
    const reports = new Map<string, Loss>();
    for (const loss of losses) {
      for (const path of paths.get(loss.holder)!) {
        const report = lossAt(extend(path, loss), loss.reason, loss.becomes);
        reports.set(report.path, report);
      }
    }
    for (const report of reports.values()) {
      this.lost?.push(report.steps);
      this.context.onLoss?.(report);
    }
  }

  private refusal(pointer: Pointer, reason: string): TransportError {
    const path = findPath(this.root, (value) => value === pointer.holder);
    return refusedAt(extend(path, pointer), reason);
  }
}
