import { MAX_DEPTH, tooDeep } from '../../limits.js';
import type { Context } from '../codec.js';

/** One level of JSON takes at most three levels of protobuf, as it does in a Struct. */
const MAX_WIRE_DEPTH = 3 * MAX_DEPTH + 32;

/** While the protobuf and each JSON text in it nest less than this, the message is surely within `MAX_DEPTH`. */
const SHALLOW = 32;

/** One trip through a message, by a reader or a writer: the context of the message, and how deeply it nests. */
export class Traversal {
  context: Context = { from: 'client' };
  /** The revision assumed where the context names none. */
  newestRevision = '';
  depth = 0;
  /** Set once the nesting is deep enough that the caller must measure the whole message. Most messages skip that walk. */
  mayBeTooDeep = false;

  descend(): void {
    if (++this.depth < SHALLOW) return;
    if (this.depth > MAX_WIRE_DEPTH) throw tooDeep();
    this.mayBeTooDeep = true;
  }

  /** Takes the depth of a JSON text inside the message. */
  noteDepth(depth: number): void {
    if (depth >= SHALLOW) this.mayBeTooDeep = true;
  }

  /** Returns `value` if one of `revisions` is in use, and otherwise undefined. */
  during(revisions: string[], value: unknown): unknown {
    return revisions.includes(this.context.revision ?? this.newestRevision) ? value : undefined;
  }
}
