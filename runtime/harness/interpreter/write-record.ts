import type { Fallback, MemberPlan, RecordNode, Scope } from '../../../generator/ir/nodes.js';
import type { Rule } from '../../../generator/ir/rules.js';
import { difference, isObject, setMember, type JsonObject, type JsonPath } from '../../json-value.js';
import { shortestDecimal } from './conversions.js';
import { delimited, isSet, NOTHING, varint, type EncodedField } from './fields.js';
import { entriesOf, memberOf, print, startsWith } from './json.js';
import { allMembers, filled, holds, shareOneof } from './scene.js';
import { lossAt, refuse } from './verdict.js';
import { isZeroOf, type Fit, type Writing } from './write.js';

/** A member of the object being written. */
interface PendingMember {
  member: MemberPlan;
  scope: Scope;
  /** Its path from the record. */
  names: string[];
  given: unknown;
  /** What is to be written, after any declared change. */
  value: unknown;
}

function rounded(value: unknown, to: 'float' | 'integer'): unknown {
  if (typeof value !== 'number' || !Number.isFinite(Math.fround(value))) return value;
  return to === 'float' ? shortestDecimal(Math.fround(value)) : Math.round(value) + 0;
}

/** One object on its way into one message. A method that returns false has found that the object does not fit. */
class RecordWriting {
  private readonly writing: Writing;
  private readonly node: RecordNode;
  private readonly path: JsonPath;
  private readonly slots: PendingMember[] = [];
  private others: Map<Scope, JsonObject> | undefined;
  private rest: JsonObject | undefined;

  constructor(writing: Writing, node: RecordNode, path: JsonPath) {
    this.writing = writing;
    this.node = node;
    this.path = path;
  }

  write(value: unknown): Fit {
    if (!isObject(value)) return this.writing.misfit(this.path);
    if (!this.sort(this.node.scope, value, [])) return undefined;
    const { slots } = this;
    if (shareOneof(slots.filter((slot) => slot.value !== undefined).map(({ member }) => member)))
      return this.writing.misfit(this.path);
    const bare = this.node.bare ? slots.find(({ member }) => member.carriers.length > 0) : undefined;
    const fields = bare ? this.member(bare) : this.message([]);
    return fields && slots.every((slot) => this.isVisible(slot, fields)) ? fields : undefined;
  }

  /** Sends each member without a place to its fallback, and checks the others. */
  private sort(scope: Scope, object: JsonObject, outer: string[]): boolean {
    const isPlaced = ({ carriers, scope, constant, supply, implied }: MemberPlan): boolean =>
      carriers.length > 0 || (scope ?? constant ?? supply ?? implied) !== undefined;
    for (const [name, given] of entriesOf(object)) {
      const member = scope.members.find((each) => each.name === name);
      if (member && isPlaced(member)) continue;
      const [fallback, rule] = member ? [member.fallback, member.rule] : [scope.fallback, scope.unknown];
      if (!this.fallBack({ scope, names: [...outer, name], given, value: given }, fallback, rule))
        return false;
    }
    const lacksId =
      scope.members.some(({ implied, required }) => implied && required) && object.id === undefined;
    if (lacksId) return this.misfit(['id']);
    return scope.members.filter(isPlaced).every((member) => {
      const given = memberOf(object, member.name);
      const slot = { member, scope, names: [...outer, member.name], given, value: given };
      this.slots.push(slot);
      return this.check(slot);
    });
  }

  private check(slot: PendingMember): boolean {
    const { member, names, given } = slot;
    const { reasons } = this.writing.scene.plan;
    if (member.rounded) this.lose(slot, reasons.rounded, (slot.value = rounded(given, member.rounded)));
    if (member.constant !== undefined) return given === member.constant || this.misfit(names);
    if (member.scope) {
      if (given === undefined && !member.required && !member.needed) return true;
      return isObject(given) ? this.sort(member.scope, given, names) : this.misfit(names);
    }
    if (member.supply && (given === undefined || member.carriers.length === 0)) {
      const isOther = given !== undefined && difference(given, member.supply.value);
      if (isOther && member.rule?.fate === 'refuse') refuse([...this.path, ...names], member.rule.reason);
      this.lose(slot, reasons.supply, filled(member.supply, this.writing.scene));
    }
    if (given !== undefined) return true;
    if (member.sentAs !== undefined) this.lose(slot, reasons.zero, (slot.value = member.sentAs));
    return !member.needed || this.misfit(names);
  }

  /** The fields of the message at a path of field numbers. */
  private message(parent: number[]): Fit {
    const fields: EncodedField[] = [];
    for (const path of this.node.writeOrder) {
      if (path.length !== parent.length + 1 || !startsWith(path, parent)) continue;
      const written = this.field(path);
      if (!written) return undefined;
      for (const field of written) fields.push(field);
    }
    return fields;
  }

