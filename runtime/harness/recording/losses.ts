import type { Loss } from '../../codec/codec.js';
import { count } from '../../count.js';

const MOST_KINDS = 200;

export interface CountedLoss {
  /** With `[*]` for any item. */
  path: string;
  reason: string;
  times: number;
}

export function describeLoss({ path, reason, times }: CountedLoss): string {
  return `declared loss, ${count(times, 'time')}, at ${path}: ${reason}`;
}

/** Counts declared losses by place and reason, in bounded memory. */
export class LossTally {
  private readonly kinds = new Map<string, CountedLoss>();
  private readonly others = { path: 'other paths', reason: 'too many kinds to list', times: 0 };

  readonly note = (loss: Loss): void => {
    const path = loss.path.replace(/\[\d+\]/g, '[*]');
    const key = `${path}: ${loss.reason}`;
    if (!this.kinds.has(key) && this.kinds.size < MOST_KINDS)
      this.kinds.set(key, { path, reason: loss.reason, times: 0 });
    (this.kinds.get(key) ?? this.others).times++;
  };

  list(): CountedLoss[] {
    return [...this.kinds.values(), this.others].filter(({ times }) => times > 0);
  }
}
