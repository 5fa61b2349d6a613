# Rules that take more than one message: pages are gathered, a result takes a member from its request, and parts are joined.
name: exchange
mcp: 2025-11-25
encoding: { protobuf: wire.proto }
binding: grpc-calls
methods:
  acme/list: { rpc: List, each: names, maxPages: 5, fromRequest: { folder: folder } }
  '*': { refuse: not offered }
lifecycle:
  serverInfo: { name: shelf, version: '1' }
drop:
  '**.*': no field
extensions:
  methods:
    acme/list:
      from: [client]
      params:
        required: [folder]
        properties: { folder: { type: string }, cursor: { type: string } }
      result:
        required: [names]
        properties:
          names: { type: array, items: { type: string } }
          folder: { type: string }
          nextCursor: { type: string }
