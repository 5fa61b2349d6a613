// Servers of the mappings `grpc` and `grpc-calls`, on their published protos. Each resolves to its `url` and `close`.
import { join } from 'node:path';
import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { ROOT } from '../processes.mjs';
import { answerTo, connection, failure, LIMIT, parseStrictly, utf8 } from './mcp.mjs';

function load(mapping, file) {
  const root = new protobuf.Root();
  root.resolvePath = (_, path) =>
    join(ROOT, path.startsWith('google/') ? 'node_modules/protobufjs' : `generated/${mapping}/proto`, path);
  return root.loadSync(file).resolveAll().lookup('omcp.v1');
}

const STREAM = load('grpc', 'omcp/v1/mcp.proto');
const CALLS = load('grpc-calls', 'omcp/v1/calls.proto');

const METHODS = {
  initialize: 'initialize',
  discover: 'server/discover',
  ping: 'ping',
  listTools: 'tools/list',
  listPrompts: 'prompts/list',
  getPrompt: 'prompts/get',
  listResources: 'resources/list',
  listResourceTemplates: 'resources/templates/list',
  readResource: 'resources/read',
  initialized: 'notifications/initialized',
  cancelled: 'notifications/cancelled',
};

/** Throws for what protobufjs would pass over. `level` is that of the message's JSON object. */
function checkFields(type, bytes, fault, level = 1) {
  const seen = new Set();
  for (const reader = new protobuf.Reader(bytes); reader.pos < reader.len;) {
    const tag = reader.uint32();
    const [number, wireType] = [tag >>> 3, tag & 7];
    const content = wireType === 2 ? reader.bytes() : void reader.skipType(wireType);
    const field = type.fieldsById[number];
    if (
      !field &&
      (fault === 'skips unknown fields' ||
        (number >= 1000 && number <= 9999 && fault !== "refuses a deployer's field"))
    )
      continue;
    const isMessage = field?.resolvedType instanceof protobuf.Type;
    if (!field || (wireType === 2) !== (isMessage || field.type === 'string'))
      throw new Error(`field ${number} is wrong`);
    if (seen.has(field.partOf ?? field) && !field.repeated) throw new Error(`${field.name} comes twice`);
    seen.add(field.partOf ?? field);
    if (isMessage) checkFields(field.resolvedType, content, fault, level + 1);
    else if (field.name === 'rest') parseStrictly(utf8(content), fault, level - 1);
    else if (content) utf8(content);
  }
  const isEmbedded = type.fields.embedded && type.decode(bytes).body === 'embedded';
  if (isEmbedded && seen.size > 1 && fault !== 'takes an id beside embedded')
    throw new Error('embedded is not alone');
}

function read(type, bytes, fault) {
  if (fault !== 'refuses only what protobufjs does') checkFields(type, bytes, fault);
  const fields = type.toObject(type.decode(bytes), { longs: Number, oneofs: true });
  return { ...fields, id: fields.id?.[fields.id.kind] };
}

const idField = (id) => (id === undefined ? undefined : { [typeof id === 'string' ? 'text' : 'number']: id });

function typedResult({ tools, ...others }) {
  return {
    ...others,
    tools: tools?.map(({ name, inputSchema }) => ({ name, inputSchema: JSON.stringify(inputSchema) })),
  };
}

async function serve(handlers, kind) {
  const server = new grpc.Server({ 'grpc.max_receive_message_length': kind.limit });
  const same = (bytes) => bytes;
  for (const [path, handler] of Object.entries(handlers))
    server.register(path, handler, Buffer.from, same, kind.type);
  const port = await promisify(server.bindAsync).call(
    server,
    '127.0.0.1:0',
    grpc.ServerCredentials.createInsecure(),
  );
  return { url: `grpc://127.0.0.1:${port}`, close: () => server.forceShutdown() };
}

