# One RPC whose request is a record: an enum, a flattened message, each meaning of zero, and members without a field.
name: record
mcp: 2025-11-25
encoding: { protobuf: wire.proto }
binding: grpc-calls
methods:
  acme/paint: { rpc: Paint, metadata: { x-wall: wall } }
  '*': { refuse: not offered }
messages:
  PaintRequest:
    fields:
      options: { json: . }
      coats: { zero: value }
      trace: { drop: only for logs }
    supply: { brand: acme }
    refuse: { colour: only two colours, (unknown): no field }
  Options:
    fields:
      glossy: { zero: absent }
drop:
  '**._meta': no field
extensions:
  methods:
    acme/paint:
      from: [client]
      params:
        required: [wall]
        properties:
          wall: { type: string }
          colour: { enum: [red, green, blue], type: string }
          coats: { type: integer }
          glossy: { type: boolean }
          brand: { type: string }
      result: { $ref: '#/$defs/EmptyResult' }
