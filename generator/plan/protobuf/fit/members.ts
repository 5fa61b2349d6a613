// Gives each member of an object its fate: fields, a supplied value, `rest`, or a `drop` or `refuse`.

import { armsOf, typeName, type Shape, type Type } from '../../../../runtime/mcp/catalogue/types.js';
import { mergedShape } from '../match/arms.js';
import { fitValue } from './carriers.js';
import {
  noClaims,
  reportUnlessFallback,
  type ObjectClaims,
  type MemberClaims,
  type RecordSite,
} from './claims.js';
import type { MappedField } from '../match/mapped-fields.js';
import type { Carrier, MemberPlan, Scope } from '../../../ir/nodes.js';
import { WireType } from '../../../../spec/wire/protobuf.js';
import { spellPath } from '../match/paths.js';
import { UNKNOWN } from '../rules.js';
import { hasRequired, isSingular, oneofOf, wellKnown, wireTypeName } from '../fields.js';
import { planDefault, planZero } from './zero.js';

const JSON_KINDS: Partial<Record<Type['kind'], string>> = {
  const: 'string',
  integer: 'number',
  map: 'object',
  shape: 'object',
};

function hasJsonType(value: unknown, type: Type): boolean {
  const its = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  return armsOf(type).some(({ kind }) => kind === 'any' || (JSON_KINDS[kind] ?? kind) === its);
}

function planFields(
  site: RecordSite,
  claims: MemberClaims,
  plan: MemberPlan,
  owner: Shape,
  key: string,
): void {
  const { planning, name, message, layers, target } = site;
  const { member, fields } = claims;
  const first = fields[0]!;
  const parentOf = ({ wire }: MappedField): string => wire.path.slice(0, -1).join();
  const stray = fields.find(
    (mapped) => mapped !== first && (parentOf(mapped) !== parentOf(first) || mapped.selects || first.selects),
  );
  if (stray || claims.scope) {
    const help = 'point one of them at another member with `json`, or mark it `refuse`';
    planning.invalidField(
      (stray ?? first).field,
      `carries \`${key}\`, which another field also carries or reaches into`,
      help,
    );
  }
  plan.selects =
    first.selects && first.wire.wireType === WireType.delimited && first.wire.presence ? true : undefined;
  const droppable = !plan.selects && !plan.mandatory && !first.field.required;
  const valueSite = { node: name, message, layers, droppable, partial: target.partial === key };
  const { carriers, excluded, narrow } = fitValue(planning, fields, member.type, valueSite);
  // An enum for `method` is not narrow for lacking a method: plan/methods.ts gives that method its own fate.
  Object.assign(plan, {
    carriers,
    excluded,
    narrow: claims.isExtension || key === 'method' ? undefined : narrow,
  });
  if (carriers.length === 0) return;
  for (const { item } of carriers)
    if (member.dormant && item.as === 'message') planning.markDormant(name, item.node);
  const canBeEmpty = ['message', 'json', 'struct'].includes(carriers[0]!.item.as);
  if (!member.required && !canBeEmpty) plan.selects = undefined;
  if ((first.selects && !plan.selects) || fields.some(({ field }) => field.required)) plan.mandatory = true;
  if (plan.selects && !member.required && hasRequired(first.field)) plan.neverEmpty = true;
  if (first.rule.as === 'rounded') plan.rounded = carriers[0]!.item.as === 'float' ? 'float' : 'integer';
  planZero(site, claims, plan);
  planDefault(site, claims, plan);
  if (!plan.narrow || plan.rule) return;
  const details = {
    message: planning.shortName(message),
    field: `${planning.shortName(first.field.parent!)}.${first.field.name}`,
    wire: wireTypeName(first.field),
    allowed: plan.narrow,
    type: owner.name,
    member: key,
    isLosable: member.losable === true && !member.needed,
  };
  reportUnlessFallback(site, member, () =>
    planning.report.add('narrow-field', planning.protos.place(first.field), details),
  );
}

/**
 * The JSON field for an object of which some members have their own fields, as `_meta` has beside
 * `_meta.progressToken`.
 */
function planOthers(site: RecordSite, { member, fields }: MemberClaims): Carrier | undefined {
  const [mapped] = fields;
  const holdsJson =
    mapped &&
    isSingular(mapped.field) &&
    (['string', 'bytes'].includes(mapped.field.type) || wellKnown(mapped.field.resolvedType) === 'Struct');
  if (!holdsJson || fields.length > 1 || mapped.selects || oneofOf(mapped.field) || !mergedShape(member.type))
    return undefined;
  const { planning, name, message, layers } = site;
  const valueSite = { node: name, message, layers, droppable: false };
  return fitValue(planning, fields, { kind: 'object' }, valueSite).carriers[0];
}

