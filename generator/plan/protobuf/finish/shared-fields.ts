import type protobuf from 'protobufjs';
import type { Planning } from '../context.js';
import type { Leaf } from '../match/mapped-fields.js';
import { REASONS } from '../../../ir/complete.js';
import { carriersOf, membersOf, type Node } from '../../../ir/nodes.js';

// A message that is used in several places may have a field that carries a member in some of them, and none in others.

function placedFields(node: Node): string[] {
  if (node.kind === 'cases') return [];
  const own =
    node.kind === 'record'
      ? [
          node.rest,
          ...node.groups.map(({ field }) => field),
          ...membersOf(node.scope).map(({ member }) => member.flag),
        ]
      : [];
  const fields = [...carriersOf(node), ...node.wireOnly, ...(node.constants ?? [])].map(({ field }) => field);
  return [...fields, ...own].flatMap((field) => field?.name ?? []);
}

/** By node that is the whole params or result of some method: that method's request, notification or result. */
function wholeParts(nodes: Record<string, Node>): Map<string, string> {
  const records = Object.values(nodes).filter((node) => node.kind === 'record');
  return new Map(
    records
      .filter(({ scope }) => scope.members.some(({ name }) => name === 'jsonrpc'))
      .flatMap(({ type, scope }) =>
        scope.members
          .filter(({ name }) => name === 'params' || name === 'result')
          .flatMap(({ carriers }) =>
            carriers.flatMap(({ item }) => (item.as === 'message' ? [[item.node, type] as const] : [])),
          ),
      ),
  );
}

function askForFate(planning: Planning, { field, rule }: Leaf, type: string, part: string | undefined): void {
  planning.report.add('shared-field', planning.protos.place(field), {
    ...planning.nameOf(field),
    type,
    place: part === undefined ? type : `the ${part.replace(/^(.*) (\w+)$/, '$2 of $1')}`,
    // An author who has written a rule for the field has at least seen it.
    isUnseen: part !== undefined && rule.json === undefined,
    shapes: (planning.shapes.get(field.parent as protobuf.Type) ?? []).filter(({ name }) => name === type),
  });
}

/** Finds each field that has no job in one use of its message. A frame that sets it there is refused, and the author is asked. */
export function settleSharedFields(planning: Planning): void {
  const { nodes, unplaced, employed, sideFields } = planning;
  const parts = wholeParts(nodes);
  const cases = new Set(
    Object.values(nodes).flatMap((node) =>
      node.kind === 'cases' ? node.cases.map((each) => each.node) : [],
    ),
  );
  for (const [name, use] of Object.entries(nodes).filter(([each]) => !cases.has(each))) {
    const names = use.kind === 'cases' ? use.cases.map((each) => each.node) : [name];
    const placed = new Set(names.flatMap((each) => placedFields(nodes[each]!)));
    const asked = new Set<protobuf.Field>();
    // The last case is the ordinary one, and so the one to name.
    for (const each of names.toReversed()) {
      const node = nodes[each]!;
      for (const leaf of unplaced.get(each) ?? []) {
        const { field, wire } = leaf;
        if (node.kind !== 'record' || placed.has(wire.name) || !employed.has(field) || sideFields.has(field))
          continue;
        node.wireOnly.push({ field: wire, fate: 'refuse', reason: REASONS.noMember });
        if (!asked.has(field)) askForFate(planning, leaf, node.type, parts.get(name));
        asked.add(field);
      }
    }
  }
}
