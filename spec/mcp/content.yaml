# Content blocks and the parts that they share.
$defs:
  ContentBlock:
    anyOf:
      - { $ref: '#/$defs/TextContent' }
      - { $ref: '#/$defs/ImageContent' }
      - { $ref: '#/$defs/AudioContent' }
      - { $ref: '#/$defs/ResourceLink' }
      - { $ref: '#/$defs/EmbeddedResource' }
  TextContent:
    type: object
    required: [type, text]
    properties:
      type: { const: text }
      text: { type: string }
      annotations: { $ref: '#/$defs/Annotations', losable: true }
      _meta: { type: object, since: 2025-06-18, losable: true }
  ImageContent:
    type: object
    required: [type, data, mimeType]
    properties:
      type: { const: image }
      data: { type: string, contentEncoding: base64 }
      mimeType: { type: string, examples: [image/png] }
      annotations: { $ref: '#/$defs/Annotations', losable: true }
      _meta: { type: object, since: 2025-06-18, losable: true }
  AudioContent:
    type: object
    since: 2025-03-26
    required: [type, data, mimeType]
    properties:
      type: { const: audio }
      data: { type: string, contentEncoding: base64 }
      mimeType: { type: string, examples: [audio/wav] }
      annotations: { $ref: '#/$defs/Annotations', losable: true }
      _meta: { type: object, since: 2025-06-18, losable: true }
  ResourceLink:
    type: object
    losable: true
    since: 2025-06-18
    allOf: [{ $ref: '#/$defs/Resource' }]
    required: [type]
    properties:
      type: { const: resource_link }
  EmbeddedResource:
    type: object
    required: [type, resource]
    properties:
      type: { const: resource }
      resource: { $ref: '#/$defs/ResourceContents' }
      annotations: { $ref: '#/$defs/Annotations', losable: true }
      _meta: { type: object, since: 2025-06-18, losable: true }
  Annotations:
    type: object
    losable: true
    properties:
      audience: { type: array, items: { $ref: '#/$defs/Role' }, losable: true }
      priority: { type: number, minimum: 0, maximum: 1, losable: true }
      lastModified: { type: string, format: date-time, since: 2025-06-18, losable: true }
  Role:
    type: string
    enum: [user, assistant]
  Icon:
    type: object
    losable: true
    since: 2025-11-25
    required: [src]
    properties:
      src: { type: string }
      mimeType: { type: string, losable: true }
      sizes: { type: array, items: { type: string }, losable: true }
      theme: { type: string, enum: [light, dark], losable: true }
