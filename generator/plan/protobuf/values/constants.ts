// Plans the fields that carry no member: constants, and fields that are dropped or refused.

import { INTEGERS } from '../../../../runtime/codec/protobuf/scalars.js';
import type { Planning } from '../context.js';
import { fateIn, type MappedField } from '../match/mapped-fields.js';
import { constantOf, type Constant, type WireOnly } from '../../../ir/nodes.js';
import { WireType } from '../../../../spec/wire/protobuf.js';
import { enumOf, hasRequired, isSingular } from '../fields.js';

/** The value to write for `const`. Annotations give every constant as text. */
export function wireConstant(
  planning: Planning,
  { field, rule }: MappedField,
): Constant['value'] | undefined {
  const text = String(rule.const);
  const enumeration = enumOf(field);
  let value: Constant['value'] | undefined;
  if (enumeration) value = Object.hasOwn(enumeration.values, text) ? enumeration.values[text] : undefined;
  else if (field.type === 'string') value = text;
  else if (field.type === 'bool') value = { true: true, false: false }[text];
  else if (/^u?int/.test(field.type) && field.type in INTEGERS && /^\d{1,9}$/.test(text))
    value = Number(text);
  if (value !== undefined && isSingular(field)) return value;
  planning.invalidField(
    field,
    `cannot hold the constant ${text}`,
    'use a string, bool, enum or small int that suits it',
  );
  return undefined;
}

/**
 * Protobuf libraries fail a message that lacks a `required` field, so such a field holds a constant when it has no
 * value.
 */
export function fillerConstant(planning: Planning, mapped: MappedField): Constant[] {
  const { field, rule, wire } = mapped;
  let value: Constant['value'] | undefined;
  if (rule.const !== undefined) value = wireConstant(planning, mapped);
  else if (field.type === 'bool') value = false;
  else if (wire.wireType !== WireType.delimited && !field.delimited)
    value = Object.values(enumOf(field)?.values ?? {})[0] ?? 0;
  else if (wire.wireType === WireType.delimited && !hasRequired(field)) value = '';
  return value === undefined ? [] : [constantOf(wire, value)];
}

/**
 * The plan for a field's `drop` or `refuse`. `isOnlyJob` is false for a rule under `elsewhere`, whose field must still
 * carry a member in another use of its message.
 */
export function wireOnlyRule(planning: Planning, mapped: MappedField, isOnlyJob = true): WireOnly[] {
  const { field, rule, wire } = mapped;
  const fate = fateIn(rule);
  if (!fate) return [];
  const writes = fate === 'drop' && rule.const !== undefined ? wireConstant(planning, mapped) : undefined;
  if (field.required && writes === undefined)
    planning.invalidField(field, 'is required, so it must be written', 'give it a `const`');
  if (isOnlyJob) planning.usedFields.add(field);
  return [{ field: wire, fate, reason: rule[fate]!, writes }];
}
