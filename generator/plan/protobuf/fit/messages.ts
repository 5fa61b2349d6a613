// Chooses the kind of node for a protobuf message (`either`, `record` or `cases`), and plans an `either`.

import type protobuf from 'protobufjs';
import { typeName, type Type } from '../../../../runtime/mcp/catalogue/types.js';
import { armKey, armsName, guardedArms, isShapeArm, type Arm } from '../match/arms.js';
import { fitValue, type ValueSite } from './carriers.js';
import { planCases } from './cases.js';
import { fillerConstant, wireOnlyRule } from '../values/constants.js';
import type { Planning } from '../context.js';
import { inferShape, inferType } from '../match/infer.js';
import { fateIn, isCatchAll, ownFields, type MappedField } from '../match/mapped-fields.js';
import { isEither, shapesCarried } from '../match/unions.js';
import type { EitherNode, ExcludedArm } from '../../../ir/nodes.js';
import { planRecord } from './record.js';
import type { ValueFit } from '../values/scalars.js';

function nameAs({ name }: protobuf.Type, type: string): string {
  return name === type ? `${name}Arm` : `${name}As_${type}`;
}

/** Plans a node in which one of `fields` carries the whole value. */
export function planEither(
  planning: Planning,
  name: string,
  message: protobuf.Type,
  fields: MappedField[],
  type: Type,
  arms: Arm[],
): EitherNode {
  const own = ownFields(planning, message);
  const constants = own
    .filter(({ field }) => field.required && !fields.some((mapped) => mapped.field === field))
    .flatMap((mapped) => fillerConstant(planning, mapped));
  const node: EitherNode = {
    kind: 'either',
    ...planning.describe(message, typeName(type)),
    carriers: [],
    excluded: [],
    constants: constants.length > 0 ? constants : undefined,
    wireOnly: own.flatMap((mapped) => wireOnlyRule(planning, mapped)),
  };
  planning.nodes[name] = node;
  const site: ValueSite = { node: name, message, layers: [], droppable: false, partial: true };
  const isFreeForm = arms.length === 1 && (type.kind === 'any' || type.kind === 'object');
  // Under free-form JSON, each field takes the values of its own type.
  const parts =
    isFreeForm && !fields.every(({ field, rule }) => isCatchAll(field, rule))
      ? fields.map((mapped) =>
          fitValue(planning, [mapped], inferType(planning, mapped.field, mapped.rule), site),
        )
      : [fitValue(planning, fields, type, site, arms)];
  node.carriers = parts.flatMap(({ carriers }) => carriers);
  node.carriers.sort((a, b) => Number(a.item.as === 'json') - Number(b.item.as === 'json'));
  const isInferred = parts.length > 1 || !parts[0]!.arms.every((arm) => arms.includes(arm));
  planning.fittedValues.set(name, isInferred ? { ...parts[0]!, arms, narrow: 'any JSON value' } : parts[0]!);
  return node;
}

/**
 * Plans a message for those of `arms` that it can stand for. `exclude` is given these, and returns the rules for the
 * rest. Undefined if the message can stand for none.
 */
export function fitMessage(
  planning: Planning,
  message: protobuf.Type,
  type: Type,
  arms: Arm[],
  union: Arm[],
  exclude: (carried: Arm[]) => ExcludedArm[],
): ValueFit | undefined {
  const preferredNames = [message.name, planning.shortName(message), nameAs(message, typeName(type))];
  const key = (...parts: unknown[]): string => JSON.stringify([message.fullName, arms.map(armKey), ...parts]);
  const fields = ownFields(planning, message);

  if (isEither(planning, message, union)) {
    const carrying = fields.filter(({ rule }) => !fateIn(rule));
    const inner = planning.once(key('either'), preferredNames, (name) =>
      planEither(planning, name, message, carrying, type, arms),
    );
    const node = planning.nodes[inner] as EitherNode;
    // This is undefined for a recursive message that is still being planned, which is then taken to carry every arm.
    const fitted = planning.fittedValues.get(inner);
    const taken = new Set((fitted?.arms ?? arms).map(armKey));
    const carried = arms.filter((arm) => taken.has(armKey(arm)));
    const excluded = exclude(carried);
    const name =
      excluded.length === 0
        ? inner
        : planning.once(key(excluded), [`${inner}Checked`], (copy) => {
            planning.nodes[copy] = { ...node, excluded };
            planning.gaps.set(copy, planning.gaps.get(inner) ?? []);
          });

    return { item: { as: 'message', node: name }, arms: carried, narrow: fitted?.narrow };
  }

  if (!arms.some(isShapeArm)) {
    const free = arms.find((arm) => ['any', 'object', 'map'].includes(arm.type.kind));
    if (!free) return undefined;
    const shape = inferShape(planning, message);
    const fit = fitMessage(planning, message, shape, guardedArms(shape), guardedArms(shape), () => [])!;
    return { ...fit, arms: [free], narrow: free.type.kind === 'any' ? 'any JSON value' : undefined };
  }

  const catchAlls = fields.filter(({ field, rule }) => isCatchAll(field, rule));
  const carried = shapesCarried(planning, message, arms, union);
  const excluded = exclude(catchAlls.length > 0 ? arms : carried);
  const targets = carried.map((arm) => ({ arm, union }));
  if (targets.length === 1 && catchAlls.length === 0 && excluded.length === 0) {
    const target = targets[0]!;
    const own =
      planning.catalogue.type(message.name) && planning.catalogue.type(target.arm.type.name)
        ? [target.arm.type.name]
        : [];
    const names = [...own, ...preferredNames.slice(0, 2), nameAs(message, target.arm.type.name)];
    const recordKey = JSON.stringify([message.fullName, armKey(target.arm)]);
    const node = planning.once(recordKey, names, (name) => planRecord(planning, name, message, target));
    return { item: { as: 'message', node }, arms: carried };
  }
  const node = planning.once(key(excluded), preferredNames, (name) => {
    const label = carried.length === union.length ? typeName(type) : armsName(carried);
    planCases(planning, name, message, { label, targets, catchAlls, type, arms, excluded });
  });
  return { item: { as: 'message', node }, arms: catchAlls.length > 0 ? arms : carried };
}
