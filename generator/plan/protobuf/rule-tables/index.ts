// Builds the *rule tables*. A node applies a `drop` or `refuse` as it writes a member, but a value that travels as JSON
// text, in `rest` or embedded, passes no node. A value that may travel so is *exposed*. The tables repeat the rules for
// exposed values over the JSON message, so that they hold on every route.

import { pascalCase } from '../../../../runtime/mcp/catalogue/resolve.js';
import { typeName, type Method, type Shape, type Type } from '../../../../runtime/mcp/catalogue/types.js';
import { fillOf } from '../../../ir/complete.js';
import { REASONS } from '../../../../spec/wire/constants.js';
import { armKey, armsName, guardedArms, isShapeArm, type ShapeArm } from '../match/arms.js';
import type { Planning } from '../context.js';
import type { PlannedEnvelope } from '../envelope/index.js';
import {
  childrenOf,
  holdsFreeForm,
  nodesIn,
  type Carrier,
  type ExcludedArm,
  type MemberFields,
  type MemberPlan,
  type Node,
  type RuleTablePlan,
  type Scope,
} from '../../../ir/nodes.js';
import { callsOf } from '../../../ir/plan.js';
import type { Guard, MemberRule, Rule, RuleCase } from '../../../ir/rules.js';
import type { PlannedBinding } from '../../bindings/services.js';
import { pruneTables } from './prune.js';
import { TypeRules, unanimous } from './type-rules.js';

type TableMember = MemberRule<MemberFields>;

function ruleOf({ fate, reason }: Rule): Rule {
  return { fate, reason };
}

function exclusion(arm: ExcludedArm): RuleCase {
  return { guard: arm.guard, rule: ruleOf(arm) };
}

/** The part of a case's guard that names its methods. It also passes a malformed message of those methods. */
function methodGuard(guard: Guard | undefined): Guard | undefined {
  if (guard?.answers) return { answers: guard.answers, has: ['result'] };
  return guard?.equals && { equals: guard.equals };
}

const TASK_RESULT = 'tasks/result';

/** The results that a task can have, and how to tell them apart. */
const TASK_PAYLOADS: Record<string, Guard> = {
  CreateMessageResult: { has: ['role', 'model'] },
  ElicitResult: { has: ['action'] },
  CallToolResult: { not: [{ has: ['role', 'model'] }, { has: ['action'] }] },
};

function otherMethodShape(part: string): Shape {
  const members = [{ name: '_meta', type: { kind: 'object' as const }, required: false }];
  return { kind: 'shape', name: pascalCase(`other method ${part}`), members };
}

class TablePlanner {
  readonly tables = new Map<string, RuleTablePlan>();
  readonly typeRules: TypeRules;
  private readonly planning: Planning;
  private readonly names = new Map<unknown, string>();

  constructor(planning: Planning, roots: string[]) {
    this.planning = planning;
    this.typeRules = new TypeRules(planning);
    for (const root of roots) this.tables.set(root, {});
  }

  /**
   * Makes an envelope's table. With `hasFallback`, any message may travel as JSON. With `hasStatus`, errors travel as a
   * gRPC status.
   */
  envelope(name: string, hasFallback: boolean, hasStatus: boolean): void {
    const root = this.planning.nodes[name]!;
    const names = root.kind === 'cases' ? childrenOf(root) : [name];
    const records = names.map((each) => this.planning.nodes[each]!).filter((node) => node.kind === 'record');
    const typed = records.flatMap(({ guard }) => methodGuard(guard) ?? []);
    const untyped: Guard = {
      not: [...new Map(typed.map((guard) => [JSON.stringify(guard), guard])).values()],
    };
    const cases = records.map(({ guard, scope, rest }): RuleCase => {
      const own = methodGuard(guard);
      const isExposed = hasFallback || rest !== undefined;
      return {
        guard: own ?? { ...guard, not: [...(guard?.not ?? []), ...untyped.not!] },
        table: this.scope(scope, isExposed),
      };
    });
    const excluded = hasFallback && root.kind === 'cases' ? root.excluded : [];
    this.tables.set(name, {
      cases: [
        ...excluded.map(({ guard, ...rule }): RuleCase => ({
          guard,
          table: this.once(rule, 'Refusal', () => ({ members: [{ name: 'result', rule: ruleOf(rule) }] })),
        })),
        ...cases,
        ...(hasFallback ? [{ guard: untyped, table: this.anyMessage() }] : []),
        ...(hasFallback || hasStatus ? [{ guard: { has: ['error'] }, table: this.anyError() }] : []),
        ...(hasFallback || typed.some(({ answers }) => answers?.includes(TASK_RESULT))
          ? this.taskResults()
          : []),
      ],
    });
  }

