import { fateOf, ignoredConstants, isChildOf, mayVanish, rivalMembers } from '../../../ir/codec-queries.js';
import {
  hasPlace,
  type Fallback,
  showsMember,
  type MemberPlan,
  type RecordNode,
  type Scope,
  type WireField,
} from '../../../ir/nodes.js';
import type { Reasons } from '../../../ir/plan.js';
import type { Rule } from '../../../ir/rules.js';
import { block, branches, declare, literal, when, type Branch, type Lines } from '../code.js';
import { and, not, or } from '../conditions.js';
import {
  codeFor,
  numberCode,
  fillExpression,
  isZeroValue,
  objectCondition,
  severalDefined,
  testExpression,
  writeAttempt,
  writeCall,
  writeConstant,
} from './expressions.js';
import { Locals } from './names.js';

/** A member that the generated function keeps in a variable. */
interface Slot {
  member: MemberPlan;
  /** The variable for the member. */
  name: string;
  /** The variable for the object that has the member. */
  holder: string;
  /** The names of the nested objects on the way to it: `['completion']` for `completion.total`. */
  parents: string[];
  /** The condition that the holder is present. Empty if it always is. */
  hasHolder: string;
  /** The variable for the holder's other members, where those have a field. */
  others?: string;
}

/** A field, and the lines that write it. */
type WriteStep = [field: WireField, lines: () => Lines];

/** Adds a member to the object in the variable `target`, which a later field carries. */
function keepIn(target: string, key: string, value: string, parents: string[] = []): string {
  return `${target} = keep(${[target, key, value, ...parents.map((name) => literal(name))].join(', ')});`;
}

const ZERO_MISFIT = literal('its field cannot tell this from absent');

/** The body of a function that writes an object: gather its members, then write the fields in order. */
export class RecordWriter {
  private readonly node: RecordNode;
  private readonly locals = new Locals();
  private readonly slots: Slot[] = [];
  private readonly reasons: Reasons;

  constructor(node: RecordNode, reasons: Reasons) {
    this.node = node;
    this.reasons = reasons;
    this.findSlots(node.scope, 'value', [], '');
  }

  body(): Lines {
    const { node, slots } = this;
    const vanishing = slots.filter(({ member }) => mayVanish(member));
    const withOthers = slots.filter(({ member }) => member.scope?.others);
    const byMember = new Map(slots.map((slot) => [slot.member, slot.name]));
    const rivals = rivalMembers([...byMember.keys()]).map((members) =>
      members.map((member) => byMember.get(member)!),
    );
    return [
      "if (!isObject(value)) return w.misfit('expected an object');",
      ...declare([
        ...slots.map(({ name }) => `${name}: unknown`),
        ...(node.rest ? ['rest: JsonObject | undefined'] : []),
        ...withOthers.map(({ member }) => `${this.locals.for(member.scope)}: JsonObject | undefined`),
      ]),
      ...this.gather(node.scope, 'value', []),
      ...(node.scope.members.some(({ implied, required }) => implied && required)
        ? ["if (value['id'] === undefined) return w.reject(value, 'id', 'a call needs it');"]
        : []),
      ...slots.flatMap((slot) => [...this.round(slot), ...this.check(slot)]),
      ...rivals.flatMap((names) =>
        when(severalDefined(names), "return w.misfit('the wire takes only one of these members');"),
      ),
      ...(vanishing.length > 0 ? ['const start = w.position;'] : []),
      ...this.fields([]),
      ...(node.bare
        ? slots.filter(({ member }) => member.carriers.length > 0).flatMap((slot) => this.member(slot))
        : []),
      ...vanishing.flatMap((slot) => this.checkVisible(slot)),
      'return true;',
    ];
  }

  private findSlots(scope: Scope, holder: string, path: string[], hasHolder: string): void {
    for (const member of scope.members.filter(hasPlace)) {
      const name = this.locals.for(member, ...path, member.name);
      const others = scope.others && this.locals.for(scope, 'other', ...path);
      this.slots.push({ member, name, holder, parents: path, hasHolder, others });
      const isPresent = member.required ? hasHolder : `${name} !== undefined`;
      if (member.scope) this.findSlots(member.scope, name, [...path, member.name], isPresent);
    }
  }

