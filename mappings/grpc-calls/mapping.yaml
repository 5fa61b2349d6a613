# yaml-language-server: $schema=../../spec/mapping.schema.json
name: grpc-calls
description: MCP over gRPC with one call per request, for stateless servers behind a load balancer.
mcp: [2024-11-05, 2025-03-26, 2025-06-18, 2025-11-25, 2026-07-28]
encoding: { protobuf: omcp/v1/calls.proto }
include: ../grpc
binding: grpc-calls
ids: carried
deployerFields: { from: 1000, to: 9999 }

methods:
  tools/call: { rpc: CallTool }
  tools/list: { rpc: ListTools }
  resources/read: { rpc: ReadResource }
  resources/list: { rpc: ListResources }
  resources/templates/list: { rpc: ListResourceTemplates }
  prompts/get: { rpc: GetPrompt }
  prompts/list: { rpc: ListPrompts }
  completion/complete: { rpc: Complete }
  initialize: { rpc: Initialize }
  server/discover: { rpc: Discover }
  subscriptions/listen: { rpc: Listen }
  ping: { rpc: Ping }
  resources/subscribe: { rpc: Subscribe }
  resources/unsubscribe: { rpc: Unsubscribe }
  logging/setLevel: { rpc: SetLevel }
  tasks/get: { rpc: GetTask }
  tasks/cancel: { rpc: CancelTask }
  tasks/result: { rpc: GetTaskPayload }
  tasks/list: { rpc: ListTasks }
  '*': { rpc: Other }

messages:
  '*':
    fields:
      embedded: { json: . }
      empty_params: { json: params }
      notification: { json: . }
  Notification:
    fields:
      progress: { notification: notifications/progress }
      log: { notification: notifications/message }
  SubscriptionEvent:
    fields:
      tools_changed: { notification: notifications/tools/list_changed }
      prompts_changed: { notification: notifications/prompts/list_changed }
      resources_changed: { notification: notifications/resources/list_changed }
      resource_updated: { notification: notifications/resources/updated }
      acknowledged: { notification: notifications/subscriptions/acknowledged }
  CallToolRequest: { fields: { params: { request: tools/call } } }
  CallToolResponse:
    fields:
      result: { result: tools/call }
      input_required: { result: tools/call }
      task: { result: tools/call }
  ListToolsRequest: { fields: { params: { request: tools/list } } }
  ListToolsResponse: { fields: { result: { result: tools/list } } }
  ReadResourceRequest: { fields: { params: { request: resources/read } } }
  ReadResourceResponse:
    fields:
      result: { result: resources/read }
      input_required: { result: resources/read }
  ListResourcesRequest: { fields: { params: { request: resources/list } } }
  ListResourcesResponse: { fields: { result: { result: resources/list } } }
  ListResourceTemplatesRequest: { fields: { params: { request: resources/templates/list } } }
  ListResourceTemplatesResponse: { fields: { result: { result: resources/templates/list } } }
  GetPromptRequest: { fields: { params: { request: prompts/get } } }
  GetPromptResponse:
    fields:
      result: { result: prompts/get }
      input_required: { result: prompts/get }
  ListPromptsRequest: { fields: { params: { request: prompts/list } } }
  ListPromptsResponse: { fields: { result: { result: prompts/list } } }
  CompleteRequest: { fields: { params: { request: completion/complete } } }
  CompleteResponse: { fields: { result: { result: completion/complete } } }
  InitializeRequest: { fields: { params: { request: initialize } } }
  InitializeResponse: { fields: { result: { result: initialize } } }
  DiscoverRequest: { fields: { params: { request: server/discover } } }
  DiscoverResponse: { fields: { result: { result: server/discover } } }
  ListenRequest: { fields: { params: { request: subscriptions/listen } } }
  ListenResponse: { fields: { result: { result: subscriptions/listen } } }
  PingRequest: { fields: { params: { request: ping } } }
  PingResponse: { fields: { result: { result: ping } } }
  SubscribeRequest: { fields: { params: { request: resources/subscribe } } }
  SubscribeResponse: { fields: { result: { result: resources/subscribe } } }
  UnsubscribeRequest: { fields: { params: { request: resources/unsubscribe } } }
  UnsubscribeResponse: { fields: { result: { result: resources/unsubscribe } } }
  SetLevelRequest: { fields: { params: { request: logging/setLevel } } }
  SetLevelResponse: { fields: { result: { result: logging/setLevel } } }
  GetTaskRequest: { fields: { params: { request: tasks/get } } }
  GetTaskResponse: { fields: { result: { result: tasks/get } } }
  CancelTaskRequest: { fields: { params: { request: tasks/cancel } } }
  CancelTaskResponse: { fields: { result: { result: tasks/cancel } } }
  GetTaskPayloadRequest: { fields: { params: { request: tasks/result } } }
  GetTaskPayloadResponse: { fields: { result: { result: tasks/result } } }
  ListTasksRequest: { fields: { params: { request: tasks/list } } }
  ListTasksResponse: { fields: { result: { result: tasks/list } } }
