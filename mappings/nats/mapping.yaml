# yaml-language-server: $schema=../../spec/mapping.schema.json
name: nats
description: MCP over core NATS, with servers that share a subject as a queue group.
mcp: [2024-11-05, 2025-03-26, 2025-06-18, 2025-11-25, 2026-07-28]
encoding: { sameAs: ../grpc }
binding:
  custom:
    channel: channel.ts
    connecting: >-
      An address is nats://host:port/subject, and the subject is mcp if none is given. Servers subscribe to it in the
      queue group mcp. A client subscribes to a new inbox, and sends a request to the subject with that inbox's name
      as its payload. One server subscribes to a new inbox in turn, and replies with its name. From then on each side
      publishes to the other's inbox.
    framing: >-
      The first byte of a NATS message gives its kind. 0 is a piece of a frame, and 1 is a frame's last piece; a piece
      is at most the broker's max_payload less one byte. 2 is an acknowledgement, followed by the count of newly
      consumed bytes of pieces in ASCII decimal. A sender keeps at most 4 MiB, plus one piece, unacknowledged, and a
      receiver acknowledges at the latest when it has consumed 1 MiB. 3 is a ping, sent as a request; the reply is
      empty.
    shutdown: >-
      A message of kind 4 ends the connection. So does a ping that has no responders, and the loss of the broker.
      No connection is resumed, as NATS does not keep what was published meanwhile. A server subscribes again when the
      broker is back.
    credentials: >-
      The broker authenticates both sides, and its permissions decide who may use the subject. A token and TLS
      settings are for the broker.
