// Plans the draft again and again, answering each diagnostic with a rule, until none is left.

import type protobuf from 'protobufjs';
import type { Shape } from '../../runtime/mcp/catalogue/types.js';
import type { JsonObject } from '../../runtime/json-value.js';
import type { FieldRule, Mapping } from '../../spec/mapping.js';
import { Report, type Diagnostic } from '../diagnostics/report.js';
import { planMapping } from '../plan/index.js';
import { recordsOf, scopesOf } from '../ir/nodes.js';
import type { Plan } from '../ir/plan.js';
import { pathOfField } from '../plan/protobuf/match/paths.js';
import { FATES } from '../plan/protobuf/rules.js';
import { plainMessageOf } from '../plan/protobuf/fields.js';
import { own } from '../read/collections.js';
import type { Model } from '../read/mapping.js';
import { merge } from '../read/merge.js';
import { fullName } from '../read/protos.js';
import { adoptArm } from './arms.js';
import { guess, labelOf, type Draft } from './draft.js';
import { fateOfField, settleMember, settleMethod, settleNarrow, successOf } from './fates.js';
import { commentOn, guessesFor } from './guesses.js';
import { review } from './review.js';
import { LEVEL_NAMES, wordsOf } from './words.js';

const MOST_ROUNDS = 100;

/** Warnings that a draft answers as it does errors. */
const ANSWERED = ['other-default', 'shared-field', 'member-travels'];

/** The keys that lead to a rule which does nothing. */
function unusedRulePath({ code, details }: Diagnostic): string[] | undefined {
  return code === 'unused-rule' || code === 'no-effect' ? details.path : undefined;
}

export class Settler {
  private readonly model: Model;
  private readonly draft: Draft;
  private readonly tried = new Map<protobuf.Field, Set<string>>();
  private readonly tooWide = new Set<string>();

  constructor(model: Model, draft: Draft) {
    this.model = model;
    this.draft = draft;
  }

