// Infers a JSON type from the .proto, for the places where MCP allows any JSON or defines no member.

import type protobuf from 'protobufjs';
import type { Shape, Type } from '../../../../runtime/mcp/catalogue/types.js';
import type { FieldRule } from '../../../../spec/mapping.js';
import { fullName } from '../../../read/protos.js';
import type { Planning } from '../context.js';
import { enumOf, isWrapper, messageOf, oneofOf, wellKnown } from '../fields.js';

const WELL_KNOWN: Record<string, Type> = {
  Struct: { kind: 'object' },
  Value: { kind: 'any' },
  ListValue: { kind: 'array', items: { kind: 'any' } },
  Duration: { kind: 'number' },
  Timestamp: { kind: 'string' },
  NullValue: { kind: 'null' },
};

const SCALARS: Record<string, Type> = {
  string: { kind: 'string' },
  bytes: { kind: 'string', base64: true },
  bool: { kind: 'boolean' },
  double: { kind: 'number' },
  float: { kind: 'number' },
};

/**
 * Whether a message stands for one value and not for an object, as `BoolValue` or a message with just a `oneof` does.
 */
export function wrapsValue(planning: Planning, message: protobuf.Type): boolean {
  const fields = message.fieldsArray;
  if (isWrapper(message)) return true;
  const [first] = fields;
  if (!first) return false;
  const isOneChoice =
    fields.length > 1 && fields.every((field) => oneofOf(field) && field.partOf === first.partOf);
  const rules = fields.map((field) => planning.rules.field(field));
  return (
    rules.every(({ json }) => json === '.') || (isOneChoice && rules.every(({ json }) => json === undefined))
  );
}

export function inferShape(planning: Planning, message: protobuf.Type): Shape {
  let shape = planning.inferred.get(message);
  if (shape) return shape;
  shape = { kind: 'shape', name: fullName(message), members: [], open: true };
  planning.inferred.set(message, shape);
  for (const field of message.fieldsArray) {
    const rule = planning.rules.field(field);
    if ((rule.json ?? rule.rest ?? rule.drop ?? rule.refuse ?? rule.const) !== undefined) continue;
    shape.members.push({ name: field.jsonName, type: inferType(planning, field, rule), required: false });
  }
  return shape;
}

function inferItemType(planning: Planning, field: protobuf.Field, rule: FieldRule): Type {
  const known = wellKnown(field.resolvedType);
  const message = messageOf(field);
  if (rule.as === 'json' || rule.as === 'text-or-json') return { kind: 'any' };
  if (rule.as === 'flag') return { kind: 'object' };
  if (rule.as === 'text' || rule.as === 'struct-text') return { kind: 'string' };
  if (rule.as === 'decimal') return { kind: field.type === 'string' ? 'integer' : 'string' };
  if (known) return WELL_KNOWN[known]!;
  if (message) return wrapsValue(planning, message) ? { kind: 'any' } : inferShape(planning, message);
  return enumOf(field) ? { kind: 'string' } : (SCALARS[field.type] ?? { kind: 'integer' });
}

export function inferType(planning: Planning, field: protobuf.Field, rule: FieldRule): Type {
  const items = inferItemType(planning, field, rule);
  return field.map ? { kind: 'map', items } : field.repeated ? { kind: 'array', items } : items;
}
