import * as grpc from '@grpc/grpc-js';

// `statuses` is a map. Its entry is written out because protobufjs would misname it, and Go's clients refuse that.
export const HEALTH_PROTO = `syntax = "proto3";
package grpc.health.v1;
message HealthCheckRequest { string service = 1; }
message HealthCheckResponse {
  enum ServingStatus { UNKNOWN = 0; SERVING = 1; NOT_SERVING = 2; SERVICE_UNKNOWN = 3; }
  ServingStatus status = 1;
}
message HealthListRequest {}
message HealthListResponse {
  message StatusesEntry { option map_entry = true; string key = 1; HealthCheckResponse value = 2; }
  repeated StatusesEntry statuses = 1;
}
service Health {
  rpc Check(HealthCheckRequest) returns (HealthCheckResponse);
  rpc Watch(HealthCheckRequest) returns (stream HealthCheckResponse);
  rpc List(HealthListRequest) returns (HealthListResponse);
}`;

type HealthCall = grpc.ServerUnaryCall<{ service: string }, object>;
type Watcher = grpc.ServerWritableStream<{ service: string }, object>;

/** gRPC's standard health service. The services in `names` are serving until `markStopping`. */
export function healthService(names: string[]): {
  handlers: grpc.UntypedServiceImplementation;
  markStopping(): void;
} {
  let status = 'SERVING';
  const watchers = new Set<Watcher>();
  const handlers = {
    Check({ request: { service } }: HealthCall, reply: grpc.sendUnaryData<object>): void {
      if (names.includes(service)) reply(null, { status });
      else reply({ code: grpc.status.NOT_FOUND, details: `Health status unknown for service ${service}` });
    },
    Watch(call: Watcher): void {
      const isKnown = names.includes(call.request.service);
      if (isKnown) watchers.add(call.on('cancelled', () => watchers.delete(call)));
      call.write({ status: isKnown ? status : 'SERVICE_UNKNOWN' });
    },
    List(_: HealthCall, reply: grpc.sendUnaryData<object>): void {
      reply(null, { statuses: names.map((key) => ({ key, value: { status } })) });
    },
  };
  function markStopping(): void {
    status = 'NOT_SERVING';
    for (const call of watchers) call.write({ status });
  }
  return { handlers, markStopping };
}
