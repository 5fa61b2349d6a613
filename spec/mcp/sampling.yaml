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
      _meta: { $ref: '#/$defs/RequestMeta', until: 2025-11-25 }
      messages: { type: array, items: { $ref: '#/$defs/SamplingMessage' } }
      maxTokens: { type: integer }
      systemPrompt: { type: string }
      modelPreferences: { $ref: '#/$defs/ModelPreferences' }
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
      _meta: { type: object }
      role: { $ref: '#/$defs/Role' }
      content: { $ref: '#/$defs/SamplingContent' }
      model: { type: string }
      stopReason: { type: string }
  SamplingMessage:
    type: object
    required: [role, content]
    properties:
      role: { $ref: '#/$defs/Role' }
      content: { $ref: '#/$defs/SamplingContent' }
      _meta: { type: object, since: 2025-11-25 }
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
      _meta: { type: object }
  ToolResultContent:
    type: object
    since: 2025-11-25
    required: [type, toolUseId, content]
    properties:
      type: { const: tool_result }
      toolUseId: { type: string }
      content: { type: array, items: { $ref: '#/$defs/ContentBlock' } }
      structuredContent: { anyOf: [{ type: object, until: 2025-11-25 }, { since: 2026-07-28 }] }
      isError: { type: boolean, default: false }
      _meta: { type: object }
  ModelPreferences:
    type: object
    properties:
      hints: { type: array, items: { $ref: '#/$defs/ModelHint' } }
      costPriority: { type: number, minimum: 0, maximum: 1 }
      speedPriority: { type: number, minimum: 0, maximum: 1 }
      intelligencePriority: { type: number, minimum: 0, maximum: 1 }
  ModelHint:
    type: object
    properties:
      name: { type: string }
  ToolChoice:
    type: object
    since: 2025-11-25
    properties:
      mode: { type: string, enum: [auto, required, none], default: auto }
