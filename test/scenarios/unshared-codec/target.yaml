name: acme
mcp: 2025-11-25
encoding: json
binding: socket
