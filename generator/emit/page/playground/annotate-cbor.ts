import { Tokenizer, Type } from 'cborg';
import { toHex, type Annotation } from './annotation.js';

function scalar(value: unknown): string {
  if (value instanceof Uint8Array) return `h'${toHex(value).replaceAll(' ', '')}'`;
  return typeof value === 'string' ? JSON.stringify(value) : String(value);
}

/** A valid frame, item by item. Joined with spaces, the texts are CBOR's diagnostic notation. */
export function annotateCbor(bytes: Uint8Array): Annotation[] {
  const tokens = new Tokenizer(bytes, { allowBigInt: true });
  const rows: Annotation[] = [];
  /** Reads one item. False at the end of an indefinite length. */
  const item = (depth: number): boolean => {
    const start = tokens.pos();
    // cborg does not read a string of indefinite length, which is shown as its chunks.
    const isChunked = bytes[start] === 0x5f || bytes[start] === 0x7f;
    if (isChunked) tokens._pos++;
    const { type, value } = isChunked ? { type: Type.array, value: Infinity } : tokens.next();
    const add = (text: string, from = start): number =>
      rows.push({ start: from, end: tokens.pos(), depth, text });
    if (type === Type.break) return false;
    if (type.terminal) return add(scalar(value)) > 0;
    const isMap = type === Type.map;
    const count = type === Type.tag ? 1 : isMap ? value * 2 : value;
    const brackets = type === Type.tag ? [`${value}(`, ')'] : isMap ? '{}' : '[]';
    const [opening, closing] = isChunked ? ['(_', ')'] : brackets;
    add(opening!);
    for (let index = 0; index < count && item(depth + 1); index++) {
      if (index < count - 1) rows.at(-1)!.text += isMap && index % 2 === 0 ? ':' : ',';
    }
    return add(closing!, tokens.pos()) > 0;
  };
  item(0);
  return rows;
}