  /** Makes a table once for each `key`. It has its name before it is made, so types may be recursive. */
  private once(key: unknown, preferredName: string, make: () => RuleTablePlan): string {
    let name = this.names.get(key);
    if (name !== undefined) return name;
    name = pascalCase(preferredName);
    for (let count = 2; this.tables.has(name); count++) name = `${pascalCase(preferredName)}${count}`;
    this.names.set(key, name);
    this.tables.set(name, {});
    this.tables.set(name, make());
    return name;
  }

  private anyMessage(): string {
    const methods = [...this.planning.catalogue.methods.values()];
    const part = (method: Method, name: 'params' | 'result'): string =>
      this.once(`${method.name} ${name}`, `${method.name} ${name}`, () => ({
        members: [{ name, table: this.value(method[name], [], true, false) }],
      }));
    // Of a method that MCP does not define, it is only known that it may have `_meta`.
    const otherPart = (name: string): TableMember => ({ name, table: this.shape(otherMethodShape(name)) });
    const names = methods.map(({ name }) => name);
    return this.once('any message', 'AnyMessage', () => ({
      cases: [
        ...methods.flatMap((method): RuleCase[] => [
          { guard: { equals: { member: 'method', values: [method.name] } }, table: part(method, 'params') },
          ...(method.result
            ? [{ guard: { answers: [method.name], has: ['result'] }, table: part(method, 'result') }]
            : []),
        ]),
        {
          guard: {
            not: [{ equals: { member: 'method', values: names } }, { answers: names, has: ['result'] }],
          },
          table: this.once('other method', 'OtherMethod', () => ({
            members: ['params', 'result'].map(otherPart),
          })),
        },
      ],
    }));
  }

  private anyError(): string {
    return this.once('any error', 'AnyError', () => ({
      members: [{ name: 'error', table: this.value(this.planning.catalogue.type('Error'), [], true, false) }],
    }));
  }

  /** `tasks/result` returns the result of the request that made the task, so the rules for that type apply to it. */
  private taskResults(): RuleCase[] {
    const { catalogue } = this.planning;
    if (!catalogue.methods.has(TASK_RESULT)) return [];
    const cases = Object.entries(TASK_PAYLOADS).map(([type, guard]): RuleCase => ({
      guard,
      table: this.value(catalogue.type(type), [], true, false),
    }));
    const payload = this.once('task payload', 'TaskPayload', () => ({ cases }));
    const table = this.once('task result', 'TaskResult', () => ({
      members: [{ name: 'result', table: payload }],
    }));
    return [{ guard: { answers: [TASK_RESULT], has: ['result'] }, table }];
  }

  /** The nodes that may read a value in these fields, through any number of unions. */
  private nodesOf(carriers: Carrier[]): Node[] {
    const { nodes } = this.planning;
    const found = new Set(nodesIn(carriers));
    for (const name of found) {
      const node = nodes[name]!;
      if (node.kind === 'cases') for (const each of node.cases) found.add(each.node);
      if (node.kind === 'either')
        for (const each of nodesIn(node.carriers.filter(({ collect }) => collect !== 'map'))) found.add(each);
    }
    return [...found].map((name) => nodes[name]!);
  }

