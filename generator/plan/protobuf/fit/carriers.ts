// Fits a JSON value to the fields that are to carry it. The files of this folder call each other in a circle, because
// values nest: `fitValue` calls `fitMessage` for a message field, which calls `planRecord` (directly or through
// `planCases`), which calls `planScope`, which calls `fitValue` for each member.

import protobuf from 'protobufjs';
import { armsOf, typeName, type Type } from '../../../../runtime/mcp/catalogue/types.js';
import type { CaseRule } from '../../../../spec/mapping.js';
import { armsName, guardedArms, isShapeArm, type Arm } from '../match/arms.js';
import type { Planning } from '../context.js';
import type { MappedField } from '../match/mapped-fields.js';
import { armsForField, armsWanted } from '../match/unions.js';
import { fitMessage } from './messages.js';
import type { Carrier, ExcludedArm } from '../../../ir/nodes.js';
import { WireType } from '../../../../spec/wire/protobuf.js';
import { addTo } from '../../../read/collections.js';
import { fitScalar, type ValueFit } from '../values/scalars.js';
import { itemWireType, plainMessageOf, wireTypeName } from '../fields.js';

/** Where a value stands. That decides which rules apply to an arm that no field carries. */
export interface ValueSite {
  /** The node being planned. */
  node: string;
  message: protobuf.Type;
  layers: CaseRule[];
  /** Whether its holder is still valid without the value. If not, a `drop` of an arm acts as a `refuse`. */
  droppable: boolean;
  /**
   * Uncarried arms are not checked here, because these fields are not all that may carry them. `fitMessage` checks the
   * arms of an `either`, and `excludedResults` those of a result.
   */
  partial?: boolean;
}

export interface FittedValue {
  carriers: Carrier[];
  /** The arms that at least one carrier takes. */
  arms: Arm[];
  excluded: ExcludedArm[];
  narrow?: string;
}

function joinNarrowness(parts: (string | undefined)[]): string | undefined {
  return [...new Set(parts.filter(Boolean))].join(', and ') || undefined;
}

/** Finds the `drop` or `refuse` for each arm that no field carries. An arm without one is a gap of the site's node. */
export function excludeArms(
  planning: Planning,
  site: ValueSite,
  type: Type,
  missing: Arm[],
  at: protobuf.ReflectionObject,
): ExcludedArm[] {
  return missing.filter(isShapeArm).flatMap(({ type: { name: arm, dormant }, guard }): ExcludedArm[] => {
    const { rules, report, protos } = planning;
    const rule =
      rules.declared(site.layers, arm) ??
      (dormant ? undefined : rules.pattern(arm, `${typeName(type)}.${arm}`));
    if (rule)
      return [{ arm, guard: guard ?? {}, reason: rule.reason, fate: site.droppable ? rule.fate : 'refuse' }];
    const details = { message: planning.shortName(site.message), type: typeName(type), arm };
    if (!dormant)
      addTo(planning.gaps, site.node, () => report.add('unmapped-arm', protos.place(at), details));
    return [];
  });
}

function uncarried(all: Arm[], carried: Arm[]): { shapes: Arm[]; narrow?: string } {
  const missing = all.filter((arm) => !carried.includes(arm));
  const others = missing.filter((arm) => !isShapeArm(arm) && !arm.type.dormant);
  return { shapes: missing.filter(isShapeArm), narrow: others.length > 0 ? armsName(others) : undefined };
}

/**
 * Fits a value to a singular field, or to one item of a list or map. `alone` says that no other field shares the value,
 * so each arm that this field lacks is excluded or is a gap.
 */
function fitItem(
  planning: Planning,
  mapped: MappedField,
  type: Type,
  all: Arm[],
  site: ValueSite,
  alone: boolean,
): ValueFit | undefined {
  const { field, rule } = mapped;
  const message = plainMessageOf(field);
  const arms = alone ? armsWanted(planning, field, rule, all) : armsForField(planning, field, rule, all);
  let fit: ValueFit | undefined;
  if (!message) fit = fitScalar(planning, field, rule, arms);
  else if (!rule.as || rule.as === 'one-or-many') {
    const layers = [...planning.rules.layers(message, undefined), ...site.layers];
    const exclude = (carried: Arm[]): ExcludedArm[] =>
      alone
        ? excludeArms(planning, { ...site, layers, message }, type, uncarried(all, carried).shapes, field)
        : [];
    fit = fitMessage(planning, message, type, arms, all, exclude);
  }
  if (fit?.item.as === 'message' && fit.arms.every((arm) => arm.type.dormant)) {
    planning.markDormant(site.node, fit.item.node);
  }
  return fit && alone
    ? { ...fit, narrow: joinNarrowness([fit.narrow, uncarried(all, fit.arms).narrow]) }
    : fit;
}

