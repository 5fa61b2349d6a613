// Generated from mapping.schema.json by `npm run generate`. Do not edit.

/**
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "Revision".
 */
export type Revision = '2024-11-05' | '2025-03-26' | '2025-06-18' | '2025-11-25' | '2026-07-28';
/**
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "Status".
 */
export type Status =
  | 'CANCELLED'
  | 'UNKNOWN'
  | 'INVALID_ARGUMENT'
  | 'DEADLINE_EXCEEDED'
  | 'NOT_FOUND'
  | 'ALREADY_EXISTS'
  | 'PERMISSION_DENIED'
  | 'RESOURCE_EXHAUSTED'
  | 'FAILED_PRECONDITION'
  | 'ABORTED'
  | 'OUT_OF_RANGE'
  | 'UNIMPLEMENTED'
  | 'INTERNAL'
  | 'UNAVAILABLE'
  | 'DATA_LOSS'
  | 'UNAUTHENTICATED';
/**
 * `absent`: a zero reads as no member, so a zero that is sent is lost. `value`: a zero reads as zero, so an absent member arrives as its MCP default, or as zero.
 *
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "Zero".
 */
export type Zero = 'absent' | 'value';

/**
 * How one wire carries MCP. See spec/language.md.
 */
export interface Mapping {
  /**
   * Names the folder that `build` writes, and the transport.
   */
  name: string;
  /**
   * What the transport is for. It opens the published document.
   */
  description?: string;
  /**
   * The MCP revisions that the mapping is checked against. They are pinned, so that an upgrade breaks no build.
   */
  mcp: Revision | Revision[];
  /**
   * How a message becomes bytes.
   */
  encoding:
    | ('json' | 'cbor')
    | {
        /**
         * The .proto files, folders, buf workspace or descriptor set, relative to this file or to an include folder.
         */
        protobuf: string | string[];
      }
    | {
        /**
         * That mapping's file, or a folder that holds only it, relative to this file.
         */
        sameAs: string;
      };
  /**
   * Folders in which to look for imports, relative to this file. The same as -I.
   */
  include?: string | string[];
  /**
   * The protobuf message that stands for a whole JSON-RPC message. A gRPC binding takes it from the RPC.
   */
  envelope?:
    | string
    | {
        /**
         * What the client sends.
         */
        client: string;
        /**
         * What the server sends.
         */
        server: string;
      };
  /**
   * How frames travel.
   */
  binding: ('grpc' | 'grpc-calls' | 'websocket' | 'socket') | Bindings;
  /**
   * `carried`: ids travel as they are. `numbered`: each end numbers its requests from 1, for a wire with integer ids. `implied`: the call pairs request and response; the default for grpc-calls.
   */
  ids?: 'carried' | 'numbered' | 'implied';
  /**
   * What a reader does with a protobuf field that the schema does not list. The default, `refuse`, loses nothing in silence.
   */
  unknownFields?: 'refuse' | 'drop';
  /**
   * A range of field numbers that deployers may add to any message, and that a reader skips.
   */
  deployerFields?: {
    from: number;
    to: number;
  };
  /**
   * `carried`, the default: tokens travel as they are. `numbered`: the sender of a request puts a number in its place, for a field of one type. `implied`: no token travels, and progress belongs to its related request.
   */
  progressTokens?: 'carried' | 'numbered' | 'implied';
  metadata?: Metadata;
  /**
   * What zero means in optional fields without presence, unless a message or field says otherwise. It does not reach members that default to something other than zero.
   */
  zero?: 'absent' | 'value';
  /**
   * Rules for methods, by name. `*` stands for every method that has no other place.
   */
  methods?: {
    [k: string]: MethodRule;
  };
  /**
   * Patterns such as `Tool.icons`, `**.icons` or `**.(unknown)`, or the name of a union arm, for what is lost, with the reason. A pattern applies only where there is no field and no `rest`.
   */
  drop?: {
    [k: string]: string;
  };
  /**
   * Patterns, as for `drop`, for what makes a message be turned away, with the reason.
   */
  refuse?: {
    [k: string]: string;
  };
  /**
   * Rules for protobuf messages, by full name or any unambiguous ending of it. `*` applies to all.
   */
  messages?: {
    [k: string]: MessageRule;
  };
  /**
   * For each protobuf enum, the JSON string that each of its values stands for.
   */
  enums?: {
    [k: string]: Values1;
  };
  /**
   * How an error travels when the response message has no place for it: as a gRPC status.
   */
  errors?: {
    /**
     * The status for each JSON-RPC code, over the defaults. `*` is every code that neither lists.
     */
    toStatus?: {
      [k: string]: Status;
    };
    /**
     * The JSON-RPC code for each status that comes without the trailer, over the defaults.
     */
    fromStatus?: {
      [k: string]: number;
    };
    /**
     * A trailer that holds the error's code alone, in decimal.
     */
    codeTrailer?: string;
    /**
     * The trailer that holds the exact error as JSON, or false for none. The default is `mcp-error-bin`.
     */
    trailer?: string | false;
  };
  /**
   * For a wire that lacks `initialize`, `server/discover` or `ping`: the facts from which the adapter answers them.
   */
  lifecycle?: {
    /**
     * What a client is told about the server.
     */
    serverInfo?: {
      name: string;
      version: string;
      [k: string]: unknown;
    };
    /**
     * What a server is told about the client.
     */
    clientInfo?: {
      name: string;
      version: string;
      [k: string]: unknown;
    };
    /**
     * The server's capabilities. By default, those of the methods that the wire carries.
     */
    capabilities?: {
      [k: string]: unknown;
    };
    /**
     * The server's instructions.
     */
    instructions?: string;
  };
  /**
   * Methods beyond MCP, in the form of the catalogue.
   */
  extensions?: {
    /**
     * By method name.
     */
    methods?: {
      [k: string]: ExtensionMethod;
    };
    /**
     * Schemas that `$ref: "#/$defs/Name"` can point at, beside those of the catalogue.
     */
    $defs?: {
      [k: string]: ExtensionSchema1;
    };
  };
}
/**
 * One binding, with its settings.
 *
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "Bindings".
 */
