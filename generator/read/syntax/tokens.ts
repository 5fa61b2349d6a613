export interface Token {
  /** Empty at the end of the file. */
  text: string;
  offset: number;
  /** The spaces and comments between the token before and this one. */
  gap: string;
}

export class ProtoSyntaxError extends Error {
  readonly token: Token;

  constructor(token: Token, reason: string) {
    super(reason);
    this.token = token;
  }
}

const GAP_PART = /\s+|\/\/[^\n]*|\/\*[^]*?\*\//y;
const TOKEN =
  /[A-Za-z_]\w*|0[xX]\w*|\.?\d(?:[eE][+-]|[\w.])*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\/\*|[^]|$/uy;

/** protoc stops at 32 levels of messages, and at 100 within an option's value. */
const DEEPEST = 200;

function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (let end = 0; tokens.at(-1)?.text !== ''; end = TOKEN.lastIndex) {
    let offset = (GAP_PART.lastIndex = end);
    while (GAP_PART.test(text)) offset = GAP_PART.lastIndex;
    TOKEN.lastIndex = offset;
    const token = { text: TOKEN.exec(text)![0], offset, gap: text.slice(end, offset) };
    if (token.text === '/*') throw new ProtoSyntaxError(token, 'this comment has no end');
    if (token.text === '"' || token.text === "'")
      throw new ProtoSyntaxError(token, 'this string does not end on its line');
    tokens.push(token);
  }
  return tokens;
}

export function isName({ text }: Token): boolean {
  return /^[A-Za-z_]/.test(text);
}

export function isString({ text }: Token): boolean {
  return /^["']/.test(text);
}

/** A control or zero-width character is shown by its number. */
function visible({ text }: Token): string {
  const number = (character: string): string => character.codePointAt(0)!.toString(16).toUpperCase();
  return text.replace(/\p{C}/gu, (character) => `U+${number(character).padStart(4, '0')}`);
}

/** A cursor over the tokens of a .proto. What does not fit throws a `ProtoSyntaxError`. */
export class Tokens {
  private readonly all: Token[];
  private position = 0;
  private depth = 0;

  constructor(text: string) {
    this.all = tokenize(text);
  }

  peek(ahead = 0): Token {
    return this.all[this.position + ahead] ?? this.all.at(-1)!;
  }

  next(): Token {
    if (this.peek().text === '') throw this.unexpected('more');
    return this.all[this.position++]!;
  }

  /** Takes the next token if it is `text`. */
  accept(text: string): boolean {
    const isNext = this.peek().text === text;
    if (isNext) this.position++;
    return isNext;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.unexpected(`'${text}'`);
  }

  name(): Token {
    if (!isName(this.peek())) throw this.unexpected('a name');
    return this.next();
  }

  /** Such as `.acme.v1.Frame`. Spaces and comments may stand around its dots. */
  dottedName(): string {
    let name = this.accept('.') ? '.' : '';
    name += this.name().text;
    while (this.accept('.')) name += `.${this.name().text}`;
    return name;
  }

  /** Calls `readEntry` for each entry between `open` and `close`. Lone semicolons are skipped. */
  block(readEntry: () => void, open = '{', close = '}'): void {
    if (++this.depth > DEEPEST)
      throw new ProtoSyntaxError(this.peek(), `this is nested more than ${DEEPEST} levels deep`);
    this.expect(open);
    while (!this.accept(close)) if (!this.accept(';')) readEntry();
    this.depth--;
  }

  unexpected(wanted: string): ProtoSyntaxError {
    const token = this.peek();
    return new ProtoSyntaxError(
      token,
      token.text === ''
        ? 'the file ends in the middle of a declaration'
        : `unexpected token '${visible(token)}', ${wanted} expected`,
    );
  }
}
