import type { JsonObject } from '../json-value.js';

/** Each keyword with the value that says nothing, which a converter is tempted to leave out. */
// prettier-ignore
const DEFAULTS = {
  additionalProperties: true, unevaluatedProperties: true, items: {}, properties: {}, required: [], minLength: 0, minItems: 0,
  minProperties: 0, minContains: 1, uniqueItems: false, readOnly: false, writeOnly: false, deprecated: false, nullable: false,
  title: '', description: '', pattern: '', default: null, const: null, examples: [], enum: [], allOf: [], $defs: {},
};

/** A JSON Schema with the keywords of drafts 4 to 2020-12, in the forms that converters simplify, inline or cannot hold. */
export function richSchema(): JsonObject {
  const closed = { additionalProperties: false, unevaluatedProperties: false };
  // prettier-ignore
  const properties = {
    zebra: { type: ['string', 'null'], format: 'date-time', default: '', nullable: true, 'x-order': 2, contentEncoding: 'base64' },
    apple: { type: 'integer', minimum: 0, maximum: Number.MAX_SAFE_INTEGER, exclusiveMinimum: -0.5, multipleOf: 0.1, default: 0 },
    older: { type: ['number'], maximum: 1e300, exclusiveMaximum: true, id: 'older', definitions: { a: {} }, dependencies: { a: ['b'] } },
    choice: { enum: ['b', 'a', 'a', 1, null, false, { a: 1 }], enumNames: ['B'], default: false, examples: [null, 0] },
    only: { enum: ['one'], anyOf: [{ const: 0 }], oneOf: [{ type: 'null' }, { const: '' }], allOf: [{}, true], not: false },
    tuple: { type: 'array', prefixItems: [true, { $ref: '#' }], items: false, contains: {}, uniqueItems: true, maxItems: 0, default: [] },
    pair: { items: [{ type: 'string' }, {}], additionalItems: false },
    inner: { type: 'object', properties: { type: { type: 'string' }, properties: true, required: false }, default: {}, ...closed },
    map: { additionalProperties: { type: 'STRING' }, patternProperties: { '^\\d+$': {} }, propertyNames: { pattern: '\\p{L}' } },
    conditional: { if: { required: ['a'] }, then: false, else: true, dependentRequired: { a: [] }, dependentSchemas: { a: false } },
    linked: { $ref: '#/$defs/node', description: 'beside a reference', $dynamicRef: '#node', readOnly: true, deprecated: true },
    defaults: structuredClone(DEFAULTS),
    anything: true,
    nothing: false,
    empty: {},
  };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    $id: 'https://example.com/schema#',
    $comment: 'a comment',
    type: 'object',
    properties,
    required: ['zebra', 'apple', 'undeclared'],
    $defs: { node: { $anchor: 'node', properties: { next: { $ref: '#/$defs/node' } } }, unused: {} },
    ...closed,
  };
}
