# Cancellation, progress, logging and subscriptions.
methods:
  notifications/cancelled:
    from: [client, server]
    params: { $ref: '#/$defs/CancelledParams' }
  notifications/progress:
    from: [client, server]
    clientUntil: 2025-11-25
    params: { $ref: '#/$defs/ProgressParams' }
  logging/setLevel:
    from: [client]
    until: 2025-11-25
    capability: logging
    params: { $ref: '#/$defs/SetLevelParams' }
    result: { $ref: '#/$defs/EmptyResult' }
  notifications/message:
    from: [server]
    capability: logging
    params: { $ref: '#/$defs/LogParams' }
  subscriptions/listen:
    from: [client]
    since: 2026-07-28
    params: { $ref: '#/$defs/ListenParams' }
    result: { $ref: '#/$defs/ListenResult' }
  notifications/subscriptions/acknowledged:
    from: [server]
    since: 2026-07-28
    params: { $ref: '#/$defs/AcknowledgedParams' }
$defs:
  CancelledParams:
    type: object
    allOf: [{ $ref: '#/$defs/NotificationParams' }]
    required: [requestId]
    properties:
      requestId: { $ref: '#/$defs/RequestId', optionalIn: [2025-11-25], quotesId: sender }
      reason: { type: string, losable: true }
  ProgressParams:
    type: object
    losable: true
    allOf: [{ $ref: '#/$defs/NotificationParams' }]
    required: [progressToken, progress]
    properties:
      progressToken: { $ref: '#/$defs/ProgressToken' }
      progress: { type: number }
      total: { type: number, losable: true }
      message: { type: string, since: 2025-03-26, losable: true }
  LoggingLevel:
    type: string
    enum: [debug, info, notice, warning, error, critical, alert, emergency]
  SetLevelParams:
    type: object
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/RequestParams' }]
    required: [level]
    properties:
      level: { $ref: '#/$defs/LoggingLevel' }
  LogParams:
    type: object
    losable: true
    allOf: [{ $ref: '#/$defs/NotificationParams' }]
    required: [level, data]
    properties:
      level: { $ref: '#/$defs/LoggingLevel', losable: true, standIn: info }
      logger: { type: string, losable: true }
      data: {}
  ListenParams:
    type: object
    since: 2026-07-28
    allOf: [{ $ref: '#/$defs/RequestParams' }]
    required: [notifications]
    properties:
      notifications: { $ref: '#/$defs/SubscriptionFilter' }
  SubscriptionFilter:
    type: object
    since: 2026-07-28
    properties:
      toolsListChanged: { type: boolean }
      promptsListChanged: { type: boolean }
      resourcesListChanged: { type: boolean }
      resourceSubscriptions: { type: array, items: { type: string } }
  AcknowledgedParams:
    type: object
    since: 2026-07-28
    allOf: [{ $ref: '#/$defs/NotificationParams' }]
    required: [notifications]
    properties:
      notifications: { $ref: '#/$defs/SubscriptionFilter' }
  ListenResult:
    type: object
    since: 2026-07-28
    required: [_meta, resultType]
    properties:
      _meta: { $ref: '#/$defs/ListenResultMeta' }
      resultType: { type: string, examples: [complete] }
  ListenResultMeta:
    type: object
    since: 2026-07-28
    additionalProperties: true
    allOf: [{ $ref: '#/$defs/ResultMeta' }]
    required: [io.modelcontextprotocol/subscriptionId]
    properties:
      io.modelcontextprotocol/subscriptionId: { $ref: '#/$defs/RequestId', quotesId: receiver }
