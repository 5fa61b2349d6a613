name: acme-ws
mcp: 2025-11-25
encoding: { sameAs: target.yaml }
binding: websocket
