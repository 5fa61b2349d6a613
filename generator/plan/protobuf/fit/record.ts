// Plans a `record` node. It sorts a message's fields by what they carry, and then has members.ts plan the members.

import type protobuf from 'protobufjs';
import type { Member, Shape } from '../../../../runtime/mcp/catalogue/types.js';
import { fullName } from '../../../read/protos.js';
import { mergedShape, tagOf } from '../match/arms.js';
import { wireConstant, wireOnlyRule } from '../values/constants.js';
import type { Planning } from '../context.js';
import { noClaims, type ObjectClaims, type MemberClaims } from './claims.js';
import { enumNumber } from '../values/enums.js';
import { inferType } from '../match/infer.js';
import { fateIn, fieldsInRecord, type MappedField, type RecordTarget } from '../match/mapped-fields.js';
import { planScope } from './members.js';
import { combine, constantOf, type RecordNode, type WireField, type WireTest } from '../../../ir/nodes.js';
import { addTo } from '../../../read/collections.js';
import { followPath, pathOfField, type MemberPath } from '../match/paths.js';
import { enumOf, isSingular, wireTypeName } from '../fields.js';

export interface PlannedRecord {
  node: RecordNode;
  /** The fields whose being set marks this case. */
  selectors: WireField[];
  /** Tests of the fields whose value marks this case. */
  tagTests: WireTest[];
  hasOwnConstant: boolean;
}

/** The claims on the member at `path`. Nested objects and extension members are added as the path needs them. */
function reach(root: ObjectClaims, path: MemberPath, extension: () => Member['type']): MemberClaims {
  let claims = root;
  let entry!: MemberClaims;
  for (const [index, { name }] of path.entries()) {
    if (index > 0)
      claims = entry.scope ??= noClaims(mergedShape(entry.member.type) ?? mergedShape({ kind: 'object' })!);
    if (!claims.members.has(name)) {
      const type = index === path.length - 1 ? extension() : ({ kind: 'object' } as const);
      claims.members.set(name, { member: { name, type, required: false }, fields: [], isExtension: true });
    }
    entry = claims.members.get(name)!;
  }
  return entry;
}

/** The string or enum number that a field holds for the value of a tag. */
function tagValue(
  planning: Planning,
  { field, rule }: MappedField,
  json: string,
): string | number | undefined {
  if (!isSingular(field)) return undefined;
  return enumOf(field) ? enumNumber(planning, field, rule, json) : field.type === 'string' ? json : undefined;
}

class RecordPlanner {
  private readonly planning: Planning;
  private readonly shape: Shape;
  private readonly isOnlyRoute: boolean;
  readonly claims: ObjectClaims;
  readonly result: PlannedRecord;
  readonly unplaced: MappedField[] = [];

  constructor(planning: Planning, node: RecordNode, { arm, isOnlyRoute = false }: RecordTarget) {
    this.planning = planning;
    this.shape = arm.type;
    this.isOnlyRoute = isOnlyRoute;
    this.claims = noClaims(arm.type);
    this.result = { node, selectors: [], tagTests: [], hasOwnConstant: false };
  }

