// Compares the nodes of two protobuf plans by field number, to find what old and new ends would read differently.

import {
  membersOf,
  type Carrier,
  type MemberPlan,
  type Node,
  type WireField,
  type WireTest,
} from '../ir/nodes.js';
import type { ProtobufPlan } from '../ir/plan.js';

export type ReportBreak = (subject: string, problem: string) => void;

/** What a field is for. Names are left out, as they are not on the wire. */
interface FieldJob {
  field: WireField;
  job: string;
  carrier?: Carrier;
  /** The path of the member that the field carries. */
  member?: string;
}

/** By the field's path of numbers, such as `2.1`. */
type Jobs = Map<string, FieldJob>;

/** The members of a record, by their dotted paths. Other nodes have none. */
function membersIn(node: Node): [path: string, member: MemberPlan][] {
  return node.kind === 'record'
    ? membersOf(node.scope).map(({ path, member }) => [path.join('.'), member])
    : [];
}

function carrierJob({ item, collect, field, zero, emptyIsAbsent }: Carrier): string {
  const type = 'type' in item ? ` ${item.type}` : '';
  const as = item.as === 'text' ? 'string' : item.as;
  return `${collect ? `${collect === 'packed' ? 'list' : collect} of ` : ''}${as}${type}${(field.presence && !emptyIsAbsent) || zero === undefined || collect ? '' : ' without presence'}`;
}

function jobsOf(node: Node): FieldJob[] {
  if (node.kind === 'cases') return [];
  const spare = node.wireOnly.map(({ field, fate }) => ({
    field,
    job: fate === 'drop' ? 'ignored' : 'refused',
  }));
  const constants = (node.constants ?? []).map(({ field, value }) => ({
    field,
    job: `the constant ${JSON.stringify(value)}`,
  }));
  const alternatives = (node.kind === 'either' ? node.carriers : []).map((carrier) => ({
    field: carrier.field,
    carrier,
    job: `the value as ${carrierJob(carrier)}`,
  }));
  const members = membersIn(node).flatMap(([member, { carriers, flag, zero, scope }]) => {
    const reads = zero === 'value' ? ', with unset as zero' : '';
    const uses: FieldJob[] = (scope?.others ? [scope.others] : carriers).map((carrier) => ({
      field: carrier.field,
      carrier,
      member,
      job: `\`${member}\` as ${carrierJob(carrier)}${reads}`,
    }));
    return flag ? [...uses, { field: flag, member, job: `the flag for \`${member}\`` }] : uses;
  });
  const rest = node.kind === 'record' && node.rest ? [{ field: node.rest, job: '`rest`' }] : [];
  return [...alternatives, ...members, ...constants, ...rest, ...spare];
}

/** The fields for other members that cannot be set beside this one, of those that both plans have. */
function rivals({ field, member }: FieldJob, own: Jobs, other: Jobs): string {
  if (field.oneof === undefined) return '';
  const isRival = (use: FieldJob): boolean =>
    use.job !== 'refused' && use.field.oneof === field.oneof && use.member !== member;
  const paths = [...own.keys()].filter((path) => other.has(path) && isRival(own.get(path)!));
  return paths.sort().join();
}

/** What has become of an old field, if that breaks the wire. */
function changeAt(path: string, old: Jobs, now: Jobs): string | undefined {
  const [use, next] = [old.get(path)!, now.get(path)];
  if (!next) return `it was ${use.job}, and is gone; old writers still send it`;
  if (next.job !== use.job) return `it was ${use.job}, and is now ${next.job}`;
  if (use.field.required !== next.field.required) {
    return next.field.required
      ? 'it is now required, and old writers may leave it out'
      : 'it is no longer required, and old readers refuse a frame without it';
  }
  if (rivals(use, old, now) === rivals(next, now, old)) return undefined;
  return 'it shares a `oneof` with other fields than before, so one end refuses what the other sets together';
}

function suppliedBy(node: Node): string[] {
  return membersIn(node).flatMap(([path, { supply }]) => (supply ? path : []));
}

function testKey(test: WireTest): string {
  return 'of' in test
    ? `${test.test}(${test.of.map(testKey).join()})`
    : `${test.field.path.join('.')}${'value' in test ? `=${test.value}` : ''}`;
}

/** Walks two plans side by side, field number by field number. */
export class NodeComparison {
  private readonly done = new Set<string>();
  private readonly before: ProtobufPlan;
  private readonly after: ProtobufPlan;
  private readonly report: ReportBreak;