export interface Bindings {
  /**
   * One bidirectional gRPC stream per connection.
   */
  grpc?: {
    /**
     * The service, if the protos have several.
     */
    service?: string;
    /**
     * The RPC, if the service has several bidirectional ones.
     */
    rpc?: string;
  };
  /**
   * One gRPC call per request.
   */
  'grpc-calls'?: {
    /**
     * The service, if the protos have several.
     */
    service?: string;
    /**
     * A server-streaming RPC that carries the server's notifications.
     */
    notifications?: string;
  };
  /**
   * One WebSocket message per frame.
   */
  websocket?: {
    /**
     * The default is `mcp` for JSON, and `mcp.NAME` otherwise.
     */
    subprotocol?: string;
  };
  /**
   * A byte stream: a line per message for JSON, a length prefix otherwise.
   */
  socket?: {};
  /**
   * A channel that you write.
   */
  custom?: {
    /**
     * The module whose default export is the channel, relative to this file.
     */
    channel: string;
    /**
     * For the document: how a connection is opened.
     */
    connecting?: string;
    /**
     * For the document: how a frame travels.
     */
    framing?: string;
    /**
     * For the document: how a connection ends.
     */
    shutdown?: string;
    /**
     * For the document: how peers are authenticated.
     */
    credentials?: string;
  };
}
/**
 * gRPC metadata for every call.
 */
export interface Metadata {
  [k: string]:
    | string
    | string[]
    | {
        /**
         * Always this text.
         */
        const?: string;
        /**
         * `revision`: the MCP revision in use. `server`: the value that the server last sent under this key.
         */
        from?: 'revision' | 'server';
      };
}
/**
 * Where a method goes.
 *
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "MethodRule".
 */
export interface MethodRule {
  /**
   * With grpc-calls, the RPC that carries it.
   */
  rpc?: string;
  metadata?: Metadata1;
  /**
   * How the messages of a response stream make one result. `append`: their lists follow each other. `concat`: a text or blob also goes on from one message into the next. `last`: only the last counts.
   */
  join?: 'append' | 'concat' | 'last';
  /**
   * The list of the result of which each response message holds one item.
   */
  each?: string;
  /**
   * Where the wire has no cursor: how many pages the server's end gathers into one result. 100 by default.
   */
  maxPages?: number;
  /**
   * The wire never answers this request, so the sender's end answers it with an empty result.
   */
  unanswered?: boolean;
  /**
   * Members of the result that, if missing or empty, are taken from the request: as path in the result: path in `params`. `*` is each item of a list.
   */
  fromRequest?: {
    [k: string]: string;
  };
  /**
   * Members of `params` that peers know by another name inside JSON text, as member: other name. A writer sends both, and a reader takes either.
   */
  alias?: {
    [k: string]: string;
  };
  /**
   * Members of `params` for which peers write null when they have no value.
   *
   * @minItems 1
   */
  nullIsAbsent?: string[];
  /**
   * Why the method is turned away.
   */
  refuse?: string;
  /**
   * Why the notification is lost. A request cannot be dropped.
   */
  drop?: string;
}
/**
 * gRPC metadata for the calls of this method.
 */
