// Chooses the conversion for a field that is a scalar, an enum or a well-known type.

import type protobuf from 'protobufjs';
import { armsOf, typeName, type Type } from '../../../../runtime/mcp/catalogue/types.js';
import { INTEGERS } from '../../../../runtime/codec/protobuf/scalars.js';
import type { FieldRule } from '../../../../spec/mapping.js';
import type { Arm } from '../match/arms.js';
import type { Planning } from '../context.js';
import { planEnum } from './enums.js';
import type { Conversion } from '../../../ir/nodes.js';
import type { IntegerType } from '../../../../spec/wire/protobuf.js';
import { enumOf, isSingular, wellKnown } from '../fields.js';

/** How one value goes into a field's type. */
export interface ValueFit {
  item: Conversion;
  /** The arms that it takes. */
  arms: Arm[];
  /** In words, the values of those arms that it cannot hold, such as "negatives". */
  narrow?: string;
  /** The JSON value of the type's zero. */
  zero?: unknown;
}

type TypeKind = Type['kind'];

const OBJECTS: TypeKind[] = ['object', 'shape', 'map'];

function integerNarrowness(type: Type, wire: IntegerType, isRounded: boolean): string | undefined {
  const { minimum = -Infinity, maximum = Infinity } = type as { minimum?: number; maximum?: number };
  const { min, max } = INTEGERS[wire];
  const beyond = [
    min === 0n && minimum < 0 && 'negatives',
    type.kind === 'number' && !isRounded && 'fractions',
    // A 64-bit field is not called narrow. A larger value is refused at run time.
    wire.endsWith('32') && (maximum > max || (min < 0n && minimum < min)) && 'integers past 32 bits',
  ];
  return beyond.filter(Boolean).join(' and ') || undefined;
}

/** A text field as one block of plain text, or as a list of that one block. */
function fitTextBlock(all: Arm[]): ValueFit | undefined {
  const isText = (type: Type): boolean => type.kind === 'shape' && type.name === 'TextContent';
  const [block, narrow] = [{ type: 'text', text: '' }, 'more than one block of plain text'];
  const lone = all.find(({ type }) => isText(type));
  if (lone) return { item: { as: 'text-block' }, arms: [lone], zero: block, narrow };
  const list = all.find(({ type }) => type.kind === 'array' && armsOf(type.items).some(isText));
  return list && { item: { as: 'text-blocks' }, arms: [list], zero: [block], narrow };
}

/** Undefined if the field's type can carry none of the arms. */
export function fitScalar(
  planning: Planning,
  field: protobuf.Field,
  rule: FieldRule,
  all: Arm[],
): ValueFit | undefined {
  const as = rule.as === 'one-or-many' ? undefined : rule.as;
  const fit = (
    kinds: TypeKind[],
    item: Conversion,
    zero?: unknown,
    narrow?: (type: Type) => string | undefined,
  ): ValueFit | undefined => {
    const arms = all.filter(({ type }) => kinds.includes(type.kind) || type.kind === 'any');
    const isAny = arms[0]?.type.kind === 'any' && !kinds.includes('any');
    if (arms.length === 0) return undefined;
    return { item, arms, zero, narrow: isAny ? 'any JSON value' : narrow?.(arms[0]!.type) };
  };
  const has = (...kinds: TypeKind[]): boolean => all.some(({ type }) => kinds.includes(type.kind));
  const text = all.map(({ type }) => type).find((type) => type.kind === 'string');
  const jsonText: ValueFit = { item: { as: 'json' }, arms: all };
  const isStructured = !has('string', 'const') && has(...OBJECTS, 'array', 'any');

  if (as === 'text-block') return ['string', 'bytes'].includes(field.type) ? fitTextBlock(all) : undefined;

  switch (wellKnown(field.resolvedType) ?? (enumOf(field) ? 'enum' : field.type)) {
    case 'string':
      if (as === 'json' || (!as && isStructured)) return jsonText;
      if (as === 'text-or-json') return { item: { as }, arms: all, zero: '' };
      if (as === 'decimal') {
        const narrow = text && 'a string that would read as an integer';
        return fit(['integer', 'string'], { as }, '', () => narrow);
      }
      return as && as !== 'text' ? undefined : fit(['string', 'const'], { as: 'string' }, '');
    case 'bytes':
      if (as === 'json' || (!as && isStructured)) return jsonText;
      if (as === 'base64-or-text') return text?.base64 ? fit(['string'], { as }, '') : undefined;
      if (as === 'base64' || (!as && text?.base64)) {
        return fit(['string'], { as: 'base64' }, '', () =>
          text?.base64 ? undefined : 'text that is not base64',
        );
      }
      return as && as !== 'text' ? undefined : fit(['string', 'const'], { as: 'text' }, '');
    case 'bool':
      if (as === 'negated') return fit(['boolean'], { as }, true);
      return as ? undefined : fit(['boolean'], { as: 'bool' }, false);
    case 'double':
      return as ? undefined : fit(['number', 'integer'], { as: 'double' }, 0);
    case 'float':
      if (as === 'rounded')
        return isSingular(field) ? fit(['number', 'integer'], { as: 'float' }, 0) : undefined;
      return as
        ? undefined
        : fit(['number', 'integer'], { as: 'float' }, 0, () => 'more digits than a float keeps');
    case 'enum':
      return as || !(text || has('any')) ? undefined : fitEnum(planning, field, rule, all);
    case 'NullValue':
      return fit(['null'], { as: 'null' }, null);
    case 'Struct':
      if (as === 'struct-text') return fit(['string'], { as });
      return as && as !== 'struct' ? undefined : fit(OBJECTS, { as: 'struct' });
    case 'Value':
      return as && as !== 'struct' ? undefined : { item: { as: 'value' }, arms: all };
    case 'ListValue':
      return as && as !== 'struct' ? undefined : fit(['array'], { as: 'list-value' });
    case 'Duration':
      return as && as !== 'duration-ms' ? undefined : fit(['integer', 'number'], { as: 'duration-ms' });
    case 'Timestamp':
      if (as && as !== 'timestamp') return undefined;
      return fit(['string'], { as: 'timestamp' }, undefined, () => 'other spellings of a time');
    default: {
      const type = field.type as IntegerType;
      if (as === 'decimal')
        return fit(['string'], { as: 'digits', type }, '0', () => 'strings that are not digits');
      if (as && (as !== 'rounded' || !isSingular(field))) return undefined;
      return fit(['integer', 'number'], { as: 'integer', type }, 0, (each) =>
        integerNarrowness(each, type, as === 'rounded'),
      );
    }
  }
}

function fitEnum(planning: Planning, field: protobuf.Field, rule: FieldRule, all: Arm[]): ValueFit {
  const arm = all.find(({ type }) => type.kind === 'string') ?? all.find(({ type }) => type.kind === 'any')!;
  const closed = arm.type.kind === 'string' ? arm.type.values : undefined;
  const example = typeof arm.type.example === 'string' ? [arm.type.example] : [];
  // A type that was inferred from the field has no `example`. MCP gives it no strings, so its values go by their names.
  const table = planEnum(planning, field, rule, closed ?? example, !('example' in arm.type));
  const { values } = planning.enums[table]!;
  const lacking = closed?.filter((json) => !values.some((value) => value.json === json));
  const narrow = lacking ? lacking.map((json) => `"${json}"`).join(', ') : `any ${typeName(arm.type)}`;
  const zero = values.find(({ number }) => number === 0)?.json;
  return { item: { as: 'enum', table }, arms: [arm], narrow: narrow || undefined, zero };
}
