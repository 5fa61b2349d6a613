# Tools.
methods:
  tools/list:
    from: [client]
    capability: tools
    params: { $ref: '#/$defs/PaginatedParams' }
    result: { $ref: '#/$defs/ListToolsResult' }
  tools/call:
    from: [client]
    capability: tools
    nameMember: name
    params: { $ref: '#/$defs/CallToolParams' }
    result:
      {
        anyOf:
          [
            { $ref: '#/$defs/InputRequiredResult' },
            { $ref: '#/$defs/CreateTaskResult' },
            { $ref: '#/$defs/CallToolResult' },
          ],
      }
  notifications/tools/list_changed:
    from: [server]
    capability: tools.listChanged
    params: { $ref: '#/$defs/NotificationParams' }
$defs:
  ListToolsResult:
    type: object
    allOf: [{ $ref: '#/$defs/PaginatedResult' }]
    required: [tools]
    properties:
      tools: { type: array, items: { $ref: '#/$defs/Tool' } }
  Tool:
    type: object
    losable: true
    required: [name, inputSchema]
    properties:
      name: { type: string }
      title: { type: string, since: 2025-06-18, losable: true }
      description: { type: string, losable: true }
      inputSchema: { $ref: '#/$defs/JsonSchema', losable: true, standIn: { type: object } }
      outputSchema: { $ref: '#/$defs/JsonSchema', since: 2025-06-18, losable: true }
      annotations: { $ref: '#/$defs/ToolAnnotations', since: 2025-03-26, losable: true }
      execution: { $ref: '#/$defs/ToolExecution', since: 2025-11-25, until: 2025-11-25, losable: true }
      icons: { type: array, items: { $ref: '#/$defs/Icon' }, since: 2025-11-25, losable: true }
      _meta: { type: object, since: 2025-06-18, losable: true }
  JsonSchema:
    type: object
    examples: [{ type: object }]
  ToolAnnotations:
    type: object
    losable: true
    since: 2025-03-26
    properties:
      title: { type: string, losable: true }
      readOnlyHint: { type: boolean, default: false, losable: true }
      destructiveHint: { type: boolean, default: true, losable: true }
      idempotentHint: { type: boolean, default: false, losable: true }
      openWorldHint: { type: boolean, default: true, losable: true }
  ToolExecution:
    type: object
    losable: true
    since: 2025-11-25
    until: 2025-11-25
    properties:
      taskSupport: { type: string, enum: [forbidden, optional, required], default: forbidden, losable: true }
  CallToolParams:
    type: object
    allOf: [{ $ref: '#/$defs/RetriedParams' }]
    required: [name]
    properties:
      name: { type: string }
      arguments: { type: object }
      task: { $ref: '#/$defs/TaskMetadata', since: 2025-11-25, until: 2025-11-25 }
  CallToolResult:
    type: object
    allOf: [{ $ref: '#/$defs/EmptyResult' }]
    required: [content]
    properties:
      content: { type: array, items: { $ref: '#/$defs/ContentBlock' } }
      structuredContent:
        {
          anyOf: [{ type: object, until: 2025-11-25 }, { since: 2026-07-28 }],
          since: 2025-06-18,
          losable: true,
        }
      isError: { type: boolean, default: false }
