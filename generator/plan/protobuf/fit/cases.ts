// Plans a `cases` node: a record for each arm, and the test by which a reader tells them apart.

import type protobuf from 'protobufjs';
import type { Type } from '../../../../runtime/mcp/catalogue/types.js';
import type { Arm } from '../match/arms.js';
import type { Planning } from '../context.js';
import type { MappedField, RecordTarget } from '../match/mapped-fields.js';
import { planEither } from './messages.js';
import {
  combine,
  isSet,
  showsMember,
  type Case,
  type CasesNode,
  type ExcludedArm,
  type WireTest,
} from '../../../ir/nodes.js';
import { planRecord, type PlannedRecord } from './record.js';

export interface CaseTarget extends RecordTarget {
  kind?: Case['kind'];
  /** The name that its node should have, if that is free. */
  preferredName?: string;
}

export interface CasesRequest {
  label: string;
  targets: CaseTarget[];
  /** Fields that hold the whole value as JSON, for a value that no record fits. */
  catchAlls: MappedField[];
  type: Type;
  arms: Arm[];
  excluded: ExcludedArm[];
}

/**
 * The kinds of wire test, from the most reliable down: a field of the case's own is set, a field holds a constant, or
 * certain members are present. A reader tries them in this order.
 */
const RANK = { selector: 0, constant: 1, members: 2, none: 3 } as const;

interface Sign {
  wire: WireTest;
  rank: number;
}

const ALWAYS: WireTest = { test: 'all', of: [] };

function spellSelectors({ selectors }: PlannedRecord): string {
  return selectors.map(({ name }) => name).join();
}

/**
 * The wire test for one case. `isShared` says that another case has the same selectors, so they alone do not identify
 * it.
 */
function signOf(record: PlannedRecord, { arm }: RecordTarget, isShared: boolean): Sign {
  const { selectors, tagTests, node } = record;
  const selected = selectors.map(isSet);
  if (selected.length > 0 && !isShared) return { wire: selected.at(-1)!, rank: RANK.selector };

  const shown = (names: string[] = []): WireTest[] =>
    node.scope.members
      .filter(({ name, carriers, scope }) => names.includes(name) && (carriers.length > 0 || scope))
      .map(showsMember);
  const anyOf = shown(arm.type.when?.any);
  const byMembers = [
    ...shown(arm.type.when?.all),
    ...(anyOf.length > 0 && tagTests.length === 0 ? [combine('any', anyOf)] : []),
  ];
  const isKnownByConstant = record.hasOwnConstant && byMembers.length > 0;
  const tests = [...selected, ...tagTests, ...(isKnownByConstant ? [] : byMembers)];
  if (tests.length === 0) return { wire: ALWAYS, rank: RANK.none };
  const rank = selected.length > 0 ? RANK.selector : tagTests.length > 0 ? RANK.constant : RANK.members;
  return { wire: combine('all', tests), rank };
}

function readOrder(signs: Sign[]): number[] {
  const paths = signs.map(({ wire }) => ('field' in wire ? wire.field.path : []));
  const holders = new Set(paths.filter(({ length }) => length > 1).map(([outer]) => outer));
  // A test of a field inside a flattened message comes before a test of that message, which would pass too.
  const isHolder = paths.map((path) => Number(path.length === 1 && holders.has(path[0])));
  return [...signs.keys()].sort((a, b) => signs[a]!.rank - signs[b]!.rank || isHolder[a]! - isHolder[b]!);
}

function reportAmbiguous(planning: Planning, { cases }: CasesNode, message: protobuf.Type): void {
  const seen = new Map<string, string>();
  for (const { wire, node } of cases) {
    const [key, second] = [JSON.stringify(wire), planning.nodes[node]!.type];
    const first = seen.get(key);
    const details = { message: planning.shortName(message), first: first!, second };
    if (first !== undefined) planning.report.add('ambiguous-cases', planning.protos.place(message), details);
    seen.set(key, second);
  }
}

/** Each case gets a JSON guard for writers and a wire test for readers. */
export function planCases(
  planning: Planning,
  name: string,
  message: protobuf.Type,
  request: CasesRequest,
): CasesNode {
  const { label, targets, catchAlls, type, arms, excluded } = request;
  const node: CasesNode = {
    kind: 'cases',
    ...planning.describe(message, label),
    cases: [],
    readOrder: [],
    excluded,
  };
  planning.nodes[name] = node;
  const names = targets.map(({ arm, preferredName }) =>
    planning.uniqueName(preferredName ?? arm.type.name, `${name}As_${preferredName ?? arm.type.name}`),
  );
  const records = targets.map((target, index) => planRecord(planning, names[index]!, message, target));
  const sharers = new Map<string, number>();
  for (const key of records.map(spellSelectors)) sharers.set(key, (sharers.get(key) ?? 0) + 1);
  const signs = records.map((record, index) =>
    signOf(record, targets[index]!, sharers.get(spellSelectors(record))! > 1),
  );
  targets.forEach(({ arm }, index) => arm.type.dormant && planning.markDormant(name, names[index]!));

  // An empty value leaves a field without presence unset, and would pass no test. So the last such case becomes the
  // default.
  const last = signs.at(-1);
  if (
    last?.rank === RANK.members &&
    last.wire.test === 'nonZero' &&
    !signs.some(({ rank }) => rank === RANK.none)
  ) {
    signs[signs.length - 1] = { wire: ALWAYS, rank: RANK.none };
  }
  for (const mapped of catchAlls) {
    const either = planning.uniqueName(`${name}_${mapped.field.name}`);
    planEither(planning, either, message, [mapped], type, arms);
    names.push(either);
    signs.push({ wire: isSet(mapped.wire), rank: RANK.selector });
  }

  const isByPresence = signs.every(({ wire }) => wire.test === 'has');
  node.cases = signs.map(({ wire, rank }, index) => ({
    node: names[index]!,
    guard: targets[index]?.arm.guard,
    wire,
    verify: !isByPresence && !(rank === RANK.selector && wire.test === 'has') && index < targets.length,
    kind: targets[index]?.kind,
  }));
  node.readOrder = readOrder(signs);
  reportAmbiguous(planning, node, message);
  return node;
}
