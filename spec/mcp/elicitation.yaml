# Elicitation and roots, and the input requests that carry them from 2026-07-28.
methods:
  elicitation/create:
    from: [server]
    since: 2025-06-18
    until: 2025-11-25
    capability: elicitation
    params: { $ref: '#/$defs/ElicitParams' }
    result: { anyOf: [{ $ref: '#/$defs/CreateTaskResult' }, { $ref: '#/$defs/ElicitResult' }] }
  notifications/elicitation/complete:
    from: [server]
    since: 2025-11-25
    until: 2025-11-25
    params: { $ref: '#/$defs/ElicitationCompleteParams' }
  roots/list:
    from: [server]
    until: 2025-11-25
    capability: roots
    params: { $ref: '#/$defs/RequestParams' }
    result: { $ref: '#/$defs/ListRootsResult' }
  notifications/roots/list_changed:
    from: [client]
    until: 2025-11-25
    capability: roots.listChanged
    params: { $ref: '#/$defs/NotificationParams' }
$defs:
  ElicitParams:
    since: 2025-06-18
    anyOf:
      - { $ref: '#/$defs/ElicitUrlParams' }
      - { $ref: '#/$defs/ElicitFormParams' }
  ElicitUrlParams:
    type: object
    since: 2025-11-25
    required: [mode, message, url, elicitationId]
    properties:
      _meta: { $ref: '#/$defs/RequestMeta', since: 2025-11-25, until: 2025-11-25, losable: true }
      mode: { const: url }
      message: { type: string }
      url: { type: string }
      elicitationId: { type: string, since: 2025-11-25, until: 2025-11-25 }
      task: { $ref: '#/$defs/TaskMetadata', since: 2025-11-25, until: 2025-11-25 }
  ElicitFormParams:
    type: object
    since: 2025-06-18
    required: [message, requestedSchema]
    properties:
      _meta: { $ref: '#/$defs/RequestMeta', until: 2025-11-25, losable: true }
      mode: { type: string, enum: [form], since: 2025-11-25, default: form }
      message: { type: string }
      requestedSchema: { $ref: '#/$defs/FormSchema' }
      task: { $ref: '#/$defs/TaskMetadata', since: 2025-11-25, until: 2025-11-25 }
  FormSchema:
    type: object
    since: 2025-06-18
    required: [type, properties]
    properties:
      $schema: { type: string, since: 2025-11-25, losable: true }
      type: { const: object }
      properties: { type: object, additionalProperties: { $ref: '#/$defs/FieldSchema' } }
      required: { type: array, items: { type: string } }
  FieldSchema:
    since: 2025-06-18
    anyOf:
      - { $ref: '#/$defs/EnumSchema' }
      - { $ref: '#/$defs/TitledEnumSchema' }
      - { $ref: '#/$defs/MultiSelectSchema' }
      - { $ref: '#/$defs/StringSchema' }
      - { $ref: '#/$defs/NumberSchema' }
      - { $ref: '#/$defs/BooleanSchema' }
  Labelled:
    type: object
    properties:
      title: { type: string, losable: true }
      description: { type: string, losable: true }
  EnumSchema:
    type: object
    when: { all: [enum] }
    allOf: [{ $ref: '#/$defs/Labelled' }]
    required: [type, enum]
    properties:
      type: { const: string }
      enum: { type: array, items: { type: string } }
      enumNames: { type: array, items: { type: string }, losable: true }
      default: { type: string, since: 2025-11-25, losable: true }
  TitledEnumSchema:
    type: object
    since: 2025-11-25
    when: { all: [oneOf] }
    allOf: [{ $ref: '#/$defs/Labelled' }]
    required: [type, oneOf]
    properties:
      type: { const: string }
      oneOf: { type: array, items: { $ref: '#/$defs/TitledOption' } }
      default: { type: string, losable: true }
  TitledOption:
    type: object
    since: 2025-11-25
    required: [const, title]
    properties:
      const: { type: string }
      title: { type: string }
  MultiSelectSchema:
    type: object
    since: 2025-11-25
    allOf: [{ $ref: '#/$defs/Labelled' }]
    required: [type, items]
    properties:
      type: { const: array }
      items: { type: object, examples: [{ type: string, enum: [a, b] }] }
      minItems: { type: integer }
      maxItems: { type: integer }
      default: { type: array, items: { type: string }, losable: true }
  StringSchema:
    type: object
    allOf: [{ $ref: '#/$defs/Labelled' }]
    required: [type]
    properties:
      type: { const: string }
      minLength: { type: integer }
      maxLength: { type: integer }
      format: { type: string, enum: [email, uri, date, date-time] }
      default: { type: string, since: 2025-11-25, losable: true }
  NumberSchema:
    type: object
    allOf: [{ $ref: '#/$defs/Labelled' }]
    required: [type]
    properties:
      type: { type: string, enum: [number, integer], tag: true }
      minimum: { type: number }
      maximum: { type: number }
      default: { type: number, since: 2025-11-25, losable: true }
  BooleanSchema:
    type: object
    allOf: [{ $ref: '#/$defs/Labelled' }]
    required: [type]
    properties:
      type: { const: boolean }
      default: { type: boolean, losable: true }
  ElicitResult:
    type: object
    since: 2025-06-18
    when: { all: [action] }
    required: [action]
    properties:
      _meta: { type: object, until: 2025-11-25, losable: true }
      action: { type: string, enum: [accept, decline, cancel] }
      content: { type: object, additionalProperties: { $ref: '#/$defs/FormValue' } }
  FormValue:
    anyOf:
      - { type: string }
      - { type: number }
      - { type: boolean }
      - { type: array, items: { type: string }, since: 2025-11-25 }
  ElicitationCompleteParams:
    type: object
    since: 2025-11-25
    until: 2025-11-25
    allOf: [{ $ref: '#/$defs/NotificationParams' }]
    required: [elicitationId]
    properties:
      elicitationId: { type: string }
  ListRootsResult:
    type: object
    when: { all: [roots] }
    required: [roots]
    properties:
      _meta: { type: object, until: 2025-11-25, losable: true }
      roots: { type: array, items: { $ref: '#/$defs/Root' } }
  Root:
    type: object
    losable: true
    required: [uri]
    properties:
      uri: { type: string }
      name: { type: string, losable: true }
      _meta: { type: object, since: 2025-06-18, losable: true }
  RetriedParams:
    type: object
    allOf: [{ $ref: '#/$defs/RequestParams' }]
    properties:
      inputResponses:
        { type: object, additionalProperties: { $ref: '#/$defs/InputResponse' }, since: 2026-07-28 }
      requestState: { type: string, since: 2026-07-28 }
  InputRequiredResult:
    type: object
    since: 2026-07-28
    when: { any: [inputRequests, requestState] }
    required: [resultType]
    properties:
      _meta: { $ref: '#/$defs/ResultMeta', losable: true }
      resultType: { const: input_required }
      inputRequests: { type: object, additionalProperties: { $ref: '#/$defs/InputRequest' } }
      requestState: { type: string }
  InputRequest:
    since: 2026-07-28
    anyOf:
      - { $ref: '#/$defs/SamplingInput' }
      - { $ref: '#/$defs/RootsInput' }
      - { $ref: '#/$defs/ElicitationInput' }
  SamplingInput:
    type: object
    since: 2026-07-28
    required: [method, params]
    properties:
      method: { const: sampling/createMessage }
      params: { $ref: '#/$defs/CreateMessageParams' }
  RootsInput:
    type: object
    since: 2026-07-28
    required: [method]
    properties:
      method: { const: roots/list }
      params: { $ref: '#/$defs/RootsInputParams' }
  RootsInputParams:
    type: object
    since: 2026-07-28
    properties:
      _meta: { type: object, losable: true }
  ElicitationInput:
    type: object
    since: 2026-07-28
    required: [method, params]
    properties:
      method: { const: elicitation/create }
      params: { $ref: '#/$defs/ElicitParams' }
  InputResponse:
    since: 2026-07-28
    anyOf:
      - { $ref: '#/$defs/ListRootsResult' }
      - { $ref: '#/$defs/ElicitResult' }
      - { $ref: '#/$defs/CreateMessageResult' }
