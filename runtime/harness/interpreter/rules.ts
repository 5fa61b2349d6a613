import type { RuleTablePlan } from '../../../generator/ir/nodes.js';
import type { Rule } from '../../../generator/ir/rules.js';
import type { Loss } from '../../codec/codec.js';
import { difference, isObject, setMember, type JsonObject, type JsonPath } from '../../json-value.js';
import { entriesOf, memberOf, startsWith } from './json.js';
import { filled, holds, type Scene } from './scene.js';
import { lossAt, refuse, Rejection } from './verdict.js';
import { Writing } from './write.js';

type PlannedMemberRule = NonNullable<RuleTablePlan['members']>[number];

/** Follows the plan's rule tables over one message. */
export class Ruling {
  readonly losses: Loss[] = [];
  private readonly scene: Scene;
  private readonly isWriting: boolean;

  constructor(scene: Scene, isWriting: boolean) {
    this.scene = scene;
    this.isWriting = isWriting;
  }

  /** What the table leaves of the value. */
  table(name: string | undefined, given: unknown, path: JsonPath): unknown {
    const table = name === undefined ? undefined : this.scene.encoding.ruleTables?.[name];
    if (table && Array.isArray(given))
      return given
        .map((item, index) => this.table(name, item, [...path, index]))
        .filter((item) => item !== undefined);
    if (!table || !isObject(given)) return given;
    if (
      table.needsMethod &&
      this.isWriting &&
      given.result !== undefined &&
      this.scene.context.method === undefined
    )
      throw new Rejection('refused', 'the method that it answers is not known', [[...path, 'result']]);
    let left: unknown = given;
    for (const { guard, rule, table: inner } of table.cases ?? []) {
      if (left === undefined || !holds(guard, given, this.scene)) continue;
      left = rule ? this.obey(rule, path) : this.table(inner, left, path);
    }
    if (left === undefined) return undefined;
    const object: JsonObject = {};
    for (const [key, value] of entriesOf(left as object)) {
      const isUnknown = table.unknown?.known.includes(key) === false;
      const kept = isUnknown
        ? this.obey(table.unknown!, [...path, key])
        : this.table(table.values, value, [...path, key]);
      if (kept !== undefined) setMember(object, key, kept);
    }
    for (const member of table.members ?? []) {
      const value = memberOf(object, member.name);
      if (value === undefined && !member.supplied) continue;
      const kept = this.member(member, value, [...path, member.name]);
      if (kept === undefined) delete object[member.name];
      else setMember(object, member.name, kept);
    }
    return object;
  }

  /** The path in the given message of what is at `path` in what was left of it. */
  readonly original = (path: JsonPath): JsonPath => {
    const steps = [...path];
    for (const { steps: lost } of this.losses.toSorted((a, b) => a.steps.length - b.steps.length)) {
      const [depth, index] = [lost.length - 1, lost.at(-1)];
      const isBefore =
        typeof index === 'number' &&
        startsWith(steps, lost.slice(0, -1)) &&
        (steps[depth] as number) >= index;
      if (isBefore) (steps[depth] as number)++;
    }
    return steps;
  };

  private member(
    { table, rule, unlessFits, fill, supplied }: PlannedMemberRule,
    value: unknown,
    path: JsonPath,
  ): unknown {
    const becomes = filled(fill, this.scene);
    if (!difference(value, becomes)) return value;
    if (supplied) {
      const isRefused = rule?.fate === 'refuse' && value !== undefined && difference(value, fill!.value);
      return this.obey(isRefused ? rule : { fate: 'drop', reason: supplied }, path, becomes);
    }
    if (rule && !unlessFits) return this.obey(rule, path, becomes);
    const { length } = this.losses;
    const left = this.table(table, value, path);
    if (left === undefined)
      return this.obey({ fate: 'drop', reason: this.losses.splice(length).at(-1)!.reason }, path, becomes);
    if (!unlessFits || !this.isWriting || new Writing(this.scene).member(unlessFits, left, path)) return left;
    this.losses.length = length;
    return this.obey(rule!, path, becomes);
  }

  private obey({ fate, reason }: Rule, path: JsonPath, becomes?: unknown): unknown {
    if (fate === 'refuse') refuse(path, reason);
    this.losses.push(lossAt(path, reason, becomes));
    return becomes;
  }
}
