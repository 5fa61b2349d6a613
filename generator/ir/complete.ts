// Derives the rest of a plan from the planner's decisions, so that no emitter derives it in its own way.

import { FRAME_ERRORS, LIMITS, METADATA_KEYS, REASONS } from '../../spec/wire/constants.js';
import {
  constantOf,
  hasPlace,
  membersOf,
  type Fallback,
  type Fill,
  type MemberPlan,
  type Node,
  type RecordNode,
  type Scope,
} from './nodes.js';
import { PLAN_FORMAT, type Decisions, type Plan } from './plan.js';
import type { MethodRules } from './rules.js';

function methodRules({ methods, otherMethods }: Decisions): MethodRules {
  const ruleOf = ({ fate, reason }: Plan['otherMethods']): MethodRules[string] =>
    fate === 'refuse' ? { refuse: reason! } : fate === 'drop' ? { drop: reason! } : null;
  const other = ruleOf(otherMethods);
  const entries = methods.flatMap((method): [string, MethodRules[string]][] => {
    // If only the binding cannot send a method, the codec still accepts it, so that any recording can be encoded.
    const isLeftToOthers = method.fate === 'local' || (method.fate === 'refuse' && method.unsupportedFrom);
    if (isLeftToOthers && !other) return [];
    const rule =
      method.fate === 'local'
        ? { [method.kind === 'request' ? 'refuse' : 'drop']: method.reason! }
        : ruleOf(method);
    return rule || other ? [[method.name, rule as MethodRules[string]]] : [];
  });
  return Object.fromEntries(other ? [...entries, ['*', other]] : entries);
}

export function fillOf({ supply, zero, carriers }: MemberPlan): Fill | undefined {
  return supply ?? (zero === 'value' ? { value: carriers[0]!.zero } : undefined);
}

function fallbackOf(member: MemberPlan, scope: Scope, { rest }: RecordNode): Fallback | undefined {
  if (member.constant !== undefined || member.scope || member.implied) return undefined;
  if (member.rule) return 'rule';
  if (scope.others) return 'others';
  // A reader recognises the case by this member's field, so the member may not move to `rest`.
  const marksCase = hasPlace(member) && (member.mandatory || member.selects);
  return rest && !marksCase ? 'rest' : undefined;
}

function completeMember(member: MemberPlan, isTopLevel: boolean, dropsItems: boolean): void {
  const { carriers, zero, required, mandatory, supply } = member;
  const [first] = carriers;
  member.fill = fillOf(member);
  const inner = member.scope ? membersOf(member.scope).flatMap((each) => each.member.carriers) : [];
  // Without the object, a field that proto2 requires would be unset.
  if (!required && inner.some(({ field }) => field.required)) member.needed = true;
  if (!first) return;
  const isNeeded = mandatory || member.neverEmpty || (required && (zero === 'value' || member.selects));
  member.needed = (isNeeded && !supply) || undefined;
  if (!isNeeded && !supply) member.sentAs = member.absentAs ?? (zero === 'value' ? first.zero : undefined);
  if (member.fill && !mandatory) {
    const isPlainString = isTopLevel && zero === 'value' && first.item.as === 'string' && !first.collect;
    member.fromRest = isPlainString ? 'misfit' : 'any';
  }
  const isCollection = carriers.every(({ collect }) => collect === 'list' || collect === 'map');
  const canLoseAll = first.emptyIsAbsent || (isCollection && dropsItems);
  member.mayBeEmptied = (canLoseAll && zero !== undefined && zero !== 'value') || undefined;
}

function completeScope(scope: Scope, node: RecordNode, dropsItems: boolean): void {
  scope.fallback = scope.others ? 'others' : scope.unknown ? 'rule' : node.rest && 'rest';
  for (const member of scope.members) {
    member.fallback = fallbackOf(member, scope, node);
    completeMember(member, scope === node.scope, dropsItems);
    if (member.scope) completeScope(member.scope, node, dropsItems);
  }
}

function writeOrder({ scope, constants, wireOnly, groups, rest }: RecordNode): number[][] {
  const members = membersOf(scope).map(({ member }) => member);
  // `others` and `rest` receive what did not fit the other fields, so they are written last, as are the flattened
  // messages that hold them.
  const lasts = [...members.flatMap((member) => member.scope?.others?.field ?? []), ...(rest ? [rest] : [])];
  const lateness = (path: number[]): number =>
    lasts.findLastIndex((last) => path.every((number, index) => last.path[index] === number));
  const fields = [
    ...members.flatMap(({ carriers, flag, scope: inner }) => carriers[0]?.field ?? (inner && flag) ?? []),
    ...[...constants, ...wireOnly.filter(({ writes }) => writes !== undefined), ...groups].map(
      ({ field }) => field,
    ),
    ...lasts,
  ];
  return fields
    .map(({ path }) => ({ path, late: lateness(path) }))
    .sort((a, b) => a.path.length - b.path.length || a.late - b.late || a.path.at(-1)! - b.path.at(-1)!)
    .map(({ path }) => path);
}

function completeNodes(nodes: Node[]): void {
  const dropsItems = nodes.some(
    (node) => node.kind !== 'record' && node.excluded.some(({ fate }) => fate === 'drop'),
  );
  for (const node of nodes.filter((each) => each.kind !== 'cases')) {
    for (const each of node.wireOnly)
      if (each.writes !== undefined) each.writesAs = constantOf(each.field, each.writes).item;
    if (node.kind === 'record') {
      completeScope(node.scope, node, dropsItems);
      node.writeOrder = writeOrder(node);
    } else {
      const index = node.carriers.findIndex(({ zero }) => zero !== undefined);
      node.defaultCarrier = index === -1 ? undefined : index;
    }
  }
}

/** Adds what follows from the planner's decisions. Their nodes are completed in place. */
export function completePlan(decisions: Decisions & Pick<Plan, 'losses'>): Plan {
  if (decisions.encoding.kind === 'protobuf') completeNodes(Object.values(decisions.encoding.nodes));
  return {
    format: PLAN_FORMAT,
    ...decisions,
    methodRules: methodRules(decisions),
    limits: { ...LIMITS },
    frameErrors: FRAME_ERRORS,
    metadataKeys: { ...METADATA_KEYS },
    reasons: { ...REASONS },
  };
}
