import type * as grpc from '@grpc/grpc-js';
import { ReflectionService } from '@grpc/reflection';
import { HealthImplementation, service as healthService } from 'grpc-health-check';

/** Adds health and reflection, for load balancers and grpcurl. Returns a function that marks the server as stopping. */
export function addStandardServices(server: grpc.Server, service: string, descriptors: string[]): () => void {
  const health = new HealthImplementation({ '': 'SERVING', [service]: 'SERVING' });
  health.addToServer(server);
  const own = { fileDescriptorProtos: descriptors.map((text) => Buffer.from(text, 'base64')) };
  const definitions = { own, health: healthService.Check!.requestType };
  new ReflectionService(definitions as never).addToServer(server);
  return () => ['', service].forEach((name) => health.setStatus(name, 'NOT_SERVING'));
}
