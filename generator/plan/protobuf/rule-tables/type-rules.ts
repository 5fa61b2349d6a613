import type { Shape } from '../../../../runtime/mcp/catalogue/types.js';
import type { Planning } from '../context.js';
import { membersOf, scopesOf, type ExcludedArm, type Scope } from '../../../ir/nodes.js';
import type { Rule } from '../../../ir/rules.js';
import { addTo } from '../../../read/collections.js';

/** The first of `rules` if every one is a rule. A refusal goes before a drop. */
export function unanimous(rules: (Rule | undefined)[]): Rule | undefined {
  if (!rules.every((rule) => rule !== undefined)) return undefined;
  const found = rules.find(({ fate }) => fate === 'refuse') ?? rules[0];
  return found && { fate: found.fate, reason: found.reason };
}

/**
 * The rules for an MCP type in a place where no message of the proto stands for it: those on which all of its
 * messages agree or, if it has none, the patterns that name its members.
 */
export class TypeRules {
  /** By subject, the rules that no node has. */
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
