import type protobuf from 'protobufjs';
import { isObject, setMember, type JsonObject } from '../../../runtime/json-value.js';
import { scalarsIn, readInteger, readString, readValue } from './literals.js';
import type { Tokens } from './tokens.js';

/** `(omcp.field).json = "name"` has the name `(omcp.field)` and the path `json`. */
export interface Option {
  name: string;
  path: string;
  value: unknown;
  /** Where its name and path are in the file. */
  offset: number;
  length: number;
}

export type Element =
  'file' | 'message' | 'field' | 'oneof' | 'range' | 'enum' | 'enum value' | 'service' | 'RPC';

/** The options of one declaration, as they were written. */
export interface OptionSite {
  element: Element;
  options: Option[];
}

function readNamePart(tokens: Tokens): string {
  if (!tokens.accept('(')) return tokens.name().text;
  const extension = tokens.dottedName();
  tokens.expect(')');
  return `(${extension})`;
}

/** An integer that a number would round is kept as its digits, and bytes as one character each. */
function readDefault(tokens: Tokens, fieldType: string): unknown {
  if (fieldType === 'bytes') return readString(tokens, 'latin1');
  if (/^(float|double|bool|string)$/.test(fieldType)) return readValue(tokens);
  // The value of an enum may be called `true` or `inf`.
  if (!/^(u?int|sint|s?fixed)(32|64)$/.test(fieldType)) return tokens.next().text;
  const integer = readInteger(tokens);
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : String(integer);
}

export function readOption(tokens: Tokens, fieldType?: string): Option {
  const { offset } = tokens.peek();
  const name = readNamePart(tokens);
  const path: string[] = [];
  while (tokens.accept('.')) path.push(readNamePart(tokens));
  const length = tokens.peek().offset - tokens.peek().gap.length - offset;
  tokens.expect('=');
  const value = name === 'default' && fieldType ? readDefault(tokens, fieldType) : readValue(tokens);
  return { name, path: path.join('.'), value, offset, length };
}

/** The options in square brackets, if there are any. */
export function readInlineOptions(tokens: Tokens, fieldType?: string): Option[] {
  const options: Option[] = [];
  if (!tokens.accept('[')) return options;
  do options.push(readOption(tokens, fieldType));
  while (tokens.accept(','));
  tokens.expect(']');
  return options;
}

/** Each scalar by its whole name, such as `(omcp.value).json`. */
export function flatten(options: Option[]): [name: string, value: unknown][] {
  return options.flatMap(({ name, path, value }) => scalarsIn(path ? `${name}.${path}` : name, value));
}

/** What two options of one name say together. A key that both give has a list. */
export function joinValues(first: unknown, second: unknown): unknown {
  if (!isObject(first) || !isObject(second)) return second;
  const joined: JsonObject = { ...first };
  for (const [key, value] of Object.entries(second))
    setMember(joined, key, Object.hasOwn(first, key) ? [first[key], value].flat() : value);
  return joined;
}

/** Each option is an entry of `parsedOptions`. protobufjs would merge them, and let a later one replace an earlier. */
export function setOptions(target: protobuf.ReflectionObject, options: Option[]): void {
  for (const { name, path, value } of options) {
    const steps = path.match(/\(.*?\)|\w+/g) ?? [];
    const nested = steps.reduceRight((inner, step): unknown => ({ [step]: inner }), value);
    target.setParsedOption(name, nested, '');
  }
  for (const [name, value] of flatten(options)) target.setOption(name, value);
}