  /** The plan, or undefined if errors are left. */
  run(): Plan | undefined {
    // A review would write again what has been pruned, so it ends when pruning starts.
    let isPruning = false;
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const { plan, diagnostics } = this.plan();
      const errors = diagnostics.filter(
        ({ severity, code }) => severity === 'error' || ANSWERED.includes(code),
      );
      const isSound = diagnostics.every(({ severity }) => severity !== 'error');
      // A round runs only the first stage that changes something. Guesses come first, since a good one makes a refusal
      // needless.
      const stages = [
        () => this.guess(errors),
        () => this.each(errors, this.adoptArm),
        () => this.each(errors, this.settleField),
        () => this.each(errors, this.settleGap),
        () => this.each(errors, this.abandon),
        () => plan && this.narrow(plan, diagnostics),
        () => plan && !isPruning && review(plan, this.model.protos!, this.draft),
        () => (isPruning = this.each(diagnostics, this.prune)),
      ];
      if (!stages.some((stage) => stage())) return isSound ? plan : undefined;
    }
    return undefined;
  }

  private plan(): { plan: Plan | undefined; diagnostics: Diagnostic[] } {
    const { model, draft } = this;
    const report = new Report();
    const mapping = merge(
      JSON.parse(JSON.stringify(draft.mapping)),
      model.mapping as unknown as JsonObject,
      model.places,
      new Report(),
    );
    const plan = planMapping({ ...model, mapping: mapping as unknown as Mapping }, report);
    return { plan, diagnostics: report.diagnostics };
  }

  private each(errors: Diagnostic[], settle: (diagnostic: Diagnostic) => boolean): boolean {
    return (
      errors
        .toSorted((a, b) => (a.message < b.message ? -1 : 1))
        .filter((diagnostic) => settle.call(this, diagnostic)).length > 0
    );
  }

  private message(name: string): protobuf.Type | undefined {
    return this.model.protos!.message(name);
  }

  private field(names: { message?: string; field?: string }): protobuf.Field | undefined {
    return this.message(names.message ?? '')?.fields[names.field ?? ''];
  }

  /** The members that a message's other fields, and those flattened into it, already carry. */
  private taken(field: protobuf.Field, message: protobuf.Type, shapes: Shape[], seen = [message]): string[] {
    return message.fieldsArray.flatMap((other) => {
      const rule = this.draft.field(other) ?? {};
      const inner = rule.json === '.' ? plainMessageOf(other) : undefined;
      if (inner) return seen.includes(inner) ? [] : this.taken(field, inner, shapes, [...seen, inner]);
      if (other === field || (rule.refuse ?? rule.drop ?? rule.when ?? rule.notification)) return [];
      return shapes.flatMap(
        (shape) =>
          pathOfField(shape, other, rule)
            ?.map(({ name }) => name)
            .join('.') ?? [],
      );
    });
  }

  /** Tries the best guess in each message. The others wait, as it may take their member. */
  private guess(errors: Diagnostic[]): boolean {
    const best = new Map<unknown, { field: protobuf.Field; rule: FieldRule; score: number }>();
    for (const { code, details } of errors) {
      const field =
        code === 'unmatched-field' || code === 'type-mismatch' || code === 'invalid-field'
          ? this.field(details)
          : undefined;
      if (!field || !('shapes' in details) || !details.shapes) continue;
      const taken = new Set(this.taken(field, field.parent as protobuf.Type, details.shapes));
      const guess = guessesFor(field, details.shapes, taken).find(
        ({ rule }) => !this.tried.get(field)?.has(JSON.stringify(rule)),
      );
      if (guess && guess.score > (best.get(field.parent)?.score ?? 0))
        best.set(field.parent, { field, ...guess });
    }
    for (const { field, rule } of best.values()) {
      this.tried.set(field, (this.tried.get(field) ?? new Set<string>()).add(JSON.stringify(rule)));
      this.draft.setField(field, rule, commentOn(field, rule));
    }
    return best.size > 0;
  }

  private adoptArm({ code, details }: Diagnostic): boolean {
    const message = code === 'unmapped-arm' && this.message(details.message);
    return message ? adoptArm(message, details.arm, this.draft) : false;
  }

  private settleField({ code, details }: Diagnostic): boolean {
    const { draft } = this;
    if (code === 'enum-table') {
      const path = ['enums', details.enum, details.value];
      const level = !draft.get(...path) && own(LEVEL_NAMES, wordsOf(details.value).at(-1)!);
      return level && /level|severity/i.test(details.enum)
        ? draft.set(path, level, guess(`${details.value} is the log level "${level}".`))
        : draft.set(path, details.value, 'MCP has no such value; it arrives under its own name.');
    }
    if (code === 'ambiguous-cases') {
      const path = ['messages', fullName(this.message(details.message)!), 'cases'];
      return !draft.get(...path) && draft.set([...path, details.first], {});
    }
    const isAboutField = code === 'unmatched-field' || code === 'type-mismatch' || code === 'invalid-field';
    // A guess that a later one has made wrong names something that is not there.
    const isStale = code === 'unknown-member' || code === 'unknown-name';
    const field = isAboutField || isStale ? this.field(details) : undefined;
    if (!field) return false;
    if (field.required)
      return draft.setField(
        field,
        { const: field.type === 'string' ? '' : field.type === 'bool' ? false : 0 },
        'Required, and MCP has nothing for it.',
      );
    const success = successOf(field);
    if (success && draft.field(field)?.const === undefined)
      return draft.setField(
        field,
        { const: success },
        guess(`any value of ${labelOf(field)} but ${success} fails the call.`),
      );
    return draft.setField(field, fateOfField(field, ('shapes' in details && details.shapes) || []));
  }

  private settleGap({ code, details }: Diagnostic): boolean {
    const { draft } = this;
    switch (code) {
      case 'unmapped-method':
        return settleMethod(details.method, draft);
      case 'shared-field': {
        const field = this.field(details)!;
        return (
          !draft.field(field)?.elsewhere &&
          draft.extendField(field, { elsewhere: fateOfField(field, details.shapes) })
        );
      }
      case 'member-travels': {
        const field = this.field(details)!;
        const comment = `It cannot carry the member ${details.member}, which travels ${details.route}.`;
        return !draft.field(field)?.extension && draft.extendField(field, { extension: true }, comment);
      }
      case 'unmapped-arm':
        return draft.set(['refuse', details.arm], 'the wire has no place for this kind');
      case 'unmapped-member':
        return settleMember(this.message(details.message)!, details, draft, this.tooWide);
      case 'narrow-field': {
        const dot = details.field.lastIndexOf('.');
        const field = this.field({
          message: details.field.slice(0, dot),
          field: details.field.slice(dot + 1),
        });
        return settleNarrow(this.message(details.message)!, field, details, draft);
      }
      case 'ambiguous-zero':
        return draft.set(
          ['zero'],
          'absent',
          'Plain fields cannot tell 0, "" or false from absent. Such values arrive as absent.',
        );
      case 'unsafe-default': {
        const field = this.field(details)!;
        const comment = `MCP takes an absent ${details.member} as ${details.default}, so that is what is sent. Beware: a peer that\nleaves this field unset is saying ${details.zero}.`;
        return draft.extendField(field, { zero: 'value' }, comment);
      }
      case 'other-default': {
        const field = this.field(details)!;
        const comment = `Unset, it says ${details.unset}. An absent ${details.member} is sent as MCP's default, ${details.default}.`;
        return draft.extendField(field, { zero: 'value' }, comment);
      }
      default:
        return false;
    }
  }

  /** The last resort for a message that no rule has settled: nothing may lead to it. */
  private abandon({ details }: Diagnostic): boolean {
    const message = 'message' in details ? this.message(details.message ?? '') : undefined;
    const ways = this.model.protos!.messages.flatMap(({ fieldsArray }) =>
      fieldsArray.filter((field) => message && field.resolvedType === message && !field.required),
    );
    const rule = { refuse: `${message?.name} could not be matched` };
    return ways
      .map((field) => this.draft.setField(field, rule, 'Remove this, and build, to see why.'))
      .includes(true);
  }

  /**
   * Takes back a pattern such as `**.title` that also names a member which travels, in a field or inside JSON. The next
   * round names its gaps one by one.
   */
  private narrow({ encoding, losses }: Plan, diagnostics: Diagnostic[]): boolean {
    const records = recordsOf(encoding.kind === 'protobuf' ? encoding.nodes : {});
    const scopes = records.flatMap(({ scope }) => scopesOf(scope));
    const inJson = losses.flatMap(({ subject }) => {
      const [type, name] = subject.split('.');
      return scopes.some((scope) => scope.type === type) ? [] : `**.${name}`;
    });
    const bypassed = diagnostics.flatMap((each) =>
      each.code === 'no-effect' ? (unusedRulePath(each)?.[1] ?? []) : [],
    );
    const paths = FATES.flatMap((fate) =>
      [...inJson, ...bypassed].map((pattern) => [fate, pattern] as const),
    );
    const wide = paths.filter(
      ([fate, pattern]) => pattern.startsWith('**.') && this.draft.remove([fate, pattern]),
    );
    for (const [, pattern] of wide) this.tooWide.add(pattern);
    return wide.length > 0;
  }

  /** Removes a rule that a later one has left with nothing to do. */
  private prune(diagnostic: Diagnostic): boolean {
    const path = unusedRulePath(diagnostic);
    return path !== undefined && this.draft.remove(path);
  }
}
