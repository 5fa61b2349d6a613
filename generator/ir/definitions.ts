// The types in which MCP's catalogue, and the `extensions` of a mapping, describe methods.

export type Side = 'client' | 'server';

export type MessageKind = 'request' | 'notification' | 'response';

export interface Span {
  since?: string;
  until?: string;
}

/** The part of JSON Schema that the catalogue and extension methods are written in. */
export interface Schema extends Span {
  $ref?: string;
  type?: string | string[];
  const?: string;
  enum?: string[];
  anyOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  minimum?: number;
  maximum?: number;
  contentEncoding?: string;
  format?: string;
  default?: unknown;
  examples?: unknown[];
  description?: string;
  requiredSince?: string;
  optionalIn?: string[];
  /** An enum that tells the arms of a union apart, as a `const` does. */
  tag?: boolean;
  /**
   * On a member: a call works the same without it, as with `icons`. On a type: the same holds for its unknown members.
   */
  losable?: boolean;
  /** For a losable member that is required: what to put in its place. */
  standIn?: unknown;
  /** The members whose presence marks this arm of a union. */
  when?: { all?: string[]; any?: string[] };
}

export interface MethodSchema extends Span {
  from: Side[];
  params?: Schema;
  /** A method without one is a notification. */
  result?: Schema;
  description?: string;
  clientUntil?: string;
  /** The capability that advertises the method. */
  capability?: string;
  /** The member of `params` that `Mcp-Name` mirrors. */
  nameMember?: string;
}

export interface Definitions {
  methods?: Record<string, MethodSchema>;
  $defs?: Record<string, Schema>;
  errors?: Record<string, Span & { code: number; data?: unknown }>;
}