export interface Metadata1 {
  [k: string]:
    | string
    | string[]
    | {
        /**
         * Always this text.
         */
        const?: string;
        /**
         * `revision`: the MCP revision in use. `server`: the value that the server last sent under this key.
         */
        from?: 'revision' | 'server';
      };
}
/**
 * Rules for one protobuf message.
 *
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "MessageRule".
 */
export interface MessageRule {
  /**
   * Rules for fields, by their name in the .proto. Only exceptions to the conventions need one.
   */
  fields?: {
    [k: string]: FieldRule;
  };
  /**
   * Members that are not on the wire, with the value that the receiver is given. For a member that has a field: the value when the field is unset.
   */
  supply?: {
    [k: string]: unknown;
  };
  /**
   * Members or union arms that are lost, with the reason. For a member that has a field: the values that do not fit it. `(unknown)` stands for members that MCP does not define.
   */
  drop?: {
    [k: string]: string;
  };
  /**
   * Members or union arms for which the message is turned away, with the reason. For a member that has a field: the values that do not fit it.
   */
  refuse?: {
    [k: string]: string;
  };
  /**
   * What zero means in those fields of this message that have no presence.
   */
  zero?: 'absent' | 'value';
  /**
   * Rules that hold only where the message stands for the MCP type of this name. Naming an arm of a union also says that the message carries it.
   */
  cases?: {
    [k: string]: CaseRule;
  };
}
/**
 * Rules for one field.
 *
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "FieldRule".
 */
export interface FieldRule {
  /**
   * The member that the field carries, as a path with dots. `.` is the enclosing value itself.
   */
  json?: string;
  /**
   * The conversion, where the conventional one is not wanted.
   */
  as?:
    | 'base64'
    | 'base64-or-text'
    | 'text-or-json'
    | 'text'
    | 'text-block'
    | 'negated'
    | 'rounded'
    | 'json'
    | 'struct'
    | 'struct-text'
    | 'decimal'
    | 'duration-ms'
    | 'timestamp'
    | 'flag'
    | 'one-or-many';
  values?: Values;
  /**
   * The arms of a union that the field is for: by MCP type name, by the constant that marks the arm, or by JSON type.
   */
  when?: string | string[];
  /**
   * In an envelope: the field holds the params of this request.
   */
  request?: string | string[];
  /**
   * In an envelope: the field holds the result of these methods.
   */
  result?: string | string[];
  /**
   * In an envelope: the field holds the params of this notification.
   */
  notification?: string | string[];
  /**
   * The field holds, as JSON text, every member that has no field or does not fit its field.
   */
  rest?: boolean;
  /**
   * The field carries a member that MCP does not define. Its type is taken from the field. Beside `drop` or `refuse`: the field is unrelated to the member of its name.
   */
  extension?: boolean;
  /**
   * The field carries no member, and always holds this: a string, an integer, a boolean or the name of an enum value. Beside `drop`, a reader ignores what it holds.
   */
  const?: string | number | boolean;
  /**
   * In an envelope: the field holds the id of the request that a message is about. A field that carries `id` does so in notifications.
   */
  related?: 'id';
  /**
   * For a message that is used in several places: the fate of the field where MCP has no member for it.
   */
  elsewhere?: {
    /**
     * It is ignored there, for this reason.
     */
    drop?: string;
    /**
     * A frame that sets it there is turned away, for this reason.
     */
    refuse?: string;
  };
  /**
   * What zero means in this field, which has no presence. On a field of a message type, `absent` says that an empty message is no member.
   */
  zero?: 'absent' | 'value';
  /**
   * The field carries no member and is ignored when read, for this reason.
   */
  drop?: string;
  /**
   * The field carries no member, and a frame that sets it is turned away, for this reason.
   */
  refuse?: string;
}
/**
 * For an enum field, the JSON string that each value stands for.
 */
export interface Values {
  [k: string]: string;
}
/**
 * Rules for one thing that a message stands for.
 *
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "CaseRule".
 */
