import type * as grpc from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import descriptor from 'protobufjs/ext/descriptor.js';
import { HEALTH_PROTO, healthService } from './health.js';
import { REFLECTION_PROTO, reflectionService } from './reflection.js';
import { rawMethod } from './shared.js';

// The libraries for these two services each bring another protobufjs, and read .proto files that a bundle lacks.

const parse = (proto: string): protobuf.Root => protobuf.parse(proto).root.resolveAll() as protobuf.Root;

/** `service` is the full name to serve it by. Its last part is looked up, so one proto serves several versions. */
function definitionOf(proto: string, service: string): grpc.ServiceDefinition {
  const { methodsArray } = parse(proto).lookupService(service.split('.').at(-1)!);
  const methods = methodsArray.map((rpc) => {
    const [request, response] = [rpc.resolvedRequestType!, rpc.resolvedResponseType!];
    const method = {
      ...rawMethod(`/${service}/${rpc.name}`, rpc.requestStream === true, rpc.responseStream === true),
      requestDeserialize: (bytes: Buffer) => request.decode(bytes),
      responseSerialize: (value: object) => Buffer.from(response.encode(response.fromObject(value)).finish()),
    };
    return [rpc.name, method];
  });
  return Object.fromEntries(methods);
}

/** Adds health and reflection, for load balancers and grpcurl. Returns a function that marks the server as stopping. */
export function addStandardServices(server: grpc.Server, service: string, descriptors: string[]): () => void {
  const health = healthService(['', service]);
  server.addService(definitionOf(HEALTH_PROTO, 'grpc.health.v1.Health'), health.handlers);
  const [healthFile] = parse(HEALTH_PROTO).toDescriptor('proto3').file;
  const reflection = reflectionService([
    ...descriptors.map((text) => Buffer.from(text, 'base64')),
    descriptor.FileDescriptorProto.encode(healthFile!).finish(),
  ]);
  for (const name of ['grpc.reflection.v1.ServerReflection', 'grpc.reflection.v1alpha.ServerReflection'])
    server.addService(definitionOf(REFLECTION_PROTO, name), reflection);
  return health.markStopping;
}
