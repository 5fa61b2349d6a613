# For proto/mcp.proto of GoogleCloudPlatform/mcp-grpc-transport-proto. Name its folder with -I.
# Where the proto leaves a choice, this follows GoogleCloudPlatform/mcp-grpc-transport-py.

name: google-grpc
description: MCP over Google's proto, with one unary RPC per method.
mcp: [2025-11-25, 2026-07-28]
encoding: { protobuf: mcp.proto }
binding: grpc-calls
zero: absent

# The proto is still changing, so a peer's may have more fields.
unknownFields: drop

# The tables of the Python transport's errors.py. It also puts the exact code in the trailer `mcp-error-code`, which
# a mapping cannot name, so a code that is not listed here passes between it and us as -32603.
errors:
  codeTrailer: mcp-error-code
  toStatus:
    -32700: INVALID_ARGUMENT
    -32600: INVALID_ARGUMENT
    -32601: UNIMPLEMENTED
    -32602: INVALID_ARGUMENT
    -32603: INTERNAL
    # It sends every other code as INTERNAL. These would have a status of their own by default.
    -32002: INTERNAL
    -32020: INTERNAL
    -32021: INTERNAL
    -32022: INTERNAL
    '*': INTERNAL
  # UNAVAILABLE is left out so that it stays a failure of the connection, which has the same code, -32603.
  fromStatus:
    INVALID_ARGUMENT: -32602
    UNIMPLEMENTED: -32601
    INTERNAL: -32603
    NOT_FOUND: -32600
    DEADLINE_EXCEEDED: -32001

# The headers are those that the proto's comments ask for, for routing and authorization.
methods:
  tools/list: { rpc: ListTools }
  tools/call: { rpc: CallTool, metadata: { mcp_tool: name } }
  resources/list: { rpc: ListResources }
  resources/templates/list: { rpc: ListResourceTemplates }
  resources/read: { rpc: ReadResource, metadata: { mcp_resource: uri } }
  prompts/list: { rpc: ListPrompts }
  prompts/get: { rpc: GetPrompt, metadata: { mcp_prompt: name } }
  completion/complete: { rpc: Complete, metadata: { mcp_resource: [ref.uri, ref.name] } }
  notifications/progress: { drop: a unary call has only its answer }
  notifications/message: { drop: a unary call has only its answer }
  '*': { refuse: the service has no such call }

drop:
  '**.icons': no field; a host shows none
  '**._meta': only requests and results have a field for it
  '**.execution': tasks are not carried
  '**.lastModified': no field
  '**.$schema': no field
  '**.default': no field; the form starts empty
refuse:
  '**.cursor': no field; dropping it would fetch the first page again
  '**.nextCursor': no field; dropping it would cut the list short
  '**.*': the proto has no place for it

messages:
  '*':
    fields:
      common: { json: . }
      metadata: { json: _meta }
      resume_data:
        json: requestState
        as: struct-text
        elsewhere: &oneRound { refuse: lists and completions cannot ask for input }
      ttl: { json: ttlMs }
    supply: { resultType: complete, ttlMs: 0, cacheScope: private }
  RequestFields:
    fields: { dependent_responses: { json: inputResponses, elsewhere: *oneRound } }
  ResponseFields:
    fields:
      dependent_requests: { json: inputRequests, elsewhere: *oneRound }
      instructions: { drop: MCP gives instructions only when a connection opens }
  CallToolRequest:
    fields: { request: { json: . } }
  CallToolResponse:
    refuse: { structuredContent: a Struct holds only objects }
  ToolAnnotations:
    fields:
      # MCP's default is true, so an absent hint is sent as true. A server must set these two.
      destructive_hint: { zero: value }
      open_world_hint: { zero: value }
  # The Python transport puts MCP's base64 text into these `bytes` fields, and does not decode it.
  ImageContent:
    fields: { data: { as: text } }
  AudioContent:
    fields: { data: { as: text } }
  ResourceContents:
    fields: { blob: { as: text } }
  ReadResourceResponse:
    fields: { resource: { json: contents } }
  EmbeddedResource:
    fields: { contents: { json: resource } }
  PromptMessage:
    fields:
      text: &content { json: content }
      image: *content
      audio: *content
      embedded_resource: *content
      resource_link: *content
  CompletionRequest:
    fields:
      prompt_reference: { json: ref }
      resource_reference: { json: ref, when: ref/resource }
  CompletionResponse:
    fields:
      values: { json: completion.values }
      total_matches: { json: completion.total }
      has_more: { json: completion.hasMore }
  Annotations:
    drop: { priority: a float does not keep all its digits }
  Resource:
    refuse: { size: uint64 has no negatives }

  ServerInitiatedRequest:
    fields:
      sampling_create_message: { json: params, when: sampling/createMessage }
      list_roots_request: { json: params, when: roots/list }
      elicit_request: { json: params, when: elicitation/create }
      notify_on_root_list_update: { refuse: MCP has no such request }
  ServerInitiatedResponse:
    fields: { sampling_create_message_result: { when: CreateMessageResult } }
  SamplingMessage:
    fields: { text: *content, image: *content, audio: *content }
    refuse: { content: a message holds one block }
  SamplingCreateMessageRequest:
    fields: { stop_sequence: { json: stopSequences } }
    refuse: { maxTokens: past int32, temperature: &float a float does not keep all its digits }
  SamplingCreateMessageResult:
    fields: { message: { json: . } }
  ModelPreferences:
    refuse: { costPriority: *float, speedPriority: *float, intelligencePriority: *float }
  ElicitRequest:
    fields:
      requested_schema: { json: requestedSchema.properties }
      required_fields: { json: requestedSchema.required }
    supply: { mode: form }
  ElicitResult:
    fields: { type: { json: action } }
  StringSchema:
    refuse: { minLength: &unsigned uint64 has no negatives or fractions, maxLength: *unsigned }
  NumberSchema:
    supply: { type: number }
    refuse: { minimum: *unsigned, maximum: *unsigned }
  EnumSchema:
    fields: { enum_list: { json: enum } }
