import { unlessThrown } from '../../errors.js';
import { nameBit } from '../input.js';
import { parseJson, printJson } from '../json/text.js';
import { isObject, setMember, type JsonObject } from '../../json-value.js';
import type { Reader } from './reader.js';
import type { Writer } from './writer.js';

// google.protobuf.Struct, Value and ListValue, in one pass.

export function writeStruct(w: Writer, value: unknown): boolean {
  if (!isObject(value)) return w.misfit('expected an object');
  for (const key in value) {
    const member = value[key];
    if (member === undefined) continue;
    w.open(1);
    if (!w.string(1, key)) return w.at(value, key);
    w.open(2);
    if (!writeValue(w, member)) return w.at(value, key);
    w.close();
    w.close();
  }
  return true;
}

export function writeListValue(w: Writer, value: unknown): boolean {
  if (!Array.isArray(value)) return w.misfit('expected an array');
  for (let index = 0; index < value.length; index++) {
    w.open(1);
    if (!writeValue(w, value[index] ?? null)) return w.at(value, index);
    w.close();
  }
  return true;
}

export function writeValue(w: Writer, value: unknown): boolean {
  if (typeof value === 'string') return w.string(3, value);
  if (typeof value === 'boolean') return w.bool(4, value);
  if (typeof value === 'bigint') return w.misfit('a Struct would round this integer');
  if (typeof value !== 'object') return w.double(2, value);
  if (value === null) return w.null(1, value);
  if (Array.isArray(value)) {
    w.open(6);
    return writeListValue(w, value) && w.close();
  }
  if (!isObject(value)) return writeValue(w, (value as { toJSON(): unknown }).toJSON());
  w.open(5);
  return writeStruct(w, value) && w.close();
}

export function readStruct(r: Reader): JsonObject {
  const value: JsonObject = {};
  let seen = 0;
  while (r.more()) {
    if (r.tag() !== 10) r.stray('google.protobuf.Struct');
    const outer = r.enter();
    let key: string | undefined;
    let member: unknown;
    while (r.more()) {
      const tag = r.tag();
      if (tag === 10) key = r.once(key).name();
      else if (tag === 18) member = readNestedValue(r.once(member));
      else r.stray('an entry of google.protobuf.Struct');
    }
    r.leave(outer);
    key ??= '';
    const bit = nameBit(key);
    if ((seen & bit) !== 0 && Object.hasOwn(value, key)) r.fail(`a Struct has the key "${key}" twice`);
    seen |= bit;
    setMember(value, key, r.need(member, 'the value of a Struct entry'));
  }
  return value;
}

export function readListValue(r: Reader): unknown[] {
  const list: unknown[] = [];
  while (r.more()) {
    if (r.tag() !== 10) r.stray('google.protobuf.ListValue');
    list.push(readNestedValue(r));
  }
  return list;
}

function readNestedValue(r: Reader): unknown {
  const outer = r.enter();
  const value = readValue(r);
  r.leave(outer);
  return value;
}

export function readValue(r: Reader): unknown {
  if (!r.more()) r.failInField('a google.protobuf.Value has no kind');
  const tag = r.tag();
  let value: unknown;
  if (tag === 26) value = r.string();
  else if (tag === 42) value = r.message(readStruct);
  else if (tag === 17) value = r.double();
  else if (tag === 32) value = r.bool();
  else if (tag === 50) value = r.message(readListValue);
  else if (tag === 8) value = r.null();
  else r.stray('google.protobuf.Value');
  return r.more() ? r.fail('a google.protobuf.Value has two kinds') : value;
}

const TEXT_KEY = '$text';

/** An opaque string in a Struct: the object that it spells, if that prints back the same, else `{ $text }`. */
export function writeStructText(w: Writer, value: unknown): boolean {
  if (typeof value !== 'string') return w.misfit('expected a string');
  if (!value.isWellFormed()) return w.misfit('the string has half a surrogate pair');
  const spelt = value.startsWith('{') ? unlessThrown(() => parseJson(value) as JsonObject) : undefined;
  const isExact = spelt !== undefined && structText(spelt) === value;
  return (isExact && w.attempt(spelt, writeStruct)) || writeStruct(w, { [TEXT_KEY]: value });
}

export function readStructText(r: Reader): string {
  return structText(readStruct(r));
}

function structText(struct: JsonObject): string {
  const text = struct[TEXT_KEY];
  return typeof text === 'string' && Object.keys(struct).length === 1 ? text : printJson(struct);
}