export function streamServer(fault) {
  const { Frame } = STREAM;
  const decode = (bytes) => {
    const { id, body, ...fields } = read(Frame, bytes, fault);
    if (body === 'error' || body === 'emptyResult')
      return { id, [body === 'error' ? body : 'result']: fields[body] };
    if (body !== 'embedded') return { id, method: METHODS[body] ?? body, params: fields[body] };
    const message = parseStrictly(fields.embedded, fault);
    return fault === 'loses embedded params' && message.method ? { ...message, params: {} } : message;
  };
  const encode = (message) => {
    const { id, result, error } = message;
    if (fault === 'embeds every answer') return { embedded: JSON.stringify(message) };
    const arm = result?.tools ? 'listToolsResult' : result?.serverInfo ? 'initializeResult' : 'emptyResult';
    return error ? { id: idField(id), error } : { id: idField(id), [arm]: typedResult(result) };
  };
  const session = (call) => {
    const send = (message) =>
      call.writable && call.write(Frame.encode(Frame.fromObject(encode(message))).finish());
    const kill = () => call.emit('error', { code: grpc.status.INTERNAL });
    const peer = connection({ decode, send, kill }, fault);
    call.on('data', peer.receive).on('end', () => {
      peer.flush();
      if (fault === 'ends a half-closed call with CANCELLED')
        call.emit('error', { code: grpc.status.CANCELLED });
      else call.end();
    });
  };
  const limit = fault === 'has a gRPC limit below that on frames' ? LIMIT / 2 : 2 * LIMIT;
  return serve({ '/omcp.v1.McpService/Session': session }, { type: 'bidi', limit });
}

function requestIn(rpc, call, fault) {
  const method = METHODS[rpc[0].toLowerCase() + rpc.slice(1)];
  if (fault === 'refuses no malformed frame' && rpc === 'ListTools') {
    try {
      return requestIn(rpc, call);
    } catch {
      return { method };
    }
  }
  const { id, embedded, params } = read(CALLS[`${rpc}Request`], call.request, fault);
  if (embedded === undefined || (fault === 'ignores embedded' && method)) return { id, method, params };
  const message = parseStrictly(embedded, fault);
  if (message.method !== (method ?? message.method) && fault !== 'serves any method in any RPC')
    throw new Error('another RPC has that');
  if (typeof message.method !== 'string') throw new Error('no request');
  return message;
}

function objectionToMetadata({ method, params }, metadata, fault) {
  const said = metadata.getMap();
  const wrapped = /^=\?base64\?(.*)\?=$/.exec(said['mcp-name'])?.[1];
  if (wrapped && fault !== 'does not unwrap base64 metadata')
    said['mcp-name'] =
      fault === 'ignores base64 metadata' ? undefined : Buffer.from(wrapped, 'base64').toString();
  if ((said['mcp-method'] ?? method) !== method || (said['mcp-name'] ?? params?.uri) !== params?.uri)
    return -32020;
  return (said['mcp-protocol-version'] ?? '') > '2026-07-28' ? -32022 : undefined;
}

export function callsServer(fault) {
  const handler = (rpc) => (call) => {
    const Response = CALLS[`${rpc}Response`];
    const end = (name) => call.emit('error', { code: grpc.status[name], details: name });
    const send = ({ id, result, error }) => {
      const fields = {
        id: idField(fault === 'answers with the id 424242' ? 424242 : id),
        error,
        result: result && typedResult(result),
      };
      call.write(Response.encode(Response.fromObject(fields)).finish());
    };
    let request;
    try {
      request = requestIn(rpc, call, fault);
    } catch {
      return end(fault === 'lets its handler crash at a bad frame' ? 'UNKNOWN' : 'INVALID_ARGUMENT');
    }
    if (rpc === 'Other' && request.id === undefined)
      return fault === 'fails a notification' ? end('INTERNAL') : call.end();
    if (rpc === 'Other')
      return end(fault === 'gives an unknown method NOT_FOUND' ? 'NOT_FOUND' : 'UNIMPLEMENTED');
    const objection = fault !== 'ignores metadata' && objectionToMetadata(request, call.metadata, fault);
    const answer = objection
      ? failure(request.id, objection, 'the metadata is wrong')
      : answerTo(request, fault);
    if (answer.error?.code === -32002 && fault === 'gives a missing resource UNAVAILABLE')
      return end('UNAVAILABLE');
    send(answer);
    if (rpc === 'Ping' && fault === 'answers twice') send(answer);
    call.end();
  };
  const rpcs = ['Initialize', 'Ping', 'ListTools', 'ReadResource', 'Other'];
  const handlers = Object.fromEntries(rpcs.map((rpc) => [`/omcp.v1.McpCallService/${rpc}`, handler(rpc)]));
  return serve(handlers, { type: 'serverStream', limit: fault === 'has no limit on size' ? -1 : LIMIT });
}