  /** The table for a value of `type`. `carriers` is empty if the value has no fields. */
  private value(
    type: Type | undefined,
    carriers: Carrier[],
    isExposed: boolean,
    isDroppable: boolean,
  ): string {
    // If its fields only hold JSON, the value is treated as if it had no fields.
    if (carriers.length > 0 && carriers.every(holdsFreeForm)) return this.value(type, [], true, isDroppable);
    const key = JSON.stringify([
      type && armKey({ type }),
      carriers.map(({ item, collect }) => [item, collect]),
      isExposed,
      isDroppable,
    ]);
    return this.once(key, type ? typeName(type) : 'Value', () => {
      const arms = type ? guardedArms(type) : [];
      const itemsOf = (kind: 'array' | 'map'): Type | undefined =>
        arms.flatMap((arm) => (arm.type.kind === kind && 'items' in arm.type ? arm.type.items : []))[0];
      const maps = carriers.filter(({ collect }) => collect === 'map');
      if (maps.length > 0 || (itemsOf('map') && carriers.length === 0)) {
        const single = maps.map((carrier) => ({ ...carrier, collect: undefined }));
        return { values: this.value(itemsOf('map'), single, isExposed, true) };
      }
      // A table for an object holds of each item of an array too.
      if (itemsOf('array') && !arms.some(isShapeArm))
        return { cases: [{ table: this.value(itemsOf('array'), carriers, isExposed, true) }] };
      return { cases: this.cases(type, carriers, isExposed, isDroppable) };
    });
  }

  private cases(
    type: Type | undefined,
    carriers: Carrier[],
    isHeldExposed: boolean,
    isDroppable: boolean,
  ): RuleCase[] {
    const nodes = this.nodesOf(carriers);
    const all = [...carriers, ...nodes.flatMap((node) => (node.kind === 'either' ? node.carriers : []))];
    const isExposed = isHeldExposed || all.some(holdsFreeForm);
    const records = nodes.filter((node) => node.kind === 'record');
    const excluded = nodes.flatMap((node) => (node.kind === 'record' ? [] : node.excluded));
    const typed = records.map(({ guard, scope, rest }) => ({
      guard,
      table: this.scope(scope, isExposed || rest !== undefined),
    }));
    if (!isExposed) return typed;
    const placed = new Set([...records.map(({ scope }) => scope.type), ...excluded.map(({ arm }) => arm)]);
    const untyped = (type ? guardedArms(type) : [])
      .filter(isShapeArm)
      .filter((arm) => !placed.has(arm.type.name));
    return [
      ...excluded.map(exclusion),
      ...typed,
      ...untyped.map(({ type: shape, guard }): RuleCase => {
        const rule = type!.kind === 'union' ? this.typeRules.arm(shape, typeName(type!)) : undefined;
        return rule
          ? { guard, rule: isDroppable ? rule : { ...rule, fate: 'refuse' } }
          : { guard, table: this.shape(shape) };
      }),
      ...(type?.kind === 'union' ? this.strayMembers(guardedArms(type).filter(isShapeArm)) : []),
    ];
  }

  /**
   * A member's rules also apply where it turns up outside its own arm, as `_meta` does in a block of an unknown `type`.
   */
  private strayMembers(arms: ShapeArm[]): RuleCase[] {
    const byOwners = new Map<string, { owners: ShapeArm[]; members: TableMember[] }>();
    for (const name of new Set(arms.flatMap(({ type }) => type.members.map((member) => member.name)))) {
      const owners = arms.filter(({ type }) => type.members.some((member) => member.name === name));
      const rule = unanimous(owners.map(({ type }) => this.typeRules.member(type, name)));
      const { type } = owners[0]!.type.members.find((member) => member.name === name)!;
      const key = armsName(owners);
      if (!byOwners.has(key)) byOwners.set(key, { owners, members: [] });
      byOwners
        .get(key)!
        .members.push(rule ? { name, rule } : { name, table: this.value(type, [], true, true) });
    }
    return [...byOwners]
      .filter(([, { owners }]) => owners.every(({ guard }) => guard))
      .map(([key, { owners, members }]) => ({
        guard: { not: owners.map(({ guard }) => guard!) },
        table: this.once(`stray ${key} in ${armsName(arms)}`, `stray ${owners[0]!.type.name}`, () => ({
          members,
        })),
      }));
  }

