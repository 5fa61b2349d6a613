import type protobuf from 'protobufjs';
import { Document, isCollection, isMap, isScalar, visit, type Pair } from 'yaml';
import { memberAt, withMember } from '../../runtime/message.js';
import type { FieldRule, Mapping } from '../../spec/mapping.js';
import { named } from '../read/names.js';
import { fullName, type Protos } from '../read/protos.js';

const KEY_ORDER = 'name mcp encoding include envelope binding ids zero methods refuse enums messages'.split(
  ' ',
);

/** The overlay being written, with a comment for whatever its author should look at. */
export class Draft {
  mapping: Partial<Mapping> = {};
  private readonly comments = new Map<string, string>();

  get(...path: string[]): unknown {
    return memberAt(this.mapping, ...path);
  }

  /** True if that changed anything. */
  set(path: string[], value: unknown, comment?: string): boolean {
    if (JSON.stringify(this.get(...path)) === JSON.stringify(value)) return false;
    this.mapping = withMember(this.mapping, path, value);
    if (comment) this.comments.set(path.join('\n'), comment);
    else this.comments.delete(path.join('\n'));
    return true;
  }

  field(field: protobuf.Field): FieldRule | undefined {
    return this.get('messages', fullName(field.parent!), 'fields', field.name) as FieldRule | undefined;
  }

  setField(field: protobuf.Field, rule: FieldRule, comment?: string): boolean {
    return this.set(['messages', fullName(field.parent!), 'fields', field.name], rule, comment);
  }

  toYaml(protos: Protos, header: string): string {
    const sorted = Object.entries(this.mapping).sort(
      ([a], [b]) => KEY_ORDER.indexOf(a) - KEY_ORDER.indexOf(b),
    );
    const document = new Document(Object.fromEntries(sorted), { aliasDuplicateObjects: false });
    const keyOf = (pair: unknown): string => String(((pair as Pair).key as { value: unknown }).value);
    let lastSaid = '';
    const renames: (() => void)[] = [];
    visit(document, {
      Pair: (_, pair, ancestors) => {
        const path = [...ancestors.filter((each) => 'key' in each), pair].map(keyOf);
        const { key, value } = pair;
        if (!isScalar(key)) return;
        const comment = this.comments.get(path.join('\n'));
        // Said once, it holds for the lines that follow.
        const said = [...path.slice(0, -1), comment].join('\n');
        if (said !== lastSaid) key.commentBefore = comment?.replace(/^/gm, ' ');
        if (path.length !== 3 || path[0] !== 'methods') lastSaid = said;
        const isBlock =
          path.length === 1 && isMap(value) && KEY_ORDER.indexOf(path[0]!) >= KEY_ORDER.indexOf('methods');
        key.spaceBefore = isBlock || (path.length === 1 && path[0] === 'zero');
        const isRule =
          (path[0] === 'methods' && path.length === 2) || (path.at(-2) === 'fields' && path.length % 2 === 0);
        if (isCollection(value)) value.flow = isRule || (path.length === 1 && !isBlock);
        if (path.length === 2 && (path[0] === 'messages' || path[0] === 'enums') && path[1] !== '*') {
          renames.push(
            () => (key.value = shortestName(path[0] === 'enums' ? protos.enums : protos.messages, path[1]!)),
          );
        }
      },
    });
    for (const rename of renames) rename();
    document.commentBefore = header.replace(/^(?=.)/gm, ' ');
    return document.toString({ lineWidth: 0, singleQuote: true });
  }
}

function shortestName(candidates: protobuf.ReflectionObject[], name: string): string {
  const parts = name.split('.');
  const endings = parts.map((_, index) => parts.slice(-index - 1).join('.'));
  return endings.find((ending) => named(candidates, ending).map(fullName).join() === name) ?? name;
}
