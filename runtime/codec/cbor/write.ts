import { encode, Token, Type, type EncodeOptions } from 'cborg';
import { MAX_DEPTH, tooDeep } from '../../limits.js';
import { fromBase64 } from '../base64.js';
import { LONGEST_KEPT_NAME } from '../input.js';
import type { JsonObject } from '../../json-value.js';

/** Where byte strings go, by member name or `*`. */
export type BinaryPaths = Map<string, BinaryPaths>;

const TRUE = new Token(Type.true, true);
const FALSE = new Token(Type.false, false);
const NULL = new Token(Type.null, null);

/** Member names repeat, and cborg keeps a token's bytes once it has made them. */
const MOST_NAMES = 2048;
const nameTokens = new Map<string, Token>();

function nameToken(name: string): Token | undefined {
  let token = nameTokens.get(name);
  if (token || !name.isWellFormed()) return token;
  token = new Token(Type.string, name);
  if (nameTokens.size === MOST_NAMES) nameTokens.clear();
  if (name.length <= LONGEST_KEPT_NAME) nameTokens.set(name, token);
  return token;
}

/** A message as cborg's tokens. Each method returns false for what CBOR would not give back as it is. */
class TokenList {
  readonly tokens: Token[] = [];
  private readonly plainNumbers: boolean;

  constructor(plainNumbers: boolean) {
    this.plainNumbers = plainNumbers;
  }

  value(value: unknown, level: number, binary: BinaryPaths | undefined): boolean {
    if (typeof value !== 'object' || value === null) return this.add(this.scalar(value, binary));
    if (level > MAX_DEPTH) throw tooDeep();
    if (!Array.isArray(value)) return this.object(value as JsonObject, level, binary);
    this.add(new Token(Type.array, value.length));
    const inner = binary?.get('*');
    for (const item of value) if (!this.value(item, level + 1, inner)) return false;
    return true;
  }

  private object(value: JsonObject, level: number, binary: BinaryPaths | undefined): boolean {
    const prototype: unknown = Object.getPrototypeOf(value);
    if (prototype !== null && prototype !== Object.prototype) return false;
    const head = new Token(Type.map, 0);
    this.add(head);
    // With the id first, a frame that is too large can still be answered.
    if (level === 1 && !this.member(head, 'id', value.id, level, binary)) return false;
    for (const name in value) {
      if ((level > 1 || name !== 'id') && !this.member(head, name, value[name], level, binary)) return false;
    }
    return true;
  }

  private member(head: Token, name: string, value: unknown, level: number, binary?: BinaryPaths): boolean {
    if (value === undefined) return true;
    head.value++;
    return this.add(nameToken(name)) && this.value(value, level + 1, binary?.get(name) ?? binary?.get('*'));
  }

  private scalar(value: unknown, binary: BinaryPaths | undefined): Token | undefined {
    if (typeof value === 'string') {
      const bytes = binary?.size === 0 && fromBase64(value);
      if (bytes) return new Token(Type.bytes, bytes);
      return value.isWellFormed() ? new Token(Type.string, value) : undefined;
    }
    if (typeof value === 'boolean') return value ? TRUE : FALSE;
    if (typeof value !== 'number' && typeof value !== 'bigint') return value === null ? NULL : undefined;
    if (
      Number.isSafeInteger(value) ||
      (typeof value === 'bigint' && value >= -(2n ** 64n) && value < 2n ** 64n)
    )
      return new Token(value < 0 ? Type.negint : Type.uint, value);
    // Among plain numbers, one that prints as digits stands for an integer, and a float would not say so.
    const isInteger = this.plainNumbers && Number.isInteger(value) && !String(value).includes('e');
    return Number.isFinite(value) && !isInteger ? new Token(Type.float, value) : undefined;
  }

  private add(token: Token | undefined): boolean {
    return token !== undefined && this.tokens.push(token) > 0;
  }
}

const AS_GIVEN: EncodeOptions = { typeEncoders: { Array: (tokens) => tokens } };

/** Undefined for a message that CBOR cannot hold, such as one with half a surrogate pair or a huge integer. */
export function writeCbor(
  message: object,
  binary: BinaryPaths,
  plainNumbers = false,
): Uint8Array | undefined {
  const list = new TokenList(plainNumbers);
  return list.value(message, 1, binary) ? encode(list.tokens, AS_GIVEN) : undefined;
}
