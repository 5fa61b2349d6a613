import { createRequire } from 'node:module';
import protobuf from 'protobufjs';

export const DESCRIPTOR_FILE = 'google/protobuf/descriptor.proto';

/** One of the files that come with protoc, as protobufjs has it. */
export function wellKnownFile(name: string): protobuf.INamespace | undefined {
  if (name !== DESCRIPTOR_FILE) return protobuf.common.get(name) ?? undefined;
  return createRequire(import.meta.url)('protobufjs/google/protobuf/descriptor.json');
}
