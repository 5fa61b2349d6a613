// Removes the rule tables that lead to no rule, so that a codec walks only the parts of a message that have one.

import type { RuleTablePlan } from '../../../ir/nodes.js';
import type { RuleCase } from '../../../ir/rules.js';

function tablesIn({ cases = [], members = [], values }: RuleTablePlan): string[] {
  return [...cases, ...members, { table: values }].flatMap(({ table }) => table ?? []);
}

export function pruneTables(all: Map<string, RuleTablePlan>, roots: string[]): Record<string, RuleTablePlan> {
  const acts = (entry: RuleCase & { supplied?: string }): boolean =>
    (entry.rule ?? entry.supplied) !== undefined;
  const useful = new Set<string>();
  for (let size = -1; size !== useful.size;) {
    size = useful.size;
    for (const [name, table] of all) {
      const { cases = [], members = [], unknown } = table;
      if (unknown || [...cases, ...members].some(acts) || tablesIn(table).some((each) => useful.has(each)))
        useful.add(name);
    }
  }
  // A table that only leads to one other is left out.
  const resolve = (name: string | undefined): string | undefined => {
    if (name === undefined || !useful.has(name)) return undefined;
    const [only, second] = all.get(name)!.cases ?? [];
    return only && !second && !only.guard && !only.rule && only.table !== name ? resolve(only.table) : name;
  };
  const kept = <T extends RuleCase>(entries: T[] = []): T[] | undefined => {
    const left = entries
      .map((entry) => ({ ...entry, table: resolve(entry.table) }))
      .filter((entry) => entry.table ?? acts(entry));
    return left.length > 0 ? left : undefined;
  };
  const tables: Record<string, RuleTablePlan> = {};
  const reached = new Set(roots.filter((root) => useful.has(root)));
  for (const name of reached) {
    const { cases, members, unknown, values } = all.get(name)!;
    tables[name] = { cases: kept(cases), members: kept(members), unknown, values: resolve(values) };
    for (const inner of tablesIn(tables[name])) reached.add(inner);
  }
  return tables;
}
