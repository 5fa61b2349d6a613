// Queries on protobufjs's fields that need no knowledge of the mapping.

import protobuf from 'protobufjs';
import { fullName } from '../../read/protos.js';
import type { WireField } from '../../ir/nodes.js';
import { WireType } from '../../../spec/wire/protobuf.js';

export function messageOf(field: protobuf.Field): protobuf.Type | undefined {
  return field.resolvedType instanceof protobuf.Type ? field.resolvedType : undefined;
}

export function enumOf(field: protobuf.Field): protobuf.Enum | undefined {
  return field.resolvedType instanceof protobuf.Enum ? field.resolvedType : undefined;
}

const CONVERTED = /^\.google\.protobuf\.(Struct|Value|ListValue|Duration|Timestamp|NullValue)$/;

/** The name of a well-known type that has a conversion of its own. */
export function wellKnown(type: protobuf.ReflectionObject | null | undefined): string | undefined {
  return CONVERTED.exec(type?.fullName ?? '')?.[1];
}

/** A well-known type such as `BoolValue`, which holds one value. */
export function isWrapper(message: protobuf.Type): boolean {
  return /^\.google\.protobuf\.\w+Value$/.test(message.fullName);
}

/** The field's message type, unless that is a well-known type with its own conversion, such as `Struct`. */
export function plainMessageOf(field: protobuf.Field): protobuf.Type | undefined {
  return wellKnown(field.resolvedType) ? undefined : messageOf(field);
}

/** Whether the field's message is invalid when it is empty. */
export function hasRequired(field: protobuf.Field): boolean {
  return messageOf(field)?.fieldsArray.some(({ required }) => required) ?? false;
}

export function isSingular(field: protobuf.Field): boolean {
  return !field.repeated && !field.map;
}

/** The field's `oneof`. The synthetic one that proto3 makes for an `optional` field does not count. */
export function oneofOf(field: protobuf.Field): protobuf.OneOf | undefined {
  return field.options?.proto3_optional ? undefined : (field.partOf ?? undefined);
}

export function itemWireType(field: protobuf.Field): number {
  if (field.resolvedType) return messageOf(field) ? WireType.delimited : WireType.varint;
  return (protobuf.types.basic as Record<string, number>)[field.type]!;
}

export function wireTypeName(field: protobuf.Field): string {
  const item = field.resolvedType?.name ?? field.type;
  if (field instanceof protobuf.MapField) return `map<${field.keyType}, ${item}>`;
  return field.repeated ? `repeated ${item}` : item;
}

export function describeField(field: protobuf.Field, parent?: WireField, comment?: string): WireField {
  const oneof = oneofOf(field);
  const presence = isSingular(field) && (Boolean(field.hasPresence) || messageOf(field) !== undefined);
  const label = field.required ? 'required ' : presence && !oneof && !messageOf(field) ? 'optional ' : '';
  return {
    path: [...(parent?.path ?? []), field.id],
    name: parent ? `${parent.name}.${field.name}` : field.name,
    type: label + wireTypeName(field),
    cardinality: field.map ? 'map' : field.repeated ? 'list' : undefined,
    wireType: field.delimited ? WireType.group : isSingular(field) ? itemWireType(field) : WireType.delimited,
    presence,
    required: field.required || undefined,
    oneof: oneof && fullName(oneof),
    comment: joinComments(field.comment, comment),
  };
}

export function joinComments(...comments: (string | null | undefined)[]): string | undefined {
  return comments.filter(Boolean).join('\n') || undefined;
}

/** A name without its case, punctuation or namespace, so that `mime_type` equals `mimeType`. */
export function plainName(name: string): string {
  return name
    .slice(name.lastIndexOf('/') + 1)
    .replace(/[^A-Za-z0-9]/g, '')
    .toLowerCase();
}

/** The field that a plan's path of field numbers leads to, starting at `message`. */
export function fieldAt(message: protobuf.Type, { path }: WireField): protobuf.Field | undefined {
  const [first, ...deeper] = path;
  return deeper.reduce<protobuf.Field | undefined>(
    (field, number) => field && messageOf(field)?.fieldsById[number],
    message.fieldsById[first!],
  );
}
