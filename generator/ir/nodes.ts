// The nodes of a protobuf plan, and small queries on them. A node says how one protobuf message stands for one JSON
// value. A *field* is always protobuf's, and a *member* is always JSON's. An *arm* is one alternative of a union, as
// TextContent is of a content block. A *misfit* is a value that its field would not give back exactly.

import type { MessageKind } from './definitions.js';
import { WireType, type IntegerType } from '../../spec/wire/protobuf.js';
import type { Guard, Rule, RuleTable } from './rules.js';

export interface WireField {
  /** Field numbers from the node's message down, through flattened messages. Empty for the message itself. */
  path: number[];
  /** The names of the same fields, joined with dots, such as `options.glossy`. */
  name: string;
  /** As the .proto has it, such as `repeated Tool`. */
  type: string;
  /** Absent for a singular field. */
  cardinality?: 'list' | 'map';
  wireType: number;
  /** Whether a reader can tell zero from unset. */
  presence: boolean;
  /** A proto2 `required` field. */
  required?: boolean;
  /** The full name of its `oneof`. */
  oneof?: string;
  comment?: string;
}

/** How one JSON value becomes one protobuf value. spec/language.md describes most of them, under `as`. */
export type Conversion =
  | { as: 'string' | 'text' | 'base64' | 'json' | 'bool' | 'null' | 'double' | 'float' | 'decimal' }
  | { as: 'base64-or-text' | 'text-or-json' | 'text-block' | 'text-blocks' | 'negated' }
  | { as: 'struct' | 'value' | 'list-value' | 'struct-text' | 'duration-ms' | 'timestamp' }
  | { as: 'integer' | 'digits'; type: IntegerType }
  | { as: 'enum'; table: string }
  | { as: 'message'; node: string };

/** A field that carries a JSON value, and the conversion between the two. */
export interface Carrier {
  field: WireField;
  item: Conversion;
  /** The wire type of one item. */
  itemWireType: number;
  collect?: 'list' | 'packed' | 'map' | 'one-or-many';
  /** A writer uses the field only for values that pass this test. */
  guard?: Guard;
  /** For a field without presence, the JSON value that its zero would stand for, if there is one. */
  zero?: unknown;
  /** The field holds the whole JSON-RPC message as text. */
  embeds?: boolean;
  /** The field has presence, but an empty message in it stands for no member. */
  emptyIsAbsent?: boolean;
  /**
   * For a list whose items are a union: their message. A reader skips an item that has only unknown fields, since it is
   * of a kind that a newer .proto added.
   */
  skipsNewKinds?: string;
}

/** An arm of a union that no field carries, and that the mapping drops or refuses. */
export interface ExcludedArm extends Rule {
  arm: string;
  guard: Guard;
}

/**
 * Where a member goes that has no field, or does not fit it: to its `rule`, to the `others` of its scope, or to
 * the `rest` of its record. With no fallback, the object that holds it does not fit either.
 */
export type Fallback = 'rule' | 'others' | 'rest';

export interface MemberPlan {
  name: string;
  type: string;
  required: boolean;
  revisions?: string[];
  /** The member must be in its field and never in `rest`, because a reader tells the arm of the union by it. */
  mandatory?: boolean;
  /** The fields that can carry it. A writer uses the first that the value fits. */
  carriers: Carrier[];
  excluded: ExcludedArm[];
  /** The member is an object whose own members have fields in this message. */
  scope?: Scope;
  /** A bool that says that the object is there, even if empty. */
  flag?: WireField;
  /** The only value that MCP allows, such as "2.0" for `jsonrpc`. It needs no field. */
  constant?: string;
  /** It has no field, and is known from the call, as the `id` of a unary RPC is. */
  implied?: boolean;
  /** It has a field, and is known from the call when that is unset. */
  orImplied?: boolean;
  /** A reader recognises the case by its field being set, so that is written even if the member is absent. */
  selects?: boolean;
  /** With `selects`: the field's message has `required` fields, so a writer cannot send it empty to mean absent. */
  neverEmpty?: boolean;
  /**
   * What the zero of a field without presence means. With `exact`, it reads as absent, and a zero in JSON is a misfit.
   * With `absent`, a zero in JSON arrives as absent. With `value`, an absent member arrives as zero.
   */
  zero?: 'exact' | 'absent' | 'value';
  /** What an absent member is sent as, where zero would say something else. */
  absentAs?: unknown;
  supply?: Fill;
  /** Its `drop` or `refuse`. If the member has carriers, the rule applies only to misfits. */
  rule?: Rule;
  /** In words, the values that MCP allows and the carriers cannot hold, such as "negatives and fractions". */
  narrow?: string;
  /** A number is sent as the nearest that its field holds. */
  rounded?: 'float' | 'integer';
  /** Why the member is dropped if it holds an enum number that the table lacks. Without this, the frame is refused. */
  unknownValue?: string;
  fallback?: Fallback;
  /** An object that lacks the member is a misfit, because a reader would fill the member in, or would miss a field. */
  needed?: boolean;
  /** What a writer sends for an absent member, as a declared change. */
  sentAs?: unknown;
  /** What a reader gives the member if nothing is on the wire for it. */
  fill?: Fill;
  /**
   * Which values in `rest` a reader prefers to `fill`: `any`, or only a `misfit` of the field. Without this, `rest` may
   * hold the member only if the reader has no other value for it.
   */
  fromRest?: 'any' | 'misfit';
  /** Drops can leave its list, map or message with nothing on the wire, which reads as absent. */
  mayBeEmptied?: boolean;
}

