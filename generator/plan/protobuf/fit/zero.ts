// Decides what an unset field means: a zero, a default, or an absent member.

import { armsOf } from '../../../../runtime/mcp/catalogue/types.js';
import { difference } from '../../../../runtime/json-value.js';
import { reportUnlessFallback, type MemberClaims, type RecordSite } from './claims.js';
import type { Carrier, MemberPlan } from '../../../ir/nodes.js';
import { oneofOf } from '../fields.js';

/**
 * A peer reads an unset field with `[default = X]` as X. So if MCP's default differs, an absent member is sent as
 * MCP's. Only the author knows whether a peer that leaves the field unset means X, so a warning asks.
 */
export function planDefault(
  { planning }: RecordSite,
  { member, fields }: MemberClaims,
  plan: MemberPlan,
): void {
  const { field, rule } = fields[0]!;
  const carrier = plan.carriers[0]!;
  const written: unknown = field.options?.default;
  const { item } = carrier;
  const unset =
    item.as === 'enum'
      ? planning.enums[item.table]!.values.find(({ name }) => name === written)?.json
      : written;
  const isChoice = plan.carriers.length > 1 || field.required || oneofOf(field);
  if (isChoice || typeof unset !== typeof member.default || unset === member.default) return;
  plan.absentAs = member.default;
  if (rule.zero === 'value') [carrier.zero, plan.zero] = [unset, 'value'];
  if (rule.zero) return;
  const values = { unset: JSON.stringify(unset), default: JSON.stringify(member.default) };
  planning.reportField('other-default', field, { member: member.name, ...values });
}

export function planZero(
  site: RecordSite,
  { member, fields, isLifted }: MemberClaims,
  plan: MemberPlan,
): void {
  const { planning, layers } = site;
  const { field, rule } = fields[0]!;
  const [carrier] = plan.carriers as [Carrier];
  const isNested = ['message', 'struct', 'list-value'].includes(carrier.item.as) && !carrier.collect;
  if (rule.zero === 'absent' && isNested && plan.carriers.length === 1 && !plan.selects && !plan.mandatory) {
    Object.assign(carrier, { emptyIsAbsent: true, zero: carrier.item.as === 'list-value' ? [] : {} });
    plan.zero = 'absent';
    return;
  }
  const zero = plan.selects ? {} : plan.carriers[0]!.zero;
  if (plan.selects && (member.required || plan.carriers[0]!.item.as === 'json')) return;
  if (zero === undefined) return;
  const { minimum = 0 } = member.type as { minimum?: number };
  // An empty string is no value of an enum, nor an integer, so there it can only mean absent.
  const arms = armsOf(member.type);
  const isNoValue =
    zero === '' &&
    (arms.some((arm) => arm.kind === 'string' && arm.values?.includes('') === false) ||
      arms.every(({ kind }) => kind === 'integer'));
  if (plan.carriers.length > 1 || plan.flag || isLifted || isNoValue || (minimum > 0 && !member.required)) {
    plan.zero = 'exact';
    return;
  }
  const flips = member.default !== undefined && difference(member.default, zero) !== undefined;
  // If MCP's default is not zero, as for `destructiveHint`, a general `zero` rule is not enough: the field needs its
  // own.
  const general = flips ? undefined : planning.rules.zero(layers);
  // An error that lost the id 0 or "" would leave its request unanswered.
  const isErrorId = member.name === 'id' && general !== undefined && !minimum;
  const chosen = rule.zero ?? (member.required || isErrorId ? 'value' : general);
  const declared = plan.mandatory && member.required ? 'value' : chosen;
  plan.zero = (plan.selects || plan.supply) && declared ? 'absent' : (declared ?? 'exact');
  // A zero may not arrive as absent here, because without the member the value would be read as another arm.
  if (plan.mandatory && plan.zero === 'absent') plan.zero = 'exact';
  if (declared && flips) plan.absentAs = member.default;
  if (declared) return;
  const details = { member: member.name, zero: JSON.stringify(zero) };
  reportUnlessFallback(site, member, () => {
    if (!flips) planning.reportField('ambiguous-zero', field, details);
    else
      planning.reportField('unsafe-default', field, { ...details, default: JSON.stringify(member.default) });
  });
}
