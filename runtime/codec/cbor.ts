import { decode, encode, Tagged, Token, Tokenizer, tokensToObject, Type, type DecodeOptions } from 'cborg';
import { toBase64 } from '#platform';
import { TransportError } from '../errors.js';
import { MAX_DEPTH, tooDeep } from '../limits.js';
import { isId, type Identity } from '../message.js';
import { fromBase64 } from './base64.js';
import type { Context, Encoding } from './codec.js';
import { parseJsonBytes, printJsonBytes } from './json-text.js';
import { isObject, narrowest, setMember, type JsonObject } from './json-value.js';
import { identifyJson } from './json.js';

/** The registered tag for JSON text in a byte string. */
const EMBEDDED_JSON = 262;
const EMBEDDED_PREFIX = [0xd9, 0x01, 0x06];

/** Where byte strings go, by member name or `*`. */
type Tree = Map<string, Tree>;

function treeOf(paths: string[][]): Tree {
  const root: Tree = new Map();
  for (const path of paths)
    path.reduce((tree, key) => tree.get(key) ?? tree.set(key, new Map()).get(key)!, root);
  return root;
}

/** Whether CBOR holds the value as it is. Half a surrogate pair, or an integer past 64 bits, it does not. */
function isPlain(value: unknown, level: number, context: Context): boolean {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value === 'number')
    return context.plainNumbers ? Math.abs(value) <= Number.MAX_SAFE_INTEGER : Number.isFinite(value);
  if (typeof value === 'bigint') return value >= -(2n ** 64n) && value < 2n ** 64n;
  if (typeof value !== 'object' || value === null) return typeof value === 'boolean' || value === null;
  if (level > MAX_DEPTH) throw tooDeep();
  if (Array.isArray(value)) return value.findIndex((item) => !isPlain(item, level + 1, context)) === -1;
  const prototype: unknown = Object.getPrototypeOf(value);
  return (
    (prototype === null || prototype === Object.prototype) &&
    hasPlainMembers(value as JsonObject, level, context)
  );
}

function hasPlainMembers(value: JsonObject, level: number, context: Context): boolean {
  for (const key in value) {
    if (value[key] !== undefined && !(key.isWellFormed() && isPlain(value[key], level + 1, context)))
      return false;
  }
  return true;
}

/** The value with bytes in place of canonical base64. Only what changes is copied. */
function withBytes(value: unknown, tree: Tree | undefined): unknown {
  if (!tree) return value;
  if (typeof value === 'string') return (tree.size === 0 && fromBase64(value)) || value;
  if (Array.isArray(value)) return value.map((item) => withBytes(item, tree.get('*')));
  if (!isObject(value)) return value;
  let copy = value;
  for (const key in value) {
    const member = withBytes(value[key], tree.get(key) ?? tree.get('*'));
    if (member !== value[key]) setMember(copy === value ? (copy = { ...value }) : copy, key, member);
  }
  return copy;
}

const STRICT: DecodeOptions = {
  allowUndefined: false,
  allowInfinity: false,
  allowNaN: false,
  allowBigInt: true,
  allowIndefinite: true,
  rejectDuplicateMapKeys: true,
  rejectInvalidUtf8: true,
};

/** Gives byte strings as base64, and refuses deep nesting before the decoder can run out of stack. */
class JsonTokenizer extends Tokenizer {
  /** The arrays and maps that are open. */
  private readonly open: { isMap: boolean; size: number; read: number }[] = [];
  private readonly context: Context | undefined;

  constructor(bytes: Uint8Array, context?: Context) {
    super(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length), STRICT);
    this.context = context;
  }

  override next(): Token {
    const { open } = this;
    let holder = open.at(-1);
    for (; holder && holder.read === holder.size; holder = open.at(-1)) open.pop();
    const isKey = holder?.isMap && holder.read % 2 === 0;
    const token = super.next();
    const { type, value } = token;
    if (type === Type.break) open.pop();
    else if (holder) holder.read++;
    if (type === Type.map || type === Type.array) {
      const isMap = type === Type.map;
      if (open.push({ isMap, size: isMap ? value * 2 : value, read: 0 }) > MAX_DEPTH) throw tooDeep();
    } else if (type === Type.bytes) {
      if (isKey) throw new TransportError('malformed', 'a map key is a byte string');
      return new Token(Type.string, toBase64(value));
    } else if (typeof value === 'bigint')
      return new Token(type, this.context?.plainNumbers ? Number(value) : narrowest(value));
    return token;
  }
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
  const tokens = new JsonTokenizer(head);
  try {
    for (let left = tokens.next().value as number; left > 0; left--) {
      const key: unknown = tokens.next().value;
      if (key === 'method') identity.kind = 'request';
      else if (key === 'result' || key === 'error') identity.kind = 'response';
      const value: unknown = tokensToObject(tokens, STRICT);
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
  const options = { mapSorter: undefined, ignoreUndefinedProperties: true };
  return {
    write(message, context) {
      if (!isPlain(message, 1, context)) {
        return {
          route: 'embedded',
          bytes: encode(new Tagged(EMBEDDED_JSON, printJsonBytes(message, context))),
        };
      }
      const converted = withBytes(message, tree) as JsonObject;
      // With the id first, a frame that is too large can still be answered.
      return {
        route: 'typed',
        bytes: encode(Array.isArray(converted) ? converted : { id: converted.id, ...converted }, options),
      };
    },
    read({ bytes }, context) {
      if (!isEmbedded(bytes))
        return decode(bytes, { ...STRICT, tokenizer: new JsonTokenizer(bytes, context) });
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
