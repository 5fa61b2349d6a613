# yaml-language-server: $schema=../../spec/mapping.schema.json
name: websocket
description: MCP over a WebSocket, as one JSON text message per JSON-RPC message.
mcp: [2024-11-05, 2025-03-26, 2025-06-18, 2025-11-25, 2026-07-28]
encoding: json
binding: websocket
