import type protobuf from 'protobufjs';
import { typeName, type Type } from '../../../../runtime/mcp/catalogue/types.js';
import { armKey, armsName, guardedArms, isShapeArm, type Arm } from '../match/arms.js';
import { placeValue, type Placement, type Site } from './carriers.js';
import { planCases } from './cases.js';
import { placeholder, wireConstant } from '../values/constants.js';
import type { Planning } from '../context.js';
import { inferShape, inferType } from '../match/infer.js';
import { isCatchAll, type Leaf } from '../match/mapped-fields.js';
import { isEither, shapesCarried } from '../match/unions.js';
import type { EitherNode, ExcludedArm, WireOnly } from '../../../ir/nodes.js';
import { planRecord } from './record.js';
import { FATES } from '../rules.js';
import type { Fit } from '../values/scalars.js';
import { describeField } from '../fields.js';

export function ownLeaves(planning: Planning, message: protobuf.Type): Leaf[] {
  return message.fieldsArray.map((field) => {
    const wire = describeField(field, undefined, planning.rules.fieldComment(field));
    return { field, rule: planning.rules.field(field), wire, selects: false };
  });
}

/** The `drop` or `refuse` of a field that carries no member. One that `isItsJob` is not has to carry a member somewhere else. */
export function wireOnlyRule(planning: Planning, leaf: Leaf, isItsJob = true): WireOnly[] {
  const { field, rule, wire } = leaf;
  const fate = FATES.find((each) => rule[each] !== undefined);
  if (!fate) return [];
  const writes = fate === 'drop' && rule.const !== undefined ? wireConstant(planning, leaf) : undefined;
  if (field.required && writes === undefined)
    planning.invalidField(field, 'is required, so it must be written', 'give it a `const`');
  if (isItsJob) planning.employed.add(field);
  return [{ field: wire, fate, reason: rule[fate]!, writes }];
}

function wishFor({ name }: protobuf.Type, type: string): string {
  return name === type ? `${name}Arm` : `${name}As_${type}`;
}

const placements = new WeakMap<EitherNode, Placement>();

/** A node in which one of `leaves` carries the whole value. */
export function planEither(
  planning: Planning,
  name: string,
  message: protobuf.Type,
  leaves: Leaf[],
  type: Type,
  arms: Arm[],
): EitherNode {
  const own = ownLeaves(planning, message);
  const constants = own
    .filter(({ field }) => field.required && !leaves.some((leaf) => leaf.field === field))
    .flatMap((leaf) => placeholder(planning, leaf));
  const node: EitherNode = {
    kind: 'either',
    ...planning.describe(message, typeName(type)),
    carriers: [],
    excluded: [],
    constants: constants.length > 0 ? constants : undefined,
    wireOnly: own.flatMap((leaf) => wireOnlyRule(planning, leaf)),
  };
  planning.nodes[name] = node;
  const site: Site = { node: name, message, layers: [], droppable: false, partial: true };
  const isFreeForm = arms.length === 1 && (type.kind === 'any' || type.kind === 'object');
  // Under free-form JSON, each field takes the values of its own type.
  const parts =
    isFreeForm && !leaves.every(({ field, rule }) => isCatchAll(field, rule))
      ? leaves.map((leaf) => placeValue(planning, [leaf], inferType(planning, leaf.field, leaf.rule), site))
      : [placeValue(planning, leaves, type, site, arms)];
  node.carriers = parts.flatMap(({ carriers }) => carriers);
  node.carriers.sort((a, b) => Number(a.item.as === 'json') - Number(b.item.as === 'json'));
  const isInferred = parts.length > 1 || !parts[0]!.arms.every((arm) => arms.includes(arm));
  placements.set(node, isInferred ? { ...parts[0]!, arms, narrow: 'any JSON value' } : parts[0]!);
  return node;
}

/** Plans a message for those of `arms` that it can stand for. `exclude` gives the rules for the others. */
export function fitMessage(
  planning: Planning,
  message: protobuf.Type,
  type: Type,
  arms: Arm[],
  union: Arm[],
  exclude: (carried: Arm[]) => ExcludedArm[],
): Fit | undefined {
  const wishes = [message.name, planning.shortName(message), wishFor(message, typeName(type))];
  const key = (...parts: unknown[]): string => JSON.stringify([message.fullName, arms.map(armKey), ...parts]);
  const leaves = ownLeaves(planning, message);

  if (isEither(planning, message, union)) {
    const carrying = leaves.filter(({ rule }) => rule.drop === undefined && rule.refuse === undefined);
    const inner = planning.once(key('either'), wishes, (name) =>
      planEither(planning, name, message, carrying, type, arms),
    );
    const node = planning.nodes[inner] as EitherNode;
    // A message that holds itself is still being planned, and has no placement yet.
    const placement = placements.get(node);
    const taken = new Set((placement?.arms ?? arms).map(armKey));
    const carried = arms.filter((arm) => taken.has(armKey(arm)));
    const excluded = exclude(carried);
    const name =
      excluded.length === 0
        ? inner
        : planning.once(key(excluded), [`${inner}Checked`], (copy) => {
            planning.nodes[copy] = { ...node, excluded };
            planning.gaps.set(copy, planning.gaps.get(inner) ?? []);
          });

    return { item: { as: 'message', node: name }, arms: carried, narrow: placement?.narrow };
  }

  if (!arms.some(isShapeArm)) {
    const free = arms.find((arm) => ['any', 'object', 'map'].includes(arm.type.kind));
    if (!free) return undefined;
    const shape = inferShape(planning, message);
    const fit = fitMessage(planning, message, shape, guardedArms(shape), guardedArms(shape), () => [])!;
    return { ...fit, arms: [free], narrow: free.type.kind === 'any' ? 'any JSON value' : undefined };
  }

  const catchAlls = leaves.filter(({ field, rule }) => isCatchAll(field, rule));
  const carried = shapesCarried(planning, message, arms, union);
  const excluded = exclude(catchAlls.length > 0 ? arms : carried);
  const targets = carried.map((arm) => ({ arm, union }));
  if (targets.length === 1 && catchAlls.length === 0 && excluded.length === 0) {
    const target = targets[0]!;
    const own =
      planning.catalogue.type(message.name) && planning.catalogue.type(target.arm.type.name)
        ? [target.arm.type.name]
        : [];
    const names = [...own, ...wishes.slice(0, 2), wishFor(message, target.arm.type.name)];
    const recordKey = JSON.stringify([message.fullName, armKey(target.arm)]);
    const node = planning.once(recordKey, names, (name) => planRecord(planning, name, message, target));
    return { item: { as: 'message', node }, arms: carried };
  }
  const node = planning.once(key(excluded), wishes, (name) => {
    const label = carried.length === union.length ? typeName(type) : armsName(carried);
    planCases(planning, name, message, { label, targets, catchAlls, type, arms, excluded });
  });
  return { item: { as: 'message', node }, arms: catchAlls.length > 0 ? arms : carried };
}
