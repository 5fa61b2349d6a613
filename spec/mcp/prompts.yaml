# Prompts and argument completion.
methods:
  prompts/list:
    from: [client]
    capability: prompts
    params: { $ref: '#/$defs/PaginatedParams' }
    result: { $ref: '#/$defs/ListPromptsResult' }
  prompts/get:
    from: [client]
    capability: prompts
    nameMember: name
    params: { $ref: '#/$defs/GetPromptParams' }
    result: { anyOf: [{ $ref: '#/$defs/InputRequiredResult' }, { $ref: '#/$defs/GetPromptResult' }] }
  notifications/prompts/list_changed:
    from: [server]
    capability: prompts.listChanged
    params: { $ref: '#/$defs/NotificationParams' }
  completion/complete:
    from: [client]
    capability: completions
    params: { $ref: '#/$defs/CompleteParams' }
    result: { $ref: '#/$defs/CompleteResult' }
$defs:
  ListPromptsResult:
    type: object
    allOf: [{ $ref: '#/$defs/PaginatedResult' }]
    required: [prompts]
    properties:
      prompts: { type: array, items: { $ref: '#/$defs/Prompt' } }
  Prompt:
    type: object
    losable: true
    required: [name]
    properties:
      name: { type: string }
      title: { type: string, since: 2025-06-18, losable: true }
      description: { type: string, losable: true }
      arguments: { type: array, items: { $ref: '#/$defs/PromptArgument' } }
      icons: { type: array, items: { $ref: '#/$defs/Icon' }, since: 2025-11-25, losable: true }
      _meta: { type: object, since: 2025-06-18, losable: true }
  PromptArgument:
    type: object
    losable: true
    required: [name]
    properties:
      name: { type: string }
      title: { type: string, since: 2025-06-18, losable: true }
      description: { type: string, losable: true }
      required: { type: boolean, default: false, losable: true }
  GetPromptParams:
    type: object
    allOf: [{ $ref: '#/$defs/RetriedParams' }]
    required: [name]
    properties:
      name: { type: string }
      arguments: { type: object, additionalProperties: { type: string } }
  GetPromptResult:
    type: object
    allOf: [{ $ref: '#/$defs/EmptyResult' }]
    required: [messages]
    properties:
      description: { type: string, losable: true }
      messages: { type: array, items: { $ref: '#/$defs/PromptMessage' } }
  PromptMessage:
    type: object
    required: [role, content]
    properties:
      role: { $ref: '#/$defs/Role' }
      content: { $ref: '#/$defs/ContentBlock' }
  CompleteParams:
    type: object
    allOf: [{ $ref: '#/$defs/RequestParams' }]
    required: [ref, argument]
    properties:
      ref: { $ref: '#/$defs/Reference' }
      argument: { $ref: '#/$defs/CompletionArgument' }
      context: { $ref: '#/$defs/CompletionContext', since: 2025-06-18 }
  Reference:
    anyOf:
      - { $ref: '#/$defs/PromptReference' }
      - { $ref: '#/$defs/ResourceTemplateReference' }
  PromptReference:
    type: object
    required: [type, name]
    properties:
      type: { const: ref/prompt }
      name: { type: string }
      title: { type: string, since: 2025-06-18, losable: true }
  ResourceTemplateReference:
    type: object
    required: [type, uri]
    properties:
      type: { const: ref/resource }
      uri: { type: string }
  CompletionArgument:
    type: object
    required: [name, value]
    properties:
      name: { type: string }
      value: { type: string }
  CompletionContext:
    type: object
    since: 2025-06-18
    properties:
      arguments: { type: object, additionalProperties: { type: string } }
  CompleteResult:
    type: object
    allOf: [{ $ref: '#/$defs/EmptyResult' }]
    required: [completion]
    properties:
      completion: { $ref: '#/$defs/Completion' }
  Completion:
    type: object
    required: [values]
    properties:
      values: { type: array, items: { type: string } }
      total: { type: integer, losable: true }
      hasMore: { type: boolean, losable: true }
