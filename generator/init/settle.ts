import type protobuf from 'protobufjs';
import type { Shape } from '../../runtime/catalogue/types.js';
import type { JsonObject } from '../../runtime/codec/json-value.js';
import type { FieldRule, Mapping } from '../../spec/mapping.js';
import { Report, type Diagnostic } from '../diagnostics/report.js';
import { planMapping } from '../plan/index.js';
import { pathOfField } from '../plan/paths.js';
import { plainMessageOf } from '../plan/wire.js';
import type { Model } from '../read/mapping.js';
import { merge } from '../read/merge.js';
import { named } from '../read/names.js';
import { fullName } from '../read/protos.js';
import { adoptArm, nameArms } from './arms.js';
import type { Draft } from './draft.js';
import { GUESS, guessesFor, needsChecking } from './guesses.js';

const MOST_ROUNDS = 100;

const CONSEQUENCES: Record<string, string> = {
  cursor: 'a client can ask only for the first page. Keep refusing: dropping it would loop',
  nextCursor: 'a list of several pages is refused. Keep refusing: dropping it would cut the list short',
  _meta: 'progress tokens and 2026 requests need it. Consider `drop`',
  data: 'errors with data are replaced by a plainer one. Consider `drop`',
  execution: 'SDK v1 servers send it with every tool, so their tools/list will fail. Consider `drop`',
};

/** Plans the draft again and again, answering each diagnostic with a rule, until none is left. */
class Settler {
  private readonly model: Model;
  private readonly draft: Draft;
  private readonly tried = new Map<protobuf.Field, Set<string>>();

  constructor(model: Model, draft: Draft) {
    this.model = model;
    this.draft = draft;
  }

