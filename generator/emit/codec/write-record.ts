import { REASONS } from '../../plan/losses.js';
import {
  showsMember,
  type MemberPlan,
  type RecordNode,
  type Rule,
  type Scope,
  type WireField,
} from '../../plan/nodes.js';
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

const PAST_FIELD_NUMBERS = 2 ** 29;

const ZERO_MISFIT = literal('its field cannot tell this from absent');

function needsVariable({ carriers, scope, constant, supply }: MemberPlan): boolean {
  return carriers.length > 0 || scope !== undefined || constant !== undefined || supply !== undefined;
}

/** The body of a function that writes an object: gather its members, then write the fields in order. */
class RecordWriter {
  private readonly node: RecordNode;
  private readonly locals = new Locals();
  private readonly slots: Slot[] = [];
  private readonly dropsItems: boolean;

  constructor(node: RecordNode, dropsItems: boolean) {
    this.node = node;
    this.dropsItems = dropsItems;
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
    for (const member of scope.members.filter(needsVariable)) {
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
    const unplaced = (rule: Rule | undefined): Lines => {
      if (scope.others) return [`${this.locals.for(scope)} = keep(${this.locals.for(scope)}, key, member);`];
      if (rule?.fate === 'drop') return [`w.lose(${holder}, key, ${literal(rule.reason)});`];
      if (rule) return [`w.forbid(${holder}, key, ${literal(rule.reason)});`];
      if (this.node.rest)
        return [
          `rest = keep(${['rest', 'key', 'member', ...path.map((name) => literal(name))].join(', ')});`,
        ];
      return [`return w.reject(${holder}, key, 'the wire has no place for it');`];
    };
    const known = scope.members.flatMap((member): Branch[] => {
      const isThis = `key === ${literal(member.name)}`;
      if (needsVariable(member)) return [[isThis, [`${this.locals.for(member)} = member;`]]];
      if (member.implied) return [[isThis, ['continue;']]];
      return member.rule || scope.unknown ? [[isThis, unplaced(member.rule)]] : [];
    });
    const chain: Branch[] = [...known, [undefined, unplaced(scope.unknown)]];
    return block(`for (const key in ${holder})`, [
      `const member = ${holder}[key];`,
      'if (member === undefined) continue;',
      ...branches(...chain),
    ]);
  }

  private round({ member, name, holder, inScope }: Slot): Lines {
    const args = [member.name, REASONS.rounded, member.rounded].map((each) => literal(each));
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
      return when(member.required ? inScope : `${name} !== undefined`, ...inner);
    }
    const isAbsent = and(inScope, `${name} === undefined`);
    if (member.supply) {
      const lose = `w.lose(${holder}, ${key}, ${literal(REASONS.supply)}, ${fillExpression(member, 'w')});`;
      if (member.carriers.length > 0) return when(isAbsent, lose);
      const isOther = `${name} !== undefined && difference(${name}, ${literal(member.supply.value)})`;
      if (member.rule?.fate === 'refuse')
        return branches([isOther, [this.applyRule(slot, member.rule)]], [isAbsent, [lose]]);
      return when(and(inScope, `difference(${name}, ${fillExpression(member, 'w')})`), lose);
    }
    if (
      member.mandatory ||
      member.neverEmpty ||
      (member.required && (member.zero === 'value' || member.selects))
    )
      return when(isAbsent, reject('the wire cannot leave it out'));
    const sentAs = member.absentAs ?? (member.zero === 'value' ? member.carriers[0]!.zero : undefined);
    return sentAs === undefined
      ? []
      : when(isAbsent, `${name} = w.lose(${holder}, ${key}, ${literal(REASONS.zero)}, ${literal(sentAs)});`);
  }

