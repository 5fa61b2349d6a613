name: acme
mcp: 2025-11-25
encoding: { protobuf: acme.proto }
binding: grpc-calls
methods:
  prompts/list: { rpc: Do }
  '*': { refuse: not offered }
drop: { '**.*': no field }
