name: acme
mcp: 2025-11-25
encoding: { protobuf: acme.proto }
binding: grpc-calls
methods:
  tools/list: { rpc: ListTools }
  ping: { rpc: Ping }
  '*': { refuse: not offered }
zero: absent
refuse: { '**.*': no field }
messages:
  '*': { fields: { common: { json: . } } }
