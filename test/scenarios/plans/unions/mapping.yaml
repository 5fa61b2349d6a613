# A `oneof` of whole values is an `either`. A message that stands for several kinds of object has `cases`.
name: unions
mcp: 2025-11-25
encoding: { protobuf: wire.proto }
binding: grpc-calls
methods:
  acme/draw: { rpc: Draw }
  '*': { refuse: not offered }
refuse:
  Star: too pointed
drop:
  '**._meta': no field
extensions:
  $defs:
    Circle: { required: [type, radius], properties: { type: { const: circle }, radius: { type: number } } }
    Square: { required: [type, side], properties: { type: { const: square }, side: { type: number } } }
    Star: { required: [type, points], properties: { type: { const: star }, points: { type: integer } } }
  methods:
    acme/draw:
      from: [client]
      params:
        required: [layer, figure]
        properties:
          layer: { type: [string, integer] }
          figure: { anyOf: [{ $ref: '#/$defs/Circle' }, { $ref: '#/$defs/Square' }, { $ref: '#/$defs/Star' }] }
      result: { $ref: '#/$defs/EmptyResult' }