  private field(path: number[]): Fit {
    const { groups, rest, constants, wireOnly } = this.node;
    const number = path.at(-1)!;
    const isHere = (other: number[] | undefined): boolean =>
      other?.length === path.length && startsWith(other, path);
    for (const slot of this.slots) {
      const { carriers, scope, flag } = slot.member;
      if (isHere(carriers[0]?.field.path)) return this.member(slot);
      if (isHere(scope?.others?.field.path)) return this.otherMembers(slot);
      if (isHere(flag?.path)) return slot.value === undefined ? [] : [varint(number, 1)];
    }
    if (isHere(rest?.path)) return this.rest ? [delimited(number, print(this.rest))] : [];
    const group = groups.find(({ field }) => isHere(field.path));
    if (!group) return this.writing.constants(constants, wireOnly).filter(({ at }) => isHere(at));
    const inner = this.message(path);
    return inner && (inner.length > 0 || group.always ? [delimited(number, inner)] : []);
  }

  private otherMembers({ member: { scope }, names, value }: PendingMember): Fit {
    const others =
      this.others?.get(scope!) ?? (isObject(value) && entriesOf(value).length === 0 ? {} : undefined);
    return others ? this.writing.carrier(scope!.others!, others, [...this.path, ...names]) : [];
  }

  private member(slot: PendingMember): Fit {
    const { member, value } = slot;
    const { scene } = this.writing;
    const path = [...this.path, ...slot.names];
    const first = member.carriers[0]!;
    const number = first.field.path.at(-1);
    const arm = member.excluded.find(({ guard }) => holds(guard, value, scene));
    if (arm) return this.fallBack(slot, 'rule', arm) ? [] : undefined;
    if (
      value === undefined &&
      !member.mandatory &&
      !member.neverEmpty &&
      !(member.selects && member.required)
    )
      return member.selects && number !== undefined ? [delimited(number, NOTHING)] : [];
    if (!member.selects && member.zero === 'absent' && isZeroOf(first, value))
      return this.readsAsAbsent(slot, []);
    const fields = member.selects
      ? this.writing.carrier(first, value, path)
      : this.writing.member(member, value, path);
    if (!fields) return this.fallBack(slot, member.fallback, member.rule) ? [] : undefined;
    if (!member.zero || member.zero === 'value') return fields;
    // These leave nothing that a reader could tell from an absent member.
    const isEmpty = fields.length === 0 || (number !== undefined && fields[0]!.payload.length === 0);
    if (member.selects && isEmpty && !member.required && !member.neverEmpty)
      return member.flag
        ? [...fields, varint(member.flag.path.at(-1)!, 1)]
        : this.readsAsAbsent(slot, fields);
    const isEmptied = first.emptyIsAbsent ? isEmpty : fields.length === 0 && first.collect !== undefined;
    return isEmptied ? this.readsAsAbsent(slot, fields) : fields;
  }

  private readsAsAbsent(slot: PendingMember, fields: EncodedField[]): Fit {
    const { scene } = this.writing;
    if (slot.member.zero !== 'absent') return this.writing.misfit([...this.path, ...slot.names]);
    this.lose(slot, scene.plan.reasons.zero, filled(slot.member.fill, scene));
    return fields;
  }

  /** An optional object that has no field of its own is there only if one of its members is on the wire. */
  private isVisible(slot: PendingMember, fields: EncodedField[]): boolean {
    const { scope, required, flag } = slot.member;
    if (!scope || scope.others || required || flag || slot.value === undefined) return true;
    const traces = allMembers(scope).flatMap((member) => [
      ...member.carriers.map(({ field, emptyIsAbsent }) => ({
        ...field,
        presence: field.presence && !emptyIsAbsent,
      })),
      ...[member.flag ?? [], member.scope?.others?.field ?? []].flat(),
    ]);
    if (traces.some((field) => isSet(fields, field))) return true;
    this.lose(slot, this.writing.scene.plan.reasons.empty, undefined);
    return scope.emptyIsLost === true || this.misfit(slot.names);
  }

  private fallBack(
    slot: Omit<PendingMember, 'member'> & Partial<PendingMember>,
    fallback: Fallback | undefined,
    rule: Rule | undefined,
  ): boolean {
    const { member, scope, names, value } = slot;
    if (fallback === undefined) return this.misfit(names, member !== undefined);
    if (fallback === 'rule') {
      if (rule!.fate === 'refuse' || member?.mandatory) refuse([...this.path, ...names], rule!.reason);
      this.lose(slot, rule!.reason, filled(member?.fill, this.writing.scene));
      return true;
    }
    if (fallback === 'others' && !this.others?.has(scope)) (this.others ??= new Map()).set(scope, {});
    let holder = fallback === 'others' ? this.others!.get(scope)! : (this.rest ??= {});
    for (const name of fallback === 'rest' ? names.slice(0, -1) : [])
      holder = (holder[name] = memberOf(holder, name) ?? {}) as JsonObject;
    setMember(holder, names.at(-1)!, value);
    return true;
  }

  private lose(
    { names, given }: Pick<PendingMember, 'names' | 'given'>,
    reason: string,
    becomes: unknown,
  ): void {
    if (difference(given, becomes))
      this.writing.losses.push(lossAt([...this.path, ...names], reason, becomes));
  }

  /** `isNoted` says that the attempts to write the member have noted where it failed. */
  private misfit(names: string[], isNoted = false): false {
    if (!isNoted) this.writing.misfit([...this.path, ...names]);
    return false;
  }
}

export function writeRecord(writing: Writing, node: RecordNode, value: unknown, path: JsonPath): Fit {
  return new RecordWriting(writing, node, path).write(value);
}
