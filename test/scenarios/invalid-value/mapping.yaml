name: Acme Wire
mcp: [2025-11-26]
encoding: protobuf
