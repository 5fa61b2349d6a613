import {
  carriersOf,
  type Carrier,
  type Case,
  type Constant,
  type MemberPlan,
  type Node,
  type WireField,
  type WireOnly,
} from './nodes.js';
import type { Plan } from './plan.js';
import { envelopeNodes } from './reach.js';
import { WireType } from './protobuf.js';
import type { Rule } from './rules.js';

// What follows from the nodes of a plan, and what a codec in any language must therefore do alike.

/** What a rule does to a member. Dropping a member that marks its union arm would change the arm, so that is refused. */
export function fateOf({ mandatory }: MemberPlan, { fate }: Rule): Rule['fate'] {
  return mandatory ? 'refuse' : fate;
}

/** Whether a frame is malformed if it has no field for the member, and the member has no `fill`. */
export function mustBeOnWire({ mandatory, selects, required }: MemberPlan): boolean | undefined {
  return mandatory || (selects && required);
}

/** Whether a reader takes a field that is set to zero, or to an empty message, for no value. */
export function skipsZero({ field, emptyIsAbsent }: Carrier, member?: MemberPlan): boolean | undefined {
  return !field.presence || emptyIsAbsent || (member?.selects && !member.required);
}

/** Whether the member's field can give `null`, which is a value, and must not be replaced by the member's `fill`. */
export function mayReadNull({ carriers }: MemberPlan): boolean {
  const nullable = ['json', 'text-or-json', 'value', 'null', 'message'];
  return !carriers[0]?.collect && carriers.some(({ item }) => nullable.includes(item.as));
}

/** An optional object that shows on the wire only through its members. If it writes none, it would read as absent. */
export function mayVanish({ scope, required, flag }: MemberPlan): boolean {
  return scope !== undefined && !scope.others && !required && !flag;
}

/** The wire types in which a reader recognizes a field that it drops or refuses. A list may be packed or not. */
export function wireTypesOf({ wireType, cardinality }: WireField): number[] {
  return cardinality === 'list'
    ? [wireType, WireType.varint, WireType.fixed64, WireType.fixed32]
    : [wireType];
}

/** Where to look in a frame that does not decode: the fields for its id, and the field for the message as JSON text. */
export function identifiers(envelope: Node, nodes: Record<string, Node>): { ids: Carrier[]; text?: Carrier } {
  const cases = envelope.kind === 'cases' ? envelope.cases.map(({ node }) => nodes[node]!) : [];
  const members = cases.flatMap((each) => (each.kind === 'record' ? each.scope.members : []));
  const ids = members.flatMap(({ name, carriers }) => (name === 'id' ? carriers : []));
  return {
    ids: [...new Map(ids.map((id) => [id.field.name, id])).values()],
    text: cases.flatMap(carriersOf).find(({ embeds, item }) => embeds && item.as === 'json'),
  };
}

/** The constants that a writer sets and a reader ignores. */
export function ignoredConstants(wireOnly: WireOnly[]): Constant[] {
  return wireOnly.flatMap(({ field, writes, writesAs }) =>
    writesAs ? [{ field, value: writes!, item: writesAs }] : [],
  );
}

/** Members that are in one `oneof`, and so cannot both be present. */
export function rivalMembers(members: MemberPlan[]): MemberPlan[][] {
  const byOneof = new Map<string, Set<MemberPlan>>();
  for (const member of members) {
    for (const { oneof, path } of [
      ...member.carriers.map(({ field }) => field),
      ...(member.flag ? [member.flag] : []),
    ]) {
      const key = `${path.slice(0, -1).join()} ${oneof}`;
      if (oneof) byOneof.set(key, (byOneof.get(key) ?? new Set<MemberPlan>()).add(member));
    }
  }
  return [...byOneof.values()].filter(({ size }) => size > 1).map((rivals) => [...rivals]);
}

export function isChildOf(field: WireField, parent: number[]): boolean {
  return (
    field.path.length === parent.length + 1 && parent.every((number, index) => field.path[index] === number)
  );
}

/** The cases of all the envelopes, by node. A bare message has no test. */
export function envelopeCases(plan: Plan): Map<string, Case | undefined> {
  const { encoding } = plan;
  if (encoding.kind !== 'protobuf') return new Map();
  return new Map(
    envelopeNodes(plan).flatMap((name): [string, Case | undefined][] => {
      const node = encoding.nodes[name]!;
      return node.kind === 'cases'
        ? node.readOrder.map((index) => [node.cases[index]!.node, node.cases[index]])
        : [[name, undefined]];
    }),
  );
}

/** The names of the enum tables that these fields use. */
export function enumsIn(carriers: Carrier[]): string[] {
  return [...new Set(carriers.flatMap(({ item }) => (item.as === 'enum' ? [item.table] : [])))];
}
