import type protobuf from 'protobufjs';
import { pascalCase } from '../../../runtime/mcp/catalogue/resolve.js';
import type { Catalogue, Shape, Type } from '../../../runtime/mcp/catalogue/types.js';
import type { Report } from '../../diagnostics/report.js';
import type { Model } from '../../read/mapping.js';
import { fullName, type Protos } from '../../read/protos.js';
import type { Leaf } from './match/mapped-fields.js';
import type { EnumPlan, MemberPlan, Node } from '../../ir/nodes.js';
import { Rules } from './rules.js';

/** Names whose read and write functions the runtime already has. */
const RUNTIME_NAMES = ['Struct', 'Value', 'ListValue', 'StructText', 'DurationMs', 'Timestamp'];

/** What is known while one protobuf mapping is planned. */
export class Planning {
  readonly model: Model;
  readonly protos: Protos;
  readonly catalogue: Catalogue;
  readonly report: Report;
  readonly rules: Rules;
  readonly nodes: Record<string, Node> = {};
  readonly enums: Record<string, EnumPlan> = {};
  /** By node: what to report if nothing further out can take what the node cannot. */
  readonly gaps = new Map<string, (() => void)[]>();
  /** By node: the children that only other revisions reach. */
  readonly dormantChildren = new Map<string, Set<string>>();
  /** The shapes that each message stands for, or helps to. */
  readonly shapes = new Map<protobuf.Type, Shape[]>();
  readonly memberTypes = new Map<MemberPlan, Type>();
  readonly inferred = new Map<protobuf.Type, Shape>();
  /** Fields that have a job in at least one place. */
  readonly employed = new Set<protobuf.Field>();
  /** By record: the fields that it has no job for. */
  readonly unplaced = new Map<string, Leaf[]>();
  /** Fields of a response that carry an error beside the result. */
  readonly sideFields = new Set<protobuf.Field>();
  private readonly keys = new Map<string, string>();
  private readonly names = new Set(RUNTIME_NAMES.map((name) => name.toLowerCase()));

  constructor(model: Model, catalogue: Catalogue, report: Report) {
    this.model = model;
    this.protos = model.protos!;
    this.catalogue = catalogue;
    this.report = report;
    this.rules = new Rules(model);
  }

  /** The first free one of `wishes`, or else the last with a number. */
  uniqueName(...wishes: string[]): string {
    const names = wishes.map((wish) => pascalCase(wish).replace(/^(?=\d|$)/, 'N'));
    let name = names.find((each) => !this.names.has(each.toLowerCase())) ?? names.at(-1)!;
    for (let count = 2; this.names.has(name.toLowerCase()); count++) name = `${names.at(-1)}${count}`;
    this.names.add(name.toLowerCase());
    return name;
  }

  /** Plans something once for each `key`. Its name is known before `plan` runs, so types may be recursive. */
  once(key: string, wishes: string[], plan: (name: string) => void): string {
    let name = this.keys.get(key);
    if (name === undefined) {
      this.keys.set(key, (name = this.uniqueName(...wishes)));
      plan(name);
    }
    return name;
  }

  gap(node: string, report: () => void): void {
    if (!this.gaps.has(node)) this.gaps.set(node, []);
    this.gaps.get(node)!.push(report);
  }

  markDormant(node: string, child: string): void {
    this.dormantChildren.set(node, (this.dormantChildren.get(node) ?? new Set<string>()).add(child));
  }

  noteShape(message: protobuf.Type, shape: Shape): void {
    if (!this.shapes.has(message)) this.shapes.set(message, []);
    this.shapes.get(message)!.push(shape);
  }

  /** What every node says of its message. */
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

  invalidField(field: protobuf.Field, problem: string, help: string, shapes?: Shape[]): void {
    this.employed.add(field);
    this.report.add('invalid-field', this.protos.place(field), {
      ...this.nameOf(field),
      problem,
      help,
      shapes,
    });
  }
}
