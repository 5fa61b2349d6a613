name: acme
mcp: 2025-11-25
encoding: { protobuf: acme.proto }
binding: grpc-calls
methods:
  completion/complete: { rpc: Do }
  '*': { refuse: not offered }
zero: absent
drop: { '**.*': no field }
