// Looks up the rules that the author wrote for a message, field or member, and remembers which were used.

import type protobuf from 'protobufjs';
import type { CaseRule, FieldRule, Mapping, MessageRule, Zero } from '../../../spec/mapping.js';
import type { Place } from '../../diagnostics/source.js';
import type { RecordNode } from '../../ir/nodes.js';
import type { Rule } from '../../ir/rules.js';
import { listOf, own } from '../../read/collections.js';
import { fullName } from '../../read/protos.js';
import type { PlanInput } from '../input.js';
import { joinComments } from './fields.js';

/** In `drop` and `refuse`, the members that MCP does not define. */
export const UNKNOWN = '(unknown)';

export const FATES = ['refuse', 'drop'] as const;

interface Pattern extends Rule {
  key: string;
  matcher: RegExp;
  weight: number;
}

export function matcherOf(pattern: string): RegExp {
  const source = pattern
    .replace(/[.+?^${}()|[\]\\]/g, '\\$&')
    .replace(/\*+/g, (stars) => (stars.length === 1 ? '[^.]*' : '.*'));
  return new RegExp(`^${source}$`);
}

function compilePattern(key: string, fate: Rule['fate'], reason: string): Pattern {
  // The heaviest pattern wins: `**.icons` beats `Tool.*`, and `Tool.icons` beats both.
  const weight = (key.endsWith('*') ? 0 : 1000) + key.replaceAll('*', '').length;
  return { key, fate, reason, weight, matcher: matcherOf(key) };
}

export function namesItsSubject(pattern: string): boolean {
  return !/\*[^.]*$/.test(pattern) && !pattern.endsWith(UNKNOWN);
}

export class Rules {
  private readonly input: PlanInput;
  private readonly mapping: Mapping;
  private readonly patterns: Pattern[];
  private readonly used = new Map<object, Set<string>>();

  constructor(input: PlanInput) {
    this.input = input;
    this.mapping = input.mapping;
    this.patterns = FATES.flatMap((fate) =>
      Object.entries(this.mapping[fate] ?? {}).map(([key, reason]) => compilePattern(key, fate, reason)),
    ).sort((a, b) => b.weight - a.weight);
  }

  message(message: protobuf.Type): MessageRule | undefined {
    return own(this.mapping.messages, fullName(message));
  }

  /**
   * The *layers* of rules for a message that stands for `type`, the most specific first: its entry under `cases`, its
   * own entry, and then the same two under `'*'`.
   */
  layers(message: protobuf.Type, type: string | undefined): CaseRule[] {
    return [this.message(message), this.mapping.messages?.['*']].flatMap((rule) => {
      const particular = type === undefined ? undefined : own(rule?.cases, type);
      return [particular, rule].filter((layer) => layer !== undefined);
    });
  }

  /** The rules for a record, whose `messages` are its own and the flattened ones. A bare record has only those under `'*'`. */
  recordLayers({ bare, type }: RecordNode, messages: protobuf.Type[]): CaseRule[] {
    return bare ? listOf(this.mapping.messages?.['*']) : messages.flatMap((each) => this.layers(each, type));
  }

  field(field: protobuf.Field, type?: string): FieldRule {
    const rules = this.layers(field.parent as protobuf.Type, type).flatMap(
      ({ fields }) => this.take(fields, field.name) ?? [],
    );
    // A layer with `json`, `drop`, `refuse` or `const` hides the more general layers, apart from their `zero` and
    // `elsewhere`.
    const decisive = rules.findIndex(
      (rule) => (rule.json ?? rule.drop ?? rule.refuse ?? rule.const) !== undefined,
    );
    const { zero, elsewhere } = Object.assign({}, ...rules.toReversed()) as FieldRule;
    return Object.assign(
      { zero, elsewhere },
      ...(decisive === -1 ? rules : rules.slice(0, decisive + 1)).reverse(),
    );
  }

  differsByCase(field: protobuf.Field): boolean {
    return [this.message(field.parent as protobuf.Type), this.mapping.messages?.['*']].some((rule) =>
      Object.values(rule?.cases ?? {}).some(({ fields }) => own(fields, field.name)),
    );
  }

  /** Where `key` of a field's rule was written, or else the field itself. */
  fieldPlace(field: protobuf.Field, key: keyof FieldRule, type?: string): Place {
    const rules = this.layers(field.parent as protobuf.Type, type).map(({ fields }) =>
      own(fields, field.name),
    );
    const rule = rules.find((each) => each?.[key] !== undefined);
    return rule ? this.input.places.value(rule, key) : this.input.protos!.place(field);
  }

  fieldComment(field: protobuf.Field): string | undefined {
    return this.input.places.entry(this.message(field.parent as protobuf.Type)?.fields, field.name).comment;
  }

  messageComment(message: protobuf.Type): string | undefined {
    return joinComments(
      message.comment,
      this.input.places.entry(this.mapping.messages, fullName(message)).comment,
    );
  }

  /** A `drop` or `refuse` that names `key` in one of the layers. */
  declared(layers: CaseRule[], key: string): Rule | undefined {
    for (const layer of layers) {
      for (const fate of FATES) {
        const reason = this.take(layer[fate], key);
        if (reason !== undefined) return { fate, reason };
      }
    }
    return undefined;
  }

  /** The value of the first `supply` that names `key`, and where it was written. */
  supplied(layers: CaseRule[], key: string): { value: unknown; place: Place } | undefined {
    const table = layers.find(({ supply }) => own(supply, key) !== undefined)?.supply;
    return table && { value: this.take(table, key), place: this.input.places.value(table, key) };
  }

  /** The rule of the best top-level pattern that matches one of `subjects`, such as `Tool.icons`. */
  pattern(...subjects: string[]): Rule | undefined {
    return this.firstMatch(this.patterns, subjects);
  }

  /**
   * Like `pattern`, but only for patterns that end in a name, as `**.icons` does. One such as `Tool.*` only fills gaps,
   * so it does not apply to what `rest` or the embedded field can carry.
   */
  namingPattern(...subjects: string[]): Rule | undefined {
    const naming = this.patterns.filter(({ key }) => namesItsSubject(key));
    return this.firstMatch(naming, subjects);
  }

  private firstMatch(patterns: Pattern[], subjects: string[]): Rule | undefined {
    const found = patterns.find(({ matcher }) => subjects.some((subject) => matcher.test(subject)));
    if (!found) return undefined;
    this.take(this.mapping[found.fate], found.key);
    return { fate: found.fate, reason: found.reason };
  }

  zero(layers: CaseRule[]): Zero | undefined {
    return layers.find((layer) => layer.zero)?.zero ?? this.mapping.zero;
  }

  /** Reads an entry, and records that it was used. */
  take<T>(holder: Record<string, T> | undefined, key: string): T | undefined {
    const value = own(holder, key);
    if (value !== undefined) this.used.set(holder!, (this.used.get(holder!) ?? new Set<string>()).add(key));
    return value;
  }

  unusedKeys(holder: object | undefined): string[] {
    return Object.keys(holder ?? {}).filter((key) => !this.used.get(holder!)?.has(key));
  }
}
