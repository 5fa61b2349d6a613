import { isObject } from '../../../runtime/json-value.js';

// Pieces of TypeScript. Whatever the author wrote goes through `literal` or `commentLines`, and so stays text.

export type Lines = string[];

const WIDTH = 100;

/** Parsers recurse once for each `else if` and each operator, and run out of stack in the thousands. */
const LONGEST_CHAIN = 100;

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
  return `${open}\n${parts.map((part) => `${deeper}${part},\n`).join('')}${indent}${close}`;
}

export function property(key: string, code: string): string {
  return key === code && IDENTIFIER.test(key) ? key : `${propertyKey(key)}: ${code}`;
}

export function access(holder: string, name: string): string {
  return IDENTIFIER.test(name) ? `${holder}.${name}` : `${holder}[${quote(name)}]`;
}

export function assignment(holder: string, name: string, code: string): string {
  // TypeScript takes `constructor` and its like for what every object inherits.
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

type Branch = [condition: string | undefined, body: Lines];

/** Branches side by side in a labelled block, which each leaves when it is done. */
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

function chain(parts: string[], operator: '&&' | '||'): string {
  if (parts.length <= LONGEST_CHAIN)
    return parts.join(parts.join('').length > WIDTH ? ` ${operator}\n  ` : ` ${operator} `);
  const groups = Array.from({ length: Math.ceil(parts.length / LONGEST_CHAIN) }, (_, index) =>
    parts.slice(index * LONGEST_CHAIN, (index + 1) * LONGEST_CHAIN),
  );
  return chain(
    groups.map((group) => `(${chain(group, operator)})`),
    operator,
  );
}

export function and(...conditions: (string | undefined | false)[]): string {
  const given = conditions.filter(
    (condition) => typeof condition === 'string' && condition !== '',
  ) as string[];
  const parts = given.map((each) => (given.length > 1 && hasTopLevel(each, '||') ? `(${each})` : each));
  return chain(parts, '&&');
}

export function or(...conditions: string[]): string {
  const parts = conditions.map((each) =>
    conditions.length > 1 && hasTopLevel(each, '&&') ? `(${each})` : each,
  );
  return chain(parts, '||');
}

export function not(condition: string): string {
  if (['&&', '||', '?'].some((operator) => hasTopLevel(condition, operator))) return `!(${condition})`;
  if (hasTopLevel(condition, '===')) return condition.replace(' === ', ' !== ');
  return hasTopLevel(condition, '!==')
    ? condition.replace(' !== ', ' === ')
    : condition.startsWith('!')
      ? condition.slice(1)
      : `!${condition}`;
}

function hasTopLevel(code: string, operator: string): boolean {
  if (!code.includes(` ${operator}`)) return false;
  let bare = code.replace(/'(?:[^'\\]|\\.)*'/g, '');
  while (/\([^()]*\)/.test(bare)) bare = bare.replace(/\([^()]*\)/g, '');
  return bare.includes(` ${operator}`);
}

export function constantName(name: string, suffix: string): string {
  return `${name.replace(/([a-z0-9])([A-Z])/g, '$1_$2').toUpperCase()}_${suffix}`;
}
