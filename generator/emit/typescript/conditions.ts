import { LONGEST_CHAIN, WIDTH } from './code.js';

// Boolean expressions of generated code, as text. An empty condition is one that always holds.

type Operator = '&&' | '||';

const STRINGS = /'(?:[^'\\]|\\.)*'/g;

/** `code` with its strings and all inside parentheses blanked out, so that a search finds only its own operators. */
function topLevel(code: string): string {
  const blank = (text: string): string => '_'.repeat(text.length);
  let bare = code.replace(STRINGS, blank);
  while (/\([^()]*\)/.test(bare)) bare = bare.replace(/\([^()]*\)/g, blank);
  return bare;
}

/** Splits `a && f(b && c)` at `&&` into `a` and `f(b && c)`. */
function operands(code: string, operator: string): string[] {
  if (!code.includes(` ${operator}`)) return [code];
  let end = 0;
  return topLevel(code)
    .split(` ${operator}`)
    .map(({ length }) => code.slice(end, (end += length + operator.length + 1) - operator.length - 1).trim());
}

function chain(parts: string[], operator: Operator): string {
  if (parts.length <= LONGEST_CHAIN)
    return parts.join(parts.join('').length > WIDTH ? ` ${operator}\n  ` : ` ${operator} `);
  const groups = [];
  for (let start = 0; start < parts.length; start += LONGEST_CHAIN)
    groups.push(`(${chain(parts.slice(start, start + LONGEST_CHAIN), operator)})`);
  return chain(groups, operator);
}

function join(conditions: (string | undefined | false)[], operator: Operator, other: Operator): string {
  const given = conditions.filter((each): each is string => Boolean(each));
  const isMixed = (each: string): boolean => given.length > 1 && operands(each, other).length > 1;
  const parts = given.map((each) => (isMixed(each) ? `(${each})` : each));
  return chain(parts, operator);
}

export function and(...conditions: (string | undefined | false)[]): string {
  return join(conditions, '&&', '||');
}

export function or(...conditions: string[]): string {
  return join(conditions, '||', '&&');
}

/** The opposite of a condition, with no double negation: `!a && b` gives `a || !b`, and `a === b` gives `a !== b`. */
export function not(condition: string): string {
  const [alternatives, requirements] = [operands(condition, '||'), operands(condition, '&&')];
  const isChain = alternatives.length > 1 || requirements.length > 1;
  if (isChain && !condition.replace(STRINGS, '').includes('!')) return `!(${condition})`;
  if (alternatives.length > 1) return and(...alternatives.map(not));
  if (isChain) return or(...requirements.map(not));
  const bare = topLevel(condition);
  if (bare.includes(' ? ')) return `!(${condition})`;
  const at = bare.search(/[=!]==/);
  if (at !== -1) return condition.slice(0, at) + (bare[at] === '!' ? '=' : '!') + condition.slice(at + 1);
  if (condition.startsWith('(')) return not(condition.slice(1, -1));
  return condition.startsWith('!') ? condition.slice(1) : `!${condition}`;
}