function fitCollection(
  planning: Planning,
  mapped: MappedField,
  all: Arm[],
  site: ValueSite,
  isSole: boolean,
): (ValueFit & Pick<Carrier, 'collect'>) | undefined {
  const { field, rule } = mapped;
  const kinds = field.map ? ['map', 'object', 'any'] : ['array', 'any'];
  const arm = all.find(({ type }) => kinds.includes(type.kind));
  const lone = all.filter((each) => each !== arm);
  const itemArms = arm?.type.kind === 'array' ? armsOf(arm.type.items) : [];
  const isConventional = isSole && lone.every(({ type }) => itemArms.includes(type));
  const isOneOrMany = (rule.as === 'one-or-many' || isConventional) && field.repeated && lone.length > 0;
  if (!arm && !isOneOrMany) return undefined;
  const single: Type =
    lone.length === 1 ? lone[0]!.type : { kind: 'union', arms: lone.map(({ type }) => type) };
  const items: Type = !arm ? single : 'items' in arm.type ? arm.type.items : { kind: 'any' };
  const inner = { ...site, droppable: !isOneOrMany };
  const forAnyItem = { ...mapped, rule: { ...rule, when: undefined } };
  const fit = fitItem(planning, forAnyItem, items, guardedArms(items), inner, true);
  if (!fit) return undefined;
  if (fit.item.as === 'message' && arm?.type.dormant) planning.markDormant(site.node, fit.item.node);
  const isPacked = field.packed && itemWireType(field) !== WireType.delimited;
  const collect: Carrier['collect'] = field.map
    ? 'map'
    : isOneOrMany
      ? 'one-or-many'
      : isPacked
        ? 'packed'
        : 'list';
  const narrow = joinNarrowness([
    fit.narrow,
    arm?.type.kind === 'any' ? 'any JSON value' : undefined,
    isOneOrMany && arm && !arm.type.dormant ? 'an array of one item' : undefined,
  ]);
  return { item: fit.item, collect, narrow, arms: isOneOrMany ? all : [arm!], zero: field.map ? {} : [] };
}

function isUnsupported(planning: Planning, field: protobuf.Field): boolean {
  const hasOddKeys = field instanceof protobuf.MapField && field.keyType !== 'string';
  if (hasOddKeys)
    planning.invalidField(field, 'has keys that are not strings', 'use string keys, or mark it `refuse`');
  if (field.delimited)
    planning.invalidField(field, 'is a group', 'make it an ordinary message, or mark it `refuse`');
  return hasOddKeys || field.delimited;
}

/** Fits a value of `type` to `fields`, which are alternatives: a writer sets one of them. */
export function fitValue(
  planning: Planning,
  fields: MappedField[],
  type: Type,
  site: ValueSite,
  all = guardedArms(type),
): FittedValue {
  const fitted: FittedValue = { carriers: [], arms: [], excluded: [] };
  const [first] = fields;
  const isAlone = fields.length === 1 && !site.partial && !first!.field.repeated && !first!.field.map;
  const narrowness = new Map<Arm, (string | undefined)[]>();
  for (const mapped of fields) {
    const { field, rule, wire } = mapped;
    planning.usedFields.add(field);
    if (isUnsupported(planning, field)) continue;
    const fit: (ValueFit & Pick<Carrier, 'collect'>) | undefined =
      field.repeated || field.map
        ? fitCollection(planning, mapped, all, site, fields.length === 1)
        : fitItem(planning, mapped, type, all, site, isAlone);
    if (!fit) {
      const details = {
        wire: wireTypeName(field),
        type: typeName(type),
        as: rule.as,
        shapes: planning.shapes.get(field.parent as protobuf.Type) ?? [],
      };
      planning.reportField('type-mismatch', field, details);
      return fitted;
    }
    const { item, collect, arms } = fit;
    const guard = !isAlone && !collect && arms.length === 1 ? arms[0]!.guard : undefined;
    const zero = wire.presence ? undefined : fit.zero;
    fitted.carriers.push({ field: wire, item, itemWireType: itemWireType(field), collect, guard, zero });
    for (const arm of arms) addTo(narrowness, arm, fit.narrow);
  }
  // Lists and maps are tried first. A JSON text field beside them fits any value, and would leave them nothing.
  fitted.carriers.sort((a, b) => Number(!a.collect) - Number(!b.collect));
  fitted.arms = [...narrowness.keys()];
  // An arm is narrow only if every field that takes it is.
  const narrow = [...narrowness.values()].map((each) => (each.every(Boolean) ? each[0] : undefined));
  const missing = uncarried(all, fitted.arms);
  const answersForArms = !site.partial && !(isAlone && plainMessageOf(first!.field));
  if (answersForArms) fitted.excluded = excludeArms(planning, site, type, missing.shapes, first!.field);
  fitted.narrow = joinNarrowness([...narrow, site.partial || isAlone ? undefined : missing.narrow]);
  return fitted;
}
