// Converts a mapping.json of an earlier format to the current one.

import { constantOf, type WireField } from './nodes.js';
import { PLAN_FORMAT, type Decisions, type Plan } from './plan.js';
import { completePlan } from './complete.js';

function addCardinalities(value: unknown): void {
  if (typeof value !== 'object' || value === null) return;
  Object.values(value).forEach(addCardinalities);
  const field = value as Partial<WireField>;
  if (!Array.isArray(field.path) || typeof field.type !== 'string') return;
  if (field.type.startsWith('repeated ')) field.cardinality = 'list';
  else if (field.type.startsWith('map<')) field.cardinality = 'map';
}

/** Format 1 left out what follows from the rest, and gave a field's cardinality only in the text of its type. */
function fromFormat1(published: object): Plan {
  const draft = structuredClone(published) as Decisions & Pick<Plan, 'losses'> & { format?: number };
  delete draft.format;
  [draft.encoding, draft.binding].forEach(addCardinalities);
  for (const node of draft.encoding.kind === 'protobuf' ? Object.values(draft.encoding.nodes) : [])
    if (node.kind !== 'cases')
      node.constants &&= node.constants.map(({ field, value }) => constantOf(field, value));
  return completePlan(draft);
}

/** The contents of a `mapping.json` of any released format, in today's. */
export function migratePlan(published: object): Plan {
  const { format } = published as { format?: unknown };
  if (format === PLAN_FORMAT) return published as Plan;
  if (format === 1) return fromFormat1(published);
  throw new Error(
    typeof format === 'number' && format > PLAN_FORMAT
      ? `it has format ${format}, which needs a newer omcp-mapgen`
      : 'it has no known `format`',
  );
}
