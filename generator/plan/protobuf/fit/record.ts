import type protobuf from 'protobufjs';
import type { Member, Shape } from '../../../../runtime/mcp/catalogue/types.js';
import { fullName } from '../../../read/protos.js';
import { mergedShape, tagOf } from '../match/arms.js';
import { wireConstant } from '../values/constants.js';
import type { Planning } from '../context.js';
import { draftOf, type Draft, type DraftMember } from './claims.js';
import { enumNumber } from '../values/enums.js';
import { inferType } from '../match/infer.js';
import { leavesOf, type Leaf, type Target } from '../match/mapped-fields.js';
import { planScope } from './members.js';
import { wireOnlyRule } from './messages.js';
import { combine, constantOf, type RecordNode, type WireField, type WireTest } from '../../../ir/nodes.js';
import { followPath, pathOfField, type MemberPath } from '../match/paths.js';
import { enumOf, isSingular, wireTypeName } from '../fields.js';

export interface RecordTarget extends Target {
  /** Stands in for the message's fields, where the message itself is the `params` or `result`. */
  bare?: Leaf;
  /** The member for which something further out answers for the arms that this record does not carry. */
  partial?: string;
  /** Whether a member `id` without a field is given by the call. */
  impliesId?: boolean;
}

export interface PlannedRecord {
  node: RecordNode;
  selectors: WireField[];
  /** Tests of the fields whose value marks this case. */
  tagTests: WireTest[];
  hasOwnConstant: boolean;
}

/** The draft of the member at `path`, making nested objects on the way. */
function reach(root: Draft, path: MemberPath, extension: () => Member['type']): DraftMember {
  let draft = root;
  let entry!: DraftMember;
  for (const [index, { name }] of path.entries()) {
    if (index > 0)
      draft = entry.scope ??= draftOf(mergedShape(entry.member.type) ?? mergedShape({ kind: 'object' })!);
    if (!draft.members.has(name)) {
      const type = index === path.length - 1 ? extension() : ({ kind: 'object' } as const);
      draft.members.set(name, { member: { name, type, required: false }, leaves: [], isExtension: true });
    }
    entry = draft.members.get(name)!;
  }
  return entry;
}

/** What a field holds for a JSON string that marks a case. */
function tagValue(planning: Planning, { field, rule }: Leaf, json: string): string | number | undefined {
  if (!isSingular(field)) return undefined;
  return enumOf(field) ? enumNumber(planning, field, rule, json) : field.type === 'string' ? json : undefined;
}

class RecordPlanner {
  private readonly planning: Planning;
  private readonly shape: Shape;
  private readonly isOnlyRoute: boolean;
  readonly draft: Draft;
  readonly result: PlannedRecord;
  readonly unplaced: Leaf[] = [];

  constructor(planning: Planning, node: RecordNode, { arm, isOnlyRoute = false }: Target) {
    this.planning = planning;
    this.shape = arm.type;
    this.isOnlyRoute = isOnlyRoute;
    this.draft = draftOf(arm.type);
    this.result = { node, selectors: [], tagTests: [], hasOwnConstant: false };
  }

  add(leaf: Leaf, leaves: Leaf[]): void {
    const { planning, result } = this;
    const { field, rule, wire, flattened } = leaf;
    if (leaf.selects) result.selectors.push(wire);
    if (flattened) {
      const holdsSelector = leaves.some(
        (other) => other.selects && other.wire.name.startsWith(`${wire.name}.`),
      );
      const known = holdsSelector ? [] : flattened.fieldsArray.map(({ id }) => id);
      const always = leaf.selects || holdsSelector || field.required;
      result.node.groups.push({ field: wire, message: fullName(flattened), always, known });
      if (field.delimited) planning.invalidField(field, 'is a group', 'make it an ordinary message');
      if (!this.isOnlyRoute) planning.noteShape(flattened, this.shape);
      planning.rules.take(planning.rules.message(flattened)?.cases, this.shape.name);
    } else if (rule.rest) this.addRest(leaf);
    else if (rule.const !== undefined && rule.drop === undefined) this.addConstant(leaf);
    else if (rule.drop !== undefined || rule.refuse !== undefined)
      result.node.wireOnly.push(...wireOnlyRule(planning, leaf));
    else if (!this.addMember(leaf)) {
      if (rule.elsewhere)
        return void result.node.wireOnly.push(
          ...wireOnlyRule(planning, { ...leaf, rule: rule.elsewhere }, false),
        );
      this.unplaced.push(leaf);
      if (field.required)
        planning.invalidField(
          field,
          `is required, but ${this.shape.name} has nothing for it`,
          'say what it carries with `json`, or give it a `const`',
          [this.shape],
        );
      return;
    }
    planning.employed.add(field);
  }

