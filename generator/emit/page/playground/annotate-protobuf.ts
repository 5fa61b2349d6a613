import protobuf from 'protobufjs/minimal.js';
import { INTEGERS, shortestFloat } from '../../../../runtime/codec/protobuf/scalars.js';
import {
  WireType,
  type IntegerType,
  type SchemaField,
  type WireSchema,
} from '../../../../spec/wire/protobuf.js';
import type { Annotation } from './annotation.js';

function quoted(text: string): string {
  const json = JSON.stringify(text);
  // JSON text reads better between single quotes, which the text format allows.
  return text.includes('"') && !/['\\\p{Cc}]/u.test(text) ? `'${text}'` : json;
}

function scalar(reader: protobuf.Reader, type: string, schema: WireSchema): string {
  if (type === 'string') return quoted(reader.string());
  if (type === 'bool') return String(reader.bool());
  if (type === 'double') return String(reader.double());
  if (type === 'float') return String(shortestFloat(reader.float()));
  if (type === 'bytes') {
    const spell = (byte: number): string =>
      /[ !#-[\]-~]/.test(String.fromCharCode(byte))
        ? String.fromCharCode(byte)
        : `\\x${byte.toString(16).padStart(2, '0')}`;
    return `"${Array.from(reader.bytes(), spell).join('')}"`;
  }
  if (!type.startsWith('.')) return String(INTEGERS[type as IntegerType].read(reader));
  const number = reader.int32();
  return (
    Object.entries(schema.enums[type.slice(1)] ?? {}).find(([, each]) => each === number)?.[0] ??
    String(number)
  );
}

function fieldsOf(field: SchemaField, schema: WireSchema): SchemaField[] | undefined {
  if (field.label !== 'map') return schema.messages[field.type.slice(1)];
  return [
    { number: 1, name: 'key', type: 'string' },
    { number: 2, name: 'value', type: field.type },
  ];
}

/** A valid frame, field by field. Joined with spaces, the texts are the protobuf text format. */
export function annotateProtobuf(bytes: Uint8Array, schema: WireSchema, message: string): Annotation[] {
  const reader = new protobuf.Reader(bytes);
  const rows: Annotation[] = [];
  const walk = (fields: SchemaField[], end: number, depth: number): void => {
    while (reader.pos < end) {
      const start = reader.pos;
      const add = (text: string): number => rows.push({ start, end: reader.pos, depth, text });
      const tag = reader.tag();
      const field = fields.find(({ number }) => number === tag >>> 3);
      const inner = field && fieldsOf(field, schema);
      if (!field) {
        reader.skipType(tag & 7, 0, tag >>> 3);
        add(`${tag >>> 3}: (unknown)`);
      } else if (inner) {
        const innerEnd = reader.uint32() + reader.pos;
        add(`${field.name} {`);
        walk(inner, innerEnd, depth + 1);
        rows.push({ start: innerEnd, end: innerEnd, depth, text: '}' });
      } else if ((tag & 7) === WireType.delimited && field.type !== 'string' && field.type !== 'bytes') {
        const items: string[] = [];
        for (const listEnd = reader.uint32() + reader.pos; reader.pos < listEnd;)
          items.push(scalar(reader, field.type, schema));
        add(`${field.name}: [${items.join(', ')}]`);
      } else add(`${field.name}: ${scalar(reader, field.type, schema)}`);
    }
  };
  walk(schema.messages[message]!, bytes.length, 0);
  return rows;
}
