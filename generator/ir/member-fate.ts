// Answers whether a member of a message is carried, dropped or refused, by walking a plan's nodes.

import { childrenOf, holdsFreeForm, type Carrier, type Node, type Scope } from './nodes.js';

/** `none` is a member with neither a field nor a rule, which travels only if its whole message is embedded. */
export type MemberFate = 'carried' | 'drop' | 'refuse' | 'none';

const BEST_FIRST: MemberFate[] = ['carried', 'drop', 'refuse', 'none'];

function best(fates: MemberFate[]): MemberFate {
  return BEST_FIRST.find((fate) => fates.includes(fate)) ?? 'none';
}

/**
 * The fate of the member at `path`, such as `['result', 'contents', '*', 'uri']`, where `*` is any item of a list or
 * map. If the nodes `roots` differ, the most favourable fate is returned.
 */
export function memberFate(nodes: Record<string, Node>, roots: string[], path: string[]): MemberFate {
  const inCarrier = (carrier: Carrier, steps: string[]): MemberFate => {
    const { item, collect } = carrier;
    const inner = collect && steps[0] === '*' ? steps.slice(1) : steps;
    if (inner.length === 0 || holdsFreeForm(carrier)) return 'carried';
    return item.as === 'message' ? memberFate(nodes, [item.node], inner) : 'none';
  };
  const inScope = (scope: Scope, [name, ...steps]: string[], hasRest: boolean): MemberFate => {
    const member = scope.members.find((each) => each.name === name);
    if (member?.scope) return steps.length === 0 ? 'carried' : inScope(member.scope, steps, hasRest);
    if (member?.carriers.length) return best(member.carriers.map((carrier) => inCarrier(carrier, steps)));
    const rule = member ? member.rule : scope.unknown;
    return rule?.fate ?? (member?.supply ? 'drop' : hasRest || scope.others ? 'carried' : 'none');
  };
  return best(
    roots.map((name) => {
      const node = nodes[name]!;
      if (node.kind === 'record') return inScope(node.scope, path, node.rest !== undefined);
      if (node.kind === 'either') return best(node.carriers.map((carrier) => inCarrier(carrier, path)));
      return memberFate(nodes, childrenOf(node), path);
    }),
  );
}
