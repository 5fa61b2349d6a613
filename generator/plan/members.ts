import type protobuf from 'protobufjs';
import { armsOf, typeName, type Member, type Shape } from '../../runtime/catalogue/types.js';
import { difference } from '../../runtime/codec/json-value.js';
import { WireType } from '../../runtime/codec/protobuf/integers.js';
import type { CaseRule } from '../../spec/mapping.js';
import { mergedShape } from './arms.js';
import { placeValue } from './carriers.js';
import type { Planning } from './context.js';
import type { Leaf } from './leaves.js';
import type { MemberPlan, RecordNode, Scope } from './nodes.js';
import { spellPath } from './paths.js';
import type { RecordTarget } from './record.js';
import { UNKNOWN } from './rules.js';
import { messageOf, oneofOf, wireTypeName } from './wire.js';

export interface DraftMember {
  member: Member;
  leaves: Leaf[];
  flag?: Leaf;
  scope?: Draft;
  isExtension?: boolean;
}

/** An object's members, each with the fields that claim it. */
export interface Draft {
  shape: Shape;
  members: Map<string, DraftMember>;
}

export interface RecordSite {
  planning: Planning;
  name: string;
  message: protobuf.Type;
  node: RecordNode;
  layers: CaseRule[];
  target: RecordTarget;
}

/** Notes something that is an error unless a `rest` or an embedded field can take the value. */
function unlessCovered(site: RecordSite, member: Member, report: () => void): void {
  if (!member.dormant) site.planning.gap(site.name, report);
}

/** A field with `[default = X]` says X when it is unset. Where MCP's default is another, that one has to be sent. */
function planDefault({ planning }: RecordSite, { member, leaves }: DraftMember, plan: MemberPlan): void {
  const { field } = leaves[0]!;
  const carrier = plan.carriers[0]!;
  const written: unknown = field.options?.default;
  const { item } = carrier;
  const unset =
    item.as === 'enum'
      ? planning.enums[item.table]!.values.find(({ name }) => name === written)?.json
      : written;
  const isChoice = plan.carriers.length > 1 || field.required || oneofOf(field);
  if (isChoice || typeof unset !== typeof member.default || unset === member.default) return;
  carrier.zero = unset;
  plan.zero = 'value';
  plan.absentAs = member.default;
}

function planZero(site: RecordSite, { member, leaves }: DraftMember, plan: MemberPlan): void {
  const { planning, layers } = site;
  const { field, rule } = leaves[0]!;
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
  if (plan.carriers.length > 1 || plan.flag || isNoValue || (minimum > 0 && !member.required)) {
    plan.zero = 'exact';
    return;
  }
  const flips = member.default !== undefined && difference(member.default, zero) !== undefined;
  const declared =
    plan.mandatory && member.required
      ? 'value'
      : (rule.zero ?? (member.required ? 'value' : flips ? undefined : planning.rules.zero(layers)));
  plan.zero = (plan.selects || plan.supply) && declared ? 'absent' : (declared ?? 'exact');
  // Without the member, the value would be another kind of thing.
  if (plan.mandatory && plan.zero === 'absent') plan.zero = 'exact';
  if (declared && flips) plan.absentAs = member.default;
  if (declared) return;
  const details = { ...planning.nameOf(field), member: member.name, zero: JSON.stringify(zero) };
  const place = planning.protos.place(field);
  unlessCovered(site, member, () => {
    if (flips)
      planning.report.add('unsafe-default', place, { ...details, default: JSON.stringify(member.default) });
    else planning.report.add('ambiguous-zero', place, details);
  });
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
  const canBeEmpty =
    ['message', 'json', 'struct'].includes(carriers[0]!.item.as) &&
    !messageOf(first.field)?.fieldsArray.some(({ required }) => required);
  if (!member.required && !canBeEmpty) plan.selects = undefined;
  if ((first.selects && !plan.selects) || leaves.some(({ field }) => field.required)) plan.mandatory = true;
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
  };
  unlessCovered(site, member, () =>
    planning.report.add('narrow-field', planning.protos.place(first.field), details),
  );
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
  if (leaves.length === 0 && (draft.scope || flag)) {
    const shape = draft.scope?.shape ?? mergedShape(member.type)!;
    const inner = draft.scope ?? {
      shape,
      members: new Map(shape.members.map((each) => [each.name, { member: each, leaves: [] }])),
    };
    plan.scope = planScope(site, inner, path, member.dormant);
    if (!member.required && !flag && !node.rest && rules.zero(layers)) plan.scope.emptyIsLost = true;
    return plan;
  }

  plan.rule = rules.declared(layers, key);
  const value = rules.supplied(layers, key);
  if (value !== undefined && !member.dormant) plan.supply = { value, revisions: member.revisions };
  if (leaves.length > 0) planFields(site, draft, plan, owner, key);
  else if (member.dormant && !plan.rule) return undefined;
  else if (!plan.rule && !plan.supply && !node.rest) {
    plan.rule = rules.pattern(`${site.node.type}.${key}`, `${owner.name}.${member.name}`);
    const details = {
      message: planning.shortName(message),
      type: node.type,
      member: key,
      required: member.needed === true,
      example:
        member.type.example ??
        (member.type.kind === 'string' && (member.tag || member.type.values?.length === 1)
          ? member.type.values?.[0]
          : undefined),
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
    return planMember(site, { ...draft, member }, shape, [...path, member.name]) ?? [];
  });
  const key = spellPath([...path, UNKNOWN]);
  const declared = planning.rules.declared(layers, key);
  const unknown =
    declared ??
    (node.rest ? undefined : planning.rules.pattern(`${node.type}.${key}`, `${shape.name}.${UNKNOWN}`));
  return { type: shape.name, members: plans, unknown };
}
