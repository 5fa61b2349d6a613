// Handles a field that carries a member in one use of its message and none in another, as `cursor` does in a request
// type that a paged and an unpaged RPC share.

import type protobuf from 'protobufjs';
import { NO_MEMBER_HERE } from '../../../../spec/wire/constants.js';
import type { Planning } from '../context.js';
import type { MappedField } from '../match/mapped-fields.js';
import { childrenOf, nodesIn, recordsOf, valueFields, type Node } from '../../../ir/nodes.js';

function placedFields(node: Node): string[] {
  if (node.kind === 'cases') return [];
  const others = [
    ...node.wireOnly,
    ...(node.constants ?? []),
    ...(node.kind === 'record' ? node.groups : []),
  ];
  return [...valueFields(node), ...others.map(({ field }) => field)].map(({ name }) => name);
}

/** For each node that is a method's whole params or result, a label such as "tools/list request". */
function wholeParts(nodes: Record<string, Node>): Map<string, string> {
  const parts = new Map<string, string>();
  for (const { type, scope } of recordsOf(nodes)) {
    if (!scope.members.some(({ name }) => name === 'jsonrpc')) continue;
    for (const { carriers } of scope.members.filter(({ name }) => name === 'params' || name === 'result'))
      for (const node of nodesIn(carriers)) parts.set(node, type);
  }
  return parts;
}

function askForFate(
  planning: Planning,
  { field, rule }: MappedField,
  type: string,
  part: string | undefined,
): void {
  planning.reportField('shared-field', field, {
    type,
    place: part === undefined ? type : `the ${part.replace(/^(.*) (\w+)$/, '$2 of $1')}`,
    // It is an error only if the field has no `json` rule, as the author may then have overlooked it.
    isUnseen: part !== undefined && rule.json === undefined,
    shapes: (planning.shapes.get(field.parent as protobuf.Type) ?? []).filter(({ name }) => name === type),
  });
}

/** Refuses a frame that sets such a field where it carries nothing, and asks the author for an `elsewhere` rule. */
export function settleSharedFields(planning: Planning): void {
  const { nodes, unplaced, usedFields, sideFields } = planning;
  const parts = wholeParts(nodes);
  const cases = new Set(
    Object.values(nodes).flatMap((node) => (node.kind === 'cases' ? childrenOf(node) : [])),
  );
  for (const [name, use] of Object.entries(nodes).filter(([each]) => !cases.has(each))) {
    const names = use.kind === 'cases' ? childrenOf(use) : [name];
    const placed = new Set(names.flatMap((each) => placedFields(nodes[each]!)));
    const asked = new Set<protobuf.Field>();
    // The last case is the most general, so the diagnostic names that one.
    for (const each of names.toReversed()) {
      const node = nodes[each]!;
      for (const mapped of unplaced.get(each) ?? []) {
        const { field, wire } = mapped;
        if (
          node.kind !== 'record' ||
          placed.has(wire.name) ||
          !usedFields.has(field) ||
          sideFields.has(field)
        )
          continue;
        node.wireOnly.push({ field: wire, fate: 'refuse', reason: NO_MEMBER_HERE });
        if (!asked.has(field)) askForFate(planning, mapped, node.type, parts.get(name));
        asked.add(field);
      }
    }
  }
}
