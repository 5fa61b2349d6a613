import { unlessThrown } from '../../errors.js';
import type { Identity } from '../../mcp/message.js';
import { narrowest } from '../../json-value.js';

const BACKSLASH = 0x5c;

/** The index after the string that opens at `start`, or the text's length if it is cut off. */
function skipString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((end - before) % 2 === 1) return end + 1;
  }
  return text.length;
}

const ID = String.raw`("(?:[^"\\]|\\.){0,512}"|-?\d{1,64})`;
const ID_AT = new RegExp(String.raw`\s*:\s*${ID}\s*[,}]`, 'y');
const ID_LAST = new RegExp(String.raw`,\s*"id"\s*:\s*${ID}\s*(?:,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*\}\s*$`);

function parseId(literal: string | undefined): Identity['id'] {
  if (literal === undefined) return undefined;
  return literal.startsWith('"') ? unlessThrown(() => JSON.parse(literal)) : narrowest(BigInt(literal));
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