  add(mapped: MappedField, fields: MappedField[]): void {
    const { planning, result } = this;
    const { field, rule, wire, flattened } = mapped;
    if (mapped.selects) result.selectors.push(wire);
    if (flattened) {
      const holdsSelector = fields.some(
        (other) => other.selects && other.wire.name.startsWith(`${wire.name}.`),
      );
      const known = holdsSelector ? [] : flattened.fieldsArray.map(({ id }) => id);
      const always = mapped.selects || holdsSelector || field.required;
      result.node.groups.push({ field: wire, message: fullName(flattened), always, known });
      if (field.delimited) planning.invalidField(field, 'is a group', 'make it an ordinary message');
      if (!this.isOnlyRoute) addTo(planning.shapes, flattened, this.shape);
      planning.rules.take(planning.rules.message(flattened)?.cases, this.shape.name);
    } else if (rule.rest) this.addRest(mapped);
    else if (rule.const !== undefined && rule.drop === undefined) this.addConstant(mapped);
    else if (fateIn(rule)) result.node.wireOnly.push(...wireOnlyRule(planning, mapped));
    else if (!this.addMember(mapped)) {
      if (rule.elsewhere)
        return void result.node.wireOnly.push(
          ...wireOnlyRule(planning, { ...mapped, rule: rule.elsewhere }, false),
        );
      this.unplaced.push(mapped);
      if (field.required)
        planning.invalidField(
          field,
          `is required, but ${this.shape.name} has nothing for it`,
          'say what it carries with `json`, or give it a `const`',
          [this.shape],
        );
      return;
    }
    planning.usedFields.add(field);
  }

  /** Adds the nested objects that a `supply` names, as `completion.total` names `completion`. */
  addSupplied(keys: string[]): void {
    for (const path of keys.map((key) => followPath(this.shape, key, false))) {
      const isInsideField = path && this.claims.members.get(path[0]!.name)?.fields.length;
      if (path && (path.length === 1 || !isInsideField)) reach(this.claims, path, () => ({ kind: 'any' }));
    }
  }

  private addRest({ field, wire }: MappedField): void {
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

  private addConstant(mapped: MappedField): void {
    const value = wireConstant(this.planning, mapped);
    if (value === undefined) return;
    this.result.node.constants.push(constantOf(mapped.wire, value));
    this.result.tagTests.push({
      test: 'holds',
      field: mapped.wire,
      value: typeof value === 'boolean' ? Number(value) : value,
    });
    this.result.hasOwnConstant = true;
  }

  private addMember(mapped: MappedField): boolean {
    const { planning, result } = this;
    const { field, rule, wire } = mapped;
    const path = pathOfField(this.shape, field, rule);
    if (!path) return false;
    const entry = reach(this.claims, path, () => inferType(planning, field, rule));
    const { type } = entry.member;
    const tag = tagOf(this.shape);
    if (path.length === 1 && tag?.member === path[0]!.name) {
      const values = tag.values.flatMap((json) => tagValue(planning, mapped, json) ?? []);
      const tests = values.map((value): WireTest => ({ test: 'holds', field: wire, value }));
      result.tagTests.push(combine('any', tests));
    }
    const inner = type.kind === 'any' ? undefined : mergedShape(type);
    if (type.kind === 'const') {
      const value = tagValue(planning, mapped, type.value);
      const details = { wire: wireTypeName(field), type: JSON.stringify(type.value), shapes: [this.shape] };
      if (value === undefined) planning.reportField('type-mismatch', field, details);
      else result.node.constants.push(constantOf(wire, value));
    } else if (
      field.type === 'bool' &&
      isSingular(field) &&
      inner &&
      (rule.as ?? 'flag') === 'flag' &&
      !mapped.selects
    ) {
      entry.flag = mapped;
    } else entry.fields.push(mapped);
    return true;
  }
}

/** Plans a message as one shape: which field carries each member, and the fate of the other members. */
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
  if (!bare && !target.isOnlyRoute) addTo(planning.shapes, message, arm.type);
  planning.rules.take(planning.rules.message(message)?.cases, arm.type.name);

  const fields = bare ? [bare] : fieldsInRecord(planning, message, target);
  const messages = [message, ...fields.flatMap(({ flattened }) => flattened ?? [])];
  const layers = planning.rules.recordLayers(node, messages);
  const planner = new RecordPlanner(planning, node, target);
  for (const mapped of fields) planner.add(mapped, fields);
  planning.unplaced.set(name, planner.unplaced);
  if (!bare) planner.addSupplied(layers.flatMap(({ supply }) => Object.keys(supply ?? {})));
  node.scope = planScope({ planning, name, message, node, layers, target }, planner.claims, []);
  return planner.result;
}
