# JSON-RPC itself, and what every request, result and notification shares.
$defs:
  Message:
    anyOf:
      - { $ref: '#/$defs/Request' }
      - { $ref: '#/$defs/Notification' }
      - { $ref: '#/$defs/Response' }
      - { $ref: '#/$defs/ErrorResponse' }
  Request:
    type: object
    when: { all: [id, method] }
    required: [jsonrpc, id, method]
    properties:
      jsonrpc: { const: '2.0' }
      id: { $ref: '#/$defs/RequestId' }
      method: { type: string }
      params: { type: object }
  Notification:
    type: object
    when: { all: [method] }
    required: [jsonrpc, method]
    properties:
      jsonrpc: { const: '2.0' }
      method: { type: string }
      params: { type: object }
  Response:
    type: object
    when: { all: [result] }
    required: [jsonrpc, id, result]
    properties:
      jsonrpc: { const: '2.0' }
      id: { $ref: '#/$defs/RequestId' }
      result: { type: object }
  ErrorResponse:
    type: object
    when: { all: [error] }
    required: [jsonrpc, error]
    properties:
      jsonrpc: { const: '2.0' }
      id: { $ref: '#/$defs/RequestId' }
      error: { $ref: '#/$defs/Error' }
  Error:
    type: object
    losable: true
    required: [code, message]
    properties:
      code: { type: integer, losable: true, standIn: -32603 }
      message: { type: string, standIn: the request failed }
      data: { losable: true }
  RequestId:
    anyOf:
      - { type: string }
      - { type: integer }
  ProgressToken:
    anyOf:
      - { type: string }
      - { type: integer }
  RequestMeta:
    type: object
    losable: true
    additionalProperties: true
    required: [io.modelcontextprotocol/protocolVersion, io.modelcontextprotocol/clientCapabilities]
    properties:
      progressToken: { $ref: '#/$defs/ProgressToken', losable: true }
      io.modelcontextprotocol/protocolVersion: { type: string, since: 2026-07-28, examples: [2026-07-28] }
      io.modelcontextprotocol/clientInfo: { $ref: '#/$defs/Implementation', since: 2026-07-28, losable: true }
      io.modelcontextprotocol/clientCapabilities: { $ref: '#/$defs/ClientCapabilities', since: 2026-07-28 }
      io.modelcontextprotocol/logLevel: { $ref: '#/$defs/LoggingLevel', since: 2026-07-28, losable: true }
  ResultMeta:
    type: object
    losable: true
    additionalProperties: true
    properties:
      io.modelcontextprotocol/serverInfo: { $ref: '#/$defs/Implementation', since: 2026-07-28, losable: true }
  NotificationMeta:
    type: object
    losable: true
    additionalProperties: true
    properties:
      io.modelcontextprotocol/subscriptionId:
        { $ref: '#/$defs/RequestId', since: 2026-07-28, quotesId: receiver }
  RequestParams:
    type: object
    properties:
      _meta: { $ref: '#/$defs/RequestMeta', requiredSince: 2026-07-28, losable: true }
  PaginatedParams:
    type: object
    allOf: [{ $ref: '#/$defs/RequestParams' }]
    properties:
      cursor: { type: string }
  NotificationParams:
    type: object
    properties:
      _meta: { $ref: '#/$defs/NotificationMeta', losable: true }
  EmptyResult:
    type: object
    required: [resultType]
    properties:
      _meta: { $ref: '#/$defs/ResultMeta', losable: true }
      resultType: { type: string, since: 2026-07-28, examples: [complete] }
  CacheableResult:
    type: object
    allOf: [{ $ref: '#/$defs/EmptyResult' }]
    required: [ttlMs, cacheScope]
    properties:
      ttlMs: { type: integer, since: 2026-07-28, minimum: 0, examples: [0], losable: true }
      cacheScope:
        { type: string, enum: [private, public], since: 2026-07-28, examples: [private], losable: true }
  PaginatedResult:
    type: object
    allOf: [{ $ref: '#/$defs/CacheableResult' }]
    properties:
      nextCursor: { type: string }
errors:
  ParseError: { code: -32700 }
  InvalidRequest: { code: -32600 }
  MethodNotFound: { code: -32601 }
  InvalidParams: { code: -32602 }
  InternalError: { code: -32603 }
  ResourceNotFound: { code: -32002, until: 2025-11-25, data: { uri: file:///missing } }
  UrlElicitationRequired: { code: -32042, since: 2025-11-25, until: 2025-11-25, data: { elicitations: [] } }
  HeaderMismatch: { code: -32020, since: 2026-07-28 }
  MissingRequiredClientCapability:
    { code: -32021, since: 2026-07-28, data: { requiredCapabilities: { sampling: {} } } }
  UnsupportedProtocolVersion:
    { code: -32022, since: 2026-07-28, data: { requested: 2030-01-01, supported: [2026-07-28] } }