export interface CaseRule {
  /**
   * Rules for fields, by their name in the .proto. Only exceptions to the conventions need one.
   */
  fields?: {
    [k: string]: FieldRule;
  };
  /**
   * Members that are not on the wire, with the value that the receiver is given. For a member that has a field: the value when the field is unset.
   */
  supply?: {
    [k: string]: unknown;
  };
  /**
   * Members or union arms that are lost, with the reason. For a member that has a field: the values that do not fit it. `(unknown)` stands for members that MCP does not define.
   */
  drop?: {
    [k: string]: string;
  };
  /**
   * Members or union arms for which the message is turned away, with the reason. For a member that has a field: the values that do not fit it.
   */
  refuse?: {
    [k: string]: string;
  };
  /**
   * What zero means in those fields of this message that have no presence.
   */
  zero?: 'absent' | 'value';
}
/**
 * The JSON string for each enum value, one to one.
 *
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "Values".
 */
export interface Values1 {
  [k: string]: string;
}
/**
 * A method beyond MCP.
 *
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "ExtensionMethod".
 */
export interface ExtensionMethod {
  /**
   * For the document.
   */
  description?: string;
  /**
   * Who sends it.
   *
   * @minItems 1
   */
  from: ('client' | 'server')[];
  params?: ExtensionSchema;
  result?: ExtensionSchema2;
}
/**
 * Its params. Any object, by default.
 */
export interface ExtensionSchema {
  $ref?: string;
  /**
   * The JSON type.
   */
  type?:
    | ('object' | 'array' | 'string' | 'integer' | 'number' | 'boolean' | 'null')
    | ('object' | 'array' | 'string' | 'integer' | 'number' | 'boolean' | 'null')[];
  const?: string;
  /**
   * @minItems 1
   */
  enum?: string[];
  /**
   * @minItems 1
   */
  anyOf?: ExtensionSchema1[];
  allOf?: ExtensionSchema1[];
  items?: ExtensionSchema1;
  properties?: {
    [k: string]: ExtensionSchema1;
  };
  required?: string[];
  additionalProperties?: boolean | ExtensionSchema1;
  minimum?: number;
  maximum?: number;
  contentEncoding?: 'base64';
  examples?: unknown[];
  /**
   * The members whose presence marks this arm of a union.
   */
  when?: {
    all?: string[];
    any?: string[];
  };
  [k: string]: unknown;
}
/**
 * JSON Schema. The keywords listed here shape the mapping; others are ignored.
 *
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "ExtensionSchema".
 */
export interface ExtensionSchema1 {
  $ref?: string;
  /**
   * The JSON type.
   */
  type?:
    | ('object' | 'array' | 'string' | 'integer' | 'number' | 'boolean' | 'null')
    | ('object' | 'array' | 'string' | 'integer' | 'number' | 'boolean' | 'null')[];
  const?: string;
  /**
   * @minItems 1
   */
  enum?: string[];
  /**
   * @minItems 1
   */
  anyOf?: ExtensionSchema1[];
  allOf?: ExtensionSchema1[];
  items?: ExtensionSchema1;
  properties?: {
    [k: string]: ExtensionSchema1;
  };
  required?: string[];
  additionalProperties?: boolean | ExtensionSchema1;
  minimum?: number;
  maximum?: number;
  contentEncoding?: 'base64';
  examples?: unknown[];
  /**
   * The members whose presence marks this arm of a union.
   */
  when?: {
    all?: string[];
    any?: string[];
  };
  [k: string]: unknown;
}
/**
 * JSON Schema. The keywords listed here shape the mapping; others are ignored.
 */
export interface ExtensionSchema2 {
  $ref?: string;
  /**
   * The JSON type.
   */
  type?:
    | ('object' | 'array' | 'string' | 'integer' | 'number' | 'boolean' | 'null')
    | ('object' | 'array' | 'string' | 'integer' | 'number' | 'boolean' | 'null')[];
  const?: string;
  /**
   * @minItems 1
   */
  enum?: string[];
  /**
   * @minItems 1
   */
  anyOf?: ExtensionSchema1[];
  allOf?: ExtensionSchema1[];
  items?: ExtensionSchema1;
  properties?: {
    [k: string]: ExtensionSchema1;
  };
  required?: string[];
  additionalProperties?: boolean | ExtensionSchema1;
  minimum?: number;
  maximum?: number;
  contentEncoding?: 'base64';
  examples?: unknown[];
  /**
   * The members whose presence marks this arm of a union.
   */
  when?: {
    all?: string[];
    any?: string[];
  };
  [k: string]: unknown;
}
/**
 * By key, where the value comes from.
 *
 * This interface was referenced by `Mapping`'s JSON-Schema
 * via the `definition` "Metadata".
 */
export interface Metadata2 {
  [k: string]:
    | string
    | string[]
    | {
        /**
         * Always this text.
         */
        const?: string;
        /**
         * `revision`: the MCP revision in use. `server`: the value that the server last sent under this key.
         */
        from?: 'revision' | 'server';
      };
}
