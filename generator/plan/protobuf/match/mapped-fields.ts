// Lists the fields that take part in one record, each with the rule that applies to it there.

import type protobuf from 'protobufjs';
import type { FieldRule } from '../../../../spec/mapping.js';
import { isCalled, isShapeArm, tagOf, type Arm, type ShapeArm } from './arms.js';
import type { Planning } from '../context.js';
import type { WireField } from '../../../ir/nodes.js';
import type { Rule } from '../../../ir/rules.js';
import { listOf } from '../../../read/collections.js';
import { pathOfField } from './paths.js';
import { describeField, isSingular, oneofOf, plainMessageOf, plainName } from '../fields.js';
import { FATES } from '../rules.js';

export const ROUTE_KEYS = ['request', 'result', 'notification'] as const;

/** A protobuf field, with the rule that applies to it in one record. */
export interface MappedField {
  field: protobuf.Field;
  rule: FieldRule;
  wire: WireField;
  /** A reader recognises the record's case by this field being set. */
  selects: boolean;
  /** The field's message, if it is flattened. Its own fields come next in the list. */
  flattened?: protobuf.Type;
}

/** The arm that a record is to stand for, and its surroundings. */
export interface RecordTarget {
  arm: ShapeArm;
  /** All the arms of the union that it is one of. */
  union: Arm[];
  /** In an envelope: the chain of fields that leads to the one for this method. */
  route?: protobuf.Field[];
  /** Only the fields in `route` take part, as for the side fields of a response. */
  isOnlyRoute?: boolean;
  /** Set if the message is the `params` or `result` itself: a made-up field that holds the message. */
  bare?: MappedField;
  /**
   * A member whose uncarried arms are not gaps of this record. Several fields may share the arms of a `result`, so
   * `excludedResults` checks them for the whole envelope.
   */
  partial?: string;
  /** Whether a member `id` without a field is given by the call. */
  impliesId?: boolean;
}

export function isRoute(rule: FieldRule): boolean {
  return ROUTE_KEYS.some((key) => rule[key] !== undefined);
}

/** The field's `drop` or `refuse`, if it has one. */
export function fateIn(rule: FieldRule): Rule['fate'] | undefined {
  return FATES.find((fate) => rule[fate] !== undefined);
}

export function carriesNoMember(rule: FieldRule): boolean {
  return fateIn(rule) !== undefined || rule.const !== undefined || rule.rest === true;
}

/** Whether the field holds only a related id. `planRelatedField` plans it, and no record does. */
function isOnlyRelated(rule: FieldRule): boolean {
  return rule.related !== undefined && rule.json === undefined;
}

export function isFlattened(field: protobuf.Field, rule: FieldRule): boolean {
  return rule.json === '.' && isSingular(field) && plainMessageOf(field) !== undefined;
}

/** A field that holds the whole value as JSON text or a Struct. */
export function isCatchAll(field: protobuf.Field, rule: FieldRule): boolean {
  return rule.json === '.' && !isFlattened(field, rule);
}

/** Whether a field of the message carries the member that tells the arms apart. */
export function hasTagField(planning: Planning, message: protobuf.Type, union: Arm[]): boolean {
  return union.filter(isShapeArm).some(({ type }) => {
    const tag = tagOf(type)?.member;
    const carriesTag = (field: protobuf.Field): boolean =>
      !plainMessageOf(field) &&
      pathOfField(type, field, planning.rules.field(field, type.name))?.[0]?.name === tag;
    return tag !== undefined && message.fieldsArray.some(carriesTag);
  });
}

/** The arms that a message field is named after: by its type's name, or else by its own. */
export function namesakes(field: protobuf.Field, arms: Arm[]): Arm[] {
  const message = plainMessageOf(field);
  if (!message) return [];
  const shapes = arms.filter(isShapeArm);
  const byType = shapes.filter(({ type }) => plainName(type.name) === plainName(message.name));
  // A field `resource` may be the arm of that name, or the arm's member of that name.
  const isMember = ({ type }: ShapeArm): boolean =>
    !Object.hasOwn(message.fields, field.name) &&
    type.members.some(({ name, type: its }) => name === field.name && its.kind !== 'string');
  const byField = shapes.filter((arm) => isCalled(arm, field.name) && !isMember(arm));
  return withErrors(field, byType.length > 0 ? byType : byField, arms);
}

/** A message for responses that has an `error` field serves error responses too. */
function withErrors(field: protobuf.Field, chosen: Arm[], arms: Arm[]): Arm[] {
  if (!plainMessageOf(field)?.fields.error || !chosen.some((arm) => isCalled(arm, 'Response'))) return chosen;
  return arms.filter((arm) => chosen.includes(arm) || isCalled(arm, 'ErrorResponse'));
}

