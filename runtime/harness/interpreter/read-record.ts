import type { Carrier, MemberPlan, RecordNode, Scope } from '../../../generator/ir/nodes.js';
import { difference, isObject, setMember, type JsonObject } from '../../json-value.js';
import { readScalar, UNLISTED, type Scalar } from './conversions.js';
import { delimited, split } from './fields.js';
import { memberOf, parse, startsWith, textOf } from './json.js';
import { Gathered, type Reading, type Taker } from './read.js';
import { allMembers, filled, holds, shareOneof } from './scene.js';
import { lossOnWire, malformed } from './verdict.js';

/** One message on its way into one object. */
class RecordReading {
  private readonly reading: Reading;
  private readonly name: string;
  private readonly node: RecordNode;
  /** What the fields hold: by member, and by scope for its other members. */
  private readonly onWire = new Map<MemberPlan | Scope, unknown>();
  private readonly flagged = new Set<MemberPlan>();
  private rest: JsonObject | undefined;

  constructor(reading: Reading, name: string, node: RecordNode) {
    this.reading = reading;
    this.name = name;
    this.node = node;
  }

  read(bytes: Uint8Array): JsonObject {
    const { node, reading } = this;
    const members = allMembers(node.scope);
    if (node.bare) this.readBare(members, bytes);
    else this.readFields(members, bytes);
    const isSet = (member: MemberPlan): boolean =>
      member.carriers.length > 0 ? this.onWire.get(member) !== undefined : this.flagged.has(member);
    if (shareOneof(members.filter(isSet))) malformed('two fields of one oneof are set');
    const value = this.assemble(node.scope, this.rest);
    if (this.rest && node.guard?.not?.some((other) => holds(other, value, reading.scene)))
      malformed('`rest` makes it another kind of value');
    return value;
  }

  private readBare(members: MemberPlan[], bytes: Uint8Array): void {
    const member = members.find(({ carriers }) => carriers.length > 0)!;
    const { item } = member.carriers[0]!;
    if (bytes.length === 0 && !member.required) return;
    const { reading } = this;
    this.onWire.set(
      member,
      item.as === 'message'
        ? reading.node(item.node, bytes)
        : readScalar(item as Scalar, delimited(1, bytes), reading.scene),
    );
  }

  private readFields(members: MemberPlan[], bytes: Uint8Array): void {
    const { node, reading } = this;
    const gathered = new Map<MemberPlan | Scope, Gathered>();
    const into = (owner: MemberPlan | Scope): Gathered =>
      gathered.get(owner) ?? gathered.set(owner, new Gathered()).get(owner)!;
    const holderOf = (path: number[]): string =>
      node.groups.find(({ field }) => field.path.length === path.length - 1 && startsWith(path, field.path))
        ?.message ?? node.message;
    const takers: Taker[] = [];
    // Most fields of a message are not set, and making takers for them all would be most of the work.
    const numbers = split(bytes).map(({ number }) => number);
    const isSet = ({ field }: Carrier): boolean => numbers.includes(field.path[0]!);
    for (const member of members) {
      const { carriers, flag, scope, selects, required, unknownValue } = member;
      const emptyIsAbsent = (selects && !required) || undefined;
      for (const carrier of carriers.filter(isSet))
        takers.push(reading.carrier(carrier, into(member), emptyIsAbsent, unknownValue !== undefined));
      if (flag) takers.push(reading.single(flag, () => this.flagged.add(member), false));
      if (scope?.others) takers.push(reading.carrier(scope.others, into(scope)));
    }
    for (const each of node.constants) takers.push(reading.constant(each));
    for (const each of node.wireOnly) takers.push(reading.wireOnly(each, holderOf(each.field.path)));
    for (const { field, message } of node.groups)
      takers.push(
        reading.single(field, ({ payload }) =>
          reading.fields(this.name, message, payload, takers, field.path),
        ),
      );
    if (node.rest) takers.push(reading.single(node.rest, ({ payload }) => this.readRest(payload), false));
    reading.fields(this.name, node.message, bytes, takers);
    for (const [owner, each] of gathered) this.onWire.set(owner, each.whole());
    for (const member of members.filter(({ carriers }) => carriers.length > 0)) this.settle(member);
  }

  private readRest(bytes: Uint8Array): void {
    const rest = parse(textOf(bytes), this.reading.scene.levels);
    this.rest = isObject(rest) ? rest : malformed('`rest` is not an object');
  }

  /** Applies what can only be judged once all of a member's fields are read. */
  private settle(member: MemberPlan): void {
    const value = this.onWire.get(member);
    if (member.unknownValue && (value === UNLISTED || Object.values(value ?? {}).includes(UNLISTED))) {
      this.reading.losses.push(
        lossOnWire(`${this.node.message}.${member.carriers[0]!.field.name}`, member.unknownValue),
      );
      this.onWire.delete(member);
    }
    if (this.flagged.has(member))
      this.onWire.set(
        member,
        this.onWire.get(member) === undefined ? {} : malformed('a flag is set beside its field'),
      );
  }

  private isShown(member: MemberPlan): boolean {
    return [member, ...allMembers(member.scope!)].some(
      (each) =>
        this.flagged.has(each) ||
        this.onWire.get(each) !== undefined ||
        (each.scope && this.onWire.get(each.scope) !== undefined),
    );
  }

  private valueOf(member: MemberPlan): unknown {
    const { scene } = this.reading;
    const onWire = this.onWire.get(member);
    if (member.constant !== undefined) return member.constant;
    if (onWire !== undefined) return onWire;
    const value = member.implied || member.orImplied ? scene.context.id : filled(member.fill, scene);
    const isNeeded =
      member.orImplied ||
      (member.required && (member.implied || member.selects)) ||
      (member.mandatory && !member.fill && member.carriers.length > 0);
    return value === undefined && isNeeded ? malformed(`${member.name} is missing`) : value;
  }

  /** `rest` is the part of the record's that is for this object. */
  private assemble(scope: Scope, rest: JsonObject | undefined): JsonObject {
    const object: JsonObject = {};
    const merged: string[] = [];
    for (const member of scope.members) {
      const part = memberOf(rest, member.name);
      const isThere = member.scope && (member.required || this.isShown(member));
      if (isThere && isObject(part)) merged.push(member.name);
      const value = isThere
        ? this.assemble(member.scope!, isObject(part) ? part : undefined)
        : this.valueOf(member);
      if (value !== undefined) setMember(object, member.name, value);
    }
    const others = this.onWire.get(scope);
    if (others !== undefined && !isObject(others)) malformed('the other members are not an object');
    for (const [name, value] of Object.entries(others ?? {})) {
      if (Object.hasOwn(object, name) && difference(object[name], value))
        malformed('a member has two values');
      setMember(object, name, value);
    }
    for (const [name, value] of Object.entries(rest ?? {}).filter(([each]) => !merged.includes(each))) {
      const member = scope.members.find((each) => each.name === name);
      const isMisfit = typeof value !== 'string' || !value.isWellFormed();
      const replacesFill =
        member?.fromRest && this.onWire.get(member) === undefined && (member.fromRest === 'any' || isMisfit);
      if (Object.hasOwn(object, name) && !replacesFill)
        malformed('a member is both in its field and in `rest`');
      setMember(object, name, value);
    }
    return object;
  }
}

export function readRecord(reading: Reading, name: string, node: RecordNode, bytes: Uint8Array): JsonObject {
  return new RecordReading(reading, name, node).read(bytes);
}
