// Generated from the YAML files beside it by `npm run generate`. Do not edit.

/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Message".
 */
export type Message = Request | Notification | Response | ErrorResponse;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "RequestId".
 */
export type RequestId = string | number;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ProgressToken".
 */
export type ProgressToken = string | number;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ContentBlock".
 */
export type ContentBlock = TextContent | ImageContent | AudioContent | ResourceLink | EmbeddedResource;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Role".
 */
export type Role = 'user' | 'assistant';
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ResourceContents".
 */
export type ResourceContents = BlobResourceContents | TextResourceContents;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ElicitParams".
 */
export type ElicitParams = ElicitUrlParams | ElicitFormParams;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "FieldSchema".
 */
export type FieldSchema =
  EnumSchema | TitledEnumSchema | MultiSelectSchema | StringSchema | NumberSchema | BooleanSchema;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "FormValue".
 */
export type FormValue = string | number | boolean | string[];
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "InputResponse".
 */
export type InputResponse = ListRootsResult | ElicitResult | CreateMessageResult;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "SamplingContent".
 */
export type SamplingContent = SamplingBlock | SamplingBlock[];
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "SamplingBlock".
 */
export type SamplingBlock = TextContent | ImageContent | AudioContent | ToolUseContent | ToolResultContent;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "InputRequest".
 */
export type InputRequest = SamplingInput | RootsInput | ElicitationInput;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Reference".
 */
export type Reference = PromptReference | ResourceTemplateReference;
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "LoggingLevel".
 */
export type LoggingLevel =
  'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';