export interface Fill {
  value: unknown;
  /** In other revisions, the member stays absent. */
  revisions?: string[];
}

/** The members of one JSON object, each with its plan. */
export interface Scope {
  type: string;
  members: MemberPlan[];
  /** For members that are not listed. Without a rule they go to `rest`, or do not fit. */
  unknown?: Rule;
  /** A JSON field that holds the object's unlisted members, and the misfits of the listed ones. */
  others?: Carrier;
  /** For an optional object with no flag: whether an empty one is declared to arrive as absent. */
  emptyIsLost?: boolean;
  /** Where unlisted members go. `rule` means the one in `unknown`. */
  fallback?: Fallback;
}

/** A flattened message (`json: .`): its fields carry members of the enclosing object. This is not a proto2 group. */
export interface Group {
  field: WireField;
  message: string;
  /** Written even if empty. */
  always: boolean;
  /**
   * The numbers of its fields. Left empty if it holds the field that marks a case, to keep the plan small: see
   * `schema`.
   */
  known: number[];
}

interface NodeBase {
  message: string;
  /** The MCP type that it stands for. */
  type: string;
  comment?: string;
  /**
   * The numbers of the message's fields. Left empty in an envelope's case for one method, to keep the plan small: see
   * `schema`.
   */
  known: number[];
}

/** A field that carries no member. A reader ignores it (`drop`), or fails a frame that sets it (`refuse`). */
export interface WireOnly extends Rule {
  field: WireField;
  /** What a writer puts in a field that readers ignore. */
  writes?: Constant['value'];
  writesAs?: Conversion;
}

/** A field that always holds the same value. For an enum, `value` is the number. */
export interface Constant {
  field: WireField;
  value: string | number | boolean;
  item: Conversion;
}

/** Whatever its field's type, a small integer is written as an `int32` or a fixed one would be. */
export function constantOf(field: WireField, value: Constant['value']): Constant {
  if (typeof value !== 'number')
    return { field, value, item: { as: typeof value === 'string' ? 'string' : 'bool' } };
  const fixed = field.wireType === WireType.fixed32 ? 'fixed32' : 'fixed64';
  return {
    field,
    value,
    item: { as: 'integer', type: field.wireType === WireType.varint ? 'int32' : fixed },
  };
}

/** A message that stands for an object, member by member. */
export interface RecordNode extends NodeBase {
  kind: 'record';
  guard?: Guard;
  scope: Scope;
  groups: Group[];
  rest?: WireField;
  constants: Constant[];
  wireOnly: WireOnly[];
  /** The message is the `params` or `result` itself. The method and the id are known from the call. */
  bare?: boolean;
  /**
   * The field paths in the order of writing. A member with several fields is listed under its first. If several members
   * fail, the first in this order is the one reported.
   */
  writeOrder: number[][];
}

/** A message in which one of several fields carries the whole value, as in `oneof { string text; sint64 number; }`. */
export interface EitherNode extends NodeBase {
  kind: 'either';
  carriers: Carrier[];
  excluded: ExcludedArm[];
  /** A message with no field set stands for the zero of the carrier at this index. */
  defaultCarrier?: number;
  /** The `required` fields beside the one that carries the value. */
  constants?: Constant[];
  wireOnly: WireOnly[];
}

/** A test of a protobuf message: a field is present, is not zero, or holds a given value. */
export type WireTest =
  | { test: 'has' | 'nonZero'; field: WireField }
  | { test: 'holds'; field: WireField; value: string | number }
  | { test: 'all' | 'any'; of: WireTest[] };

export interface Case {
  node: string;
  guard?: Guard;
  wire: WireTest;
  /**
   * Some values would be written so that they fail `wire`, and be read as another case, so the writer tests its output.
   */
  verify: boolean;
  /** The kind of JSON-RPC message, if this is a case of an envelope. */
  kind?: MessageKind;
}

