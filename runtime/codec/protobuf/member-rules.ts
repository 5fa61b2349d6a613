import type { Guard, MemberRule, Rule, RuleTable } from '../../../generator/ir/rules.js';
import { MAX_DEPTH, tooDeep } from '../../limits.js';
import type { Message } from '../../mcp/message.js';
import { lossAt, refusedAt, relocated, type Context, type Loss } from '../codec.js';
import {
  difference,
  formatPath,
  isObject,
  ownMember,
  setMember,
  type JsonObject,
  type JsonPath,
} from '../../json-value.js';
import { Writer, type Write } from './writer.js';

// A typed writer applies a `drop` or `refuse` as it meets the member. A value that travels as JSON, in `rest` or
// embedded, passes no such writer, so a mapping that has those routes applies its rules to the whole message first.

export type RuleTables = Record<string, RuleTable<Write>>;

/** A message after its rules. */
export interface AfterRules {
  message: Message;
  losses: Loss[];
}

export type MemberRules = (
  message: Message,
  context: Context,
  revision: string,
  isWriting: boolean,
) => AfterRules;

// It is taken while in use, so that a call from inside a `toJSON` gets its own.
let idleTrialWriter: Writer | undefined;

/** Applies the rule tables to one message. Each method returns the value that is left, and never changes the one given. */
class RuleApplier {
  readonly losses: Loss[] = [];
  private readonly path: JsonPath = [];
  private readonly tables: RuleTables;
  private readonly context: Context;
  private readonly revision: string;
  private readonly isWriting: boolean;

  constructor(tables: RuleTables, context: Context, revision: string, isWriting: boolean) {
    this.tables = tables;
    this.context = context;
    this.revision = revision;
    this.isWriting = isWriting;
  }

  apply(name: string | undefined, given: unknown): unknown {
    if (name === undefined || typeof given !== 'object' || given === null) return given;
    if (this.path.length >= MAX_DEPTH) throw tooDeep();
    if (Array.isArray(given)) return this.items(name, given);
    if (!isObject(given)) return this.apply(name, (given as { toJSON(): unknown }).toJSON());
    const { cases = [], members = [], unknown, values, needsMethod } = this.tables[name]!;
    if (needsMethod && this.isWriting && given.result !== undefined && this.context.method === undefined) {
      const reason =
        "the method that it answers is not known, so the mapping's rules cannot be applied to it";
      this.at('result', () => this.obey({ fate: 'refuse', reason }));
    }
    let value: JsonObject = given;
    for (const { rule, table } of cases.filter(({ guard }) => this.passes(guard, given))) {
      const left = rule ? this.obey(rule) : this.apply(table, value);
      if (left === undefined) return undefined;
      value = left as JsonObject;
    }
    const change = (key: string, find: (member: unknown) => unknown): void => {
      const member = ownMember(value, key);
      const left = this.at(key, () => find(member));
      if (left === member) return;
      if (value === given) value = { ...given };
      if (left === undefined) delete value[key];
      else setMember(value, key, left);
    };
    for (const key of unknown || values ? Object.keys(value) : []) {
      if (values) change(key, (member) => this.apply(values, member));
      else if (value[key] !== undefined && !unknown!.known.includes(key))
        change(key, () => this.obey(unknown!));
    }
    for (const rule of members) change(rule.name, (member) => this.member(rule, member));
    return value;
  }

  private items(table: string, items: unknown[]): unknown[] {
    const left = items.map((item, index) => this.at(index, () => this.apply(table, item)));
    if (left.every((item, index) => item === items[index])) return items;
    return left.filter((item, index) => item !== undefined || items[index] === undefined);
  }

  private member({ table, rule, unlessFits, fill, supplied }: MemberRule<Write>, value: unknown): unknown {
    const isInRevision = fill?.revisions?.includes(this.revision) ?? true;
    const becomes = fill && isInRevision ? structuredClone(fill.value) : undefined;
    if (!difference(value, becomes)) return value;
    if (supplied) {
      const isOther = value !== undefined && difference(value, fill!.value);
      return this.obey(
        rule?.fate === 'refuse' && isOther ? rule : { fate: 'drop', reason: supplied },
        becomes,
      );
    }
    if (value === undefined) return undefined;
    if (rule && !unlessFits) return this.obey(rule, becomes);
    const before = this.losses.length;
    const left = this.apply(table, value);
    const isMisfit = left !== undefined && unlessFits && this.isWriting && !this.fits(unlessFits, left);
    if (left !== undefined && !isMisfit) return left;
    const [{ reason } = rule!] = this.losses.splice(before).reverse();
    return this.obey(isMisfit ? rule! : { fate: 'drop', reason }, becomes);
  }

  /** Whether the member's fields would take `value`. It is written, and the bytes are thrown away. */
  private fits(write: Write, value: unknown): boolean {
    const trial = idleTrialWriter ?? new Writer();
    idleTrialWriter = undefined;
    trial.start(value, { ...this.context, onLoss: undefined }, this.revision);
    try {
      const fits = write(trial, value);
      trial.finish();
      idleTrialWriter = trial;
      return fits;
    } catch (error) {
      throw relocated(error, (steps) => [...this.path, ...steps]);
    }
  }

  private obey({ fate, reason }: Rule, becomes?: unknown): unknown {
    if (fate === 'refuse') throw refusedAt(this.path, reason);
    this.losses.push(lossAt([...this.path], reason, becomes));
    return becomes;
  }

  private at(key: string | number, step: () => unknown): unknown {
    this.path.push(key);
    const left = step();
    this.path.pop();
    return left;
  }

  private passes(guard: Guard = {}, value: unknown): boolean {
    const { answers, equals, has = [], not = [], result } = guard;
    return (
      isObject(value) &&
      (answers?.includes(this.context.method!) ?? true) &&
      (equals?.values.includes(value[equals.member] as string) ?? true) &&
      has.every((name) => value[name] !== undefined) &&
      !not.some((other) => this.passes(other, value)) &&
      (!result || this.passes(result, value.result))
    );
  }
}

/** The rules for an envelope, which start at the table `root`. */
export function memberRules(tables: RuleTables, root: string): MemberRules {
  return (message, context, revision, isWriting) => {
    const pass = new RuleApplier(tables, context, context.revision ?? revision, isWriting);
    return { message: pass.apply(root, message) as Message, losses: pass.losses };
  };
}

/** Turns a path in a message whose lists have lost items into the path in the message as it was given. */
export function originalPaths(losses: Loss[]): (steps: JsonPath) => JsonPath {
  const dropped = new Map<string, number[]>();
  for (const { steps } of losses.filter((loss) => typeof loss.steps.at(-1) === 'number')) {
    const list = formatPath(steps.slice(0, -1));
    if (!dropped.has(list)) dropped.set(list, []);
    dropped.get(list)!.push(steps.at(-1) as number);
  }
  return (steps) =>
    steps.reduce<JsonPath>((path, step) => {
      const gaps = typeof step === 'number' ? dropped.get(formatPath(path)) : undefined;
      return [
        ...path,
        gaps?.reduce((index, gap) => (gap <= index ? index + 1 : index), step as number) ?? step,
      ];
    }, []);
}
