export { grpcCallsBinding } from '../bindings/grpc/calls.js';
export type { CallsClientOptions } from '../bindings/grpc/call-channel.js';
export type { GrpcClientOptions } from '../bindings/grpc/client.js';
export type { GrpcAddress, GrpcListenOptions } from '../bindings/grpc/host.js';
export { grpcOptions } from '../bindings/grpc/shared.js';
export { grpcBinding } from '../bindings/grpc/stream.js';
