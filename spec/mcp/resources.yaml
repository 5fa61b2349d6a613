# Resources.
methods:
  resources/list:
    from: [client]
    capability: resources
    params: { $ref: '#/$defs/PaginatedParams' }
    result: { $ref: '#/$defs/ListResourcesResult' }
  resources/templates/list:
    from: [client]
    capability: resources
    params: { $ref: '#/$defs/PaginatedParams' }
    result: { $ref: '#/$defs/ListResourceTemplatesResult' }
  resources/read:
    from: [client]
    capability: resources
    nameMember: uri
    params: { $ref: '#/$defs/ReadResourceParams' }
    result: { anyOf: [{ $ref: '#/$defs/InputRequiredResult' }, { $ref: '#/$defs/ReadResourceResult' }] }
  resources/subscribe:
    from: [client]
    until: 2025-11-25
    capability: resources.subscribe
    params: { $ref: '#/$defs/SubscribeParams' }
    result: { $ref: '#/$defs/EmptyResult' }
  resources/unsubscribe:
    from: [client]
    until: 2025-11-25
    params: { $ref: '#/$defs/SubscribeParams' }
    result: { $ref: '#/$defs/EmptyResult' }
  notifications/resources/list_changed:
    from: [server]
    capability: resources.listChanged
    params: { $ref: '#/$defs/NotificationParams' }
  notifications/resources/updated:
    from: [server]
    capability: resources.subscribe
    params: { $ref: '#/$defs/ResourceUpdatedParams' }
$defs:
  ListResourcesResult:
    type: object
    allOf: [{ $ref: '#/$defs/PaginatedResult' }]
    required: [resources]
    properties:
      resources: { type: array, items: { $ref: '#/$defs/Resource' } }
  ListResourceTemplatesResult:
    type: object
    allOf: [{ $ref: '#/$defs/PaginatedResult' }]
    required: [resourceTemplates]
    properties:
      resourceTemplates: { type: array, items: { $ref: '#/$defs/ResourceTemplate' } }
  Resource:
    type: object
    losable: true
    required: [uri, name]
    properties:
      uri: { type: string }
      name: { type: string, losable: true, standIn: '' }
      title: { type: string, since: 2025-06-18, losable: true }
      description: { type: string, losable: true }
      mimeType: { type: string, losable: true }
      size: { type: integer, losable: true }
      annotations: { $ref: '#/$defs/Annotations', losable: true }
      icons: { type: array, items: { $ref: '#/$defs/Icon' }, since: 2025-11-25, losable: true }
      _meta: { type: object, since: 2025-06-18, losable: true }
  ResourceTemplate:
    type: object
    losable: true
    required: [uriTemplate, name]
    properties:
      uriTemplate: { type: string }
      name: { type: string }
      title: { type: string, since: 2025-06-18, losable: true }
      description: { type: string, losable: true }
      mimeType: { type: string, losable: true }
      annotations: { $ref: '#/$defs/Annotations', losable: true }
      icons: { type: array, items: { $ref: '#/$defs/Icon' }, since: 2025-11-25, losable: true }
      _meta: { type: object, since: 2025-06-18, losable: true }
  ReadResourceParams:
    type: object
    allOf: [{ $ref: '#/$defs/RetriedParams' }]
    required: [uri]
    properties:
      uri: { type: string }
  ReadResourceResult:
    type: object
    allOf: [{ $ref: '#/$defs/CacheableResult' }]
    required: [contents]
    properties:
      contents: { type: array, items: { $ref: '#/$defs/ResourceContents' } }
  ResourceContents:
    anyOf:
      - { $ref: '#/$defs/BlobResourceContents' }
      - { $ref: '#/$defs/TextResourceContents' }
  BlobResourceContents:
    type: object
    when: { all: [blob] }
    required: [uri, blob]
    properties:
      uri: { type: string }
      mimeType: { type: string, losable: true }
      blob: { type: string, contentEncoding: base64 }
      _meta: { type: object, since: 2025-06-18, losable: true }
  TextResourceContents:
    type: object
    when: { all: [text] }
    required: [uri, text]
    properties:
      uri: { type: string }
      mimeType: { type: string, losable: true }
      text: { type: string }
      _meta: { type: object, since: 2025-06-18, losable: true }
  SubscribeParams:
    type: object
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/RequestParams' }]
    required: [uri]
    properties:
      uri: { type: string }
  ResourceUpdatedParams:
    type: object
    allOf: [{ $ref: '#/$defs/NotificationParams' }]
    required: [uri]
    properties:
      uri: { type: string }