  constructor(before: ProtobufPlan, after: ProtobufPlan, report: ReportBreak) {
    this.before = before;
    this.after = after;
    this.report = report;
  }

  compare(oldName: string, newName: string): void {
    if (this.done.has(`${oldName} ${newName}`)) return;
    this.done.add(`${oldName} ${newName}`);
    const [before, after] = [this.before.nodes[oldName]!, this.after.nodes[newName]!];
    if (before.kind !== 'cases' && after.kind !== 'cases') return this.compareFields(before, after);
    // Refusing an arm turns a record into `cases` with one case. The wire is the same, so the two compare as equal.
    const casesOf = (node: Node, name: string): [string, string][] =>
      node.kind === 'cases'
        ? node.cases.map((each) => [node.cases.length === 1 ? '' : testKey(each.wire), each.node])
        : [['', name]];
    const [old, now] = [new Map(casesOf(before, oldName)), new Map(casesOf(after, newName))];
    for (const [key, name] of old) {
      if (now.has(key)) this.compare(name, now.get(key)!);
      else
        this.report(
          before.message,
          `the case for ${this.before.nodes[name]!.type} is gone or is marked otherwise, and old writers still send it`,
        );
    }
    for (const [key, name] of now) {
      if (!old.has(key))
        this.report(
          after.message,
          `${this.after.nodes[name]!.type} has a new case, which old readers cannot read`,
        );
    }
  }

  private compareFields(before: Node, after: Node): void {
    const byPath = (node: Node): Jobs => new Map(jobsOf(node).map((use) => [use.field.path.join('.'), use]));
    const [old, now] = [byPath(before), byPath(after)];
    const constants = (node: Node): string =>
      membersIn(node)
        .flatMap(([path, { constant }]) => (constant ? `${path} "${constant}"` : []))
        .join(', ');
    if (constants(before) !== constants(after))
      this.report(after.message, `what stood for ${constants(before)} now stands for ${constants(after)}`);
    for (const [path, use] of old) {
      const subject = `${before.message}${use.field.name && `.${use.field.name} (${path})`}`;
      if (use.job === 'refused') continue;
      const change = changeAt(path, old, now);
      if (change) this.report(subject, change);
      else this.compareItems(subject, use.carrier, now.get(path)!.carrier);
    }
    const stillSupplied = suppliedBy(after);
    for (const member of suppliedBy(before).filter((each) => !stillSupplied.includes(each)))
      this.report(after.message, `\`${member}\` is no longer supplied, and old writers leave it out`);
    for (const [path, use] of now) {
      const isNew = !old.has(path) || old.get(path)!.job === 'refused';
      if (isNew && !['ignored', 'refused'].includes(use.job)) this.reportNew(before, after, use);
    }
  }

  private reportNew(before: Node, after: Node, { field, member }: FieldJob): void {
    const subject = `${after.message}.${field.name} (${field.path.join('.')})`;
    const earlier = membersIn(before).find(([path]) => path === member)?.[1];
    const isSkipped =
      this.before.unknownFields === 'drop' &&
      !this.before.schema.messages[before.message]!.some(({ number }) => number === field.path[0]);
    if (isSkipped && (earlier?.rule?.fate === 'drop' || earlier?.supply)) return;
    const hadRest = before.kind === 'record' && before.rest && member;
    const change = hadRest ? `\`${member}\` moves from \`rest\` to this field` : 'it is new';
    this.report(
      subject,
      `${change}, so old readers would ${isSkipped ? 'lose it' : 'lose it, and refuse the frame'}`,
    );
  }

  private compareItems(subject: string, before: Carrier | undefined, after: Carrier | undefined): void {
    if (before?.item.as === 'message' && after?.item.as === 'message')
      this.compare(before.item.node, after.item.node);
    if (before?.item.as !== 'enum' || after?.item.as !== 'enum') return;
    const tables = [this.before.enums[before.item.table]!, this.after.enums[after.item.table]!];
    const [old, now] = tables.map(
      ({ values }) => new Map(values.map(({ number, json }) => [number, JSON.stringify(json)])),
    );
    for (const number of new Set([...old!.keys(), ...now!.keys()])) {
      if (old!.get(number) !== now!.get(number))
        this.report(
          subject,
          `the enum value ${number} was ${old!.get(number) ?? 'unknown'}, and is now ${now!.get(number) ?? 'unknown'}`,
        );
    }
  }
}
