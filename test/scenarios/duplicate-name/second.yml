name: acme
mcp: 2025-11-25
encoding: cbor
binding: socket