  private shape(shape: Shape): string {
    return this.once(`shape ${shape.name}`, shape.name, () => {
      const unknown = this.typeRules.unknown(shape);
      return {
        members: shape.members.map(({ name, type, required }) => {
          const rule = this.typeRules.member(shape, name);
          return rule ? { name, rule } : { name, table: this.value(type, [], true, !required) };
        }),
        unknown: unknown && { ...unknown, known: shape.members.map(({ name }) => name) },
      };
    });
  }

  private scope(scope: Scope, isHeldExposed: boolean): string {
    const isExposed = isHeldExposed || scope.others !== undefined;
    const identity = this.names.get(scope) ?? this.names.set(scope, String(this.names.size)).get(scope);
    return this.once(`scope ${identity} ${isExposed}`, scope.type, () => ({
      members: scope.members.map((member) => this.member(member, isExposed)),
      unknown:
        isExposed && scope.unknown
          ? { ...ruleOf(scope.unknown), known: scope.members.map(({ name }) => name) }
          : undefined,
    }));
  }

  private member(member: MemberPlan, isExposed: boolean): TableMember {
    const { name, carriers, scope, rule, supply, excluded, zero, mandatory, selects } = member;
    if (scope) return { name, table: this.scope(scope, isExposed) };
    if (carriers.length === 0 && (rule || supply || !isExposed))
      return isExposed ? { name, rule, fill: supply, supplied: supply && REASONS.supply } : { name };
    const inner = this.value(
      this.planning.memberTypes.get(member),
      carriers,
      isExposed,
      !mandatory && !selects && !member.required,
    );
    if (!isExposed) return { name, table: inner };
    return {
      name,
      table:
        excluded.length > 0
          ? this.once(member, member.type, () => ({ cases: [...excluded.map(exclusion), { table: inner }] }))
          : inner,
      rule,
      unlessFits: rule && { carriers, zero: selects ? undefined : zero },
      fill: fillOf(member),
    };
  }
}

export function planRuleTables(
  planning: Planning,
  { envelopes, sideNodes = [], binding }: PlannedBinding,
): { ruleTables?: Record<string, RuleTablePlan>; untypedRules: Map<string, Rule> } {
  const roots = [...envelopes.map(({ node }) => node), ...sideNodes];
  const rpcs = callsOf({ binding })?.rpcs ?? [];
  const planner = new TablePlanner(planning, roots);
  const fallsBack = ({ embeds, generic }: PlannedEnvelope): boolean =>
    embeds || (generic.request ?? generic.notification ?? generic.result) !== undefined;
  for (const name of new Set(roots))
    planner.envelope(
      name,
      envelopes.some((each) => each.node === name && fallsBack(each)),
      rpcs.some(({ response, carriesErrors }) => response === name && !carriesErrors),
    );
  const tables = pruneTables(planner.tables, roots);
  const answers = ({ cases = [] }: RuleTablePlan): boolean =>
    cases.some(({ guard, table }) => guard?.answers ?? (table !== undefined && answers(tables[table]!)));
  for (const { node } of envelopes.filter((each) => tables[each.node] && fallsBack(each)))
    tables[node]!.needsMethod = answers(tables[node]!) || undefined;
  return {
    ruleTables: Object.keys(tables).length > 0 ? tables : undefined,
    untypedRules: planner.typeRules.untyped,
  };
}
