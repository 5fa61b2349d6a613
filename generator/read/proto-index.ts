import type { Place, Source } from '../diagnostics/source.js';

export interface IndexToken {
  text: string;
  offset: number;
}

export interface ProtoDeclaration {
  /** The word that opens it, such as `message`, `service` or `rpc`; `field` for a field or an enum value. */
  kind: string;
  place: Place;
  /** The tokens of its options, in which annotations are found. */
  options: IndexToken[];
}

const TOKEN = /\/\/.*|\/\*[^]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[\w.+-]+|\S/g;

const BLOCKS = new Set(['message', 'enum', 'service', 'oneof']);

/** Finds where things are declared in a .proto, which protobufjs does not record. Any text is accepted. */
export class ProtoIndex {
  /** By full name. The file's own options are under ''. */
  readonly declarations = new Map<string, ProtoDeclaration>();
  readonly imports = new Map<string, Place>();
  /** The messages that it extends, as written. */
  readonly extended: string[] = [];
  readonly source: Source;

  constructor(source: Source) {
    this.source = source;
    const tokens = Array.from(source.text.matchAll(TOKEN), (match) => ({
      text: match[0],
      offset: match.index,
    }));
    this.declarations.set('', { kind: 'file', place: source.at(), options: [] });
    this.scan(tokens.filter(({ text }) => !text.startsWith('//') && !text.startsWith('/*')));
  }

  /** Whether the file has an `option (omcp.mapping)`. */
  get hasMapping(): boolean {
    return this.declarations.get('')!.options.some(({ text }) => /^\.?omcp\.mapping$/.test(text));
  }

  /** The names of the file's options as they are written, without parentheses. */
  get optionNames(): string[] {
    const { options } = this.declarations.get('')!;
    return options.flatMap(({ text }, at) =>
      text === 'option' ? (options[options[at + 1]?.text === '(' ? at + 2 : at + 1]?.text ?? []) : [],
    );
  }

  /** The place of the last of `words`, found in that order among a declaration's options. */
  find({ options, place }: ProtoDeclaration, words: string[]): Place {
    let found: IndexToken | undefined;
    let from = 0;
    for (const word of words) {
      const spellings = [word, `.${word}`, `"${word}"`, `'${word}'`];
      const index = options.findIndex((token, at) => at >= from && spellings.includes(token.text));
      if (index !== -1) [found, from] = [options[index], index + 1];
    }
    return found ? this.span(found, found) : place;
  }

  private span(first: IndexToken, last: IndexToken): Place {
    return this.source.at(first.offset, last.offset + last.text.length - first.offset);
  }

  private scan(tokens: IndexToken[]): void {
    const scopes: string[] = [];
    let packageName = '';
    let statement: IndexToken[] = [];
    let nesting = 0;
    for (const token of tokens) {
      const { text } = token;
      const isInValue = nesting > 0 || (text === '{' && statement[0]?.text === 'option');
      if (isInValue || !(text === '{' || text === '}' || text === ';')) {
        if (text === '[' || text === '{') nesting++;
        else if (nesting > 0 && (text === ']' || text === '}')) nesting--;
        statement.push(token);
        continue;
      }
      const scope = scopes.at(-1) ?? packageName;
      if (scopes.length === 0 && statement[0]?.text === 'package') packageName = statement[1]?.text ?? '';
      if (/^(export|local)$/.test(statement[0]?.text ?? '') && text === '{') statement.shift();
      if (statement[0]?.text === 'extend' && text === '{') this.extended.push(statement[1]?.text ?? '');
      const name = this.declare(statement, scope, scopes.length === 0, text === '{');
      if (text === '{') scopes.push(statement[0]?.text === 'oneof' ? scope : (name ?? scope));
      else if (text === '}') scopes.pop();
      statement = [];
    }
  }

  /** Records one statement, and returns the full name that it declares. */
  private declare(
    statement: IndexToken[],
    scope: string,
    isTop: boolean,
    opensBlock: boolean,
  ): string | undefined {
    const [first, last] = [statement[0], statement.at(-1)];
    if (!first || !last) return undefined;
    if (first.text === 'option') {
      const options = this.declarations.get(isTop ? '' : scope)?.options;
      for (const token of statement) options?.push(token);
      return undefined;
    }
    if (isTop && first.text === 'import') this.imports.set(last.text.slice(1, -1), this.span(last, last));
    const isRpc = first.text === 'rpc' && statement[2]?.text === '(';
    const isNamed = isRpc || (opensBlock && BLOCKS.has(first.text));
    const at = isNamed ? 1 : statement.findIndex(({ text }) => text === '=') - 1;
    const nameToken = statement[at];
    if (!nameToken || (isTop && !isNamed)) return undefined;
    const name = scope ? `${scope}.${nameToken.text}` : nameToken.text;
    const kind = isNamed ? first.text : 'field';
    this.declarations.set(name, {
      kind,
      place: this.span(first, nameToken),
      options: statement.slice(at + 1),
    });
    // A group declares a message, and a field with the same name in lower case.
    if (statement[at - 1]?.text === 'group')
      this.declarations.set(name.replace(/\w+$/, nameToken.text.toLowerCase()), this.declarations.get(name)!);
    return name;
  }
}
