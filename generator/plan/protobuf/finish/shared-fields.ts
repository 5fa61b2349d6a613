import type protobuf from 'protobufjs';
import { NO_MEMBER_HERE } from '../../../ir/constants.js';
import type { Planning } from '../context.js';
import type { MappedField } from '../match/mapped-fields.js';
import { childrenOf, nodesIn, recordsOf, valueFields, type Node } from '../../../ir/nodes.js';

// A message that is used in several places may have a field that carries a member in some of them, and none in others.

function placedFields(node: Node): string[] {
  if (node.kind === 'cases') return [];
  const others = [
    ...node.wireOnly,
    ...(node.constants ?? []),
    ...(node.kind === 'record' ? node.groups : []),
  ];
  return [...valueFields(node), ...others.map(({ field }) => field)].map(({ name }) => name);
}

/** By node that is the whole params or result of some method: that method's request, notification or result. */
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
    // An author who has written a rule for the field has at least seen it.
    isUnseen: part !== undefined && rule.json === undefined,
    shapes: (planning.shapes.get(field.parent as protobuf.Type) ?? []).filter(({ name }) => name === type),
  });
}

/** Finds each field that has no job in one use of its message. A frame that sets it there is refused, and the author is asked. */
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
    // The last case is the ordinary one, and so the one to name.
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