  run(): void {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const errors = this.plan();
      // A field that finds its member closes a gap, so nothing is refused while a guess is left.
      const stages = [
        () => this.guess(errors),
        () => this.each(errors, this.adoptArm),
        () => this.each(errors, this.settleField),
        () => this.each(errors, this.settleGap),
        () => this.each(errors, this.abandon),
      ];
      if (!stages.some((stage) => stage())) return;
    }
  }

  private plan(): Diagnostic[] {
    const { model, draft } = this;
    const report = new Report();
    const mapping = merge(
      JSON.parse(JSON.stringify(draft.mapping)),
      model.mapping as unknown as JsonObject,
      model.places,
      new Report(),
    );
    planMapping({ ...model, mapping: mapping as unknown as Mapping }, report);
    return report.diagnostics.filter(
      ({ severity, code }) => severity === 'error' || code === 'other-default',
    );
  }

  private each(errors: Diagnostic[], settle: (diagnostic: Diagnostic) => boolean): boolean {
    return (
      errors
        .toSorted((a, b) => (a.message < b.message ? -1 : 1))
        .filter((diagnostic) => settle.call(this, diagnostic)).length > 0
    );
  }

  private message(name: string): protobuf.Type | undefined {
    return named(this.model.protos!.messages, name)[0];
  }

  private field({ message, field }: { message: string; field: string }): protobuf.Field | undefined {
    return this.message(message)?.fields[field];
  }

  /** The members that a message's other fields, and those flattened into it, already carry. */
  private taken(field: protobuf.Field, message: protobuf.Type, shapes: Shape[], seen = [message]): string[] {
    return message.fieldsArray.flatMap((other) => {
      const rule = this.draft.field(other) ?? {};
      const inner = rule.json === '.' ? plainMessageOf(other) : undefined;
      if (inner) return seen.includes(inner) ? [] : this.taken(field, inner, shapes, [...seen, inner]);
      if (other === field || rule.refuse || rule.when) return [];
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
    for (const { field, rule, score } of best.values()) {
      this.tried.set(field, (this.tried.get(field) ?? new Set<string>()).add(JSON.stringify(rule)));
      this.draft.setField(field, rule, needsChecking({ rule, score }) ? GUESS : undefined);
    }
    return best.size > 0;
  }

  private adoptArm({ code, details }: Diagnostic): boolean {
    const message = code === 'unmapped-arm' && this.message(details.message);
    return message ? adoptArm(message, details.arm, this.draft) : false;
  }

  private settleField({ code, details, file, line }: Diagnostic): boolean {
    const { draft } = this;
    if (code === 'enum-table')
      return draft.set(
        ['enums', details.enum, details.value],
        details.value,
        'MCP has no such value; it arrives under its own name.',
      );
    if (code === 'ambiguous-cases') {
      const path = ['messages', fullName(this.message(details.message)!), 'cases'];
      return !draft.get(...path) && draft.set([...path, details.first], {});
    }
    const isAboutField = code === 'unmatched-field' || code === 'type-mismatch' || code === 'invalid-field';
    // A guess that a later one has made wrong is reported at its field.
    const isHere = (each: protobuf.Field): boolean => {
      const { source, offset } = this.model.protos!.place(each);
      return source.displayPath === file && source.locate(offset).line === line;
    };
    const stale =
      code === 'unknown-member' || code === 'unknown-name' ? [...this.tried.keys()].find(isHere) : undefined;
    const field = isAboutField ? this.field(details) : stale;
    if (!field) return false;
    if (field.required)
      return draft.setField(
        field,
        { const: field.type === 'string' ? '' : field.type === 'bool' ? false : 0 },
        'Required, and MCP has nothing for it.',
      );
    return draft.setField(
      field,
      { refuse: 'MCP has no member for it' },
      'A frame that sets it is refused. Consider `json`, `extension` or `drop`.',
    );
  }

  private settleGap({ code, details }: Diagnostic): boolean {
    const { draft } = this;
    switch (code) {
      case 'unmapped-method': {
        const advice = details.method.startsWith('notifications/')
          ? 'Consider `drop`, so that sending it does not fail.'
          : undefined;
        return draft.set(['methods', details.method], { refuse: 'the service has no place for it' }, advice);
      }
      case 'unmapped-arm':
        return draft.set(['refuse', details.arm], 'the wire has no place for this kind');
      case 'unmapped-member':
        return this.settleMember(details);
      case 'narrow-field': {
        const path = ['messages', fullName(this.message(details.message)!), 'refuse', details.member];
        return draft.set(
          path,
          `${details.wire} cannot hold ${details.allowed}`,
          `${details.field} is narrower than MCP. Values that fit still travel.`,
        );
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
        return draft.setField(field, { ...draft.field(field), zero: 'value' }, comment);
      }
      case 'other-default': {
        const field = this.field(details)!;
        const comment = `Unset, it says ${details.unset}. An absent ${details.member} is sent as MCP's default, ${details.default}.`;
        return draft.setField(field, { ...draft.field(field), zero: 'value' }, comment);
      }
      default:
        return false;
    }
  }

  /** The last resort for a message that no rule has settled: nothing may lead to it. */
  private abandon({ details }: Diagnostic): boolean {
    const message = 'message' in details ? this.message(details.message) : undefined;
    const ways = this.model.protos!.messages.flatMap(({ fieldsArray }) =>
      fieldsArray.filter((field) => message && field.resolvedType === message && !field.required),
    );
    const rule = { refuse: `${message?.name} could not be matched` };
    return ways
      .map((field) => this.draft.setField(field, rule, 'Remove this, and build, to see why.'))
      .includes(true);
  }

  /** For what a handshake cannot do without. Capabilities that the wire does not carry are hidden later. */
  private standIn(type: string, member: string): object | undefined {
    if (/^(client|server)Info$/.test(member)) return { name: this.draft.get('name'), version: '0' };
    if (member !== 'capabilities') return undefined;
    return type.endsWith('Result') ? { tools: {}, prompts: {}, resources: {} } : {};
  }

  private settleMember({
    message,
    type,
    member,
    required,
    example,
    isOnlyValue,
  }: Extract<Diagnostic, { code: 'unmapped-member' }>['details']): boolean {
    const { draft } = this;
    const name = member.split('.').at(-1)!;
    const value = this.standIn(type, member) ?? example;
    if ((required || isOnlyValue) && value !== undefined && !/Schema$/.test(name)) {
      // In a result of every kind, these three are the same.
      const owner = ['resultType', 'ttlMs', 'cacheScope'].includes(member)
        ? '*'
        : fullName(this.message(message)!);
      return draft.set(
        ['messages', owner, 'supply', member],
        value,
        'MCP needs it and the wire has none, so the receiver is given this.',
      );
    }
    const isCommon =
      member === name &&
      (name in CONSEQUENCES || ['icons', 'annotations', 'title'].includes(name)) &&
      name !== 'data';
    const consequence =
      CONSEQUENCES[name] ?? (required ? 'MCP requires it, so no such value can travel' : undefined);
    return draft.set(
      ['refuse', isCommon ? `**.${name}` : `${type}.${member}`],
      'the wire has no field for it',
      consequence && `No ${name}: ${consequence}.`,
    );
  }
}

export function settle(model: Model, draft: Draft): void {
  nameArms(model.protos!, draft);
  new Settler(model, draft).run();
}
