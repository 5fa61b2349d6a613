// Decides what a reader does when a peer's newer .proto has another enum value, or another kind of list item.

import { UNKNOWN_ENUM_VALUE } from '../../../../spec/wire/constants.js';
import type { Planning } from '../context.js';
import { membersOf, recordsOf, type MemberPlan } from '../../../ir/nodes.js';

/** The reason for dropping a member whose enum value is unknown. Undefined if the frame is to be refused instead. */
function unknownValue(
  { rule, required, mandatory, supply, absentAs, zero }: MemberPlan,
  skipsUnknown: boolean,
): string | undefined {
  // If an absent member reads as some value, dropping would turn the unknown value into that one.
  if (mandatory || supply || absentAs !== undefined || zero === 'value') return undefined;
  if (rule) return rule.fate === 'drop' ? rule.reason : undefined;
  return skipsUnknown && !required ? UNKNOWN_ENUM_VALUE : undefined;
}

export function planEvolution({ nodes, mapping }: Planning): void {
  const skipsUnknown = mapping.unknownFields === 'drop';
  for (const { member } of recordsOf(nodes).flatMap(({ scope }) => membersOf(scope))) {
    if (member.carriers.some(({ item }) => item.as === 'enum'))
      member.unknownValue = unknownValue(member, skipsUnknown);
    for (const carrier of skipsUnknown ? member.carriers : []) {
      const item =
        carrier.collect === 'list' && carrier.item.as === 'message' ? nodes[carrier.item.node] : undefined;
      if (item && item.kind !== 'record') carrier.skipsNewKinds = item.message;
    }
  }
}