  /** The writes for the fields of the message at `parent`, by number, with `rest` last. */
  private fields(parent: number[]): Lines {
    const { groups, constants, rest, wireOnly } = this.node;
    // These take what the other fields have turned down, so they come after them, and so do the messages around them.
    const lasts = [
      ...this.slots.flatMap(({ member }) => member.scope?.others?.field ?? []),
      ...(rest ? [rest] : []),
    ];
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
    const order = (field: WireField): number =>
      fieldNumber(field) +
      PAST_FIELD_NUMBERS *
        (1 + lasts.findLastIndex(({ path }) => field.path.every((number, index) => path[index] === number)));
    return steps
      .filter(([field]) => isChildOf(field, parent))
      .sort(([a], [b]) => order(a) - order(b))
      .flatMap(([, lines]) => lines());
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
    if (member.rule) return this.applyRule(slot, member.rule);
    if (slot.others) return `${slot.others} = keep(${slot.others}, ${literal(member.name)}, ${name});`;
    if (!this.node.rest || member.mandatory || member.selects)
      return `return w.at(${holder}, ${literal(member.name)});`;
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
    const hasReason = !member.rule && !this.node.rest && !slot.others;
    const attempts = carriers.map((carrier) => {
      const write = writeCall(carrier, name);
      const isZero =
        carrier.zero === undefined || zero !== 'exact' ? undefined : isZeroValue(carrier.zero, name);
      const guarded =
        isZero && hasReason
          ? `(${isZero} ? w.misfit(${ZERO_MISFIT}) : ${write})`
          : and(isZero && not(isZero), write);
      return and(objectCondition(carrier.guard, name), guarded);
    });
    if (hasReason && carriers.every(({ guard }) => guard))
      attempts.unshift(`w.misfit(${literal(`no field for this kind of ${member.type}`)})`);
    const isZero = zero === 'value' || zero === 'absent' ? isZeroValue(carriers[0]!.zero, name) : undefined;
    const lost: Branch[] =
      zero === 'absent' ? [[isZero, [this.applyRule(slot, { fate: 'drop', reason: REASONS.zero })]]] : [];
    const isPresent =
      !member.mandatory && (zero !== 'value' || slot.inScope !== '') && `${name} !== undefined`;
    const fails = and(isPresent, zero === 'value' && not(isZero!), not(or(...attempts)));
    return branches(...arms, ...lost, [fails, [this.misfit(slot)]], ...this.checkEmptied(slot));
  }

  /** A list, map or message that has had all its contents dropped would come back as absent. */
  private checkEmptied(slot: Slot): Branch[] {
    const { carriers, zero } = slot.member;
    const isCollection = carriers.every(({ collect }) => collect === 'list' || collect === 'map');
    const mayBeEmptied = carriers[0]?.emptyIsAbsent || (isCollection && this.dropsItems);
    if (!mayBeEmptied || carriers.length === 0 || zero === 'value' || !zero) return [];
    return [[`${slot.name} !== undefined && w.wasEmpty`, [this.readsAsAbsent(slot)]]];
  }

  /** What to do with a value that was written, but left nothing on the wire. */
  private readsAsAbsent(slot: Slot): string {
    if (slot.member.zero === 'absent') return this.applyRule(slot, { fate: 'drop', reason: REASONS.zero });
    return `return w.reject(${slot.holder}, ${literal(slot.member.name)}, ${ZERO_MISFIT});`;
  }

  /** A field that is written even without its member, so that being empty has to stand for absent. */
  private writeSelector(slot: Slot): Branch[] {
    const { member, name } = slot;
    const carrier = member.carriers[0]!;
    const fails = not(and(objectCondition(carrier.guard, name), writeCall(carrier, name)));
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
    const args = `${holder}, ${literal(member.name)}, ${literal(REASONS.empty)}`;
    return when(isUnseen, member.scope!.emptyIsLost ? `w.lose(${args});` : `return w.reject(${args});`);
  }
}

/** `dropsItems` says whether the mapping drops any arm of a union. */
export function writeRecord(node: RecordNode, dropsItems: boolean): Lines {
  return new RecordWriter(node, dropsItems).body();
}
