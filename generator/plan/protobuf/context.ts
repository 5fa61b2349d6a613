// The state that the steps of planning one protobuf mapping share. The steps run in this order: envelope/ finds what
// each frame can hold, fit/ plans a node for each message that it reaches (using match/ and values/), and rule-tables/
// and finish/ work on the finished nodes.

import type protobuf from 'protobufjs';
import { pascalCase } from '../../../runtime/mcp/catalogue/resolve.js';
import type { Catalogue, Shape, Type } from '../../../runtime/mcp/catalogue/types.js';
import type { Mapping } from '../../../spec/mapping.js';
import type { Code, Details } from '../../diagnostics/catalogue.js';
import type { Report } from '../../diagnostics/report.js';
import { fullName, type Protos } from '../../read/protos.js';
import type { FieldIndex, MappedField } from './match/mapped-fields.js';
import type { EnumPlan, MemberPlan, Node } from '../../ir/nodes.js';
import { Places } from '../../read/places.js';
import type { PlanInput } from '../input.js';
import { UnusedRuleReporter } from '../unused-rules/report.js';
import type { PlannedEnvelope } from './envelope/index.js';
import type { FittedValue } from './fit/carriers.js';
import { Rules } from './rules.js';

/** A node may not have these names, because the runtime has functions such as `readStruct`. */
const RUNTIME_NAMES = ['Struct', 'Value', 'ListValue', 'StructText', 'DurationMs', 'Timestamp'];

export class Planning implements PlanInput {
  readonly mapping: Mapping;
  readonly places: Places;
  readonly protos: Protos;
  readonly catalogue: Catalogue;
  readonly report: Report;
  readonly reporter: UnusedRuleReporter;
  readonly rules: Rules;
  readonly nodes: Record<string, Node> = {};
  readonly enums: Record<string, EnumPlan> = {};
  /**
   * By node: its gaps. A gap is a value that MCP allows and the node cannot carry. Each function reports one, and is
   * called only if no `rest` or embedded field around the node can take the value: see `openGaps`.
   */
  readonly gaps = new Map<string, (() => void)[]>();
  /**
   * By node: its children for *dormant* types, which only the revisions outside the mapping's `mcp` have. Their gaps
   * are not errors.
   */
  readonly dormantChildren = new Map<string, Set<string>>();
  /** By message: the object types of MCP that it stands for, or that it is flattened into. */
  readonly shapes = new Map<protobuf.Type, Shape[]>();
  readonly memberTypes = new Map<MemberPlan, Type>();
  readonly inferred = new Map<protobuf.Type, Shape>();
  /** The fields that carry something, or have a rule, in at least one use of their message. Any other is an error. */
  readonly usedFields = new Set<protobuf.Field>();
  /** By record: the fields that match no member in it. */
  readonly unplaced = new Map<string, MappedField[]>();
  /** Fields of a response that carry an error beside the result. */
  readonly sideFields = new Set<protobuf.Field>();
  /** By message: the envelope that it was planned as. Several RPCs may share one. */
  readonly envelopes = new Map<protobuf.Type, PlannedEnvelope>();
  /** By `either` node: which arms its fields take. It has no entry while it is still being planned. */
  readonly fittedValues = new Map<string, FittedValue>();
  /** By message: a cache that keeps planning fast where an envelope has thousands of fields. */
  readonly fieldIndexes = new Map<protobuf.Type, FieldIndex>();
  private readonly keys = new Map<string, string>();
  private readonly names = new Set(RUNTIME_NAMES.map((name) => name.toLowerCase()));

  constructor(input: PlanInput) {
    this.mapping = input.mapping;
    this.places = input.places;
    this.protos = input.protos!;
    this.catalogue = input.catalogue;
    this.report = input.report;
    this.reporter = input.reporter;
    this.rules = new Rules(input);
  }

  /** The first of the names that is free, or else the last with a number after it. */
  uniqueName(...preferredNames: string[]): string {
    const names = preferredNames.map((preferredName) => pascalCase(preferredName).replace(/^(?=\d|$)/, 'N'));
    let name = names.find((each) => !this.names.has(each.toLowerCase())) ?? names.at(-1)!;
    for (let count = 2; this.names.has(name.toLowerCase()); count++) name = `${names.at(-1)}${count}`;
    this.names.add(name.toLowerCase());
    return name;
  }

  /** Plans something once for each `key`. Its name is known before `plan` runs, so types may be recursive. */
  once(key: string, preferredNames: string[], plan: (name: string) => void): string {
    let name = this.keys.get(key);
    if (name === undefined) {
      this.keys.set(key, (name = this.uniqueName(...preferredNames)));
      plan(name);
    }
    return name;
  }

  markDormant(node: string, child: string): void {
    this.dormantChildren.set(node, (this.dormantChildren.get(node) ?? new Set<string>()).add(child));
  }

  /** The properties that every kind of node has. */
  describe(
    message: protobuf.Type,
    type: string,
    isRoute = false,
  ): Pick<Node, 'message' | 'type' | 'comment' | 'known'> {
    const known = isRoute ? [] : message.fieldsArray.map(({ id }) => id);
    return { message: fullName(message), type, comment: this.rules.messageComment(message), known };
  }

  /** The shortest name that a rule could use for a message. */
  shortName(message: protobuf.ReflectionObject): string {
    const isNested = message.parent !== null && 'fieldsArray' in message.parent;
    return isNested ? `${this.shortName(message.parent!)}.${message.name}` : message.name;
  }

  /** The details with which diagnostics name a field. */
  nameOf(field: protobuf.Field): { message: string; field: string } {
    return { message: this.shortName(field.parent!), field: field.name };
  }

  /** Reports at `at`, or else at the mapping's `binding`. */
  invalidBinding(problem: string, help: string, at?: protobuf.ReflectionObject): undefined {
    const place = at ? this.protos.place(at) : this.places.key(this.mapping, 'binding');
    this.report.add('invalid-binding', place, { problem, help });
  }

  invalidField(field: protobuf.Field, problem: string, help: string, shapes?: Shape[]): void {
    this.usedFields.add(field);
    this.reportField('invalid-field', field, { problem, help, shapes });
  }

  /** Reports a diagnostic about a field, at the field's declaration. */
  reportField<C extends Code>(
    code: C,
    field: protobuf.Field,
    details: Omit<Details<C>, 'message' | 'field'>,
  ): void {
    this.report.add(code, this.protos.place(field), { ...this.nameOf(field), ...details } as Details<C>);
  }
}
