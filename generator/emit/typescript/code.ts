import { isObject } from '../../../runtime/json-value.js';

// Pieces of TypeScript. Whatever the author wrote goes through `literal` or `commentLines`, and so stays text.

export type Lines = string[];

export const WIDTH = 100;

/** Parsers recurse once for each `else if` and each operator, and run out of stack in the thousands. */
export const LONGEST_CHAIN = 100;

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

function quote(text: string): string {
  const escaped = JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\.|'/g, (match) => ({ '\\"': '"', "'": "\\'" })[match] ?? match);
  return `'${escaped.replace(/[\u2028\u2029]/g, (character) => `\\u${character.charCodeAt(0).toString(16)}`)}'`;
}

export function propertyKey(name: string): string {
  return name === '__proto__' ? `[${quote(name)}]` : IDENTIFIER.test(name) ? name : quote(name);
}

/** Code that `literal` prints as it is. */
export class Expression {
  readonly code: string;

  constructor(code: string) {
    this.code = code;
  }
}

export function literal(value: unknown, indent = ''): string {
  if (value instanceof Expression) return value.code;
  if (typeof value === 'string') return quote(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const deeper = `${indent}  `;
  const parts = Array.isArray(value)
    ? value.map((item) => literal(item, deeper))
    : Object.entries(value)
        .filter(([, member]) => member !== undefined)
        .map(([key, member]) => property(key, literal(member, deeper)));
  const [open, close] = isObject(value) ? ['{', '}'] : ['[', ']'];
  const flat = parts.join(', ');
  if (parts.length === 0) return open + close;
  if (indent.length + flat.length < WIDTH - 20 && !flat.includes('\n'))
    return isObject(value) ? `{ ${flat} }` : `[${flat}]`;
  const lines = isObject(value) ? parts : filled(parts, WIDTH - deeper.length);
  return `${open}\n${lines.map((line) => `${deeper}${line},\n`).join('')}${indent}${close}`;
}

/** Puts as many of `parts` on each line as fit in `width`, with commas between them. */
function filled(parts: string[], width: number): Lines {
  const lines: Lines = [];
  for (const part of parts) {
    const joined = `${lines.at(-1)}, ${part}`;
    if (lines.length > 0 && joined.length < width && !joined.includes('\n')) lines[lines.length - 1] = joined;
    else lines.push(part);
  }
  return lines;
}

/** Declares variables, each given as `name: type`. */
export function declare(variables: string[]): Lines {
  return filled(variables, WIDTH).map((line) => `let ${line};`);
}

function property(key: string, code: string): string {
  return key === code && IDENTIFIER.test(key) ? key : `${propertyKey(key)}: ${code}`;
}

/** Always in brackets, as `noPropertyAccessFromIndexSignature` asks. Engines treat both spellings alike. */
export function access(holder: string, name: string): string {
  return `${holder}[${quote(name)}]`;
}

export function assignment(holder: string, name: string, code: string): string {
  // Assigning to `__proto__` would set the prototype, and TypeScript has its own type for `constructor` and the like.
  return name in Object.prototype
    ? `setMember(${holder}, ${quote(name)}, ${code});`
    : `${access(holder, name)} = ${code};`;
}

/** Text made safe for the inside of a block comment. */
export function commentLines(text: string): Lines {
  return text
    .replaceAll('*/', '*\\/')
    .replace(/(^|\s)@/g, '$1\\@')
    .split(/[\r\n\u2028\u2029]+/);
}

export function indent(lines: Lines): Lines {
  return lines.flatMap((line) => line.split('\n')).map((line) => `  ${line}`);
}

export function block(head: string, body: Lines): Lines {
  return [`${head} {`, ...indent(body), '}'];
}

export type Branch = [condition: string | undefined, body: Lines];

/** For very long chains: separate `if`s in a labelled block, each of which ends by breaking out of it. */
function flatBranches(parts: Branch[]): Lines {
  const inner = parts.flatMap(([, body]) => body).join('\n');
  let label = 'choice';
  for (let count = 2; inner.includes(`${label}: {`); count++) label = `choice${count}`;
  const leaving = (body: Lines): Lines =>
    /^(return\b|continue;|throw )/.test(body.at(-1) ?? '') ? body : [...body, `break ${label};`];
  return block(
    `${label}:`,
    parts.flatMap(([condition, body]) => (condition ? block(`if (${condition})`, leaving(body)) : body)),
  );
}

/** An `if` and its `else if`s. A last branch without a condition is the `else`. */
export function branches(...parts: Branch[]): Lines {
  if (parts[0]?.[0] === undefined) return parts[0]?.[1] ?? [];
  if (parts.length > LONGEST_CHAIN) return flatBranches(parts);
  const heads = parts.map(([condition], index) =>
    [index > 0 && 'else', condition && `if (${condition})`].filter(Boolean).join(' '),
  );
  const isShort = parts.every(
    ([, body], index) =>
      body.length === 1 && !/^if |\n/.test(body[0]!) && heads[index]!.length + body[0]!.length < WIDTH,
  );
  if (isShort) return parts.map(([, body], index) => `${heads[index]} ${body[0]}`);
  return [
    ...parts.flatMap(([, body], index) => [`${index > 0 ? '} ' : ''}${heads[index]} {`, ...indent(body)]),
    '}',
  ];
}

export function when(condition: string | undefined, ...body: Lines): Lines {
  return body.length === 0 ? [] : branches([condition || undefined, body]);
}

export function constantName(name: string, suffix: string): string {
  return `${name.replace(/([a-z0-9])([A-Z])/g, '$1_$2').toUpperCase()}_${suffix}`;
}
