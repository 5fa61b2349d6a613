import type { Token } from './tokens.js';

/** A block comment, a line comment with those on the lines right below it, or a line break. */
const PART = /\/\*[^]*?\*\/|\/\/[^\n]*(?:\n[^\S\n]*\/\/[^\n]*)*|\n/g;
const ON_SAME_LINE = /^[^\S\n]*(\/\/[^\n]*|\/\*[^]*?\*\/)/;

function textOf(comment: string): string {
  const body = comment.startsWith('/*') ? comment.slice(2, -2) : comment;
  const lines = body.split('\n').map((line) => line.replace(/^\s*\*?\/*/, '').trim());
  return lines.join('\n').trim();
}

/** The comment right above a declaration that starts with `first`. */
function leadingComment(first: Token): string | undefined {
  const isFirstOfFile = first.offset === first.gap.length;
  const parts: string[] = (isFirstOfFile ? first.gap : first.gap.replace(ON_SAME_LINE, '')).match(PART) ?? [];
  const comment = parts.at(-1) === '\n' ? parts.at(-2) : parts.at(-1);
  return comment === undefined || comment === '\n' ? undefined : textOf(comment);
}

/** The comment on a declaration's last line, or one right below it that leads to nothing else. */
function trailingComment(following: Token): string | undefined {
  const beside = ON_SAME_LINE.exec(following.gap)?.[1];
  if (beside) return textOf(beside);
  const [, below = '\n', , afterBreak] = following.gap.match(PART) ?? [];
  const isAlone = afterBreak === '\n' || following.text === '}';
  return below !== '\n' && isAlone ? textOf(below) : undefined;
}

/** The comment that protoc gives a declaration. `following` is the token after its `;`, if it ends in one. */
export function commentOf(first: Token, following?: Token): string | null {
  if (!first.gap.includes('/') && !following?.gap.includes('/')) return null;
  return leadingComment(first) ?? (following && trailingComment(following)) ?? null;
}
