# Sampling.
methods:
  sampling/createMessage:
    from: [server]
    until: 2025-11-25
    capability: sampling
    params: { $ref: '#/$defs/CreateMessageParams' }
    result: { anyOf: [{ $ref: '#/$defs/CreateTaskResult' }, { $ref: '#/$defs/CreateMessageResult' }] }
$defs:
  CreateMessageParams:
    type: object
    required: [messages, maxTokens]
    properties:
      _meta: { $ref: '#/$defs/RequestMeta', until: 2025-11-25, losable: true }
      messages: { type: array, items: { $ref: '#/$defs/SamplingMessage' } }
      maxTokens: { type: integer }
      systemPrompt: { type: string }
      modelPreferences: { $ref: '#/$defs/ModelPreferences', losable: true }
      includeContext: { type: string, enum: [none, thisServer, allServers], default: none }
      temperature: { type: number }
      stopSequences: { type: array, items: { type: string } }
      metadata: { type: object }
      tools: { type: array, items: { $ref: '#/$defs/Tool' }, since: 2025-11-25 }
      toolChoice: { $ref: '#/$defs/ToolChoice', since: 2025-11-25 }
      task: { $ref: '#/$defs/TaskMetadata', since: 2025-11-25, until: 2025-11-25 }
  CreateMessageResult:
    type: object
    required: [role, content, model]
    properties:
      _meta: { type: object, losable: true }
      role: { $ref: '#/$defs/Role' }
      content: { $ref: '#/$defs/SamplingContent' }
      model: { type: string }
      stopReason: { type: string, losable: true }
  SamplingMessage:
    type: object
    required: [role, content]
    properties:
      role: { $ref: '#/$defs/Role' }
      content: { $ref: '#/$defs/SamplingContent' }
      _meta: { type: object, since: 2025-11-25, losable: true }
  SamplingContent:
    anyOf:
      - { $ref: '#/$defs/SamplingBlock' }
      - { type: array, items: { $ref: '#/$defs/SamplingBlock' }, since: 2025-11-25 }
  SamplingBlock:
    anyOf:
      - { $ref: '#/$defs/TextContent' }
      - { $ref: '#/$defs/ImageContent' }
      - { $ref: '#/$defs/AudioContent' }
      - { $ref: '#/$defs/ToolUseContent' }
      - { $ref: '#/$defs/ToolResultContent' }
  ToolUseContent:
    type: object
    since: 2025-11-25
    required: [type, id, name, input]
    properties:
      type: { const: tool_use }
      id: { type: string }
      name: { type: string }
      input: { type: object }
      _meta: { type: object, losable: true }
  ToolResultContent:
    type: object
    since: 2025-11-25
    required: [type, toolUseId, content]
    properties:
      type: { const: tool_result }
      toolUseId: { type: string }
      content: { type: array, items: { $ref: '#/$defs/ContentBlock' } }
      structuredContent:
        { anyOf: [{ type: object, until: 2025-11-25 }, { since: 2026-07-28 }], losable: true }
      isError: { type: boolean, default: false }
      _meta: { type: object, losable: true }
  ModelPreferences:
    type: object
    properties:
      hints: { type: array, items: { $ref: '#/$defs/ModelHint' }, losable: true }
      costPriority: { type: number, minimum: 0, maximum: 1, losable: true }
      speedPriority: { type: number, minimum: 0, maximum: 1, losable: true }
      intelligencePriority: { type: number, minimum: 0, maximum: 1, losable: true }
  ModelHint:
    type: object
    properties:
      name: { type: string }
  ToolChoice:
    type: object
    since: 2025-11-25
    properties:
      mode: { type: string, enum: [auto, required, none], default: auto }