  /** The loop that puts each member of the object in `holder` into its variable, or hands it to its fallback. */
  private gather(scope: Scope, holder: string, path: string[]): Lines {
    const unplaced = (fallback: Fallback | undefined, rule: Rule | undefined): Lines => {
      if (fallback === 'others') return [keepIn(this.locals.for(scope), 'key', 'member')];
      if (rule?.fate === 'drop') return [`w.lose(${holder}, key, ${literal(rule.reason)});`];
      if (rule) return [`w.forbid(${holder}, key, ${literal(rule.reason)});`];
      if (fallback === 'rest') return [keepIn('rest', 'key', 'member', path)];
      return [`return w.reject(${holder}, key, 'the wire has no place for it');`];
    };
    const known = scope.members.flatMap((member): Branch[] => {
      const isThis = `key === ${literal(member.name)}`;
      if (hasPlace(member)) return [[isThis, [`${this.locals.for(member)} = member;`]]];
      if (member.implied) return [[isThis, ['continue;']]];
      return member.rule || scope.unknown ? [[isThis, unplaced(member.fallback, member.rule)]] : [];
    });
    const chain: Branch[] = [...known, [undefined, unplaced(scope.fallback, scope.unknown)]];
    return block(`for (const key in ${holder})`, [
      `const member = ${holder}[key];`,
      'if (member === undefined) continue;',
      ...branches(...chain),
    ]);
  }

  private round({ member, name, holder, hasHolder }: Slot): Lines {
    const args = [member.name, this.reasons.rounded, member.rounded].map((each) => literal(each));
    return member.rounded ? when(hasHolder, `${name} = w.round(${holder}, ${args.join(', ')});`) : [];
  }

  /** What must hold of a member before anything is written, and what happens to one that has no field. */
  private check(slot: Slot): Lines {
    const { member, name, holder, hasHolder } = slot;
    const key = literal(member.name);
    const reject = (reason: string): string => `return w.reject(${holder}, ${key}, ${literal(reason)});`;
    if (member.constant !== undefined) {
      const constant = codeFor(member, member.constant);
      return when(
        and(hasHolder, `${name} !== ${constant}`),
        `return w.expected(${holder}, ${key}, ${constant});`,
      );
    }
    if (member.scope) {
      const inner = [
        ...when(`!isObject(${name})`, reject('expected an object')),
        ...this.gather(member.scope, name, [...slot.parents, member.name]),
      ];
      return when(member.required || member.needed ? hasHolder : `${name} !== undefined`, ...inner);
    }
    const isAbsent = and(hasHolder, `${name} === undefined`);
    if (member.supply) {
      const lose = `w.lose(${holder}, ${key}, ${literal(this.reasons.supply)}, ${fillExpression(member, 'w')});`;
      if (member.carriers.length > 0) return when(isAbsent, lose);
      const isOther = `${name} !== undefined && difference(${name}, ${literal(member.supply.value)})`;
      const isChanged = and(hasHolder, `difference(${name}, ${fillExpression(member, 'w')})`);
      if (member.rule?.fate !== 'refuse') return when(isChanged, lose);
      return branches([isOther, [this.applyRule(slot, member.rule)]], [isChanged, [lose]]);
    }
    if (member.needed) return when(isAbsent, reject('the wire cannot leave it out'));
    const change = `w.lose(${holder}, ${key}, ${literal(this.reasons.zero)}, ${literal(member.sentAs)})`;
    return member.sentAs === undefined ? [] : when(isAbsent, `${name} = ${change};`);
  }

  /** The writes for the fields of the message at `parent`. */
  private fields(parent: number[]): Lines {
    const { groups, constants, rest, wireOnly, writeOrder } = this.node;
    const steps: WriteStep[] = [
      ...this.slots.flatMap((slot): WriteStep[] => {
        const { carriers, flag, scope } = slot.member;
        if (scope?.others) return [[scope.others.field, () => this.others(slot)]];
        if (carriers[0]) return [[carriers[0].field, () => this.member(slot)]];
        return flag && scope
          ? [[flag, () => when(`${slot.name} !== undefined`, `w.bool(${numberCode(flag)}, true);`)]]
          : [];
      }),
      ...[...constants, ...ignoredConstants(wireOnly)].map((each): WriteStep => [
        each.field,
        () => writeConstant(each),
      ]),
      ...groups.map(({ field, always }): WriteStep => [field, () => this.group(field, always)]),
    ];
    if (rest) steps.push([rest, () => [`w.rest(${numberCode(rest)}, rest);`]]);
    const byPath = new Map(
      steps.filter(([field]) => isChildOf(field, parent)).map(([field, lines]) => [field.path.join(), lines]),
    );
    return writeOrder.flatMap((path) => byPath.get(path.join())?.() ?? []);
  }

  private group(field: WireField, always: boolean): Lines {
    const inner = this.fields(field.path);
    if (always)
      return inner.length > 0
        ? [`w.open(${numberCode(field)});`, ...inner, 'w.close();']
        : [`w.empty(${numberCode(field)});`];
    if (inner.length === 0) return [];
    const start = this.locals.for(field, field.name, 'start');
    return [
      `const ${start} = w.position;`,
      `w.open(${numberCode(field)});`,
      ...inner,
      `w.closeUnlessEmpty(${start});`,
    ];
  }

