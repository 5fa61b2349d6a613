name: acme
mcp: 2025-11-25
encoding: { protobuf: acme.proto }
binding: grpc
messages:
  Frme: {}
  Frame:
    fields:
      jsn: { as: json }
