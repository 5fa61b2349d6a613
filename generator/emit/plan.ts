import { PLAN_SCHEMA, type Plan } from '../ir/plan.js';

/** The plan with each entry of its long tables on a line, so that a change makes a short diff. */
function printPlan(value: unknown, depth = 0): string {
  const flat = JSON.stringify(value);
  if (typeof value !== 'object' || value === null || flat.length < 200 || depth > 4) return flat;
  const margin = ' '.repeat(depth + 1);
  const entries = Object.entries(value).filter(([, member]) => member !== undefined);
  const lines = entries.map(
    ([key, member]) =>
      `${margin}${Array.isArray(value) ? '' : `${JSON.stringify(key)}: `}${printPlan(member, depth + 1)}`,
  );
  return `${flat[0]}\n${lines.join(',\n')}\n${margin.slice(1)}${flat.at(-1)}`;
}

/** The text of `mapping.json`. */
export function emitPlan(plan: Plan): string {
  return `${printPlan({ $schema: PLAN_SCHEMA, ...plan })}\n`;
}
