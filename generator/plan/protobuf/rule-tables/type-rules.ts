// Finds the rules for an MCP type in a place where it travels as JSON. They are the rules on which all the records for
// that type agree. If it has no record, they are the patterns that name its members.

import type { Shape } from '../../../../runtime/mcp/catalogue/types.js';
import type { Planning } from '../context.js';
import { membersOf, scopesOf, type ExcludedArm, type Scope } from '../../../ir/nodes.js';
import type { Rule } from '../../../ir/rules.js';
import { addTo } from '../../../read/collections.js';

/** One of `rules`, if none is missing. A `refuse` is preferred to a `drop`. */
export function unanimous(rules: (Rule | undefined)[]): Rule | undefined {
  if (!rules.every((rule) => rule !== undefined)) return undefined;
  const found = rules.find(({ fate }) => fate === 'refuse') ?? rules[0];
  return found && { fate: found.fate, reason: found.reason };
}

export class TypeRules {
  /** The rules that came from patterns and are in no node, by a subject such as `Tool.icons`. */
  readonly untyped = new Map<string, Rule>();
  private readonly planning: Planning;
  private readonly scopes = new Map<string, Scope[]>();
  private readonly excluded: ExcludedArm[] = [];

  constructor(planning: Planning) {
    this.planning = planning;
    for (const node of Object.values(planning.nodes)) {
      if (node.kind !== 'record') this.excluded.push(...node.excluded);
      else {
        for (const scope of scopesOf(node.scope)) addTo(this.scopes, scope.type, scope);
        this.excluded.push(...membersOf(node.scope).flatMap(({ member }) => member.excluded));
      }
    }
  }

  member({ name: type }: Shape, name: string): Rule | undefined {
    const scopes = this.scopes.get(type);
    if (!scopes) return this.byPattern(`${type}.${name}`);
    const plans = scopes.map(({ members }) => members.find((member) => member.name === name));
    return unanimous(
      plans.map((plan) => (plan?.carriers.length === 0 && !plan.supply ? plan.rule : undefined)),
    );
  }

  unknown({ name }: Shape): Rule | undefined {
    return unanimous(this.scopes.get(name)?.map(({ unknown }) => unknown) ?? []);
  }

  arm({ name }: Shape, union: string): Rule | undefined {
    if (this.scopes.has(name)) return undefined;
    return (
      unanimous(this.excluded.filter(({ arm }) => arm === name)) ?? this.byPattern(name, `${union}.${name}`)
    );
  }

  private byPattern(...subjects: string[]): Rule | undefined {
    const rule = this.planning.rules.namingPattern(...subjects);
    if (rule) this.untyped.set(subjects[0]!, rule);
    return rule;
  }
}
