import type { CasesNode } from '../../../generator/ir/nodes.js';
import { memberAt } from '../../mcp/message.js';
import { passes, type EncodedField } from './fields.js';

// An envelope may have thousands of cases. Trying each for every input would make the checks take quadratic time.

/** Gives, in order, the cases that need one of these keys, and those that need none. */
type Shortlist = (keys: unknown[]) => number[];

function shortlist(order: number[], keysNeededBy: (index: number) => unknown[] | undefined): Shortlist {
  const places = new Map<unknown, number[]>();
  const always: number[] = [];
  for (const [place, index] of order.entries()) {
    const keys = keysNeededBy(index);
    if (!keys) always.push(place);
    for (const key of new Set(keys)) places.set(key, [...(places.get(key) ?? []), place]);
  }
  return (keys) =>
    [...always, ...keys.flatMap((key) => places.get(key) ?? [])]
      .sort((a, b) => a - b)
      .map((place) => order[place]!);
}

/** Only a cache: a plan does not change. */
const shortlists = new WeakMap<CasesNode, { byMethod: Shortlist; byField: Shortlist }>();

function shortlistsOf(node: CasesNode): { byMethod: Shortlist; byField: Shortlist } {
  const { cases, readOrder } = node;
  if (!shortlists.has(node)) {
    const byMethod = shortlist([...cases.keys()], (index) => {
      const { equals } = cases[index]!.guard ?? {};
      return equals?.member === 'method' ? equals.values : undefined;
    });
    const byField = shortlist(readOrder, (index) => {
      const { wire } = cases[index]!;
      return wire.test === 'has' && wire.field.path.length > 0 ? [wire.field.path[0]] : undefined;
    });
    shortlists.set(node, { byMethod, byField });
  }
  return shortlists.get(node)!;
}

/** The indexes of the cases whose guards may hold of a value, in the order in which a writer tries them. */
export function casesToTry(node: CasesNode, value: unknown): number[] {
  return shortlistsOf(node).byMethod([memberAt(value, 'method')]);
}

/** The index of the case that a reader takes. */
export function caseFor(node: CasesNode, fields: EncodedField[]): number | undefined {
  const candidates = shortlistsOf(node).byField(fields.map(({ number }) => number));
  return candidates.find((index) => passes(node.cases[index]!.wire, fields));
}
