import type { MessageKind } from './definitions.js';
import { WireType, type IntegerType } from './protobuf.js';
import type { Guard, Rule, RuleTable } from './rules.js';

// How protobuf messages stand for JSON values. All of it is plain data, and is published in mapping.json.

export interface WireField {
  /** Field numbers from the node's message down, through flattened messages. Empty for the message itself. */
  path: number[];
  /** Field names along the same way, with dots. */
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

export type Conversion =
  | { as: 'string' | 'text' | 'base64' | 'json' | 'bool' | 'null' | 'double' | 'float' | 'decimal' }
  | { as: 'base64-or-text' | 'text-or-json' | 'text-block' | 'text-blocks' | 'negated' }
  | { as: 'struct' | 'value' | 'list-value' | 'struct-text' | 'duration-ms' | 'timestamp' }
  | { as: 'integer' | 'digits'; type: IntegerType }
  | { as: 'enum'; table: string }
  | { as: 'message'; node: string };

/** One field, and how a value goes into it. */
export interface Carrier {
  field: WireField;
  item: Conversion;
  /** The wire type of one item. */
  itemWireType: number;
  collect?: 'list' | 'packed' | 'map' | 'one-or-many';
  /** The field is only for values that pass this. */
  guard?: Guard;
  /** For a field without presence, the JSON value that its zero would stand for, if there is one. */
  zero?: unknown;
  /** The field holds the whole JSON-RPC message as text. */
  embeds?: boolean;
  /** The field has presence, but an empty message in it stands for no member. */
  emptyIsAbsent?: boolean;
  /** For a list of a union: the items' message. One that holds only fields that the schema lacks is skipped. */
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
  /** Without it the value would be another arm of its union, so it must be in its field. */
  mandatory?: boolean;
  /** Tried in order. At most one is set on the wire. */
  carriers: Carrier[];
  excluded: ExcludedArm[];
  /** The member is an object whose own members have fields in this message. */
  scope?: Scope;
  /** A bool that says that the object is there, even if empty. */
  flag?: WireField;
  /** Its only value. */
  constant?: string;
  /** The call says what it is. */
  implied?: boolean;
  /** If its field is unset, the call says what it is. */
  orImplied?: boolean;
  /** Its field marks the case, and so is written even if the member is absent. */
  selects?: boolean;
  /** That field's message has `required` fields, so a writer cannot say that the member is absent. */
  neverEmpty?: boolean;
  /**
   * What the zero of a field without presence means. `exact` reads as absent, and a zero in JSON
   * is a misfit. `absent` and `value` on an optional member are declared losses.
   */
  zero?: 'exact' | 'absent' | 'value';
  /** What an absent member is sent as, where zero would say something else. */
  absentAs?: unknown;
  supply?: Fill;
  /** With carriers, for values that do not fit them. Without, for every value. */
  rule?: Rule;
  /** The values that MCP allows and the carriers do not take. */
  narrow?: string;
  /** A number is sent as the nearest that its field holds. */
  rounded?: 'float' | 'integer';
  /** Why the member is dropped if it holds an enum number that the table lacks. Without this, the frame is refused. */
  unknownValue?: string;
  fallback?: Fallback;
  /** An object without the member does not fit, as a reader would fill it in or miss it. */
  needed?: boolean;
  /** What a writer sends for an absent member, as a declared change. */
  sentAs?: unknown;
  /** What a reader gives the member if nothing is on the wire for it. */
  fill?: Fill;
  /**
   * Whether a value in `rest` takes the place of `fill`: `any` value, or only a `misfit` of the field.
   * Otherwise `rest` may hold the member only if a reader has no other value for it.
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

export interface Scope {
  type: string;
  members: MemberPlan[];
  /** For members that are not listed. Without a rule they go to `rest`, or do not fit. */
  unknown?: Rule;
  /** A field that holds every member that is not listed, or that does not fit its own field. */
  others?: Carrier;
  /** For an optional object with no flag: whether an empty one is declared to arrive as absent. */
  emptyIsLost?: boolean;
  /** For members that are not listed. Their `rule` is `unknown`. */
  fallback?: Fallback;
}

/** A nested message whose fields carry members of the enclosing object. */
export interface Group {
  field: WireField;
  message: string;
  /** Written even if empty. */
  always: boolean;
  /** The numbers of its fields. Empty if it holds the field that marks a case: `schema` has them once. */
  known: number[];
}

interface NodeBase {
  message: string;
  /** The MCP type that it stands for. */
  type: string;
  comment?: string;
  /** The numbers of the message's fields. Empty in an envelope's case for a method: `schema` has them once. */
  known: number[];
}

export interface WireOnly extends Rule {
  field: WireField;
  /** What a writer puts in a field that readers ignore. */
  writes?: Constant['value'];
  writesAs?: Conversion;
}

/** A field that always holds the same. An enum's is its number. */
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
  /** The message is the `params` or `result` itself, and the call says the rest. */
  bare?: boolean;
  /**
   * The paths of the fields in the order of writing, in which a member stands under its first field. The first
   * misfit or refusal in this order decides.
   */
  writeOrder: number[][];
}

/** A message in which one field carries the whole value. */
export interface EitherNode extends NodeBase {
  kind: 'either';
  carriers: Carrier[];
  excluded: ExcludedArm[];
  /** The index of the carrier whose zero is what a message with no field set stands for. */
  defaultCarrier?: number;
  /** The `required` fields beside the one that carries the value. */
  constants?: Constant[];
  wireOnly: WireOnly[];
}

export type WireTest =
  | { test: 'has' | 'nonZero'; field: WireField }
  | { test: 'holds'; field: WireField; value: string | number }
  | { test: 'all' | 'any'; of: WireTest[] };

export interface Case {
  node: string;
  guard?: Guard;
  wire: WireTest;
  /** A value could be written so that it fails `wire`, so the writer checks. */
  verify: boolean;
  /** In an envelope. */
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

/** A message that is read in one of several ways. */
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

/** The fields that a rule about misfits is about. */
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

/** Whether a writer has anything to do with the member, other than to pass it to its fallback. */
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

/** A guard's `not`, without those that another of them implies. */
export function exclusionsOf({ not = [] }: Guard): Guard[] {
  const lacking = not.flatMap(({ equals, has }) => (!equals && has?.length === 1 ? has : []));
  return not.filter(({ has = [] }) => has.length < 2 || !has.some((each) => lacking.includes(each)));
}
