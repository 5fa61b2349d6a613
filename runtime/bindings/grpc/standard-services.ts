import type * as grpc from '@grpc/grpc-js';
import { ReflectionService } from '@grpc/reflection';
import { HealthImplementation, service as healthService } from 'grpc-health-check';
import descriptor from 'protobufjs/ext/descriptor.js';

interface MessageDescriptor {
  name: string;
  field: { typeName?: string }[];
  nestedType: MessageDescriptor[];
  options?: { mapEntry?: boolean } | null;
}

/** grpc-health-check leaves `Entry` off the name of a map's entry type, and Go's clients refuse such a file. */
function withEntryNames(bytes: Uint8Array): Uint8Array {
  const file = descriptor.FileDescriptorProto.decode(bytes);
  for (const { field, nestedType } of (file as unknown as { messageType: MessageDescriptor[] }).messageType) {
    for (const entry of nestedType.filter(
      ({ name, options }) => options?.mapEntry && !name.endsWith('Entry'),
    )) {
      field.find(({ typeName }) => typeName === entry.name)!.typeName += 'Entry';
      entry.name += 'Entry';
    }
  }
  return descriptor.FileDescriptorProto.encode(file).finish();
}

/** Adds health and reflection, for load balancers and grpcurl. Returns a function that marks the server as stopping. */
export function addStandardServices(server: grpc.Server, service: string, descriptors: string[]): () => void {
  const health = new HealthImplementation({ '': 'SERVING', [service]: 'SERVING' });
  health.addToServer(server);
  const own = { fileDescriptorProtos: descriptors.map((text) => Buffer.from(text, 'base64')) };
  const definitions = {
    own,
    health: {
      fileDescriptorProtos: healthService.Check!.requestType.fileDescriptorProtos.map(withEntryNames),
    },
  };
  new ReflectionService(definitions as never).addToServer(server);
  return () => ['', service].forEach((name) => health.setStatus(name, 'NOT_SERVING'));
}
