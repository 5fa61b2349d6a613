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
    losable: true
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/RequestParams' }]
    required: [protocolVersion, capabilities, clientInfo]
    properties:
      protocolVersion: { type: string, examples: [2025-11-25], losable: true }
      capabilities: { $ref: '#/$defs/ClientCapabilities', losable: true, standIn: {} }
      clientInfo: { $ref: '#/$defs/Implementation', losable: true }
  InitializeResult:
    type: object
    losable: true
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/EmptyResult' }]
    required: [protocolVersion, capabilities, serverInfo]
    properties:
      protocolVersion: { type: string, examples: [2025-11-25], losable: true }
      capabilities:
        {
          $ref: '#/$defs/ServerCapabilities',
          losable: true,
          standIn: { tools: {}, prompts: {}, resources: {}, completions: {} },
        }
      serverInfo: { $ref: '#/$defs/Implementation', losable: true }
      instructions: { type: string, losable: true }
  DiscoverResult:
    type: object
    losable: true
    since: 2026-07-28
    allOf: [{ $ref: '#/$defs/CacheableResult' }]
    required: [supportedVersions, capabilities]
    properties:
      supportedVersions: { type: array, items: { type: string } }
      capabilities: { $ref: '#/$defs/ServerCapabilities' }
      instructions: { type: string, losable: true }
  Implementation:
    type: object
    losable: true
    required: [name, version]
    properties:
      name: { type: string, losable: true, standIn: unknown }
      version: { type: string, losable: true, standIn: '0' }
      title: { type: string, since: 2025-06-18, losable: true }
      description: { type: string, since: 2025-11-25, losable: true }
      websiteUrl: { type: string, since: 2025-11-25, losable: true }
      icons: { type: array, items: { $ref: '#/$defs/Icon' }, since: 2025-11-25, losable: true }
  ClientCapabilities:
    type: object
    losable: true
    properties:
      roots: { $ref: '#/$defs/RootsCapability', losable: true }
      sampling: { $ref: '#/$defs/SamplingCapability', losable: true }
      elicitation: { $ref: '#/$defs/ElicitationCapability', since: 2025-06-18, losable: true }
      tasks: { $ref: '#/$defs/ClientTasksCapability', since: 2025-11-25, until: 2025-11-25, losable: true }
      experimental: { type: object, additionalProperties: { type: object }, losable: true }
      extensions: { type: object, additionalProperties: { type: object }, since: 2026-07-28, losable: true }
  RootsCapability:
    type: object
    losable: true
    properties:
      listChanged: { type: boolean, until: 2025-11-25, default: false, losable: true }
  SamplingCapability:
    type: object
    losable: true
    properties:
      context: { type: object, since: 2025-11-25, losable: true }
      tools: { type: object, since: 2025-11-25, losable: true }
  ElicitationCapability:
    type: object
    losable: true
    properties:
      form: { type: object, since: 2025-11-25, losable: true }
      url: { type: object, since: 2025-11-25, losable: true }
  ServerCapabilities:
    type: object
    losable: true
    properties:
      tools: { $ref: '#/$defs/ListCapability', losable: true, standIn: {} }
      prompts: { $ref: '#/$defs/ListCapability', losable: true, standIn: {} }
      resources: { $ref: '#/$defs/ResourcesCapability', losable: true, standIn: {} }
      logging: { type: object, losable: true }
      completions: { type: object, since: 2025-03-26, losable: true, standIn: {} }
      tasks: { $ref: '#/$defs/ServerTasksCapability', since: 2025-11-25, until: 2025-11-25, losable: true }
      experimental: { type: object, additionalProperties: { type: object }, losable: true }
      extensions: { type: object, additionalProperties: { type: object }, since: 2026-07-28, losable: true }
  ListCapability:
    type: object
    losable: true
    properties:
      listChanged: { type: boolean, default: false, losable: true, standIn: true }
  ResourcesCapability:
    type: object
    losable: true
    allOf: [{ $ref: '#/$defs/ListCapability' }]
    properties:
      subscribe: { type: boolean, default: false, losable: true, standIn: true }
