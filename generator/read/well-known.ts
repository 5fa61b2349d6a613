import { existsSync } from 'node:fs';
import { packagePath } from '../../runtime/package-path.js';

export const ANNOTATIONS_FILE = 'omcp/mapping.proto';

/** That file as a FileDescriptorProto. scripts/well-known.mjs writes it. */
export const ANNOTATIONS_DESCRIPTOR = packagePath('dist/imports/omcp/mapping.binpb');

/** Files that nearly all protos import only for options, which are read without them. */
export const OPTION_FILES = /^google\/protobuf\/(descriptor|\w+_features|\w+_options)\.proto$/;

/** Files that protoc lacks but many protos import, each with the type by which another copy is known. */
export const STAND_INS = new Map([
  ['google/rpc/status.proto', '.google.rpc.Status'],
  ['google/rpc/code.proto', '.google.rpc.Code'],
]);

/** The path of a file that comes with protoc. scripts/well-known.mjs writes them. */
export function wellKnownPath(name: string): string | undefined {
  if (!/^google\/protobuf\/[\w/]+\.proto$/.test(name)) return undefined;
  const path = packagePath('dist/imports', name);
  return existsSync(path) ? path : undefined;
}

/** If `path` is the author's copy of a file that we supply ourselves, its import name. */
export function suppliedName(path: string): string | undefined {
  const name = /(?:^|\/)(google\/protobuf\/.*|omcp\/mapping\.proto)$/.exec(path.replaceAll('\\', '/'))?.[1];
  return name && (name === ANNOTATIONS_FILE || wellKnownPath(name)) ? name : undefined;
}
