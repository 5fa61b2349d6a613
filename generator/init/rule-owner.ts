// Finds the record whose rules decide about a value in a message, so that `init` knows where to write a `drop`.

import type { JsonPath } from '../../runtime/json-value.js';
import type { Carrier, Node, RecordNode, Scope } from '../ir/nodes.js';

export interface RuleOwner {
  node: RecordNode;
  /** Within the node: the member, or the object that has the unknown one. */
  path: string[];
  isUnknown: boolean;
}

/** The innermost record that holds the value at `steps`. */
export function ruleOwnerOf(
  nodes: Record<string, Node>,
  roots: string[],
  steps: JsonPath,
): RuleOwner | undefined {
  type Found = RuleOwner & { left: number };
  const inScope = (node: RecordNode, scope: Scope, [name, ...rest]: JsonPath, path: string[]): Found[] => {
    const member = scope.members.find((each) => each.name === name);
    if (!member) return [{ node, path, isUnknown: true, left: rest.length + 1 }];
    const here = [...path, member.name];
    if (member.scope && rest.length > 0) return inScope(node, member.scope, rest, here);
    return [
      { node, path: here, isUnknown: false, left: rest.length + 1.5 },
      ...inCarriers(member.carriers, rest),
    ];
  };
  const inCarriers = (carriers: Carrier[], rest: JsonPath): Found[] =>
    carriers.flatMap(({ item, collect }) =>
      item.as === 'message' ? inNode(item.node, collect ? rest.slice(1) : rest) : [],
    );
  const inNode = (name: string, rest: JsonPath): Found[] => {
    const node = nodes[name]!;
    if (rest.length === 0) return [];
    if (node.kind === 'record') return inScope(node, node.scope, rest, []);
    return node.kind === 'either'
      ? inCarriers(node.carriers, rest)
      : node.cases.flatMap((each) => inNode(each.node, rest));
  };
  return roots
    .flatMap((root) => inNode(root, steps))
    .sort((a, b) => b.left - a.left)
    .at(-1);
}
