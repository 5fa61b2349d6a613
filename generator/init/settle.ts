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
import { fateOfField, settleMember, settleNarrow, successOf } from './fates.js';
import { commentOn, guessesFor } from './guesses.js';
import { Review } from './review.js';
import { LEVEL_NAMES, wordsOf } from './words.js';

const MOST_ROUNDS = 100;

/** Warnings that a draft answers as it does errors. */
const ANSWERED = ['other-default', 'shared-field', 'member-travels'];

/** The diagnostics for a field that does not carry a member as it stands. */
const OF_UNPLACED_FIELD = ['unmatched-field', 'type-mismatch', 'invalid-field'];

/** The keys that lead to a rule which does nothing. */
function unusedRulePath({ code, details }: Diagnostic): string[] | undefined {
  return code === 'unused-rule' || code === 'no-effect' ? details.path : undefined;
}

type FieldNames = object & { message?: string; field?: string };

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
    const review = (plan: Plan): void => new Review(plan, this.model.protos!, this.draft).run();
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
        () => plan && !isPruning && this.draft.changedBy(() => review(plan)),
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

  /** True if answering the diagnostics changed the draft. */
  private each(diagnostics: Diagnostic[], answer: (diagnostic: Diagnostic) => void): boolean {
    const sorted = diagnostics.toSorted((a, b) => (a.message < b.message ? -1 : 1));
    return this.draft.changedBy(() => sorted.forEach(answer, this));
  }

  private message(name: string): protobuf.Type | undefined {
    return this.model.protos!.message(name);
  }

  /** The field that a diagnostic's details name, if they name one. */
  private field({ message = '', field = '' }: FieldNames): protobuf.Field | undefined {
    return this.message(message)?.fields[field];
  }

  /** The members that a message's other fields, and those flattened into it, already carry. */
  private taken(field: protobuf.Field, message: protobuf.Type, shapes: Shape[], seen = [message]): string[] {
    return message.fieldsArray.flatMap((other) => {
      const rule = this.draft.field(other) ?? {};
      const inner = rule.json === '.' ? plainMessageOf(other) : undefined;
      if (inner) return seen.includes(inner) ? [] : this.taken(field, inner, shapes, [...seen, inner]);
      if (other === field || (rule.refuse ?? rule.drop ?? rule.when ?? rule.notification)) return [];
      const paths = shapes.map((shape) => pathOfField(shape, other, rule));
      return paths.flatMap((path) => path?.map(({ name }) => name).join('.') ?? []);
    });
  }

  /** Tries the best guess in each message. The others wait, as it may take their member. */
  private guess(errors: Diagnostic[]): boolean {
    const best = new Map<unknown, { field: protobuf.Field; rule: FieldRule; score: number }>();
    for (const { code, details } of errors) {
      const field = OF_UNPLACED_FIELD.includes(code) ? this.field(details) : undefined;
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

  private adoptArm({ code, details }: Diagnostic): void {
    const message = code === 'unmapped-arm' && this.message(details.message);
    if (message) adoptArm(message, details.arm, this.draft);
  }

  private settleField({ code, details }: Diagnostic): void {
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
      return draft.get(...path) ? undefined : draft.set([...path, details.first], {});
    }
    // A guess that a later one has made wrong names something that is not there.
    const isStale = code === 'unknown-member' || code === 'unknown-name';
    const field = OF_UNPLACED_FIELD.includes(code) || isStale ? this.field(details) : undefined;
    if (!field) return;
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
    draft.setField(field, fateOfField(field, ('shapes' in details && details.shapes) || []));
  }

  private settleGap({ code, details }: Diagnostic): void {
    const { draft } = this;
    const field = this.field(details)!;
    switch (code) {
      case 'unmapped-method': {
        const fate = details.method.startsWith('notifications/') ? 'drop' : 'refuse';
        return draft.set(['methods', details.method], { [fate]: 'the service has no place for it' });
      }
      case 'shared-field':
        if (draft.field(field)?.elsewhere) return;
        return draft.extendField(field, { elsewhere: fateOfField(field, details.shapes) });
      case 'member-travels': {
        if (draft.field(field)?.extension) return;
        const comment = `It cannot carry the member ${details.member}, which travels ${details.route}.`;
        return draft.extendField(field, { extension: true }, comment);
      }
      case 'unmapped-arm':
        return draft.set(['refuse', details.arm], 'the wire has no place for this kind');
      case 'unmapped-member':
        return settleMember(this.message(details.message)!, details, draft, this.tooWide);
      case 'narrow-field': {
        // Its `field` starts with the name of the message that declares it, which may be a flattened one.
        const [, message, name] = /(.*)\.(.*)/.exec(details.field)!;
        const narrow = this.field({ message, field: name });
        return settleNarrow(this.message(details.message)!, narrow, details, draft);
      }
      case 'ambiguous-zero':
        return draft.set(
          ['zero'],
          'absent',
          'Plain fields cannot tell 0, "" or false from absent. Such values arrive as absent.',
        );
      case 'unsafe-default': {
        const comment = `MCP takes an absent ${details.member} as ${details.default}, so that is what is sent. Beware: a peer that\nleaves this field unset is saying ${details.zero}.`;
        return draft.extendField(field, { zero: 'value' }, comment);
      }
      case 'other-default': {
        const comment = `Unset, it says ${details.unset}. An absent ${details.member} is sent as MCP's default, ${details.default}.`;
        return draft.extendField(field, { zero: 'value' }, comment);
      }
    }
  }

  /** The last resort for a message that no rule has settled: nothing may lead to it. */
  private abandon({ details }: Diagnostic): void {
    const message = 'message' in details ? this.message(details.message ?? '') : undefined;
    if (!message) return;
    const rule = { refuse: `${message.name} could not be matched` };
    for (const field of this.model.protos!.messages.flatMap(({ fieldsArray }) => fieldsArray))
      if (field.resolvedType === message && !field.required)
        this.draft.setField(field, rule, 'Remove this, and build, to see why.');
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
    const wide = [...inJson, ...bypassed].filter(
      (pattern) => pattern.startsWith('**.') && FATES.some((fate) => this.draft.get(fate, pattern)),
    );
    for (const pattern of wide) {
      this.tooWide.add(pattern);
      for (const fate of FATES) this.draft.remove([fate, pattern]);
    }
    return wide.length > 0;
  }

  /** Removes a rule that a later one has left with nothing to do. */
  private prune(diagnostic: Diagnostic): void {
    const path = unusedRulePath(diagnostic);
    if (path) this.draft.remove(path);
  }
}
