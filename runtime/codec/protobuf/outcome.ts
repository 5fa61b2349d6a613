import { TransportError } from '../../errors.js';
import type { Loss, Route } from '../codec.js';
import {
  difference,
  findPath,
  formatPath,
  isObject,
  setMember,
  visit,
  type JsonObject,
  type JsonPath,
} from '../../json-value.js';
import { Pass } from './pass.js';
import { shortestFloat } from './scalars.js';

/** A value is pointed at by its holder, so that no path is built until one is needed. */
interface Place {
  holder: unknown;
  key?: string | number;
}

type PendingLoss = Place & { reason: string; becomes?: unknown };

function extend(path: JsonPath | undefined, { key }: Place): JsonPath {
  return key === undefined ? (path ?? []) : [...(path ?? []), key];
}

/** Adds a member to a `rest`. With `scope`, it goes inside the nested object of that path. */
export function keep(
  rest: JsonObject | undefined,
  key: string,
  value: unknown,
  ...scope: string[]
): JsonObject | undefined {
  if (value === undefined) return rest;
  rest ??= {};
  let holder = rest;
  for (const name of scope)
    holder = (Object.hasOwn(holder, name) ? holder[name] : (holder[name] = {})) as JsonObject;
  setMember(holder, key, value);
  return rest;
}

/** What became of the message being written: its route, its declared losses, or why it does not fit. */
export class Outcome extends Pass {
  root: unknown;
  route: Route = 'typed';
  /** Given where the caller needs the paths of the losses, whether or not anyone observes them. */
  lost: JsonPath[] | undefined;
  protected readonly losses: PendingLoss[] = [];
  private reason = '';
  private holder: unknown;
  private key: string | number | undefined;
  private omission: string | undefined;

  /** The method that the message answers, if it is a response. */
  get answers(): string | undefined {
    return this.context.method;
  }

  /** Notes why the value in hand does not fit. Something further out may still carry it. */
  misfit(reason: string): false {
    this.reason = reason;
    this.holder = undefined;
    return false;
  }

  /** Notes where the last misfit was, unless a deeper place is already known. */
  at(holder: unknown, key: string | number): false {
    if (this.holder === undefined) {
      this.holder = holder;
      this.key = key;
    }
    return false;
  }

  reject(holder: unknown, key: string, reason: string): false {
    return this.misfit(reason) || this.at(holder, key);
  }

  /** A declared refusal, which no fallback overrides. */
  forbid(holder: unknown, key: string | undefined, reason: string): never {
    throw this.refusal({ holder, key }, reason);
  }

  /** A declared loss: the member arrives as `becomes`, or not at all. Returns `becomes`. */
  lose(holder: unknown, key: string, reason: string, becomes?: unknown): unknown {
    if ((this.lost ?? this.context.onLoss) && isObject(holder) && difference(holder[key], becomes)) {
      this.losses.push({ holder, key, reason, becomes });
    }
    return becomes;
  }

  /** The nearest number that a float or an integer field holds, as a declared loss. Anything else is returned as it is. */
  round(holder: unknown, key: string, reason: string, to: 'float' | 'integer'): unknown {
    const value = (holder as JsonObject)[key];
    if (typeof value !== 'number' || !Number.isFinite(Math.fround(value))) return value;
    return this.lose(
      holder,
      key,
      reason,
      to === 'float' ? shortestFloat(Math.fround(value)) : Math.round(value) + 0,
    );
  }

  /** As `at`, after a misfit in `copy`, which holds some of the members of `original`. */
  atCopy(copy: unknown, original: unknown): false {
    if (this.holder === copy) this.holder = original;
    return false;
  }

  /** A declared loss of the whole value in hand, which its list or holder then leaves out. */
  omit(reason: string): false {
    this.omission = reason;
    return this.misfit(reason);
  }

  protected acceptOmission(value: unknown): boolean {
    if (this.omission === undefined) return false;
    this.losses.push({ holder: value, reason: this.omission });
    this.omission = undefined;
    return true;
  }

  /** The error for a message that nothing could carry. */
  lastMisfit(): TransportError {
    return this.refusal(
      { holder: this.holder ?? this.root, key: this.holder ? this.key : undefined },
      this.reason,
    );
  }

  /** Tells the context's observer of each loss, and forgets the message. */
  conclude(): void {
    const { root } = this;
    this.root = this.holder = undefined;
    if (this.losses.length === 0) return;
    const losses = this.losses.splice(0);
    if (!this.lost && !this.context.onLoss) return;
    const paths = new Map<unknown, JsonPath[]>(losses.map(({ holder }) => [holder, []]));
    visit(root, (value, path) => paths.get(value)?.push([...path]));
    const reports = new Map<string, Loss>();
    for (const loss of losses) {
      for (const path of paths.get(loss.holder)!) {
        const steps = extend(path, loss);
        const text = formatPath(steps);
        reports.set(text, { path: text, steps, reason: loss.reason, becomes: loss.becomes });
      }
    }
    for (const report of reports.values()) {
      this.lost?.push(report.steps);
      this.context.onLoss?.(report);
    }
  }

  private refusal(place: Place, reason: string): TransportError {
    const path = findPath(this.root, (value) => value === place.holder);
    return new TransportError('refused', reason, { path: formatPath(extend(path, place)) });
  }
}