/** The arms that the field's `when` names. */
export function armsNamed(field: protobuf.Field, { when }: FieldRule, arms: Arm[]): Arm[] {
  return withErrors(
    field,
    arms.filter((arm) => listOf(when).some((name) => isCalled(arm, name))),
    arms,
  );
}

/** The arms that a field is reserved for, by its `when` or by its name. Empty if every arm may use it. */
export function selectedArms(
  planning: Planning,
  field: protobuf.Field,
  rule: FieldRule,
  union: Arm[],
): Arm[] {
  if (union.length < 2) return [];
  if (rule.when) return armsNamed(field, rule, union);
  const isOpenToConvention =
    (rule.json ?? '.') === '.' && isSingular(field) && !carriesNoMember(rule) && !isRoute(rule);
  // In an envelope, `error` is the member, whatever its type is called.
  if (!isOpenToConvention || (field.name === 'error' && !rule.json)) return [];
  const named = namesakes(field, union);
  return named.length > 0 && !hasTagField(planning, field.parent as protobuf.Type, union) ? named : [];
}

export interface FieldIndex {
  /** All fields but those that hold one method, of which a record takes only its own. */
  shared: protobuf.Field[];
  order: Map<protobuf.Field, number>;
}

function fieldsFor(
  { rules, fieldIndexes }: Planning,
  message: protobuf.Type,
  { route = [], isOnlyRoute }: RecordTarget,
): protobuf.Field[] {
  if (isOnlyRoute) return message.fieldsArray.filter((field) => route.includes(field));
  if (!fieldIndexes.has(message)) {
    const isJustRoute = (field: protobuf.Field): boolean =>
      isRoute(rules.field(field)) && !carriesNoMember(rules.field(field)) && !rules.differsByCase(field);
    fieldIndexes.set(message, {
      shared: message.fieldsArray.filter((field) => !isJustRoute(field)),
      order: new Map(message.fieldsArray.map((field, index) => [field, index])),
    });
  }
  const { shared, order } = fieldIndexes.get(message)!;
  const fields = new Set([...shared, ...route.filter((field) => order.has(field))]);
  return [...fields].sort((a, b) => order.get(a)! - order.get(b)!);
}

/** The fields of a message, and of the messages flattened into it, that take part in one record. */
export function fieldsInRecord(
  planning: Planning,
  message: protobuf.Type,
  target: RecordTarget,
  parent?: MappedField,
  seen = [message],
): MappedField[] {
  const { arm, union, route } = target;
  return fieldsFor(planning, message, target).flatMap((field): MappedField[] => {
    const rule = planning.rules.field(field, arm.type.name);
    const wire = describeField(field, parent?.wire, planning.rules.fieldComment(field));
    const isOnRoute = route?.includes(field) ?? false;
    if (carriesNoMember(rule)) return [{ field, rule, wire, selects: false }];
    if (isRoute(rule)) {
      const json = rule.result ? 'result' : 'params';
      return isOnRoute ? [{ field, rule: { ...rule, json }, wire, selects: true }] : [];
    }
    if (isCatchAll(field, rule) || isOnlyRelated(rule)) return [];
    const chosen = selectedArms(planning, field, rule, union);
    const isChosen = !route && chosen.includes(arm);
    if (chosen.length > 0 && !isChosen && !isOnRoute) return [];

    // For an arm whose tag is `method`, the field's message is the `params`, unless that message has a `params` field.
    const holdsParams = tagOf(arm.type)?.member === 'method' && !plainMessageOf(field)?.fields.params;
    const isWhole = isChosen && rule.json === undefined && plainMessageOf(field);
    const effective = isWhole ? { ...rule, json: holdsParams ? 'params' : '.' } : rule;
    const flattened = isFlattened(field, effective) ? plainMessageOf(field) : undefined;
    // `when` chose the record's arm. It is removed, so that it is not applied to the arms of the member as well.
    const mapped: MappedField = {
      field,
      rule: isChosen ? { ...effective, when: undefined } : rule,
      wire,
      selects: isChosen,
      flattened,
    };
    if (!flattened) return [mapped];
    if (seen.includes(flattened)) {
      planning.invalidField(
        field,
        'flattens a message into itself',
        'let it carry a member, or mark it `refuse`',
      );
      return [];
    }
    const inner = fieldsInRecord(planning, flattened, target, mapped, [...seen, flattened]);
    const holdsSelector = inner.some(({ selects }) => selects);
    return oneofOf(field) && !isChosen && !holdsSelector && !target.isOnlyRoute ? [] : [mapped, ...inner];
  });
}

/** Each field of a message with its general rule. Unlike `fieldsInRecord`, it flattens nothing. */
export function ownFields(planning: Planning, message: protobuf.Type): MappedField[] {
  return message.fieldsArray.map((field) => {
    const wire = describeField(field, undefined, planning.rules.fieldComment(field));
    return { field, rule: planning.rules.field(field), wire, selects: false };
  });
}
