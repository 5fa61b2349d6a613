// The part of a plan that describes the .proto itself: wire types, messages and enums.

export const WireType = { varint: 0, fixed64: 1, delimited: 2, group: 3, fixed32: 5 } as const;

export type IntegerType =
  | 'int32'
  | 'uint32'
  | 'sint32'
  | 'fixed32'
  | 'sfixed32'
  | 'int64'
  | 'uint64'
  | 'sint64'
  | 'fixed64'
  | 'sfixed64';

export interface SchemaField {
  number: number;
  name: string;
  /** A scalar type, or a full name with a dot before it. */
  type: string;
  label?: 'repeated' | 'map';
}

export interface WireSchema {
  messages: Record<string, SchemaField[]>;
  enums: Record<string, Record<string, number>>;
}
