import type { Identity } from '../message.js';
import { narrowest } from './json-value.js';

const BACKSLASH = 0x5c;
const QUOTE = 0x22;
const COLON = 0x3a;

/** The index after the string that opens at `start`, or the text's length if it is cut off. */
function skipString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((end - before) % 2 === 1) return end + 1;
  }
  return text.length;
}

/** How many members valid JSON text spells out, repeats included. */
export function countMembers(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length;) {
    const code = text.charCodeAt(at);
    if (code === COLON) count++;
    at = code === QUOTE ? skipString(text, at) : at + 1;
  }
  return count;
}

/** Whether the text nests deeper than `limit`, found without building anything. */
export function nestsDeeper(text: string, limit: number): boolean {
  let depth = 0;
  for (let at = 0; at < text.length;) {
    const code = text.charCodeAt(at);
    if (code === 0x5b || code === 0x7b) depth++;
    else if (code === 0x5d || code === 0x7d) depth--;
    if (depth > limit) return true;
    at = code === QUOTE ? skipString(text, at) : at + 1;
  }
  return false;
}

/** Valid JSON text, with each integer literal of 16 digits or more turned into a string. */
export function quoteLongIntegers(text: string): string {
  const token = /"|-?\d[\d.eE+-]*/g;
  let quoted = '';
  let copied = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') token.lastIndex = skipString(text, match.index);
    else if (match[0].length >= 16 && !/[.eE]/.test(match[0])) {
      quoted += `${text.slice(copied, match.index)}"${match[0]}"`;
      copied = token.lastIndex;
    }
  }
  return quoted + text.slice(copied);
}

const ID = String.raw`("(?:[^"\\]|\\.){0,512}"|-?\d{1,64})`;
const ID_AT = new RegExp(String.raw`\s*:\s*${ID}\s*[,}]`, 'y');
const ID_LAST = new RegExp(String.raw`,\s*"id"\s*:\s*${ID}\s*(?:,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*\}\s*$`);

function parseId(literal: string | undefined): Identity['id'] {
  if (literal === undefined) return undefined;
  try {
    return literal.startsWith('"') ? (JSON.parse(literal) as string) : narrowest(BigInt(literal));
  } catch {
    return undefined;
  }
}

/** Finds the id and kind of a message from its two ends, so that one too large or damaged is still answered. */
export function identifyJsonText(head: string, tail: string): Identity {
  const identity: Identity = {};
  if (!/^\s*\{/.test(head)) return identity;
  const token = /["{}[\]]/g;
  const colon = /\s*:/y;
  let depth = 0;
  for (let match = token.exec(head); match; match = token.exec(head)) {
    if (match[0] !== '"') {
      depth += '{['.includes(match[0]) ? 1 : -1;
      continue;
    }
    colon.lastIndex = ID_AT.lastIndex = token.lastIndex = skipString(head, match.index);
    if (depth !== 1 || !colon.test(head)) continue;
    const name = head.slice(match.index + 1, token.lastIndex - 1);
    if (name === 'id') identity.id = parseId(ID_AT.exec(head)?.[1]);
    else if (name === 'method' || name === 'params') identity.kind = 'request';
    else if (name === 'result' || name === 'error') identity.kind ??= 'response';
  }
  identity.id ??= parseId(ID_LAST.exec(tail)?.[1]);
  if (identity.kind === 'request' && identity.id === undefined) identity.kind = undefined;
  return identity;
}
