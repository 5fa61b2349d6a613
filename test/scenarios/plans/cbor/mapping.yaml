# CBOR has no schema: the plan has only the paths of binary members, and the fates of whole methods.
name: cbor
mcp: 2024-11-05
encoding: cbor
binding: websocket
methods:
  sampling/createMessage: { refuse: no model here }
  notifications/message: { drop: nobody reads the log }
