import type protobuf from 'protobufjs';
import { leavesOf, readInteger, readString, readValue } from './literals.js';
import type { Tokens } from './tokens.js';

/** `(omcp.field).json = "name"` has the name `(omcp.field)` and the path `json`. */
export interface Option {
  name: string;
  path: string;
  value: unknown;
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
  const name = readNamePart(tokens);
  const path: string[] = [];
  while (tokens.accept('.')) path.push(readNamePart(tokens));
  tokens.expect('=');
  const value = name === 'default' && fieldType ? readDefault(tokens, fieldType) : readValue(tokens);
  return { name, path: path.join('.'), value };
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
  return options.flatMap(({ name, path, value }) => leavesOf(path ? `${name}.${path}` : name, value));
}

export function setOptions(target: protobuf.ReflectionObject, options: Option[]): void {
  for (const { name, path, value } of options) target.setParsedOption(name, value, path);
  for (const [name, value] of flatten(options)) target.setOption(name, value);
}
