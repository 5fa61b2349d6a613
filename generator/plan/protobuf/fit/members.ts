import { armsOf, typeName, type Shape, type Type } from '../../../../runtime/mcp/catalogue/types.js';
import { mergedShape } from '../match/arms.js';
import { placeValue } from './carriers.js';
import { draftOf, unlessCovered, type Draft, type DraftMember, type RecordSite } from './claims.js';
import type { Leaf } from '../match/mapped-fields.js';
import type { Carrier, MemberPlan, Scope } from '../../../ir/nodes.js';
import { WireType } from '../../../ir/protobuf.js';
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

function isOfKind(value: unknown, type: Type): boolean {
  const its = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  return armsOf(type).some(({ kind }) => kind === 'any' || (JSON_KINDS[kind] ?? kind) === its);
}

function planFields(site: RecordSite, draft: DraftMember, plan: MemberPlan, owner: Shape, key: string): void {
  const { planning, name, message, layers, target } = site;
  const { member, leaves } = draft;
  const first = leaves[0]!;
  const parentOf = ({ wire }: Leaf): string => wire.path.slice(0, -1).join();
  const stray = leaves.find(
    (leaf) => leaf !== first && (parentOf(leaf) !== parentOf(first) || leaf.selects || first.selects),
  );
  if (stray || draft.scope) {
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
  const place = { node: name, message, layers, droppable, partial: target.partial === key };
  const { carriers, excluded, narrow } = placeValue(planning, leaves, member.type, place);
  // Which methods a `method` field can name is settled method by method.
  Object.assign(plan, {
    carriers,
    excluded,
    narrow: draft.isExtension || key === 'method' ? undefined : narrow,
  });
  if (carriers.length === 0) return;
  for (const { item } of carriers)
    if (member.dormant && item.as === 'message') planning.markDormant(name, item.node);
  const canBeEmpty = ['message', 'json', 'struct'].includes(carriers[0]!.item.as);
  if (!member.required && !canBeEmpty) plan.selects = undefined;
  if ((first.selects && !plan.selects) || leaves.some(({ field }) => field.required)) plan.mandatory = true;
  if (plan.selects && !member.required && hasRequired(first.field)) plan.neverEmpty = true;
  if (first.rule.as === 'rounded') plan.rounded = carriers[0]!.item.as === 'float' ? 'float' : 'integer';
  planZero(site, draft, plan);
  planDefault(site, draft, plan);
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
  unlessCovered(site, member, () =>
    planning.report.add('narrow-field', planning.protos.place(first.field), details),
  );
}

/** The field that holds an object's other members, where some of them have fields of their own. */
function planOthers(site: RecordSite, { member, leaves }: DraftMember): Carrier | undefined {
  const [leaf] = leaves;
  const holdsJson =
    leaf &&
    isSingular(leaf.field) &&
    (['string', 'bytes'].includes(leaf.field.type) || wellKnown(leaf.field.resolvedType) === 'Struct');
  if (!holdsJson || leaves.length > 1 || leaf.selects || oneofOf(leaf.field) || !mergedShape(member.type))
    return undefined;
  const { planning, name, message, layers } = site;
  const [carrier] = placeValue(
    planning,
    leaves,
    { kind: 'object' },
    { node: name, message, layers, droppable: false },
  ).carriers;
  return carrier;
}

function planMember(
  site: RecordSite,
  draft: DraftMember,
  owner: Shape,
  path: string[],
): MemberPlan | undefined {
  const { planning, node, layers, message, target } = site;
  const { rules } = planning;
  const { member, leaves, flag } = draft;
  const key = spellPath(path);
  // Rules speak of the params or result, which is all that a bare message stands for.
  const ruleKey = target.bare ? spellPath(path.slice(1)) : key;
  const plan: MemberPlan = {
    name: member.name,
    type: typeName(member.type),
    required: member.required,
    revisions: member.revisions,
    mandatory: (path.length === 1 && node.guard?.has?.includes(member.name)) || undefined,
    carriers: [],
    excluded: [],
    flag: member.required && leaves.length > 0 ? undefined : flag?.wire,
  };
  if (member.type.kind === 'const' && member.required) return { ...plan, constant: member.type.value };
  if (key === 'id' && target.impliesId && leaves.length === 0) return { ...plan, implied: true };
  const others = draft.scope && !flag ? planOthers(site, draft) : undefined;
  if (others) {
    const listed = [...draft.scope!.members].filter(([, each]) => each.leaves.length > 0);
    const members = listed.map(
      ([name, each]) =>
        [name, { ...each, member: { ...each.member, required: false }, isLifted: true }] as const,
    );
    const scope = planScope(site, { ...draft.scope!, members: new Map(members) }, path, true);
    return { ...plan, required: false, scope: { ...scope, unknown: undefined, others } };
  }
  if (leaves.length === 0 && (draft.scope || flag)) {
    const inner = draft.scope ?? draftOf(mergedShape(member.type)!);
    plan.scope = planScope(site, inner, path, member.dormant);
    if (!member.required && !flag && !node.rest && rules.zero(layers)) plan.scope.emptyIsLost = true;
    return plan;
  }

  plan.rule = rules.declared(layers, ruleKey);
  const supplied = rules.supplied(layers, ruleKey);
  if (supplied && !member.dormant) {
    const { value, place } = supplied;
    plan.supply = { value, revisions: member.revisions };
    if (!isOfKind(value, member.type))
      planning.report.add('odd-supply', place, {
        member: key,
        type: plan.type,
        value: JSON.stringify(value),
      });
  }
  const subjects = [`${node.type}.${key}`, `${owner.name}.${member.name}`];
  if (leaves.length > 0) planFields(site, draft, plan, owner, key);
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
      unlessCovered(site, member, () =>
        planning.report.add('unmapped-member', planning.protos.place(message), details),
      );
  }
  // Without the member, the value would be another kind of thing.
  if (plan.rule && (plan.mandatory || plan.selects)) plan.rule = { ...plan.rule, fate: 'refuse' };
  return plan;
}

/** Gives each member of an object its fate. */
export function planScope(
  site: RecordSite,
  { shape, members }: Draft,
  path: string[],
  dormant = false,
): Scope {
  const { planning, node, layers } = site;
  const plans = [...members.values()].flatMap((draft) => {
    const member = dormant ? { ...draft.member, dormant } : draft.member;
    const plan = planMember(site, { ...draft, member }, shape, [...path, member.name]);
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
