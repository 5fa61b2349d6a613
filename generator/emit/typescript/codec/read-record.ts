import { isChildOf, mayReadNull, mustBeOnWire, rivalMembers } from '../../../ir/codec-queries.js';
import {
  membersOf,
  type MemberPlan,
  type RecordNode,
  type Scope,
  type WireField,
} from '../../../ir/nodes.js';
import { access, assignment, declare, Expression, literal, when, type Lines } from '../code.js';
import { not, or } from '../conditions.js';
import { codeFor, fillExpression, guardCondition, nestedName, severalDefined } from './expressions.js';
import { Locals } from './names.js';
import {
  collectionType,
  readCarrier,
  readConstant,
  readLoop,
  readWireOnly,
  takeCollection,
  type ReadStep,
} from './read-fields.js';

/** An object literal. Each value is code. */
function objectOf(properties: [name: string, code: string][]): string {
  return literal(Object.fromEntries(properties.map(([name, code]) => [name, new Expression(code)])));
}

/** The body of a function that reads an object: read the fields into variables, then put it together. */
export class RecordReader {
  private readonly node: RecordNode;
  private readonly skipsUnknown: boolean;
  private readonly locals = new Locals();
  private readonly declarations: string[] = [];
  private readonly steps: ReadStep[] = [];
  private readonly afterLoop: Lines = [];
  private readonly merges: Lines = [];

  constructor(node: RecordNode, skipsUnknown: boolean) {
    this.node = node;
    this.skipsUnknown = skipsUnknown;
  }

  body(): Lines {
    const { node, declarations } = this;
    const members = membersOf(node.scope);
    for (const { member, path } of members) this.addMember(member, path);
    const reads = node.bare ? this.readBare() : this.readFields();
    const rivals = rivalMembers(members.map(({ member }) => member)).map((all) =>
      all.map((each) => this.locals.for(each.carriers[0] ? each : each.flag)),
    );
    const assembly = this.assemble(node.scope, 'value', []);
    // `rest` must not turn the object into another arm of its union.
    const stillItself = guardCondition(node.guard && { not: node.guard.not }, 'value');
    const recheck = stillItself
      ? when(not(stillItself), "r.fail('`rest` makes it another kind of value');")
      : [];
    return [
      ...(node.bare ? [] : declare(declarations)),
      ...reads,
      ...this.afterLoop,
      ...rivals.flatMap((names) => when(severalDefined(names), "r.fail('two fields of one oneof are set');")),
      ...assembly,
      ...(node.rest ? when('rest !== undefined', ...this.merges, ...recheck) : []),
      'return value;',
    ];
  }

  private addMember(member: MemberPlan, path: string[]): void {
    const { carriers, flag } = member;
    const name = this.locals.for(member, ...path);
    if (flag) {
      const flagName = this.locals.for(flag, 'has', ...path);
      this.declarations.push(`${flagName}: unknown`);
      this.steps.push({ field: flag, lines: when(`r.nonZero(${flagName})`, `${flagName} = r.bool();`) });
    }
    const others = member.scope?.others;
    if (others) {
      this.declarations.push(`${this.locals.for(others, 'other', ...path)}: unknown`);
      this.steps.push(...readCarrier(others, this.locals.for(others)));
    }
    if (carriers.length === 0) return;
    const isOneCollection =
      carriers.length === 1 && carriers[0]!.collect !== undefined && carriers[0]!.collect !== 'one-or-many';
    this.declarations.push(`${name}: ${isOneCollection ? collectionType(carriers[0]!) : 'unknown'}`);
    for (const carrier of carriers) {
      const target = carrier.collect && !isOneCollection ? this.locals.for(carrier, ...path, 'items') : name;
      this.steps.push(...readCarrier(carrier, target, member));
      if (target === name) continue;
      this.declarations.push(`${target}: ${collectionType(carrier)}`);
      this.afterLoop.push(...takeCollection(carrier, target, name));
    }
    if (member.unknownValue) {
      const field = literal(`${this.node.message}.${carriers[0]!.field.name}`);
      this.afterLoop.push(`${name} = r.known(${name}, ${field}, ${literal(member.unknownValue)});`);
    }
    const isFlagged = flag && `${this.locals.for(flag)} !== undefined`;
    if (isFlagged) this.afterLoop.push(...when(isFlagged, `${name} = r.sole(${name}, {});`));
  }

  /** The message has no fields of its own: it is the `params` or the `result`. */
  private readBare(): Lines {
    return membersOf(this.node.scope).flatMap(({ member }) => {
      const read = member.carriers[0] && `read${nestedName(member.carriers[0].item)}(r)`;
      return read
        ? [`const ${this.locals.for(member)} = ${member.required ? read : `r.more() ? ${read} : undefined`};`]
        : [];
    });
  }

  private readFields(): Lines {
    const { node, steps } = this;
    for (const constant of node.constants) {
      const seen = this.locals.for(constant, 'has', constant.field.name);
      this.declarations.push(`${seen}: unknown`);
      steps.push(readConstant(constant, seen));
    }
    const holderOf = (field: WireField): string =>
      node.groups.find((group) => isChildOf(field, group.field.path))?.message ?? node.message;
    steps.push(...node.wireOnly.map((each) => readWireOnly(holderOf(each.field), each)));
    if (node.rest) {
      this.declarations.push('rest: JsonObject | undefined');
      steps.push({ field: node.rest, lines: when('r.nonZero(rest)', 'rest = r.rest();') });
    }
    return this.loop([], node);
  }

