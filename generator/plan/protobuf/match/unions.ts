// Decides which arms of a union a protobuf message stands for.

import type protobuf from 'protobufjs';
import type { FieldRule } from '../../../../spec/mapping.js';
import { listOf, own } from '../../../read/collections.js';
import { armNames, isCalled, isShapeArm, tagOf, type Arm, type ShapeArm } from './arms.js';
import type { Planning } from '../context.js';
import { enumNumber } from '../values/enums.js';
import { wrapsValue } from './infer.js';
import {
  carriesNoMember,
  fateIn,
  hasTagField,
  isCatchAll,
  isRoute,
  fieldsInRecord,
  armsNamed,
  namesakes,
  selectedArms,
} from './mapped-fields.js';
import { pathOfField } from './paths.js';
import { FATES } from '../rules.js';
import { enumOf, oneofOf, plainMessageOf, plainName } from '../fields.js';

/** The arms that a field's `when` names, or all of them. */
export function armsWanted(planning: Planning, field: protobuf.Field, rule: FieldRule, arms: Arm[]): Arm[] {
  if (!rule.when) return arms;
  for (const name of listOf(rule.when).filter((each) => !arms.some((arm) => isCalled(arm, each)))) {
    const details = { what: 'union arm', name, choices: arms.flatMap(armNames) };
    planning.report.add('unknown-name', planning.rules.fieldPlace(field, 'when'), details);
  }
  const wanted = armsNamed(field, rule, arms);
  return wanted.length > 0 ? wanted : arms;
}

/** Whether the message is an `either`: each field is one way to carry the whole value, and none carries a member. */
export function isEither(planning: Planning, message: protobuf.Type, arms: Arm[]): boolean {
  const fields = message.fieldsArray
    .map((field) => ({ field, rule: planning.rules.field(field) }))
    .filter(({ rule }) => !fateIn(rule));
  if (fields.length === 0 || fields.some(({ rule }) => carriesNoMember(rule) || isRoute(rule))) return false;
  if (fields.every(({ field, rule }) => isCatchAll(field, rule))) return true;
  if (arms.some(({ type }) => type.kind === 'any' || type.kind === 'object'))
    return wrapsValue(planning, message);
  if (fields.some(({ rule }) => (rule.json ?? '.') !== '.')) return false;
  const shapes = arms.filter(isShapeArm);
  if (shapes.length === 0) return true;
  if (arms.length === 1 || hasTagField(planning, message, arms)) return false;
  return fields.every(({ field, rule }) => {
    if (rule.json === '.' || rule.when || selectedArms(planning, field, rule, arms).length > 0) return true;
    const isMember = shapes.some(({ type }) => pathOfField(type, field, rule));
    return !isMember && (oneofOf(field) !== undefined || shapes.length < arms.length);
  });
}

/** The signs that a message stands for one arm. */
interface Evidence {
  arm: ShapeArm;
  /** A field or a rule says that the message is for this arm. */
  declared: boolean;
  /** Every member that the arm cannot do without has a field, or a rule. */
  complete: boolean;
  /** More than optional members point to this arm: a required member or the tag has a field, or the arm has no tag. */
  telling: boolean;
  matches: number;
}

function weigh(planning: Planning, message: protobuf.Type, arm: ShapeArm, union: Arm[]): Evidence {
  const shape = arm.type;
  const tag = tagOf(shape);
  const fields = fieldsInRecord(planning, message, { arm, union });
  const placed = new Map(
    fields
      .filter(({ rule, flattened }) => !flattened && !carriesNoMember(rule))
      .map((mapped) => [pathOfField(shape, mapped.field, mapped.rule)?.[0]?.name, mapped]),
  );
  placed.delete(undefined);
  const layers = planning.rules.layers(message, shape.name);
  const isRuled = (name: string): boolean =>
    layers.some((layer) =>
      [layer.supply, ...FATES.map((fate) => layer[fate])].some((t) => own(t, name) !== undefined),
    );
  const needed = shape.members.filter(
    ({ required, type, name }) => required && type.kind !== 'const' && name !== 'id',
  );
  const tagField = tag && placed.get(tag.member);
  const lacksTagValue =
    tagField &&
    enumOf(tagField.field) &&
    enumNumber(planning, tagField.field, tagField.rule, tag.values[0]!) === undefined;
  const { all = [], any } = shape.when ?? {};
  const isMarked = all.every((name) => placed.has(name) || name === 'id');
  return {
    arm,
    declared:
      (isMarked && fields.some(({ selects }) => selects)) ||
      own(planning.rules.message(message)?.cases, shape.name) !== undefined,
    complete:
      !lacksTagValue &&
      needed.every(({ name }) => placed.has(name) || isRuled(name)) &&
      isMarked &&
      (any?.some((name) => placed.has(name)) ?? true),
    telling:
      needed.some(({ name }) => placed.has(name)) ||
      tagField !== undefined ||
      shape.when !== undefined ||
      !tag,
    matches: placed.size,
  };
}

/** The shapes among `arms` that a message carries member by member. With `orBest`, the closest one if none matches. */
export function shapesCarried(
  planning: Planning,
  message: protobuf.Type,
  arms: Arm[],
  union: Arm[],
  orBest = true,
): ShapeArm[] {
  const shapes = arms.filter(isShapeArm);
  if (shapes.length === 1 && orBest) return shapes;
  const evidence = shapes.map((arm) => weigh(planning, message, arm, union));
  const hasTag = hasTagField(planning, message, union);
  const isNamesake = ({ arm }: Evidence): boolean =>
    !hasTag && plainName(arm.type.name) === plainName(message.name);
  const isSpokenFor = evidence.some(
    (each) => isNamesake(each) || (each.declared && !hasTag && !each.arm.type.when),
  );
  const carried = evidence.filter(
    (each) =>
      each.declared ||
      isNamesake(each) ||
      (each.complete && (isSpokenFor ? each.arm.type.when : each.telling)),
  );
  if (carried.length > 0 || !orBest) return carried.map(({ arm }) => arm);
  // The nearest arm is planned anyway, so that the diagnostics can say what it lacks.
  const best = Math.max(...evidence.map(({ matches }) => matches));
  return evidence
    .filter(({ matches }) => matches === best)
    .slice(-1)
    .map(({ arm }) => arm);
}

/** The arms that a field may carry, where several fields share one union. */
export function armsForField(planning: Planning, field: protobuf.Field, rule: FieldRule, arms: Arm[]): Arm[] {
  const message = plainMessageOf(field);
  if (rule.when || !message || arms.length < 2) return armsWanted(planning, field, rule, arms);
  const named = namesakes(field, arms);
  const carriesSeveral = isEither(planning, message, arms) || hasTagField(planning, message, arms);
  if (named.length === 0 || carriesSeveral) return arms;
  const further = shapesCarried(planning, message, arms, arms, false).filter(({ type }) => type.when);
  return arms.filter((arm) => named.includes(arm) || further.includes(arm as ShapeArm));
}
