import type { Definitions, MethodSchema, Schema, Span } from '../../../generator/ir/definitions.js';
import { REVISIONS } from '../era.js';
import { armsOf, type Catalogue, type Member, type Method, type Shape, type Type } from './types.js';

export function definitionName(ref: string): string {
  return ref.replace(/^#\/\$defs\//, '');
}

export function pascalCase(text: string): string {
  const words = text.match(/[A-Za-z0-9]+/g) ?? [];
  return words.map((word) => word[0]!.toUpperCase() + word.slice(1)).join('');
}

function during(span: Span, revisions: string[]): string[] {
  return revisions.filter((revision) => revision >= (span.since ?? '') && revision <= (span.until ?? '9'));
}

class Resolver {
  private readonly named = new Map<string, Type | undefined>();
  private readonly definitions: Record<string, Schema>;
  private readonly revisions: string[];

  constructor(definitions: Record<string, Schema>, revisions: string[]) {
    this.definitions = definitions;
    this.revisions = revisions;
  }

  definition(name: string): Type | undefined {
    if (!this.named.has(name) && Object.hasOwn(this.definitions, name)) {
      // A definition that is only a way back to itself says nothing.
      this.named.set(name, { kind: 'any' });
      const type = this.resolve(this.definitions[name]!, name, true);
      this.named.set(name, type.kind === 'union' ? { name, ...type } : type);
    }
    return this.named.get(name);
  }

  /** `name` is for a shape that is written in place. */
  private resolve(schema: Schema, name: string, isDefinition = false): Type {
    if (schema.$ref) return this.definition(definitionName(schema.$ref)) ?? { kind: 'any' };
    if (schema.const !== undefined) return { kind: 'const', value: schema.const };
    if (schema.anyOf) return this.union(schema.anyOf, name);
    if (Array.isArray(schema.type)) {
      return this.union(
        schema.type.map((type) => ({ ...schema, type })),
        name,
      );
    }
    if (schema.properties || schema.allOf) return this.shape(schema, name, isDefinition);
    const example = schema.examples?.[0];
    const kind = schema.type ?? (schema.enum ? 'string' : 'any');
    switch (kind) {
      case 'string': {
        const base64 = schema.contentEncoding === 'base64';
        return { kind, example, values: schema.enum, base64, dateTime: schema.format === 'date-time' };
      }
      case 'integer':
      case 'number':
        return { kind, example, minimum: schema.minimum, maximum: schema.maximum };
      case 'array':
        return { kind, items: this.resolve(schema.items ?? {}, `${name}Item`) };
      case 'object':
        if (typeof schema.additionalProperties !== 'object') return { kind, example };
        return { kind: 'map', items: this.resolve(schema.additionalProperties, `${name}Item`) };
      default:
        return { kind: kind as 'any' | 'null' | 'boolean', example };
    }
  }

  private union(schemas: Schema[], name: string): Type {
    const arms = schemas.flatMap((schema, index) => {
      const types = armsOf(this.resolve(schema, `${name}${index + 1}`));
      return during(schema, this.revisions).length > 0
        ? types
        : types.map((type) => ({ ...type, dormant: true }));
    });
    const named = arms.filter((arm) => arm.kind !== 'any');
    const anything = arms.find((arm) => arm.kind === 'any' && !arm.dormant);
    return anything ?? (named.length > 1 ? { kind: 'union', arms: named } : (named[0] ?? { kind: 'any' }));
  }

  private shape(schema: Schema, name: string, isDefinition: boolean): Shape {
    const dormant = during(schema, this.revisions).length === 0;
    const revisions = during(schema, dormant ? [...REVISIONS] : this.revisions);
    const open = Boolean(schema.additionalProperties);
    const shape: Shape = {
      kind: 'shape',
      name,
      members: [],
      open,
      when: schema.when,
      dormant,
      losable: schema.losable,
    };
    if (isDefinition) this.named.set(name, shape);
    const members = new Map<string, Member>();
    for (const part of this.parts(schema, new Set())) {
      for (const [key, property] of Object.entries(part.properties ?? {})) {
        const present = during(property, revisions);
        const isRequired = (revision: string): boolean =>
          (part.required?.includes(key) || revision >= (property.requiredSince ?? '9')) &&
          !property.optionalIn?.includes(revision);
        const everywhere = present.length === revisions.length;
        members.set(key, {
          name: key,
          type: this.resolve(property, name + pascalCase(key)),
          required: everywhere && present.every(isRequired),
          needed: present.length > 0 && present.every(isRequired),
          revisions: everywhere ? undefined : present,
          dormant: present.length === 0,
          default: property.default,
          tag: property.tag,
          losable: property.losable,
          standIn: property.standIn,
        });
      }
    }
    shape.members = [...members.values()].sort(
      (a, b) => Number(a.name === '_meta') - Number(b.name === '_meta'),
    );
    return shape;
  }

  /** The schema and everything that it takes members from, itself first. */
  private parts(schema: Schema, seen: Set<Schema>): Schema[] {
    const target = schema.$ref ? this.definitions[definitionName(schema.$ref)] : schema;
    if (!target || seen.has(target)) return [];
    seen.add(target);
    return [target, ...(target.allOf ?? []).flatMap((part) => this.parts(part, seen))];
  }

  method(name: string, schema: MethodSchema): Method {
    const revisions = during(schema, this.revisions);
    const params = this.resolve(schema.params ?? { type: 'object' }, `${pascalCase(name)}Params`);
    const sentByClient = !schema.clientUntil || during({ until: schema.clientUntil }, revisions).length > 0;
    return {
      ...schema,
      name,
      revisions,
      from: schema.from.filter((side) => side === 'server' || sentByClient),
      params,
      paramsRequired: armsOf(params).every(
        (arm) => arm.kind === 'shape' && arm.members.some((m) => m.required),
      ),
      result: schema.result && this.resolve(schema.result, `${pascalCase(name)}Result`),
    };
  }
}

/** The catalogue as the given revisions have it, merged. */
export function resolveCatalogue(definitions: Required<Definitions>, revisions: string[]): Catalogue {
  const resolver = new Resolver(definitions.$defs, revisions);
  const methods = Object.entries(definitions.methods).map(([name, schema]) => resolver.method(name, schema));
  const byName = (isPinned: boolean): Map<string, Method> =>
    new Map(
      methods
        .filter(({ revisions: { length } }) => (isPinned ? length > 0 : length === 0))
        .map((method) => [method.name, method]),
    );
  return {
    revisions,
    methods: byName(true),
    dormantMethods: byName(false),
    errors: Object.entries(definitions.errors)
      .filter(([, error]) => during(error, revisions).length > 0)
      .map(([name, { code, data }]) => ({ name, code, data })),
    type: (name) => resolver.definition(name),
  };
}