function planMember(
  site: RecordSite,
  claims: MemberClaims,
  owner: Shape,
  path: string[],
): MemberPlan | undefined {
  const { planning, node, layers, message, target } = site;
  const { rules } = planning;
  const { member, fields, flag } = claims;
  const key = spellPath(path);
  // In a bare record, rules name a member without the leading `params.` or `result.`.
  const ruleKey = target.bare ? spellPath(path.slice(1)) : key;
  const plan: MemberPlan = {
    name: member.name,
    type: typeName(member.type),
    required: member.required,
    revisions: member.revisions,
    mandatory: (path.length === 1 && node.guard?.has?.includes(member.name)) || undefined,
    carriers: [],
    excluded: [],
    flag: member.required && fields.length > 0 ? undefined : flag?.wire,
  };
  if (member.type.kind === 'const' && member.required) return { ...plan, constant: member.type.value };
  if (key === 'id' && target.impliesId && fields.length === 0) return { ...plan, implied: true };
  const others = claims.scope && !flag ? planOthers(site, claims) : undefined;
  if (others) {
    const listed = [...claims.scope!.members].filter(([, each]) => each.fields.length > 0);
    const members = listed.map(
      ([name, each]) =>
        [name, { ...each, member: { ...each.member, required: false }, isLifted: true }] as const,
    );
    const scope = planScope(site, { ...claims.scope!, members: new Map(members) }, path, true);
    return { ...plan, required: false, scope: { ...scope, unknown: undefined, others } };
  }
  if (fields.length === 0 && (claims.scope || flag)) {
    const inner = claims.scope ?? noClaims(mergedShape(member.type)!);
    plan.scope = planScope(site, inner, path, member.dormant);
    if (!member.required && !flag && !node.rest && rules.zero(layers)) plan.scope.emptyIsLost = true;
    return plan;
  }

  plan.rule = rules.declared(layers, ruleKey);
  const supplied = rules.supplied(layers, ruleKey);
  if (supplied && !member.dormant) {
    const { value, place } = supplied;
    plan.supply = { value, revisions: member.revisions };
    if (!hasJsonType(value, member.type))
      planning.report.add('odd-supply', place, {
        member: key,
        type: plan.type,
        value: JSON.stringify(value),
      });
  }
  const subjects = [`${node.type}.${key}`, `${owner.name}.${member.name}`];
  if (fields.length > 0) planFields(site, claims, plan, owner, key);
  else if (member.dormant && !plan.rule) return undefined;
  else if (!plan.rule && !plan.supply && node.rest) plan.rule = rules.namingPattern(...subjects);
  else if (!plan.rule && !plan.supply) {
    plan.rule = rules.pattern(...subjects);
    const details = {
      message: planning.shortName(message),
      type: target.bare ? owner.name : node.type,
      member: ruleKey,
      required: member.needed === true,
      example:
        member.type.example ??
        (member.type.kind === 'string' && (member.tag || member.type.values?.length === 1)
          ? member.type.values?.[0]
          : undefined),
      isLosable: member.losable === true,
      standIn: member.standIn,
      default: member.default,
      isOnlyValue: member.type.kind === 'string' && member.type.values?.length === 1,
    };
    if (!plan.rule)
      reportUnlessFallback(site, member, () =>
        planning.report.add('unmapped-member', planning.protos.place(message), details),
      );
  }
  // A `drop` acts as a `refuse` here, because without the member the value would be read as another arm.
  if (plan.rule && (plan.mandatory || plan.selects)) plan.rule = { ...plan.rule, fate: 'refuse' };
  return plan;
}

export function planScope(
  site: RecordSite,
  { shape, members }: ObjectClaims,
  path: string[],
  dormant = false,
): Scope {
  const { planning, node, layers } = site;
  const plans = [...members.values()].flatMap((claims) => {
    const member = dormant ? { ...claims.member, dormant } : claims.member;
    const plan = planMember(site, { ...claims, member }, shape, [...path, member.name]);
    if (plan) planning.memberTypes.set(plan, member.type);
    return plan ?? [];
  });
  const key = spellPath([...path, UNKNOWN]);
  const declared = site.target.bare ? undefined : planning.rules.declared(layers, key);
  const unknown =
    declared ??
    (node.rest ? undefined : planning.rules.pattern(`${node.type}.${key}`, `${shape.name}.${UNKNOWN}`));
  return { type: shape.name, members: plans, unknown };
}