/** A field of an envelope that holds the id of the request that a message is about. */
export interface RelatedField {
  field: WireField;
  item: Conversion;
  /** In requests and answers, the field holds their own id. */
  isOnlyInNotifications?: boolean;
  /** In a cancellation, the field holds `params.requestId`, which has none of its own. */
  namesCancelled?: boolean;
}

/**
 * A message that stands for several kinds of object. A writer chooses a case by its `guard`, and a reader by its `wire`
 * test.
 */
export interface CasesNode extends NodeBase {
  kind: 'cases';
  /** In the order in which a writer tries them. */
  cases: Case[];
  /** Indexes of `cases`, in the order in which a reader tests them. */
  readOrder: number[];
  /** The index of the case for a message that passes no test. */
  otherwise?: number;
  related?: RelatedField;
  excluded: ExcludedArm[];
}

export type Node = RecordNode | EitherNode | CasesNode;

/** What a rule table needs in order to tell whether a value is a misfit. */
export type MemberFields = Pick<MemberPlan, 'carriers' | 'zero'>;

export type RuleTablePlan = RuleTable<MemberFields>;

export interface EnumPlan {
  enum: string;
  values: { name: string; number: number; json: string }[];
}

/** Every member of a record, with the names of the objects that it is inside. */
export function membersOf(scope: Scope, path: string[] = []): { member: MemberPlan; path: string[] }[] {
  return scope.members.flatMap((member) => [
    { member, path: [...path, member.name] },
    ...(member.scope ? membersOf(member.scope, [...path, member.name]) : []),
  ]);
}

/** A scope, and those inside it. */
export function scopesOf(scope: Scope): Scope[] {
  return [scope, ...scope.members.flatMap((member) => (member.scope ? scopesOf(member.scope) : []))];
}

export function carriersOf(node: Node): Carrier[] {
  if (node.kind === 'cases') return [];
  return node.kind === 'either'
    ? node.carriers
    : membersOf(node.scope).flatMap(({ member }) => [
        ...member.carriers,
        ...(member.scope?.others ? [member.scope.others] : []),
      ]);
}

/** The nodes for the messages in these fields. */
export function nodesIn(carriers: Carrier[]): string[] {
  return carriers.flatMap(({ item }) => (item.as === 'message' ? item.node : []));
}

export function childrenOf(node: Node): string[] {
  return node.kind === 'cases' ? node.cases.map((entry) => entry.node) : nodesIn(carriersOf(node));
}

export function recordsOf(nodes: Record<string, Node>): RecordNode[] {
  return Object.values(nodes).filter((node) => node.kind === 'record');
}

/** The fields that hold some of a node's value: its carriers, its flags and its `rest`. */
export function valueFields(node: Node): WireField[] {
  const others =
    node.kind === 'record' ? [node.rest, ...membersOf(node.scope).map(({ member }) => member.flag)] : [];
  return [...carriersOf(node).map(({ field }) => field), ...others.filter((field) => field !== undefined)];
}

/** Whether the field holds JSON of any structure, as text or in a `Struct` or its like. */
export function holdsFreeForm({ item }: Carrier): boolean {
  return ['json', 'text-or-json', 'struct', 'value', 'list-value'].includes(item.as);
}

/**
 * Whether the member has a field, fields for its own members, or a fixed value. If not, it goes straight to its
 * fallback.
 */
export function hasPlace({ carriers, scope, constant, supply }: MemberPlan): boolean {
  return carriers.length > 0 || scope !== undefined || constant !== undefined || supply !== undefined;
}

export function isSet(field: WireField): WireTest {
  return { test: field.presence ? 'has' : 'nonZero', field };
}

export function combine(test: 'all' | 'any', of: WireTest[]): WireTest {
  return of.length === 1 ? of[0]! : { test, of };
}

/** Passes if anything of the member is on the wire. */
export function showsMember(member: MemberPlan): WireTest {
  const inner = member.scope ? membersOf(member.scope).map((entry) => entry.member) : [];
  const fields = [member, ...inner].flatMap(({ carriers, flag, scope }) => [
    ...(scope?.others ? [scope.others.field] : []),
    ...carriers.map(({ field, emptyIsAbsent }) => (emptyIsAbsent ? { ...field, presence: false } : field)),
    ...(flag ? [flag] : []),
  ]);
  return combine('any', fields.map(isSet));
}

/** A guard's `not`, less the redundant entries. If it rules out `has: [a]`, it need not rule out `has: [a, b]`. */
export function exclusionsOf({ not = [] }: Guard): Guard[] {
  const lacking = not.flatMap(({ equals, has }) => (!equals && has?.length === 1 ? has : []));
  return not.filter(({ has = [] }) => has.length < 2 || !has.some((each) => lacking.includes(each)));
}
