# yaml-language-server: $schema=../../spec/mapping.schema.json
name: websocket-cbor
description: MCP over a WebSocket, as CBOR, with images and blobs as bytes and not as base64.
mcp: [2024-11-05, 2025-03-26, 2025-06-18, 2025-11-25, 2026-07-28]
encoding: cbor
binding: { websocket: { subprotocol: mcp.cbor } }
