import type { Schema } from '../../../generator/ir/definitions.js';
import type { Side } from '../message.js';

/**
 * A schema resolved for a set of revisions. What only other revisions have is kept as `dormant`: a
 * field may carry it, but it needs no fate.
 */
export type Type = { example?: unknown; dormant?: boolean } & (
  | { kind: 'any' | 'null' | 'boolean' | 'object' }
  | { kind: 'string'; values?: string[]; base64?: boolean; dateTime?: boolean }
  | { kind: 'integer' | 'number'; minimum?: number; maximum?: number }
  | { kind: 'const'; value: string }
  | { kind: 'array' | 'map'; items: Type }
  | { kind: 'union'; name?: string; arms: Type[] }
  | Shape
);

/** An object with named members. Kind `object` is free-form. */
export interface Shape {
  kind: 'shape';
  name: string;
  dormant?: boolean;
  members: Member[];
  /** Further members are expected, as in `_meta`. */
  open?: boolean;
  /** It only describes something, so a member that MCP does not define can be lost. */
  losable?: boolean;
  when?: Schema['when'];
}

export interface Member {
  name: string;
  type: Type;
  required: boolean;
  /** Required in the revisions that have it. */
  needed?: boolean;
  /** Set where only some of the shape's revisions have the member. */
  revisions?: string[];
  dormant?: boolean;
  default?: unknown;
  tag?: boolean;
  losable?: boolean;
  standIn?: unknown;
}

export interface Method {
  name: string;
  from: Side[];
  revisions: string[];
  params: Type;
  paramsRequired: boolean;
  result?: Type;
  capability?: string;
  nameMember?: string;
  description?: string;
}

export interface Catalogue {
  revisions: string[];
  methods: Map<string, Method>;
  /** The methods that only other revisions have. */
  dormantMethods: Map<string, Method>;
  errors: { name: string; code: number; data?: unknown }[];
  /** A definition by name. */
  type(name: string): Type | undefined;
}

export function armsOf(type: Type): Type[] {
  return type.kind === 'union' ? type.arms : [type];
}

/** A short name for a type, as documents and diagnostics show it. */
export function typeName(type: Type): string {
  switch (type.kind) {
    case 'shape':
      return type.name;
    case 'union':
      return (
        type.name ??
        type.arms
          .filter((arm) => !arm.dormant)
          .map(typeName)
          .join(' or ')
      );
    case 'array':
      return `array of ${typeName(type.items)}`;
    case 'map':
      return `object of ${typeName(type.items)}`;
    case 'const':
      return JSON.stringify(type.value);
    case 'string':
      return type.base64 ? 'base64 string' : 'string';
    default:
      return type.kind;
  }
}

/** A method of the pinned revisions, or of any other. */
export function anyMethod({ methods, dormantMethods }: Catalogue, name: string): Method | undefined {
  return methods.get(name) ?? dormantMethods.get(name);
}
