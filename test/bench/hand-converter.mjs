// What a careful engineer would write on protobufjs for the `grpc` wire: a function each way for each message. It
// checks nothing and keeps no unknown member, so it does less than the generated codec.
import { loadReflection } from '../support/reflection.mjs';

const Frame = loadReflection('grpc', 'omcp/v1/mcp.proto', false).lookupType('omcp.v1.Frame');

const PREFIX = 'io.modelcontextprotocol/';
const [VERSION, CLIENT_INFO, CAPABILITIES, SERVER_INFO] = [
  'protocolVersion',
  'clientInfo',
  'clientCapabilities',
  'serverInfo',
].map((name) => PREFIX + name);
const ROLES = [undefined, 'user', 'assistant'];
const LEVELS = [undefined, 'debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];
const SCOPES = [undefined, 'private', 'public'];
const SUPPORT = [undefined, 'forbidden', 'optional', 'required'];

const json = (value) => (value === undefined ? undefined : JSON.stringify(value));
const parsed = (text) => (text ? JSON.parse(text) : undefined);
const numbered = (names, name) => (name === undefined ? undefined : names.indexOf(name));
const some = (value) => value ?? undefined;

const toId = (id) => (id === undefined ? undefined : typeof id === 'number' ? { number: id } : { text: id });
const fromId = (id) => (id ? (id.text && id.kind === 'text' ? id.text : Number(id.number)) : undefined);
const fromInfo = (info) =>
  info ? { name: info.name, version: info.version, title: some(info.title) } : undefined;

const toCapabilities = (c) =>
  c && {
    roots: c.roots,
    sampling: c.sampling && {},
    elicitation: c.elicitation && { form: json(c.elicitation.form) },
  };
const fromCapabilities = (c) =>
  c
    ? {
        roots: c.roots ? {} : undefined,
        sampling: c.sampling ? {} : undefined,
        elicitation: c.elicitation ? { form: parsed(c.elicitation.form) } : undefined,
      }
    : undefined;

const toRequestMeta = (m) =>
  m && {
    progressToken: toId(m.progressToken),
    protocolVersion: m[VERSION],
    clientInfo: m[CLIENT_INFO],
    clientCapabilities: toCapabilities(m[CAPABILITIES]),
  };
const fromRequestMeta = (m) =>
  m
    ? {
        progressToken: fromId(m.progressToken),
        [VERSION]: some(m.protocolVersion),
        [CLIENT_INFO]: fromInfo(m.clientInfo),
        [CAPABILITIES]: fromCapabilities(m.clientCapabilities),
      }
    : undefined;

function toResult(wire, result) {
  if (result.resultType) wire.resultType = 1;
  if (result._meta) wire.meta = { serverInfo: result._meta[SERVER_INFO] };
  if (result.cacheScope)
    Object.assign(wire, { ttlMs: result.ttlMs, cacheScope: SCOPES.indexOf(result.cacheScope) });
  return wire;
}

function fromResult(result, wire) {
  if (wire.resultType) result.resultType = 'complete';
  if (wire.meta) result._meta = { [SERVER_INFO]: fromInfo(wire.meta.serverInfo) };
  if (wire.cacheScope)
    Object.assign(result, { ttlMs: Number(wire.ttlMs), cacheScope: SCOPES[wire.cacheScope] });
  return result;
}

const toAnnotations = (a) =>
  a && {
    audience: a.audience?.map((role) => ROLES.indexOf(role)),
    priority: a.priority,
    lastModified: a.lastModified,
  };
const fromAnnotations = (a) =>
  a
    ? {
        audience: a.audience.map((role) => ROLES[role]),
        priority: some(a.priority),
        lastModified: some(a.lastModified),
      }
    : undefined;

const toContents = (c) => ({
  uri: c.uri,
  mimeType: c.mimeType,
  text: c.text,
  blob: c.blob === undefined ? undefined : Buffer.from(c.blob, 'base64'),
});
const fromContents = (c) =>
  c.body === 'blob'
    ? { uri: c.uri, mimeType: some(c.mimeType), blob: c.blob.toString('base64') }
    : { uri: c.uri, mimeType: some(c.mimeType), text: c.text };

const toResource = (r) => ({
  uri: r.uri,
  name: r.name,
  title: r.title,
  description: r.description,
  mimeType: r.mimeType,
});
const fromResource = (r) => ({
  uri: r.uri,
  name: r.name,
  title: some(r.title),
  description: some(r.description),
  mimeType: some(r.mimeType),
});

function toBlock(block) {
  const annotations = toAnnotations(block.annotations);
  if (block.type === 'text') return { text: { text: block.text, annotations } };
  if (block.type === 'resource') return { resource: { resource: toContents(block.resource), annotations } };
  if (block.type === 'resource_link') return { resourceLink: toResource(block) };
  return { [block.type]: { data: Buffer.from(block.data, 'base64'), mimeType: block.mimeType, annotations } };
}

function fromBlock({ text, resource, resourceLink, image, audio }) {
  if (text) return { type: 'text', text: text.text, annotations: fromAnnotations(text.annotations) };
  if (resource)
    return {
      type: 'resource',
      resource: fromContents(resource.resource),
      annotations: fromAnnotations(resource.annotations),
    };
  if (resourceLink) return Object.assign(fromResource(resourceLink), { type: 'resource_link' });
  const media = image ?? audio;
  return {
    type: image ? 'image' : 'audio',
    data: media.data.toString('base64'),
    mimeType: media.mimeType,
    annotations: fromAnnotations(media.annotations),
  };
}

const toTool = (t) => ({
  name: t.name,
  title: t.title,
  description: t.description,
  inputSchema: json(t.inputSchema),
  outputSchema: json(t.outputSchema),
  annotations: t.annotations,
  execution: t.execution && { taskSupport: numbered(SUPPORT, t.execution.taskSupport) },
});

const fromHints = (a) => ({
  readOnlyHint: some(a.readOnlyHint),
  destructiveHint: some(a.destructiveHint),
  idempotentHint: some(a.idempotentHint),
  openWorldHint: some(a.openWorldHint),
});

const fromTool = (t) => ({
  name: t.name,
  title: some(t.title),
  description: some(t.description),
  inputSchema: parsed(t.inputSchema),
  outputSchema: parsed(t.outputSchema),
  annotations: t.annotations ? fromHints(t.annotations) : undefined,
  execution: t.execution ? { taskSupport: SUPPORT[t.execution.taskSupport] } : undefined,
});

const paginated = [
  (p = {}) => ({ cursor: p.cursor, meta: toRequestMeta(p._meta) }),
  (p) => (p.cursor || p.meta ? { cursor: some(p.cursor), _meta: fromRequestMeta(p.meta) } : undefined),
];
const byUri = [
  (p) => ({ uri: p.uri, meta: toRequestMeta(p._meta) }),
  (p) => ({ uri: p.uri, _meta: fromRequestMeta(p.meta) }),
];
const bare = [() => ({}), () => undefined];

/** By method: the field, and the function each way. */
const CALLS = {
  'tools/call': [
    'callTool',
    (p) => ({ name: p.name, arguments: json(p.arguments), meta: toRequestMeta(p._meta) }),
    (p) => ({ name: p.name, arguments: parsed(p.arguments), _meta: fromRequestMeta(p.meta) }),
  ],
  'prompts/get': [
    'getPrompt',
    (p) => ({ name: p.name, arguments: p.arguments, meta: toRequestMeta(p._meta) }),
    (p) => ({ name: p.name, arguments: p.arguments, _meta: fromRequestMeta(p.meta) }),
  ],
  'tools/list': ['listTools', ...paginated],
  'prompts/list': ['listPrompts', ...paginated],
  'resources/list': ['listResources', ...paginated],
  'resources/read': ['readResource', ...byUri],
  'resources/subscribe': ['subscribe', ...byUri],
  ping: ['ping', ...bare],
  'notifications/initialized': ['initialized', ...bare],
  'notifications/tools/list_changed': ['toolsChanged', ...bare],
  'notifications/resources/list_changed': ['resourcesChanged', ...bare],
  'notifications/resources/updated': ['resourceUpdated', (p) => ({ uri: p.uri }), (p) => ({ uri: p.uri })],
  'notifications/message': [
    'log',
    (p) => ({ level: numbered(LEVELS, p.level), logger: p.logger, data: json(p.data) }),
    (p) => ({ level: LEVELS[p.level], logger: some(p.logger), data: parsed(p.data) }),
  ],
  'notifications/progress': [
    'progress',
    (p) => ({
      progressToken: toId(p.progressToken),
      progress: p.progress,
      total: p.total,
      message: p.message,
    }),
    (p) => ({
      progressToken: fromId(p.progressToken),
      progress: p.progress,
      total: some(p.total),
      message: some(p.message),
    }),
  ],
};

const RESULTS = {
  'tools/call': [
    'callToolResult',
    (r) =>
      toResult(
        { content: r.content.map(toBlock), structuredContent: json(r.structuredContent), isError: r.isError },
        r,
      ),
    (r) =>
      fromResult(
        {
          content: r.content.map(fromBlock),
          structuredContent: parsed(r.structuredContent),
          isError: some(r.isError),
        },
        r,
      ),
  ],
  'tools/list': [
    'listToolsResult',
    (r) => toResult({ tools: r.tools.map(toTool) }, r),
    (r) => fromResult({ tools: r.tools.map(fromTool) }, r),
  ],
  'resources/read': [
    'readResourceResult',
    (r) => toResult({ contents: r.contents.map(toContents) }, r),
    (r) => fromResult({ contents: r.contents.map(fromContents) }, r),
  ],
  'resources/list': [
    'listResourcesResult',
    (r) => toResult({ resources: r.resources.map(toResource) }, r),
    (r) => fromResult({ resources: r.resources.map(fromResource) }, r),
  ],
  ping: ['emptyResult', () => ({}), () => ({})],
};

const BY_FIELD = new Map([
  ...Object.entries(CALLS).map(([method, [field, , from]]) => [
    field,
    (id, body) => ({ jsonrpc: '2.0', id, method, params: from(body) }),
  ]),
  ...Object.values(RESULTS).map(([field, , from]) => [
    field,
    (id, body) => ({ jsonrpc: '2.0', id, result: from(body) }),
  ]),
  [
    'error',
    (id, { code, message, data }) => ({
      jsonrpc: '2.0',
      id,
      error: { code: Number(code), message, data: parsed(data) },
    }),
  ],
]);

export const handCodec = {
  encode({ id, method, params, result, error }, context) {
    if (error)
      return Frame.encode({
        id: toId(id),
        error: { code: error.code, message: error.message, data: json(error.data) },
      }).finish();
    const [field, to] = method ? CALLS[method] : RESULTS[context.method];
    return Frame.encode({ id: toId(id), [field]: to(method ? params : result) }).finish();
  },
  decode(bytes) {
    const frame = Frame.decode(bytes);
    const field = frame.body;
    return BY_FIELD.get(field)(fromId(frame.id), frame[field]);
  },
};
