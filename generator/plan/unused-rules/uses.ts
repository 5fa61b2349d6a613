// Indexes what each field and member does in the finished nodes. A rule that left no trace there does nothing.

import type protobuf from 'protobufjs';
import type { CaseRule } from '../../../spec/mapping.js';
import type { Planning } from '../protobuf/context.js';
import {
  carriersOf,
  membersOf,
  type Carrier,
  type MemberPlan,
  type RecordNode,
  type WireField,
  type WireOnly,
} from '../../ir/nodes.js';
import { addTo } from '../../read/collections.js';
import { fieldAt } from '../protobuf/fields.js';
import { spellPath } from '../protobuf/match/paths.js';

/** A table of rules for a message, or for one of its cases. */
export interface Layer {
  rule: CaseRule;
  /** The keys that lead to it in the mapping. */
  path: string[];
  /** Undefined under `'*'`. */
  message?: protobuf.Type;
  /** The MCP type, under `cases`. */
  type?: string;
}

/** One job of a field. */
export interface FieldUse {
  type: string;
  carrier?: Carrier;
  member?: MemberPlan;
  wireOnly?: WireOnly;
  isFlag?: boolean;
  isRelatedId?: boolean;
}

/** A member in one record. */
export interface MemberUse {
  node: RecordNode;
  member: MemberPlan;
  /** Its path, as rules spell it. */
  key: string;
  /** The rules that hold there, the most particular first. */
  layers: CaseRule[];
  /** The first field that carries it. */
  field?: protobuf.Field;
}

export class Uses {
  readonly members: MemberUse[] = [];
  /** The fields that a record drops or refuses. */
  readonly wireOnly: { field: protobuf.Field; fate: WireOnly['fate']; node: RecordNode }[] = [];
  private readonly byField = new Map<protobuf.Field | undefined, FieldUse[]>();

  constructor({ protos, nodes, rules }: Planning) {
    for (const node of Object.values(nodes)) {
      const message = protos.message(node.message)!;
      const note = (wire: WireField, use: Omit<FieldUse, 'type'>): void =>
        addTo(this.byField, fieldAt(message, wire), { ...use, type: node.type });
      if (node.kind === 'cases') {
        if (node.related) note(node.related.field, { isRelatedId: true });
        continue;
      }
      for (const wireOnly of node.wireOnly) {
        note(wireOnly.field, { wireOnly });
        const field = fieldAt(message, wireOnly.field);
        if (field && node.kind === 'record') this.wireOnly.push({ field, fate: wireOnly.fate, node });
      }
      for (const carrier of carriersOf(node)) note(carrier.field, { carrier });
      if (node.kind !== 'record') continue;
      const flattened = node.groups.map((group) => protos.message(group.message)!);
      const layers = rules.recordLayers(node, [message, ...flattened]);
      for (const { member, path } of membersOf(node.scope)) {
        const [first] = member.carriers;
        if (first) note(first.field, { member });
        if (member.flag) note(member.flag, { isFlag: true });
        const key = spellPath(path.slice(node.bare ? 1 : 0));
        this.members.push({ node, member, key, layers, field: first && fieldAt(message, first.field) });
      }
    }
  }

  of(field: protobuf.Field): FieldUse[] {
    return this.byField.get(field) ?? [];
  }
}

export function layersOf({ mapping, protos }: Planning): Layer[] {
  return Object.entries(mapping.messages ?? {}).flatMap(([name, rule]) => {
    const [path, message] = [['messages', name], protos.message(name)];
    const cases = Object.entries(rule.cases ?? {});
    return [
      { rule, path, message },
      ...cases.map(([type, inner]) => ({ rule: inner, path: [...path, 'cases', type], message, type })),
    ];
  });
}
