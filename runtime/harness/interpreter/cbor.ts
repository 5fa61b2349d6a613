import { setMember, type JsonObject } from '../../json-value.js';
import type { Route } from '../../codec/codec.js';
import { base64Bytes, base64Of, entriesOf, exactInteger, parse, print, textOf } from './json.js';
import { malformed, Rejection } from './verdict.js';

// CBOR (RFC 8949) as MAPPING.md uses it.

const Major = { unsigned: 0, negative: 1, bytes: 2, text: 3, array: 4, map: 5, tag: 6, simple: 7 } as const;
const SIMPLE: Record<number, unknown> = { 20: false, 21: true, 22: null };
const [HALF, SINGLE, DOUBLE, INDEFINITE, BREAK] = [25, 26, 27, 31, 0xff];
const EMBEDDED = Buffer.from([0xd9, 0x01, 0x06]);

export function cborHead(major: number, argument: number | bigint): Buffer {
  if (argument < 24) return Buffer.from([(major << 5) | Number(argument)]);
  const size = [2 ** 8, 2 ** 16, 2 ** 32, Infinity].findIndex((bound) => argument < bound);
  const digits = argument.toString(16).padStart(2 * 2 ** size, '0');
  return Buffer.concat([Buffer.from([(major << 5) | (24 + size)]), Buffer.from(digits, 'hex')]);
}

function stringItem(major: number, bytes: Buffer): Buffer {
  return Buffer.concat([cborHead(major, bytes.length), bytes]);
}

export function embeddedCbor(message: unknown): Buffer {
  return Buffer.concat([EMBEDDED, stringItem(Major.bytes, Buffer.from(print(message)))]);
}

/** Undefined for a value that CBOR cannot hold. */
function scalarItem(value: unknown, isBinary: boolean): Buffer | undefined {
  if (typeof value === 'string') {
    const bytes = isBinary && base64Bytes(value);
    if (bytes) return stringItem(Major.bytes, bytes);
    return value.isWellFormed() ? stringItem(Major.text, Buffer.from(value)) : undefined;
  }
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) {
    const integer = BigInt(value as number);
    const [major, size] = integer < 0n ? [Major.negative, -1n - integer] : [Major.unsigned, integer];
    return size < 2n ** 64n ? cborHead(major, size) : undefined;
  }
  if (typeof value !== 'number')
    return cborHead(Major.simple, value === false ? 20 : value === true ? 21 : 22);
  const item = Buffer.alloc(9, (Major.simple << 5) | DOUBLE);
  item.writeDoubleBE(value, 1);
  return item;
}

export function writeCbor(message: unknown, binary: string[][]): { route: Route; bytes: Uint8Array } {
  const items: (Buffer | undefined)[] = [];
  // `paths` are what is left of those to binary members that lead through this value.
  const add = (value: unknown, paths: string[][]): unknown => {
    if (typeof value !== 'object' || value === null)
      return items.push(
        scalarItem(
          value,
          paths.some(({ length }) => length === 0),
        ),
      );
    const entries = Array.isArray(value) ? [...value.entries()] : entriesOf(value);
    if (value === message) entries.sort(([a], [b]) => Number(b === 'id') - Number(a === 'id'));
    items.push(cborHead(Array.isArray(value) ? Major.array : Major.map, entries.length));
    for (const [key, member] of entries) {
      if (typeof key === 'string') items.push(scalarItem(key, false));
      add(
        member,
        paths.filter(([step]) => step === '*' || step === key).map((path) => path.slice(1)),
      );
    }
  };
  add(message, binary);
  if (items.every((item) => item !== undefined)) return { route: 'typed', bytes: Buffer.concat(items) };
  return { route: 'embedded', bytes: embeddedCbor(message) };
}

function halfFloat(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const size =
    exponent === 0 ? fraction * 2 ** -24 : exponent === 31 ? NaN : (1024 + fraction) * 2 ** (exponent - 25);
  return bits & 0x8000 ? -size : size;
}