  /** The field for an object's other members. An object with no members at all is an empty one there. */
  private others({ member, name, holder }: Slot): Lines {
    const others = this.locals.for(member.scope);
    const write = writeCall(member.scope!.others!, `${others} ?? {}`);
    const fails = and(or(`${others} !== undefined`, `isEmptyObject(${name})`), not(write));
    return when(fails, `return w.atCopy(${others}, ${name}) || w.at(${holder}, ${literal(member.name)});`);
  }

  private applyRule({ holder, member }: Slot, rule: Rule): string {
    const args = [holder, literal(member.name), literal(rule.reason)];
    if (fateOf(member, rule) === 'refuse') return `w.forbid(${args.join(', ')});`;
    return `w.lose(${[...args, ...[fillExpression(member, 'w') ?? []].flat()].join(', ')});`;
  }

  /** What to do with a value that its field does not take. */
  private misfit(slot: Slot): string {
    const { member, name, holder, parents } = slot;
    if (member.fallback === 'rule') return this.applyRule(slot, member.rule!);
    if (member.fallback === 'others') return keepIn(slot.others!, literal(member.name), name);
    if (member.fallback === undefined) return `return w.at(${holder}, ${literal(member.name)});`;
    return keepIn('rest', literal(member.name), name, parents);
  }

  private member(slot: Slot): Lines {
    const { member, name } = slot;
    const { carriers, zero, excluded } = member;
    const arms = excluded.map((arm): Branch => [
      objectCondition(arm.guard, name),
      [this.applyRule(slot, arm)],
    ]);
    if (member.selects) return branches(...arms, ...this.writeSelector(slot));
    // With no fallback, the sender will see why the member does not fit, so the code records a precise reason.
    const hasReason = member.fallback === undefined;
    const attempts = carriers.map((carrier) => {
      if (!hasReason || zero !== 'exact' || carrier.zero === undefined)
        return writeAttempt(carrier, name, zero === 'exact');
      const explained = `(${isZeroValue(carrier.zero, name)} ? w.misfit(${ZERO_MISFIT}) : ${writeCall(carrier, name)})`;
      return and(objectCondition(carrier.guard, name), explained);
    });
    if (hasReason && carriers.every(({ guard }) => guard))
      attempts.unshift(`w.misfit(${literal(`no field for this kind of ${member.type}`)})`);
    const isZero = zero === 'value' || zero === 'absent' ? isZeroValue(carriers[0]!.zero, name) : undefined;
    const lost: Branch[] =
      zero === 'absent'
        ? [[isZero, [this.applyRule(slot, { fate: 'drop', reason: this.reasons.zero })]]]
        : [];
    const isPresent =
      ((!member.mandatory && zero !== 'value') || slot.hasHolder !== '') && `${name} !== undefined`;
    const fails = and(isPresent, zero === 'value' && not(isZero!), not(or(...attempts)));
    const emptied: Branch[] = member.mayBeEmptied
      ? [[`${name} !== undefined && w.wasEmpty`, [this.readsAsAbsent(slot)]]]
      : [];
    return branches(...arms, ...lost, [fails, [this.misfit(slot)]], ...emptied);
  }

  /** What to do with a value that was written, but left nothing on the wire. */
  private readsAsAbsent(slot: Slot): string {
    if (slot.member.zero === 'absent')
      return this.applyRule(slot, { fate: 'drop', reason: this.reasons.zero });
    return `return w.reject(${slot.holder}, ${literal(slot.member.name)}, ${ZERO_MISFIT});`;
  }

  /** A field that marks the case, such as `ping` in a frame. It is written even without its member, so empty means absent. */
  private writeSelector(slot: Slot): Branch[] {
    const { member, name } = slot;
    const carrier = member.carriers[0]!;
    const fails = not(writeAttempt(carrier, name, false));
    if (member.required || member.neverEmpty) return [[fails, [this.misfit(slot)]]];
    const isBare = carrier.field.path.length === 0;
    const ifEmpty = member.flag ? `w.bool(${numberCode(member.flag)}, true);` : this.readsAsAbsent(slot);
    const present: Branch[] = [
      [fails, [this.misfit(slot)]],
      ...(member.zero ? [['w.wasEmpty', [ifEmpty]] as Branch] : []),
    ];
    if (isBare) return [[`${name} !== undefined`, branches(...present)]];
    return [[`${name} === undefined`, [`w.empty(${numberCode(carrier.field)});`]], ...present];
  }

  /** An optional object must leave a trace on the wire, or it would come back as absent. */
  private checkVisible(slot: Slot): Lines {
    const { member, name, holder } = slot;
    const isUnseen = `${name} !== undefined && !w.shows(start, ${testExpression(showsMember(member))})`;
    const args = `${holder}, ${literal(member.name)}, ${literal(this.reasons.empty)}`;
    return when(isUnseen, member.scope!.emptyIsLost ? `w.lose(${args});` : `return w.reject(${args});`);
  }
}
