// Reports a dropped or refused field whose *namesake*, the member of the same name, still travels as JSON. The author
// most likely meant to hold back the member too.

import { guardedArms } from '../protobuf/match/arms.js';
import type { Planning } from '../protobuf/context.js';
import type { MemberPlan } from '../../ir/nodes.js';
import { fitScalar } from '../protobuf/values/scalars.js';
import { plainName } from '../protobuf/fields.js';
import { hasFallback } from './patterns.js';
import type { Uses } from './uses.js';

/** A member that travels as JSON, while the field of its name is dropped or refused. */
export type Namesake = Uses['wireOnly'][number] & { member: MemberPlan };

/** The mapping must have no errors. Only then is a member with no field, rule or `supply` sure to travel as JSON. */
export function namesakesOf(planning: Planning, { wireOnly }: Uses): Namesake[] {
  const suppliedTravels = hasFallback(planning);
  const travels = ({ carriers, scope, constant, implied, rule, supply }: MemberPlan): boolean =>
    carriers.length === 0 && !(scope ?? constant ?? implied ?? rule) && (!supply || suppliedTravels);
  return wireOnly.flatMap(({ field, fate, node }) => {
    const { members } = node.scope;
    // The members of JSON-RPC itself are not a mapping's to hold back.
    if (members.some(({ name }) => name === 'jsonrpc')) return [];
    const member = members.find(({ name }) => plainName(name) === plainName(field.name));
    return member && travels(member) ? { field, fate, node, member } : [];
  });
}

/**
 * Whether the field's type suits the member. If it does not, the shared name is likely chance, and only a warning is
 * given.
 */
function couldCarry(planning: Planning, { field, member }: Namesake): boolean {
  const arms = guardedArms(planning.memberTypes.get(member) ?? { kind: 'any' });
  const has = (...kinds: string[]): boolean => arms.some(({ type }) => ['any', ...kinds].includes(type.kind));
  if (field.map) return has('map', 'object');
  if (field.repeated) return has('array');
  return field.resolvedType ? true : fitScalar(planning, field, {}, arms) !== undefined;
}

export function checkNamesakes(planning: Planning, namesakes: Namesake[]): void {
  const { rules, report } = planning;
  const unmarked = namesakes.filter(({ field, node }) => !rules.field(field, node.type).extension);
  for (const namesake of new Map(unmarked.map((each) => [each.field, each])).values()) {
    const { field, fate, node, member } = namesake;
    report.add('member-travels', rules.fieldPlace(field, fate, node.type), {
      ...planning.nameOf(field),
      member: member.name,
      fate,
      route: node.rest ? `in \`${node.rest.name}\`` : 'as JSON text',
      isHarmless: !couldCarry(planning, namesake),
    });
  }
}
