name: acme-ws
mcp: 2026-07-28
encoding: { sameAs: target.yaml }
binding: websocket
ids: numbered
