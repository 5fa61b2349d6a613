import { MAX_DEPTH, tooDeep } from '../../limits.js';
import type { Context } from '../codec.js';

/** A level of JSON takes at most three of protobuf, in a Struct. */
const MAX_WIRE_DEPTH = 3 * MAX_DEPTH + 32;

/** While wire and text each nest less than this, the whole message is surely within the limit. */
const SHALLOW = 32;

/** What reading and writing one message share: its context, and a watch on how deep it goes. */
export class Pass {
  context: Context = { from: 'client' };
  /** The revision assumed where the context names none. */
  newestRevision = '';
  depth = 0;
  /** Whether the whole message needs measuring against the nesting limit. */
  mayBeTooDeep = false;

  descend(): void {
    if (++this.depth < SHALLOW) return;
    if (this.depth > MAX_WIRE_DEPTH) throw tooDeep();
    this.mayBeTooDeep = true;
  }

  noteDepth(depth: number): void {
    if (depth >= SHALLOW) this.mayBeTooDeep = true;
  }

  /** `value` in the given revisions, and nothing in others. */
  during(revisions: string[], value: unknown): unknown {
    return revisions.includes(this.context.revision ?? this.newestRevision) ? value : undefined;
  }
}
