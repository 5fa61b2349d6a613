# yaml-language-server: $schema=../../spec/mapping.schema.json
name: socket-protobuf
description: MCP over a byte stream, as length-prefixed protobuf frames.
mcp: [2024-11-05, 2025-03-26, 2025-06-18, 2025-11-25, 2026-07-28]
encoding: { sameAs: ../grpc }
binding: socket
