name: acme
mcp: 2024-11-05
encoding: { protobuf: acme.proto }
binding: grpc-calls
methods:
  ping: { rpc: Do }
zero: absent
