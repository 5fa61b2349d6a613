# An envelope with one typed method, a `rest` and an embedded field. A rule table holds the refusal on those two routes.
name: envelope
mcp: 2025-11-25
encoding: { protobuf: wire.proto }
binding: socket
envelope: Frame
messages:
  Frame:
    fields:
      note: { notification: acme/note }
      raw: { json: . }
  Note:
    fields:
      rest: { rest: true }
    refuse: { secret: must not leave the machine }
extensions:
  methods:
    acme/note:
      from: [client]
      params:
        properties: { text: { type: string }, secret: { type: string } }
