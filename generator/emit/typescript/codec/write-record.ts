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
import { and, block, branches, literal, not, or, when, type Lines } from '../code.js';
import {
  fieldNumber,
  fillExpression,
  ignoredConstants,
  isChildOf,
  isZeroValue,
  objectCondition,
  rivalMembers,
  severalDefined,
  testExpression,
  writeAttempt,
  writeCall,
  writeConstant,
} from './expressions.js';
import { Locals } from './names.js';

/** A member, and the variables in which it and its holder are. */
interface Slot {
  member: MemberPlan;
  name: string;
  holder: string;
  /** The names of the objects that it is inside. */
  scope: string[];
  /** Holds where the holder is there; empty if it always is. */
  inScope: string;
  /** The variable for the holder's other members, where those have a field. */
  others?: string;
}

type Branch = [string | undefined, Lines];

const ZERO_MISFIT = literal('its field cannot tell this from absent');

/** The body of a function that writes an object: gather its members, then write the fields in order. */
class RecordWriter {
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
    const fragile = slots.filter(
      ({ member }) => member.scope && !member.scope.others && !member.required && !member.flag,
    );
    const withOthers = slots.filter(({ member }) => member.scope?.others);
    const byMember = new Map(slots.map((slot) => [slot.member, slot.name]));
    const rivals = rivalMembers([...byMember.keys()]).map((members) =>
      members.map((member) => byMember.get(member)!),
    );
    return [
      "if (!isObject(value)) return w.misfit('expected an object');",
      ...(slots.length > 0
        ? [`let ${slots.map(({ name }) => `${name}: unknown`).join(slots.length > 4 ? ',\n  ' : ', ')};`]
        : []),
      ...(node.rest ? ['let rest: JsonObject | undefined;'] : []),
      ...withOthers.map(({ member }) => `let ${this.locals.for(member.scope)}: JsonObject | undefined;`),
      ...this.gather(node.scope, 'value', []),
      ...(node.scope.members.some(({ implied, required }) => implied && required)
        ? ["if (value.id === undefined) return w.reject(value, 'id', 'a call needs it');"]
        : []),
      ...slots.flatMap((slot) => [...this.round(slot), ...this.check(slot)]),
      ...rivals.flatMap((names) =>
        when(severalDefined(names), "return w.misfit('the wire takes only one of these members');"),
      ),
      ...(fragile.length > 0 ? ['const start = w.position;'] : []),
      ...this.fields([]),
      ...(node.bare
        ? slots.filter(({ member }) => member.carriers.length > 0).flatMap((slot) => this.member(slot))
        : []),
      ...fragile.flatMap((slot) => this.checkVisible(slot)),
      'return true;',
    ];
  }

  private findSlots(scope: Scope, holder: string, path: string[], inScope: string): void {
    for (const member of scope.members.filter(hasPlace)) {
      const name = this.locals.for(member, ...path, member.name);
      this.slots.push({
        member,
        name,
        holder,
        scope: path,
        inScope,
        others: scope.others && this.locals.for(scope, 'other', ...path),
      });
      if (member.scope)
        this.findSlots(
          member.scope,
          name,
          [...path, member.name],
          member.required ? inScope : `${name} !== undefined`,
        );
    }
  }

  private gather(scope: Scope, holder: string, path: string[]): Lines {
    const unplaced = (fallback: Fallback | undefined, rule: Rule | undefined): Lines => {
      if (fallback === 'others')
        return [`${this.locals.for(scope)} = keep(${this.locals.for(scope)}, key, member);`];
      if (rule?.fate === 'drop') return [`w.lose(${holder}, key, ${literal(rule.reason)});`];
      if (rule) return [`w.forbid(${holder}, key, ${literal(rule.reason)});`];
      if (fallback === 'rest')
        return [
          `rest = keep(${['rest', 'key', 'member', ...path.map((name) => literal(name))].join(', ')});`,
        ];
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

  private round({ member, name, holder, inScope }: Slot): Lines {
    const args = [member.name, this.reasons.rounded, member.rounded].map((each) => literal(each));
    return member.rounded ? when(inScope, `${name} = w.round(${holder}, ${args.join(', ')});`) : [];
  }

  /** What must hold of a member before anything is written, and what happens to one that has no field. */
  private check(slot: Slot): Lines {
    const { member, name, holder, inScope } = slot;
    const key = literal(member.name);
    const reject = (reason: string): string => `return w.reject(${holder}, ${key}, ${literal(reason)});`;
    if (member.constant !== undefined) {
      return when(
        and(inScope, `${name} !== ${literal(member.constant)}`),
        reject(`expected "${member.constant}"`),
      );
    }
    if (member.scope) {
      const inner = [
        ...when(`!isObject(${name})`, reject('expected an object')),
        ...this.gather(member.scope, name, [...slot.scope, member.name]),
      ];
      return when(member.required || member.needed ? inScope : `${name} !== undefined`, ...inner);
    }
    const isAbsent = and(inScope, `${name} === undefined`);
    if (member.supply) {
      const lose = `w.lose(${holder}, ${key}, ${literal(this.reasons.supply)}, ${fillExpression(member, 'w')});`;
      if (member.carriers.length > 0) return when(isAbsent, lose);
      const isOther = `${name} !== undefined && difference(${name}, ${literal(member.supply.value)})`;
      const isChanged = and(inScope, `difference(${name}, ${fillExpression(member, 'w')})`);
      if (member.rule?.fate !== 'refuse') return when(isChanged, lose);
      return branches([isOther, [this.applyRule(slot, member.rule)]], [isChanged, [lose]]);
    }
    if (member.needed) return when(isAbsent, reject('the wire cannot leave it out'));
    const { sentAs } = member;
    return sentAs === undefined
      ? []
      : when(
          isAbsent,
          `${name} = w.lose(${holder}, ${key}, ${literal(this.reasons.zero)}, ${literal(sentAs)});`,
        );
  }

  /** The writes for the fields of the message at `parent`. */
  private fields(parent: number[]): Lines {
    const { groups, constants, rest, wireOnly, writeOrder } = this.node;
    const steps: [WireField, () => Lines][] = [
      ...this.slots.flatMap((slot): [WireField, () => Lines][] => {
        const { carriers, flag, scope } = slot.member;
        if (scope?.others) return [[scope.others.field, () => this.others(slot)]];
        if (carriers[0]) return [[carriers[0].field, () => this.member(slot)]];
        return flag && scope
          ? [[flag, () => when(`${slot.name} !== undefined`, `w.bool(${fieldNumber(flag)}, true);`)]]
          : [];
      }),
      ...[...constants, ...ignoredConstants(wireOnly)].map((each): [WireField, () => Lines] => [
        each.field,
        () => writeConstant(each),
      ]),
      ...groups.map(({ field, always }): [WireField, () => Lines] => [
        field,
        () => this.group(field, always),
      ]),
    ];
    if (rest) steps.push([rest, () => [`w.rest(${fieldNumber(rest)}, rest);`]]);
    const byPath = new Map(
      steps.filter(([field]) => isChildOf(field, parent)).map(([field, lines]) => [field.path.join(), lines]),
    );
    return writeOrder.flatMap((path) => byPath.get(path.join())?.() ?? []);
  }

  private group(field: WireField, always: boolean): Lines {
    const inner = this.fields(field.path);
    if (always)
      return inner.length > 0
        ? [`w.open(${fieldNumber(field)});`, ...inner, 'w.close();']
        : [`w.empty(${fieldNumber(field)});`];
    if (inner.length === 0) return [];
    const start = this.locals.for(field, field.name, 'start');
    return [
      `const ${start} = w.position;`,
      `w.open(${fieldNumber(field)});`,
      ...inner,
      `w.closeUnlessEmpty(${start});`,
    ];
  }

  /** The field for an object's other members. An object with no members at all is an empty one there. */
  private others({ member, name, holder }: Slot): Lines {
    const others = this.locals.for(member.scope);
    const write = writeCall(member.scope!.others!, `${others} ?? {}`);
    const fails = and(`(${others} !== undefined || isEmptyObject(${name}))`, not(write));
    return when(fails, `return w.atCopy(${others}, ${name}) || w.at(${holder}, ${literal(member.name)});`);
  }

  private applyRule({ holder, member }: Slot, { fate, reason }: Rule): string {
    const args = [holder, literal(member.name), literal(reason)];
    if (fate === 'refuse' || member.mandatory) return `w.forbid(${args.join(', ')});`;
    return `w.lose(${[...args, ...[fillExpression(member, 'w') ?? []].flat()].join(', ')});`;
  }

  /** What to do with a value that its field does not take. */
  private misfit(slot: Slot): string {
    const { member, name, holder, scope } = slot;
    if (member.fallback === 'rule') return this.applyRule(slot, member.rule!);
    if (member.fallback === 'others')
      return `${slot.others} = keep(${slot.others}, ${literal(member.name)}, ${name});`;
    if (member.fallback === undefined) return `return w.at(${holder}, ${literal(member.name)});`;
    return `rest = keep(${['rest', literal(member.name), name, ...scope.map((each) => literal(each))].join(', ')});`;
  }

  private member(slot: Slot): Lines {
    const { member, name } = slot;
    const { carriers, zero, excluded } = member;
    const arms = excluded.map((arm): Branch => [
      objectCondition(arm.guard, name),
      [this.applyRule(slot, arm)],
    ]);
    if (member.selects) return branches(...arms, ...this.writeSelector(slot));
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
      ((!member.mandatory && zero !== 'value') || slot.inScope !== '') && `${name} !== undefined`;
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

  /** A field that is written even without its member, so that being empty has to stand for absent. */
  private writeSelector(slot: Slot): Branch[] {
    const { member, name } = slot;
    const carrier = member.carriers[0]!;
    const fails = not(writeAttempt(carrier, name, false));
    if (member.required || member.neverEmpty) return [[fails, [this.misfit(slot)]]];
    const isBare = carrier.field.path.length === 0;
    const ifEmpty = member.flag ? `w.bool(${fieldNumber(member.flag)}, true);` : this.readsAsAbsent(slot);
    const present: Branch[] = [
      [fails, [this.misfit(slot)]],
      ...(member.zero ? [['w.wasEmpty', [ifEmpty]] as Branch] : []),
    ];
    if (isBare) return [[`${name} !== undefined`, branches(...present)]];
    return [[`${name} === undefined`, [`w.empty(${fieldNumber(carrier.field)});`]], ...present];
  }

  /** An optional object must leave a trace on the wire, or it would come back as absent. */
  private checkVisible(slot: Slot): Lines {
    const { member, name, holder } = slot;
    const isUnseen = `${name} !== undefined && !w.shows(start, ${testExpression(showsMember(member))})`;
    const args = `${holder}, ${literal(member.name)}, ${literal(this.reasons.empty)}`;
    return when(isUnseen, member.scope!.emptyIsLost ? `w.lose(${args});` : `return w.reject(${args});`);
  }
}

export function writeRecord(node: RecordNode, reasons: Reasons): Lines {
  return new RecordWriter(node, reasons).body();
}