  /** Makes the nested objects that a `supply` with a path speaks of. */
  addSupplied(keys: string[]): void {
    for (const path of keys.map((key) => followPath(this.shape, key, false))) {
      const isInsideField = path && this.draft.members.get(path[0]!.name)?.leaves.length;
      if (path && (path.length === 1 || !isInsideField)) reach(this.draft, path, () => ({ kind: 'any' }));
    }
  }

  private addRest({ field, wire }: Leaf): void {
    const { node } = this.result;
    if (!isSingular(field) || !['string', 'bytes'].includes(field.type) || wire.oneof || field.required) {
      this.planning.invalidField(
        field,
        'cannot be a `rest`',
        'a `rest` is a plain string or bytes field, outside any oneof',
      );
    } else if (!node.rest || wire.path.length < node.rest.path.length) node.rest = wire;
    else if (wire.path.length === node.rest.path.length) {
      this.planning.invalidField(field, `is a second \`rest\`, beside ${node.rest.name}`, 'keep one');
    }
  }

  private addConstant(leaf: Leaf): void {
    const value = wireConstant(this.planning, leaf);
    if (value === undefined) return;
    this.result.node.constants.push(constantOf(leaf.wire, value));
    this.result.tagTests.push({
      test: 'holds',
      field: leaf.wire,
      value: typeof value === 'boolean' ? Number(value) : value,
    });
    this.result.hasOwnConstant = true;
  }

  private addMember(leaf: Leaf): boolean {
    const { planning, result } = this;
    const { field, rule, wire } = leaf;
    const path = pathOfField(this.shape, field, rule);
    if (!path) return false;
    const entry = reach(this.draft, path, () => inferType(planning, field, rule));
    const { type } = entry.member;
    const tag = tagOf(this.shape);
    if (path.length === 1 && tag?.member === path[0]!.name) {
      const values = tag.values.flatMap((json) => tagValue(planning, leaf, json) ?? []);
      result.tagTests.push(
        combine(
          'any',
          values.map((value) => ({ test: 'holds', field: wire, value })),
        ),
      );
    }
    const inner = type.kind === 'any' ? undefined : mergedShape(type);
    if (type.kind === 'const') {
      const value = tagValue(planning, leaf, type.value);
      const details = {
        ...planning.nameOf(field),
        wire: wireTypeName(field),
        type: JSON.stringify(type.value),
        shapes: [this.shape],
      };
      if (value === undefined) planning.report.add('type-mismatch', planning.protos.place(field), details);
      else result.node.constants.push(constantOf(wire, value));
    } else if (
      field.type === 'bool' &&
      isSingular(field) &&
      inner &&
      (rule.as ?? 'flag') === 'flag' &&
      !leaf.selects
    ) {
      entry.flag = leaf;
    } else entry.leaves.push(leaf);
    return true;
  }
}

/** Plans a message as one shape of object: which field carries each member, and the fate of the others. */
export function planRecord(
  planning: Planning,
  name: string,
  message: protobuf.Type,
  target: RecordTarget,
): PlannedRecord {
  const { arm, bare } = target;
  const node: RecordNode = {
    kind: 'record',
    ...planning.describe(message, arm.type.name, target.route !== undefined),
    guard: arm.guard,
    scope: { type: arm.type.name, members: [] },
    groups: [],
    constants: [],
    wireOnly: [],
    bare: bare && true,
    writeOrder: [],
  };
  planning.nodes[name] = node;
  if (!bare && !target.isOnlyRoute) planning.noteShape(message, arm.type);
  planning.rules.take(planning.rules.message(message)?.cases, arm.type.name);

  const leaves = bare ? [bare] : leavesOf(planning, message, target);
  const messages = [message, ...leaves.flatMap(({ flattened }) => flattened ?? [])];
  const layers = bare
    ? planning.rules.generalLayers()
    : messages.flatMap((each) => planning.rules.layers(each, arm.type.name));
  const planner = new RecordPlanner(planning, node, target);
  for (const leaf of leaves) planner.add(leaf, leaves);
  planning.unplaced.set(name, planner.unplaced);
  if (!bare) planner.addSupplied(layers.flatMap(({ supply }) => Object.keys(supply ?? {})));
  node.scope = planScope({ planning, name, message, node, layers, target }, planner.draft, []);
  return planner.result;
}