  private loop(parent: number[], message: Pick<RecordNode, 'message'>): Lines {
    const groups = this.node.groups.filter(({ field }) => isChildOf(field, parent));
    const nested = groups.map((group): ReadStep => {
      const outer = this.locals.for(group, 'after', group.field.name);
      this.declarations.push(`${outer}: number | undefined`);
      const lines = [
        `${outer} = r.once(${outer}).enter();`,
        ...this.loop(group.field.path, group),
        `r.leave(${outer});`,
      ];
      return { field: group.field, lines };
    });
    const own = this.steps.filter(({ field }) => isChildOf(field, parent));
    return readLoop([...own, ...nested], message, this.skipsUnknown);
  }

  /** The expression for a member that is always there, or undefined for one that may not be. */
  private certainValue(member: MemberPlan): string | undefined {
    const name = this.locals.for(member);
    if (member.constant !== undefined) return codeFor(member, member.constant);
    if (member.implied) return member.required ? "r.need(r.context.id, 'the id of the call')" : undefined;
    if (member.orImplied) return `r.need(${name} ?? r.context.id, 'id')`;
    if (member.scope) return member.required ? name : undefined;
    const fill = member.supply?.revisions ? undefined : fillExpression(member, 'r');
    if (member.carriers.length === 0) return fill;
    if (fill !== undefined) return this.orElse(member, fill);
    return mustBeOnWire(member) ? `r.need(${name}, ${literal(member.name)})` : undefined;
  }

  /** The member's variable, or else `fill`. `??` will not do where the member can be `null`. */
  private orElse(member: MemberPlan, fill: string): string {
    const name = this.locals.for(member);
    return mayReadNull(member) ? `${name} === undefined ? ${fill} : ${name}` : `${name} ?? ${fill}`;
  }

  private assignIfPresent(member: MemberPlan, holder: string): Lines {
    const name = this.locals.for(member);
    const assign = (value: string): Lines =>
      when(`${value} !== undefined`, assignment(holder, member.name, value));
    if (member.implied) return assign('r.context.id');
    if (!member.supply) return member.carriers.length > 0 || member.scope ? assign(name) : [];
    const fill = fillExpression(member, 'r')!;
    const supplied = this.locals.for(member.supply, member.name, 'supplied');
    return [
      `const ${supplied} = ${member.carriers.length > 0 ? this.orElse(member, fill) : fill};`,
      ...assign(supplied),
    ];
  }

  /** Builds the object for a scope in the variable `holder`, after the objects inside it. */
  private assemble(scope: Scope, holder: string, path: string[], isDeclared = false): Lines {
    const inner = scope.members.flatMap((member) =>
      member.scope ? this.assembleInner(member, [...path, member.name]) : [],
    );
    // The members before the first optional one go in the literal. The others are assigned, which keeps their order.
    const certain = scope.members.map((member) => this.certainValue(member));
    const leading = certain.findIndex(
      (code, index) => code === undefined && this.mayBeThere(scope.members[index]!),
    );
    const count = leading === -1 ? certain.length : leading;
    const properties = scope.members
      .slice(0, count)
      .flatMap(({ name }, index): [string, string][] => (certain[index] ? [[name, certain[index]]] : []));
    const later = scope.members.slice(count).flatMap((member, index) => {
      const code = certain[count + index];
      return code === undefined
        ? this.assignIfPresent(member, holder)
        : [assignment(holder, member.name, code)];
    });
    this.addMerge(scope, holder, path, isDeclared);
    const others = scope.others ? [`r.others(${holder}, ${this.locals.for(scope.others)});`] : [];
    const target = isDeclared ? holder : `const ${holder}: JsonObject`;
    return [...inner, `${target} = ${objectOf(properties)};`, ...later, ...others];
  }

  private mayBeThere({ carriers, scope, supply, implied }: MemberPlan): boolean {
    return carriers.length > 0 || scope !== undefined || supply !== undefined || implied === true;
  }

  private assembleInner(member: MemberPlan, path: string[]): Lines {
    const name = this.locals.for(member);
    const parts = [member, ...membersOf(member.scope!).map((entry) => entry.member)];
    const traces = parts.flatMap((part) => [
      ...(part.flag ? [part.flag] : []),
      ...(part.scope?.others ? [part.scope.others] : []),
      ...(part.carriers.length > 0 ? [part] : []),
    ]);
    if (member.required && path.length === 1) return this.assemble(member.scope!, name, path);
    this.afterLoop.push(`let ${name}: JsonObject | undefined;`);
    const isThere = member.required
      ? undefined
      : or(...traces.map((trace) => `${this.locals.for(trace)} !== undefined`)) || 'false';
    return when(isThere, ...this.assemble(member.scope!, name, path, true));
  }

  /** Adds the line that merges the part of `rest` that belongs to the object in `holder`. */
  private addMerge(scope: Scope, holder: string, path: string[], mayBeAbsent: boolean): void {
    const onWire = scope.members
      .filter(({ fromRest }) => fromRest)
      .map((member): [string, string] => {
        const name = this.locals.for(member);
        const fitted = `${name} ?? fitsString(${access('rest', member.name)})`;
        return [member.name, member.fromRest === 'misfit' ? fitted : name];
      });
    const part =
      path.length === 0 ? 'rest' : `r.split(rest, ${path.map((name) => literal(name)).join(', ')})`;
    const merge = `r.merge(${[holder, part, ...(onWire.length > 0 ? [objectOf(onWire)] : [])].join(', ')});`;
    this.merges.push(...when(mayBeAbsent ? `${holder} !== undefined` : undefined, merge));
  }
}
