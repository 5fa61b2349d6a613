// The draft: the YAML mapping that `init --from` writes, with a comment on each rule that its author should check.

import type protobuf from 'protobufjs';
import { Document, isCollection, isMap, isScalar, visit, type Pair, type Scalar, type YAMLMap } from 'yaml';
import { without, type JsonObject } from '../../runtime/json-value.js';
import { memberAt, withMember } from '../../runtime/mcp/message.js';
import type { FieldRule, Mapping } from '../../spec/mapping.js';
import { NameIndex } from '../read/name-index.js';
import { fullName, type Protos } from '../read/protos.js';

const KEY_ORDER = `name mcp encoding include envelope binding ids progressTokens unknownFields zero
  methods drop refuse enums messages`.split(/\s+/);

const [GUESS, QUESTION] = ['Guess: ', 'Question: '];

/** The comment on a rule that rests on a name alone. */
export function guess(text: string): string {
  return GUESS + text;
}

/** The comment on a rule that only someone who knows the peers can confirm. */
export function question(text: string): string {
  return QUESTION + text;
}

export function labelOf(field: protobuf.Field): string {
  return `${field.parent!.name}.${field.name}`;
}

function fieldPath(field: protobuf.Field, type?: string): string[] {
  const layer = type === undefined ? [] : ['cases', type];
  return ['messages', fullName(field.parent!), ...layer, 'fields', field.name];
}

export class Draft {
  mapping: Partial<Mapping> = {};
  private comments = new Map<string, string>();

  get(...path: string[]): unknown {
    return memberAt(this.mapping, ...path);
  }

  /** Whether `write` changes any rule. */
  changedBy(write: () => void): boolean {
    const before = this.mapping;
    write();
    return this.mapping !== before;
  }

  set(path: string[], value: unknown, comment?: string): void {
    if (JSON.stringify(this.get(...path)) === JSON.stringify(value)) return;
    this.mapping = withMember(this.mapping, path, value);
    if (comment) this.comments.set(path.join('\n'), comment);
    else this.comments.delete(path.join('\n'));
  }

  /** Adds keys to a rule. Its comment stays, and a new one follows it. */
  extend(path: string[], keys: object, comment?: string): void {
    const comments = new Set(
      [this.comments.get(path.join('\n')), comment].flatMap((text) => text?.split('\n') ?? []),
    );
    this.set(path, { ...(this.get(...path) as object), ...keys }, [...comments].join('\n'));
  }

  /** Removes a rule, and the tables that held nothing else. */
  remove(path: string[]): void {
    if (this.get(...path) === undefined) return;
    const parent = path.slice(0, -1);
    const table = without(this.get(...parent) as JsonObject, path.at(-1)!);
    this.comments.delete(path.join('\n'));
    if (Object.keys(table).length === 0 && parent.length > 0) return this.remove(parent);
    this.mapping = withMember(this.mapping, parent, table);
  }

  /** Keeps what `write` does only if it returns something. */
  attempt<T>(write: () => T | undefined): T | undefined {
    const [mapping, comments] = [this.mapping, new Map(this.comments)];
    const result = write();
    if (result === undefined) [this.mapping, this.comments] = [mapping, comments];
    return result;
  }

  /** What the author should look at, without the word that marks it. */
  doubts(): { guesses: string[]; questions: string[] } {
    const lines = new Set([...this.comments.values()].flatMap((text) => text.split('\n')));
    const marked = (mark: string): string[] =>
      [...lines].filter((line) => line.startsWith(mark)).map((line) => line.slice(mark.length));
    return { guesses: marked(GUESS), questions: marked(QUESTION) };
  }

  field(field: protobuf.Field, type?: string): FieldRule | undefined {
    return this.get(...fieldPath(field, type)) as FieldRule | undefined;
  }

  setField(field: protobuf.Field, rule: FieldRule, comment?: string): void {
    this.set(fieldPath(field), rule, comment);
  }

  /** For a rule that holds only where the field's message stands for `type`. */
  setFieldIn(type: string, field: protobuf.Field, rule: FieldRule, comment?: string): void {
    this.set(fieldPath(field, type), rule, comment);
  }

  extendField(field: protobuf.Field, keys: FieldRule, comment?: string, type?: string): void {
    const isParticular = type !== undefined && this.field(field, type) !== undefined;
    this.extend(fieldPath(field, isParticular ? type : undefined), keys, comment);
  }

  toYaml(protos: Protos, header: string): string {
    const sorted = Object.entries(this.mapping).sort(
      ([a], [b]) => KEY_ORDER.indexOf(a) - KEY_ORDER.indexOf(b),
    );
    const document = new Document(Object.fromEntries(sorted), { aliasDuplicateObjects: false });
    const keyOf = (pair: unknown): string => String(((pair as Pair).key as { value: unknown }).value);
    let lastSaid = '';
    visit(document, {
      Pair: (_, pair, ancestors) => {
        const path = [...ancestors.filter((each) => 'key' in each), pair].map(keyOf);
        const { key, value } = pair;
        if (!isScalar(key)) return;
        const comment = this.comments.get(path.join('\n'));
        // A comment that repeats the one above it is left out.
        const said = [...path.slice(0, -1), comment].join('\n');
        if (said !== lastSaid) key.commentBefore = comment?.replace(/^/gm, ' ');
        if (path.length !== 3 || path[0] !== 'methods') lastSaid = said;
        const isBlock =
          path.length === 1 && isMap(value) && KEY_ORDER.indexOf(path[0]!) >= KEY_ORDER.indexOf('methods');
        key.spaceBefore =
          isBlock || (path.length === 1 && /^(unknownFields|zero|progressTokens)$/.test(path[0]!));
        const isRule =
          (path[0] === 'methods' && path.length === 2) || (path.at(-2) === 'fields' && path.length % 2 === 0);
        const isValue = path.at(-2) === 'supply';
        if (isCollection(value))
          value.flow = isRule || isValue || value.items.length === 0 || (path.length === 1 && !isBlock);
      },
    });
    for (const table of ['messages', 'enums'] as const)
      for (const { key } of (document.get(table) as YAMLMap<Scalar<string>> | undefined)?.items ?? [])
        key.value = shortestName(protos.names[table], key.value);
    document.commentBefore = header.replace(/^(?=.)/gm, ' ');
    return document.toString({ lineWidth: 0, singleQuote: true });
  }
}

function shortestName(candidates: NameIndex<protobuf.ReflectionObject>, name: string): string {
  const parts = name.split('.');
  const endings = parts.map((_, index) => parts.slice(-index - 1).join('.'));
  return endings.find((ending) => candidates.find(ending).map(fullName).join() === name) ?? name;
}
