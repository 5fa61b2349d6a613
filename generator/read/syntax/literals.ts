import { isObject, setMember, type JsonObject } from '../../../runtime/json-value.js';
import { isName, isString, ProtoSyntaxError, type Token, type Tokens } from './tokens.js';

const ESCAPE =
  /\\(?:([0-7]{1,3})|[xX](\p{AHex}{1,2})|((?:u\p{AHex}{4}\\(?=u[dD][c-fC-F]))?u\p{AHex}{4})|U(\p{AHex}{8})|(.))/gu;
const CONTROLS: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

const INTEGER = /^(?:0[xX][\da-fA-F]+|0[0-7]*|[1-9]\d*)$/;
const FLOAT = /^(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[fF]?$/;

/** The UTF-8 of a text, with one character for each byte. */
function spell(text: string): string {
  return Buffer.from(text).toString('latin1');
}

function unescape(token: Token): string {
  return spell(token.text.slice(1, -1)).replace(
    ESCAPE,
    (_, octal?: string, hex?: string, units?: string, point?: string, letter = '') => {
      if (octal) return String.fromCharCode(parseInt(octal, 8) & 0xff);
      if (hex) return String.fromCharCode(parseInt(hex, 16));
      if (units) return spell(JSON.parse(`"\\${units}"`));
      if (!point) return CONTROLS[letter] ?? letter;
      if (parseInt(point, 16) > 0x10ffff) throw new ProtoSyntaxError(token, `\\U${point} is beyond Unicode`);
      return spell(String.fromCodePoint(parseInt(point, 16)));
    },
  );
}

/** Strings that stand side by side are one. Escapes spell bytes, so `"\303\251"` is `é` in UTF-8. */
export function readString(tokens: Tokens, encoding: 'utf8' | 'latin1' = 'utf8'): string {
  if (!isString(tokens.peek())) throw tokens.unexpected('a string');
  let bytes = '';
  while (isString(tokens.peek())) bytes += unescape(tokens.next());
  return Buffer.from(bytes, 'latin1').toString(encoding);
}

export function readInteger(tokens: Tokens): bigint {
  const sign = tokens.accept('-') ? -1n : 1n;
  if (!INTEGER.test(tokens.peek().text)) throw tokens.unexpected('an integer');
  return sign * BigInt(tokens.next().text.replace(/^0(?=\d)/, '0o'));
}

function readNumber(tokens: Tokens): number {
  const sign = tokens.accept('-') ? -1 : 1;
  const { text } = tokens.peek();
  if (INTEGER.test(text)) return sign * Number(readInteger(tokens));
  const isInfinite = /^inf(inity)?$/i.test(text);
  if (!isInfinite && !/^nan$/i.test(text) && !FLOAT.test(text)) throw tokens.unexpected('a value');
  tokens.next();
  return sign * (isInfinite ? Infinity : parseFloat(text));
}

/** A field's name, `[an.extension]`, or `[type.googleapis.com/a.Type]`. */
function readKey(tokens: Tokens): string {
  if (!tokens.accept('[')) return tokens.name().text;
  let key = '';
  while (!tokens.accept(']')) key += tokens.next().text;
  return `[${key}]`;
}

function readList(tokens: Tokens): unknown[] {
  const items: unknown[] = [];
  while (!tokens.accept(']')) {
    if (items.length > 0) tokens.expect(',');
    items.push(readValue(tokens));
  }
  return items;
}

/** A message in protobuf's text format. A key that is repeated gives a list. */
function readMessage(tokens: Tokens, open: string, close: string): JsonObject {
  const message: JsonObject = {};
  const readMember = (): void => {
    const key = readKey(tokens);
    tokens.accept(':');
    const value = tokens.accept('[') ? readList(tokens) : readValue(tokens);
    setMember(message, key, Object.hasOwn(message, key) ? [message[key], value].flat() : value);
    tokens.accept(',');
  };
  tokens.block(readMember, open, close);
  return message;
}

/** The value of an option. The name of an enum value is given as a string. */
export function readValue(tokens: Tokens): unknown {
  const token = tokens.peek();
  if (token.text === '{') return readMessage(tokens, '{', '}');
  if (token.text === '<') return readMessage(tokens, '<', '>');
  if (isString(token)) return readString(tokens);
  if (!isName(token) || /^(inf|nan)$/.test(token.text)) return readNumber(tokens);
  const isBoolean = /^(true|True|TRUE|false|False|FALSE)$/.test(token.text);
  return isBoolean ? tokens.next().text.toLowerCase() === 'true' : tokens.dottedName();
}

/** The scalars within a value, by their dotted paths from `name`. */
export function scalarsIn(name: string, value: unknown): [path: string, value: unknown][] {
  return isObject(value)
    ? Object.entries(value).flatMap(([key, member]) => scalarsIn(`${name}.${key}`, member))
    : [[name, value]];
}
