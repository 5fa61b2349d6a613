import { readFileSync } from 'node:fs';
import protobuf from 'protobufjs';
import { packagePath } from '../../../runtime/package-path.js';
import { findType } from '../scopes.js';
import type { Element } from '../syntax/options.js';
import { parseProto } from '../syntax/parser.js';
import { ANNOTATIONS_FILE } from '../well-known.js';

/** The NAME of each `(omcp.NAME)`, and what it is written on. */
export const ELEMENTS = {
  mapping: 'file',
  message: 'message',
  field: 'field',
  value: 'enum value',
  rpc: 'RPC',
} as const satisfies Record<string, Element>;

export type AnnotationKind = keyof typeof ELEMENTS;

export const KINDS = Object.keys(ELEMENTS) as AnnotationKind[];

/** Which annotation an option is, if its name is spelt exactly. */
export function annotationKind(optionName: string): AnnotationKind | undefined {
  return KINDS.find((kind) => optionName === `(omcp.${kind})` || optionName === `(.omcp.${kind})`);
}

let declarations: protobuf.Field[] | undefined;

/** The declaration of an annotation in omcp/mapping.proto. */
export function declarationOf(kind: AnnotationKind): protobuf.Field {
  declarations ??= parseProto(
    readFileSync(packagePath('spec', ANNOTATIONS_FILE), 'utf8'),
    new protobuf.Root(),
  ).extensions.map(({ field, scope }) => Object.assign(field, { parent: scope }));
  return declarations.find(({ name }) => name === kind)!;
}

/** The keys that an annotation, or one of its keys, takes. Undefined if it takes a plain value. */
export function keysOf({ type, parent }: protobuf.Field): Map<string, protobuf.Field> | undefined {
  const message = findType(type, parent);
  return message instanceof protobuf.Type ? new Map(Object.entries(message.fields)) : undefined;
}
