name: acme
mcp: 2025-11-25
encoding: { protobuf: acme.proto }
binding: grpc
messages:
  Item: {}
