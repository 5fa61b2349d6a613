# Tasks, which exist in 2025-11-25 alone.
methods:
  tasks/get:
    from: [client, server]
    since: 2025-11-25
    until: 2025-11-25
    capability: tasks
    params: { $ref: '#/$defs/TaskParams' }
    result: { $ref: '#/$defs/TaskResult' }
  tasks/result:
    from: [client, server]
    since: 2025-11-25
    until: 2025-11-25
    capability: tasks
    params: { $ref: '#/$defs/TaskParams' }
    result: { $ref: '#/$defs/TaskPayloadResult' }
  tasks/cancel:
    from: [client, server]
    since: 2025-11-25
    until: 2025-11-25
    capability: tasks.cancel
    params: { $ref: '#/$defs/TaskParams' }
    result: { $ref: '#/$defs/TaskResult' }
  tasks/list:
    from: [client, server]
    since: 2025-11-25
    until: 2025-11-25
    capability: tasks.list
    params: { $ref: '#/$defs/PaginatedParams' }
    result: { $ref: '#/$defs/ListTasksResult' }
  notifications/tasks/status:
    from: [client, server]
    since: 2025-11-25
    until: 2025-11-25
    params: { $ref: '#/$defs/TaskStatusParams' }
$defs:
  Task:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    required: [taskId, status, createdAt, lastUpdatedAt, ttl]
    properties:
      taskId: { type: string }
      status: { type: string, enum: [working, input_required, completed, failed, cancelled] }
      statusMessage: { type: string, losable: true }
      createdAt: { type: string, format: date-time }
      lastUpdatedAt: { type: string, format: date-time }
      ttl: { anyOf: [{ type: integer }, { type: 'null' }] }
      pollInterval: { type: integer, losable: true }
  TaskMetadata:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    properties:
      ttl: { type: integer }
  TaskParams:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/RequestParams' }]
    required: [taskId]
    properties:
      taskId: { type: string }
  TaskResult:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/EmptyResult' }, { $ref: '#/$defs/Task' }]
  TaskPayloadResult:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    additionalProperties: true
    allOf: [{ $ref: '#/$defs/EmptyResult' }]
  CreateTaskResult:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    when: { all: [task] }
    allOf: [{ $ref: '#/$defs/EmptyResult' }]
    required: [task]
    properties:
      task: { $ref: '#/$defs/Task' }
  ListTasksResult:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/PaginatedResult' }]
    required: [tasks]
    properties:
      tasks: { type: array, items: { $ref: '#/$defs/Task' } }
  TaskStatusParams:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/NotificationParams' }, { $ref: '#/$defs/Task' }]
  ClientTasksCapability:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    properties:
      list: { type: object }
      cancel: { type: object }
      requests: { $ref: '#/$defs/ClientTaskRequests' }
  ClientTaskRequests:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    properties:
      sampling: { $ref: '#/$defs/SamplingTasks' }
      elicitation: { $ref: '#/$defs/ElicitationTasks' }
  SamplingTasks:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    properties:
      createMessage: { type: object }
  ElicitationTasks:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    properties:
      create: { type: object }
  ServerTasksCapability:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    properties:
      list: { type: object }
      cancel: { type: object }
      requests: { $ref: '#/$defs/ServerTaskRequests' }
  ServerTaskRequests:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    properties:
      tools: { $ref: '#/$defs/ToolTasks' }
  ToolTasks:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    properties:
      call: { type: object }
