import { decode, encode, Tagged, Type } from 'cborg';
import { TransportError } from '../../errors.js';
import { isId, type Identity } from '../../mcp/message.js';
import type { Encoding } from '../codec.js';
import { parseJsonBytes, printJsonBytes } from '../json/text.js';
import { identifyJson } from '../json/encoding.js';
import { CborReader } from './read.js';
import { writeCbor, type BinaryPaths } from './write.js';

/** The registered tag for JSON text in a byte string. */
const EMBEDDED_JSON = 262;
const EMBEDDED_PREFIX = [0xd9, 0x01, 0x06];

function treeOf(paths: string[][]): BinaryPaths {
  const root: BinaryPaths = new Map();
  for (const path of paths)
    path.reduce((tree, key) => tree.get(key) ?? tree.set(key, new Map()).get(key)!, root);
  return root;
}

function isEmbedded(bytes: Uint8Array): boolean {
  return EMBEDDED_PREFIX.every((byte, index) => bytes[index] === byte);
}

function identify(head: Uint8Array, tail: Uint8Array): Identity {
  if (isEmbedded(head)) {
    const minor = head[EMBEDDED_PREFIX.length]! & 31;
    return identifyJson(
      head.subarray(EMBEDDED_PREFIX.length + 1 + (minor < 24 ? 0 : 2 ** (minor - 24))),
      tail,
    );
  }
  const identity: Identity = {};
  const reader = new CborReader(head);
  try {
    for (let left = reader.next().value as number; left > 0; left--) {
      const key = reader.value(2);
      if (key === 'method') identity.kind = 'request';
      else if (key === 'result' || key === 'error') identity.kind = 'response';
      const value = reader.value(2);
      if (key === 'id' && isId(value)) identity.id = value;
    }
  } catch {
    // What came before the damage is all that there is to go on.
  }
  return identity.kind === 'request' && identity.id === undefined ? {} : identity;
}

/** A message as one CBOR map. `binary` lists the paths at which base64 text travels as a byte string. */
export function cborEncoding(binary: string[][]): Encoding {
  const tree = treeOf(binary);
  return {
    write(message, context) {
      const bytes = writeCbor(message, tree, context.plainNumbers);
      if (bytes) return { route: 'typed', bytes };
      return {
        route: 'embedded',
        bytes: encode(new Tagged(EMBEDDED_JSON, printJsonBytes(message, context))),
      };
    },
    read({ bytes }, context) {
      if (!isEmbedded(bytes)) return new CborReader(bytes, context.plainNumbers).whole();
      const text: unknown =
        (bytes[EMBEDDED_PREFIX.length] ?? 0) >> 5 === Type.bytes.major &&
        decode(bytes.subarray(EMBEDDED_PREFIX.length));
      if (!(text instanceof Uint8Array))
        throw new TransportError('malformed', 'tag 262 holds no byte string');
      return parseJsonBytes(text, context);
    },
    identify,
  };
}
