name: acme
mcp: 2025-11-25
encoding: { sameAs: mapping.yaml }
binding: socket
