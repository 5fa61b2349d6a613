name: acme
mcp: 2025-11-25
encoding: { protobuf: acme.proto }
envelope: Frame
binding: socket
messages:
  Frame: { fields: { embedded: { json: . }, outcome: { result: tools/call } } }