export interface Catalogue {
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Request".
 */
export interface Request {
  jsonrpc: '2.0';
  id: RequestId;
  method: string;
  params?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Notification".
 */
export interface Notification {
  jsonrpc: '2.0';
  method: string;
  params?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Response".
 */
export interface Response {
  jsonrpc: '2.0';
  id: RequestId;
  result: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ErrorResponse".
 */
export interface ErrorResponse {
  jsonrpc: '2.0';
  id?: RequestId;
  error: Error;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Error".
 */
export interface Error {
  code: number;
  message: string;
  data?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "RequestMeta".
 */
export interface RequestMeta {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
export interface Implementation {
  name: string;
  version: string;
  title?: string;
  description?: string;
  websiteUrl?: string;
  icons?: Icon[];
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Icon".
 */
export interface Icon {
  src: string;
  mimeType?: string;
  sizes?: string[];
  theme?: 'light' | 'dark';
  [k: string]: unknown;
}
export interface ClientCapabilities {
  roots?: RootsCapability;
  sampling?: SamplingCapability;
  elicitation?: ElicitationCapability;
  tasks?: ClientTasksCapability;
  experimental?: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  extensions?: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  [k: string]: unknown;
}
export interface RootsCapability {
  listChanged?: boolean;
  [k: string]: unknown;
}
export interface SamplingCapability {
  context?: {
    [k: string]: unknown;
  };
  tools?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface ElicitationCapability {
  form?: {
    [k: string]: unknown;
  };
  url?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface ClientTasksCapability {
  list?: {
    [k: string]: unknown;
  };
  cancel?: {
    [k: string]: unknown;
  };
  requests?: ClientTaskRequests;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ClientTaskRequests".
 */
export interface ClientTaskRequests {
  sampling?: SamplingTasks;
  elicitation?: ElicitationTasks;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "SamplingTasks".
 */
export interface SamplingTasks {
  createMessage?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ElicitationTasks".
 */
export interface ElicitationTasks {
  create?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ResultMeta".
 */
export interface ResultMeta {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
export interface Implementation1 {
  name: string;
  version: string;
  title?: string;
  description?: string;
  websiteUrl?: string;
  icons?: Icon[];
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "NotificationMeta".
 */
export interface NotificationMeta {
  'io.modelcontextprotocol/subscriptionId'?: string | number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "RequestParams".
 */
export interface RequestParams {
  _meta?: RequestMeta1;
  [k: string]: unknown;
}
export interface RequestMeta1 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "PaginatedParams".
 */
export interface PaginatedParams {
  cursor?: string;
  _meta?: RequestMeta2;
  [k: string]: unknown;
}
export interface RequestMeta2 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "NotificationParams".
 */
export interface NotificationParams {
  _meta?: NotificationMeta1;
  [k: string]: unknown;
}
export interface NotificationMeta1 {
  'io.modelcontextprotocol/subscriptionId'?: string | number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "EmptyResult".
 */
export interface EmptyResult {
  _meta?: ResultMeta1;
  resultType?: string;
  [k: string]: unknown;
}
export interface ResultMeta1 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CacheableResult".
 */
export interface CacheableResult {
  ttlMs?: number;
  cacheScope?: 'private' | 'public';
  _meta?: ResultMeta2;
  resultType?: string;
  [k: string]: unknown;
}
export interface ResultMeta2 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "PaginatedResult".
 */
export interface PaginatedResult {
  nextCursor?: string;
  ttlMs?: number;
  cacheScope?: 'private' | 'public';
  _meta?: ResultMeta3;
  resultType?: string;
  [k: string]: unknown;
}
export interface ResultMeta3 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "TextContent".
 */
export interface TextContent {
  type: 'text';
  text: string;
  annotations?: Annotations;
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface Annotations {
  audience?: Role[];
  priority?: number;
  lastModified?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ImageContent".
 */
export interface ImageContent {
  type: 'image';
  data: string;
  mimeType: string;
  annotations?: Annotations1;
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface Annotations1 {
  audience?: Role[];
  priority?: number;
  lastModified?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "AudioContent".
 */
export interface AudioContent {
  type: 'audio';
  data: string;
  mimeType: string;
  annotations?: Annotations2;
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface Annotations2 {
  audience?: Role[];
  priority?: number;
  lastModified?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ResourceLink".
 */
export interface ResourceLink {
  type: 'resource_link';
  uri: string;
  name: string;
  title?: string;
  description?: string;
  mimeType?: string;
  size?: number;
  annotations?: Annotations3;
  icons?: Icon[];
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface Annotations3 {
  audience?: Role[];
  priority?: number;
  lastModified?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "EmbeddedResource".
 */
export interface EmbeddedResource {
  type: 'resource';
  resource: ResourceContents;
  annotations?: Annotations4;
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "BlobResourceContents".
 */
export interface BlobResourceContents {
  uri: string;
  mimeType?: string;
  blob: string;
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "TextResourceContents".
 */
export interface TextResourceContents {
  uri: string;
  mimeType?: string;
  text: string;
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface Annotations4 {
  audience?: Role[];
  priority?: number;
  lastModified?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Annotations".
 */
export interface Annotations5 {
  audience?: Role[];
  priority?: number;
  lastModified?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ElicitUrlParams".
 */
export interface ElicitUrlParams {
  _meta?: RequestMeta3;
  mode: 'url';
  message: string;
  url: string;
  elicitationId?: string;
  task?: TaskMetadata;
  [k: string]: unknown;
}
export interface RequestMeta3 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
export interface TaskMetadata {
  ttl?: number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ElicitFormParams".
 */
export interface ElicitFormParams {
  _meta?: RequestMeta4;
  mode?: 'form';
  message: string;
  requestedSchema: FormSchema;
  task?: TaskMetadata1;
  [k: string]: unknown;
}
export interface RequestMeta4 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "FormSchema".
 */
export interface FormSchema {
  $schema?: string;
  type: 'object';
  properties: {
    [k: string]: FieldSchema;
  };
  required?: string[];
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "EnumSchema".
 */
export interface EnumSchema {
  type: 'string';
  enum: string[];
  enumNames?: string[];
  default?: string;
  title?: string;
  description?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "TitledEnumSchema".
 */
export interface TitledEnumSchema {
  type: 'string';
  oneOf: TitledOption[];
  default?: string;
  title?: string;
  description?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "TitledOption".
 */
export interface TitledOption {
  const: string;
  title: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "MultiSelectSchema".
 */
export interface MultiSelectSchema {
  type: 'array';
  items: {
    [k: string]: unknown;
  };
  minItems?: number;
  maxItems?: number;
  default?: string[];
  title?: string;
  description?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "StringSchema".
 */
export interface StringSchema {
  type: 'string';
  minLength?: number;
  maxLength?: number;
  format?: 'email' | 'uri' | 'date' | 'date-time';
  default?: string;
  title?: string;
  description?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "NumberSchema".
 */
export interface NumberSchema {
  type: 'number' | 'integer';
  minimum?: number;
  maximum?: number;
  default?: number;
  title?: string;
  description?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "BooleanSchema".
 */
export interface BooleanSchema {
  type: 'boolean';
  default?: boolean;
  title?: string;
  description?: string;
  [k: string]: unknown;
}
export interface TaskMetadata1 {
  ttl?: number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Labelled".
 */
export interface Labelled {
  title?: string;
  description?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ElicitResult".
 */
export interface ElicitResult {
  _meta?: {
    [k: string]: unknown;
  };
  action: 'accept' | 'decline' | 'cancel';
  content?: {
    [k: string]: FormValue;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ElicitationCompleteParams".
 */
export interface ElicitationCompleteParams {
  elicitationId: string;
  _meta?: NotificationMeta2;
  [k: string]: unknown;
}
export interface NotificationMeta2 {
  'io.modelcontextprotocol/subscriptionId'?: string | number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ListRootsResult".
 */
export interface ListRootsResult {
  _meta?: {
    [k: string]: unknown;
  };
  roots: Root[];
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Root".
 */
export interface Root {
  uri: string;
  name?: string;
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "RetriedParams".
 */
export interface RetriedParams {
  inputResponses?: {
    [k: string]: InputResponse;
  };
  requestState?: string;
  _meta?: RequestMeta5;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CreateMessageResult".
 */
export interface CreateMessageResult {
  _meta?: {
    [k: string]: unknown;
  };
  role: Role;
  content: SamplingContent;
  model: string;
  stopReason?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ToolUseContent".
 */
export interface ToolUseContent {
  type: 'tool_use';
  id: string;
  name: string;
  input: {
    [k: string]: unknown;
  };
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ToolResultContent".
 */
export interface ToolResultContent {
  type: 'tool_result';
  toolUseId: string;
  content: ContentBlock[];
  structuredContent?: {
    [k: string]: unknown;
  };
  isError?: boolean;
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface RequestMeta5 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "InputRequiredResult".
 */
export interface InputRequiredResult {
  _meta?: ResultMeta4;
  resultType: 'input_required';
  inputRequests?: {
    [k: string]: InputRequest;
  };
  requestState?: string;
  [k: string]: unknown;
}
export interface ResultMeta4 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "SamplingInput".
 */
export interface SamplingInput {
  method: 'sampling/createMessage';
  params: CreateMessageParams;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CreateMessageParams".
 */
export interface CreateMessageParams {
  _meta?: RequestMeta6;
  messages: SamplingMessage[];
  maxTokens: number;
  systemPrompt?: string;
  modelPreferences?: ModelPreferences;
  includeContext?: 'none' | 'thisServer' | 'allServers';
  temperature?: number;
  stopSequences?: string[];
  metadata?: {
    [k: string]: unknown;
  };
  tools?: Tool[];
  toolChoice?: ToolChoice;
  task?: TaskMetadata2;
  [k: string]: unknown;
}
export interface RequestMeta6 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "SamplingMessage".
 */
export interface SamplingMessage {
  role: Role;
  content: SamplingContent;
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface ModelPreferences {
  hints?: ModelHint[];
  costPriority?: number;
  speedPriority?: number;
  intelligencePriority?: number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ModelHint".
 */
export interface ModelHint {
  name?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Tool".
 */
export interface Tool {
  name: string;
  title?: string;
  description?: string;
  inputSchema: JsonSchema;
  outputSchema?: JsonSchema1;
  annotations?: ToolAnnotations;
  execution?: ToolExecution;
  icons?: Icon[];
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface JsonSchema {
  [k: string]: unknown;
}
export interface JsonSchema1 {
  [k: string]: unknown;
}
export interface ToolAnnotations {
  title?: string;
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
  [k: string]: unknown;
}
export interface ToolExecution {
  taskSupport?: 'forbidden' | 'optional' | 'required';
  [k: string]: unknown;
}
export interface ToolChoice {
  mode?: 'auto' | 'required' | 'none';
  [k: string]: unknown;
}
export interface TaskMetadata2 {
  ttl?: number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "RootsInput".
 */
export interface RootsInput {
  method: 'roots/list';
  params?: RootsInputParams;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "RootsInputParams".
 */
export interface RootsInputParams {
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ElicitationInput".
 */
export interface ElicitationInput {
  method: 'elicitation/create';
  params: ElicitParams;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "InitializeParams".
 */
export interface InitializeParams {
  protocolVersion: string;
  capabilities: ClientCapabilities1;
  clientInfo: Implementation2;
  _meta?: RequestMeta7;
  [k: string]: unknown;
}
export interface ClientCapabilities1 {
  roots?: RootsCapability;
  sampling?: SamplingCapability;
  elicitation?: ElicitationCapability;
  tasks?: ClientTasksCapability;
  experimental?: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  extensions?: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  [k: string]: unknown;
}
export interface Implementation2 {
  name: string;
  version: string;
  title?: string;
  description?: string;
  websiteUrl?: string;
  icons?: Icon[];
  [k: string]: unknown;
}
export interface RequestMeta7 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "InitializeResult".
 */
export interface InitializeResult {
  protocolVersion: string;
  capabilities: ServerCapabilities;
  serverInfo: Implementation3;
  instructions?: string;
  _meta?: ResultMeta5;
  resultType?: string;
  [k: string]: unknown;
}
export interface ServerCapabilities {
  tools?: ListCapability;
  prompts?: ListCapability1;
  resources?: ResourcesCapability;
  logging?: {
    [k: string]: unknown;
  };
  completions?: {
    [k: string]: unknown;
  };
  tasks?: ServerTasksCapability;
  experimental?: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  extensions?: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  [k: string]: unknown;
}
export interface ListCapability {
  listChanged?: boolean;
  [k: string]: unknown;
}
export interface ListCapability1 {
  listChanged?: boolean;
  [k: string]: unknown;
}
export interface ResourcesCapability {
  subscribe?: boolean;
  listChanged?: boolean;
  [k: string]: unknown;
}
export interface ServerTasksCapability {
  list?: {
    [k: string]: unknown;
  };
  cancel?: {
    [k: string]: unknown;
  };
  requests?: ServerTaskRequests;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ServerTaskRequests".
 */
export interface ServerTaskRequests {
  tools?: ToolTasks;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ToolTasks".
 */
export interface ToolTasks {
  call?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface Implementation3 {
  name: string;
  version: string;
  title?: string;
  description?: string;
  websiteUrl?: string;
  icons?: Icon[];
  [k: string]: unknown;
}
export interface ResultMeta5 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "DiscoverResult".
 */
export interface DiscoverResult {
  supportedVersions: string[];
  capabilities: ServerCapabilities1;
  instructions?: string;
  ttlMs: number;
  cacheScope: 'private' | 'public';
  _meta?: ResultMeta6;
  resultType: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ServerCapabilities".
 */
export interface ServerCapabilities1 {
  tools?: ListCapability;
  prompts?: ListCapability1;
  resources?: ResourcesCapability;
  logging?: {
    [k: string]: unknown;
  };
  completions?: {
    [k: string]: unknown;
  };
  tasks?: ServerTasksCapability;
  experimental?: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  extensions?: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  [k: string]: unknown;
}
export interface ResultMeta6 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Implementation".
 */
export interface Implementation4 {
  name: string;
  version: string;
  title?: string;
  description?: string;
  websiteUrl?: string;
  icons?: Icon[];
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ClientCapabilities".
 */
export interface ClientCapabilities2 {
  roots?: RootsCapability;
  sampling?: SamplingCapability;
  elicitation?: ElicitationCapability;
  tasks?: ClientTasksCapability;
  experimental?: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  extensions?: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "RootsCapability".
 */
export interface RootsCapability1 {
  listChanged?: boolean;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "SamplingCapability".
 */
export interface SamplingCapability1 {
  context?: {
    [k: string]: unknown;
  };
  tools?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ElicitationCapability".
 */
export interface ElicitationCapability1 {
  form?: {
    [k: string]: unknown;
  };
  url?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ListCapability".
 */
export interface ListCapability2 {
  listChanged?: boolean;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ResourcesCapability".
 */
export interface ResourcesCapability1 {
  subscribe?: boolean;
  listChanged?: boolean;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ListPromptsResult".
 */
export interface ListPromptsResult {
  prompts: Prompt[];
  nextCursor?: string;
  ttlMs?: number;
  cacheScope?: 'private' | 'public';
  _meta?: ResultMeta7;
  resultType?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Prompt".
 */
export interface Prompt {
  name: string;
  title?: string;
  description?: string;
  arguments?: PromptArgument[];
  icons?: Icon[];
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "PromptArgument".
 */
export interface PromptArgument {
  name: string;
  title?: string;
  description?: string;
  required?: boolean;
  [k: string]: unknown;
}
export interface ResultMeta7 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "GetPromptParams".
 */
export interface GetPromptParams {
  name: string;
  arguments?: {
    [k: string]: string;
  };
  inputResponses?: {
    [k: string]: InputResponse;
  };
  requestState?: string;
  _meta?: RequestMeta8;
  [k: string]: unknown;
}
export interface RequestMeta8 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "GetPromptResult".
 */
export interface GetPromptResult {
  description?: string;
  messages: PromptMessage[];
  _meta?: ResultMeta8;
  resultType?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "PromptMessage".
 */
export interface PromptMessage {
  role: Role;
  content: ContentBlock;
  [k: string]: unknown;
}
export interface ResultMeta8 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CompleteParams".
 */
export interface CompleteParams {
  ref: Reference;
  argument: CompletionArgument;
  context?: CompletionContext;
  _meta?: RequestMeta9;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "PromptReference".
 */
export interface PromptReference {
  type: 'ref/prompt';
  name: string;
  title?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ResourceTemplateReference".
 */
export interface ResourceTemplateReference {
  type: 'ref/resource';
  uri: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CompletionArgument".
 */
export interface CompletionArgument {
  name: string;
  value: string;
  [k: string]: unknown;
}
export interface CompletionContext {
  arguments?: {
    [k: string]: string;
  };
  [k: string]: unknown;
}
export interface RequestMeta9 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CompletionContext".
 */
export interface CompletionContext1 {
  arguments?: {
    [k: string]: string;
  };
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CompleteResult".
 */
export interface CompleteResult {
  completion: Completion;
  _meta?: ResultMeta9;
  resultType?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Completion".
 */
export interface Completion {
  values: string[];
  total?: number;
  hasMore?: boolean;
  [k: string]: unknown;
}
export interface ResultMeta9 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ListResourcesResult".
 */
export interface ListResourcesResult {
  resources: Resource[];
  nextCursor?: string;
  ttlMs?: number;
  cacheScope?: 'private' | 'public';
  _meta?: ResultMeta10;
  resultType?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Resource".
 */
export interface Resource {
  uri: string;
  name: string;
  title?: string;
  description?: string;
  mimeType?: string;
  size?: number;
  annotations?: Annotations6;
  icons?: Icon[];
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface Annotations6 {
  audience?: Role[];
  priority?: number;
  lastModified?: string;
  [k: string]: unknown;
}
export interface ResultMeta10 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ListResourceTemplatesResult".
 */
export interface ListResourceTemplatesResult {
  resourceTemplates: ResourceTemplate[];
  nextCursor?: string;
  ttlMs?: number;
  cacheScope?: 'private' | 'public';
  _meta?: ResultMeta11;
  resultType?: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ResourceTemplate".
 */
export interface ResourceTemplate {
  uriTemplate: string;
  name: string;
  title?: string;
  description?: string;
  mimeType?: string;
  annotations?: Annotations7;
  icons?: Icon[];
  _meta?: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
export interface Annotations7 {
  audience?: Role[];
  priority?: number;
  lastModified?: string;
  [k: string]: unknown;
}
export interface ResultMeta11 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ReadResourceParams".
 */
export interface ReadResourceParams {
  uri: string;
  inputResponses?: {
    [k: string]: InputResponse;
  };
  requestState?: string;
  _meta?: RequestMeta10;
  [k: string]: unknown;
}
export interface RequestMeta10 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ReadResourceResult".
 */
export interface ReadResourceResult {
  contents: ResourceContents[];
  ttlMs?: number;
  cacheScope?: 'private' | 'public';
  _meta?: ResultMeta12;
  resultType?: string;
  [k: string]: unknown;
}
export interface ResultMeta12 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "SubscribeParams".
 */
export interface SubscribeParams {
  uri: string;
  _meta?: RequestMeta11;
  [k: string]: unknown;
}
export interface RequestMeta11 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ResourceUpdatedParams".
 */
export interface ResourceUpdatedParams {
  uri: string;
  _meta?: NotificationMeta3;
  [k: string]: unknown;
}
export interface NotificationMeta3 {
  'io.modelcontextprotocol/subscriptionId'?: string | number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ModelPreferences".
 */
export interface ModelPreferences1 {
  hints?: ModelHint[];
  costPriority?: number;
  speedPriority?: number;
  intelligencePriority?: number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ToolChoice".
 */
export interface ToolChoice1 {
  mode?: 'auto' | 'required' | 'none';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "Task".
 */
export interface Task {
  taskId: string;
  status: 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled';
  statusMessage?: string;
  createdAt: string;
  lastUpdatedAt: string;
  ttl: number | null;
  pollInterval?: number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "TaskMetadata".
 */
export interface TaskMetadata3 {
  ttl?: number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "TaskParams".
 */
export interface TaskParams {
  taskId: string;
  _meta?: RequestMeta12;
  [k: string]: unknown;
}
export interface RequestMeta12 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "TaskResult".
 */
export interface TaskResult {
  _meta?: ResultMeta13;
  resultType?: string;
  taskId: string;
  status: 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled';
  statusMessage?: string;
  createdAt: string;
  lastUpdatedAt: string;
  ttl: number | null;
  pollInterval?: number;
  [k: string]: unknown;
}
export interface ResultMeta13 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "TaskPayloadResult".
 */
export interface TaskPayloadResult {
  _meta?: ResultMeta14;
  resultType?: string;
  [k: string]: unknown;
}
export interface ResultMeta14 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CreateTaskResult".
 */
export interface CreateTaskResult {
  task: Task;
  _meta?: ResultMeta15;
  resultType?: string;
  [k: string]: unknown;
}
export interface ResultMeta15 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ListTasksResult".
 */
export interface ListTasksResult {
  tasks: Task[];
  nextCursor?: string;
  ttlMs?: number;
  cacheScope?: 'private' | 'public';
  _meta?: ResultMeta16;
  resultType?: string;
  [k: string]: unknown;
}
export interface ResultMeta16 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "TaskStatusParams".
 */
export interface TaskStatusParams {
  _meta?: NotificationMeta4;
  taskId: string;
  status: 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled';
  statusMessage?: string;
  createdAt: string;
  lastUpdatedAt: string;
  ttl: number | null;
  pollInterval?: number;
  [k: string]: unknown;
}
export interface NotificationMeta4 {
  'io.modelcontextprotocol/subscriptionId'?: string | number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ClientTasksCapability".
 */
export interface ClientTasksCapability1 {
  list?: {
    [k: string]: unknown;
  };
  cancel?: {
    [k: string]: unknown;
  };
  requests?: ClientTaskRequests;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ServerTasksCapability".
 */
export interface ServerTasksCapability1 {
  list?: {
    [k: string]: unknown;
  };
  cancel?: {
    [k: string]: unknown;
  };
  requests?: ServerTaskRequests;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ListToolsResult".
 */
export interface ListToolsResult {
  tools: Tool[];
  nextCursor?: string;
  ttlMs?: number;
  cacheScope?: 'private' | 'public';
  _meta?: ResultMeta17;
  resultType?: string;
  [k: string]: unknown;
}
export interface ResultMeta17 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "JsonSchema".
 */
export interface JsonSchema2 {
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ToolAnnotations".
 */
export interface ToolAnnotations1 {
  title?: string;
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ToolExecution".
 */
export interface ToolExecution1 {
  taskSupport?: 'forbidden' | 'optional' | 'required';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CallToolParams".
 */
export interface CallToolParams {
  name: string;
  arguments?: {
    [k: string]: unknown;
  };
  task?: TaskMetadata4;
  inputResponses?: {
    [k: string]: InputResponse;
  };
  requestState?: string;
  _meta?: RequestMeta13;
  [k: string]: unknown;
}
export interface TaskMetadata4 {
  ttl?: number;
  [k: string]: unknown;
}
export interface RequestMeta13 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CallToolResult".
 */
export interface CallToolResult {
  content: ContentBlock[];
  structuredContent?: {
    [k: string]: unknown;
  };
  isError?: boolean;
  _meta?: ResultMeta18;
  resultType?: string;
  [k: string]: unknown;
}
export interface ResultMeta18 {
  'io.modelcontextprotocol/serverInfo'?: Implementation1;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "CancelledParams".
 */
export interface CancelledParams {
  requestId?: string | number;
  reason?: string;
  _meta?: NotificationMeta5;
  [k: string]: unknown;
}
export interface NotificationMeta5 {
  'io.modelcontextprotocol/subscriptionId'?: string | number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ProgressParams".
 */
export interface ProgressParams {
  progressToken: ProgressToken;
  progress: number;
  total?: number;
  message?: string;
  _meta?: NotificationMeta6;
  [k: string]: unknown;
}
export interface NotificationMeta6 {
  'io.modelcontextprotocol/subscriptionId'?: string | number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "SetLevelParams".
 */
export interface SetLevelParams {
  level: LoggingLevel;
  _meta?: RequestMeta14;
  [k: string]: unknown;
}
export interface RequestMeta14 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "LogParams".
 */
export interface LogParams {
  level: 'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  logger?: string;
  data: unknown;
  _meta?: NotificationMeta7;
  [k: string]: unknown;
}
export interface NotificationMeta7 {
  'io.modelcontextprotocol/subscriptionId'?: string | number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ListenParams".
 */
export interface ListenParams {
  notifications: SubscriptionFilter;
  _meta?: RequestMeta15;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "SubscriptionFilter".
 */
export interface SubscriptionFilter {
  toolsListChanged?: boolean;
  promptsListChanged?: boolean;
  resourcesListChanged?: boolean;
  resourceSubscriptions?: string[];
  [k: string]: unknown;
}
export interface RequestMeta15 {
  progressToken?: string | number;
  'io.modelcontextprotocol/protocolVersion'?: string;
  'io.modelcontextprotocol/clientInfo'?: Implementation;
  'io.modelcontextprotocol/clientCapabilities'?: ClientCapabilities;
  'io.modelcontextprotocol/logLevel'?:
    'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "AcknowledgedParams".
 */
export interface AcknowledgedParams {
  notifications: SubscriptionFilter;
  _meta?: NotificationMeta8;
  [k: string]: unknown;
}
export interface NotificationMeta8 {
  'io.modelcontextprotocol/subscriptionId'?: string | number;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ListenResult".
 */
export interface ListenResult {
  _meta: ListenResultMeta;
  resultType: string;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Catalogue`'s JSON-Schema
 * via the `definition` "ListenResultMeta".
 */
export interface ListenResultMeta {
  'io.modelcontextprotocol/subscriptionId': string | number;
  'io.modelcontextprotocol/serverInfo'?: Implementation5;
  [k: string]: unknown;
}
export interface Implementation5 {
  name: string;
  version: string;
  title?: string;
  description?: string;
  websiteUrl?: string;
  icons?: Icon[];
  [k: string]: unknown;
}
