# Opening a connection in either era, and what each side says of itself.
methods:
  initialize:
    from: [client]
    until: 2025-11-25
    params: { $ref: '#/$defs/InitializeParams' }
    result: { $ref: '#/$defs/InitializeResult' }
  notifications/initialized:
    from: [client]
    until: 2025-11-25
    params: { $ref: '#/$defs/NotificationParams' }
  ping:
    from: [client, server]
    until: 2025-11-25
    params: { $ref: '#/$defs/RequestParams' }
    result: { $ref: '#/$defs/EmptyResult' }
  server/discover:
    from: [client]
    since: 2026-07-28
    params: { $ref: '#/$defs/RequestParams' }
    result: { $ref: '#/$defs/DiscoverResult' }
$defs:
  InitializeParams:
    type: object
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/RequestParams' }]
    required: [protocolVersion, capabilities, clientInfo]
    properties:
      protocolVersion: { type: string, examples: [2025-11-25] }
      capabilities: { $ref: '#/$defs/ClientCapabilities' }
      clientInfo: { $ref: '#/$defs/Implementation' }
  InitializeResult:
    type: object
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/EmptyResult' }]
    required: [protocolVersion, capabilities, serverInfo]
    properties:
      protocolVersion: { type: string, examples: [2025-11-25] }
      capabilities: { $ref: '#/$defs/ServerCapabilities' }
      serverInfo: { $ref: '#/$defs/Implementation' }
      instructions: { type: string }
  DiscoverResult:
    type: object
    since: 2026-07-28
    allOf: [{ $ref: '#/$defs/CacheableResult' }]
    required: [supportedVersions, capabilities]
    properties:
      supportedVersions: { type: array, items: { type: string } }
      capabilities: { $ref: '#/$defs/ServerCapabilities' }
      instructions: { type: string }
  Implementation:
    type: object
    required: [name, version]
    properties:
      name: { type: string }
      version: { type: string }
      title: { type: string, since: 2025-06-18 }
      description: { type: string, since: 2025-11-25 }
      websiteUrl: { type: string, since: 2025-11-25 }
      icons: { type: array, items: { $ref: '#/$defs/Icon' }, since: 2025-11-25 }
  ClientCapabilities:
    type: object
    properties:
      roots: { $ref: '#/$defs/RootsCapability' }
      sampling: { $ref: '#/$defs/SamplingCapability' }
      elicitation: { $ref: '#/$defs/ElicitationCapability', since: 2025-06-18 }
      tasks: { $ref: '#/$defs/ClientTasksCapability', since: 2025-11-25, until: 2025-11-25 }
      experimental: { type: object, additionalProperties: { type: object } }
      extensions: { type: object, additionalProperties: { type: object }, since: 2026-07-28 }
  RootsCapability:
    type: object
    properties:
      listChanged: { type: boolean, until: 2025-11-25, default: false }
  SamplingCapability:
    type: object
    properties:
      context: { type: object, since: 2025-11-25 }
      tools: { type: object, since: 2025-11-25 }
  ElicitationCapability:
    type: object
    properties:
      form: { type: object, since: 2025-11-25 }
      url: { type: object, since: 2025-11-25 }
  ServerCapabilities:
    type: object
    properties:
      tools: { $ref: '#/$defs/ListCapability' }
      prompts: { $ref: '#/$defs/ListCapability' }
      resources: { $ref: '#/$defs/ResourcesCapability' }
      logging: { type: object }
      completions: { type: object, since: 2025-03-26 }
      tasks: { $ref: '#/$defs/ServerTasksCapability', since: 2025-11-25, until: 2025-11-25 }
      experimental: { type: object, additionalProperties: { type: object } }
      extensions: { type: object, additionalProperties: { type: object }, since: 2026-07-28 }
  ListCapability:
    type: object
    properties:
      listChanged: { type: boolean, default: false }
  ResourcesCapability:
    type: object
    allOf: [{ $ref: '#/$defs/ListCapability' }]
    properties:
      subscribe: { type: boolean, default: false }