class ItemReader {
  /** Each item in turn, as its major type and value. Two spellings of the same items have the same outline. */
  readonly outline: string[] = [];
  private readonly bytes: Buffer;
  private at: number;

  constructor(bytes: Uint8Array, at: number) {
    this.bytes = Buffer.from(bytes);
    this.at = at;
  }

  end<T>(value: T): T {
    return this.at === this.bytes.length ? value : malformed('bytes follow the item');
  }

  item(levels: number): unknown {
    const [major, minor] = this.head();
    if (major === Major.array || major === Major.map) return this.container(major, minor, levels);
    const value = this.scalar(major, minor);
    this.outline.push(`${major} ${String(value)}`);
    return value;
  }

  /** The bytes of a string of the given major type and of definite length. */
  definite(wanted: number): Buffer {
    const [major, minor] = this.head();
    return major === wanted ? this.take(Number(this.argument(minor))) : malformed('a string of another type');
  }

  private scalar(major: number, minor: number): unknown {
    if (major === Major.unsigned) return exactInteger(this.argument(minor));
    if (major === Major.negative) return exactInteger(-1n - this.argument(minor));
    if (major === Major.tag) malformed('a tag');
    if (major !== Major.simple) {
      const chunks = minor === INDEFINITE ? [] : [this.take(Number(this.argument(minor)))];
      while (minor === INDEFINITE && !this.breaks()) chunks.push(this.definite(major));
      return major === Major.bytes ? base64Of(Buffer.concat(chunks)) : chunks.map(textOf).join('');
    }
    if (minor in SIMPLE) return SIMPLE[minor];
    let float = NaN;
    if (minor === HALF) float = halfFloat(this.take(2).readUInt16BE());
    else if (minor === SINGLE) float = this.take(4).readFloatBE();
    else if (minor === DOUBLE) float = this.take(8).readDoubleBE();
    return Number.isFinite(float) ? float : malformed('a simple value or float that JSON lacks');
  }

  private container(major: number, minor: number, levels: number): unknown {
    if (levels === 0) throw new Rejection('too-large', 'it is nested too deep');
    this.outline.push(`${major}`);
    const [items, object]: [unknown[], JsonObject] = [[], {}];
    for (
      let left = minor === INDEFINITE ? -1 : Number(this.argument(minor));
      left < 0 ? !this.breaks() : left-- > 0;
    ) {
      if (major === Major.map && this.bytes[this.at]! >> 5 !== Major.text) malformed('a key is not text');
      const next = this.item(levels - 1);
      if (major === Major.array) items.push(next);
      else if (Object.hasOwn(object, next as string)) malformed('a map has one key twice');
      else setMember(object, next as string, this.item(levels - 1));
    }
    this.outline.push('end');
    return major === Major.array ? items : object;
  }

  private head(): [major: number, minor: number] {
    const first = this.take(1)[0]!;
    return [first >> 5, first & 31];
  }

  private argument(minor: number): bigint {
    if (minor > DOUBLE) malformed('a reserved length');
    return minor < 24 ? BigInt(minor) : BigInt(`0x${this.take(2 ** (minor - 24)).toString('hex')}`);
  }

  private breaks(): boolean {
    return this.bytes[this.at] === BREAK && this.take(1).length > 0;
  }

  private take(length: number): Buffer {
    if (this.at + length > this.bytes.length) malformed('the frame ends too soon');
    return this.bytes.subarray(this.at, (this.at += length));
  }
}

export function readCbor(bytes: Uint8Array, levels: number): { message: unknown; outline: string[] } {
  const isEmbedded = EMBEDDED.equals(bytes.subarray(0, EMBEDDED.length));
  const reader = new ItemReader(bytes, isEmbedded ? EMBEDDED.length : 0);
  if (!isEmbedded) return { message: reader.end(reader.item(levels)), outline: reader.outline };
  return { message: parse(textOf(reader.end(reader.definite(Major.bytes))), levels), outline: ['embedded'] };
}
