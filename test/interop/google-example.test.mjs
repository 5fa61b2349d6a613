import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Server } from '@modelcontextprotocol/server';
import { loadMapping } from 'omcp-mapgen';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { peerFile } from '../support/peers.mjs';
import { Cleanup, cli, ROOT } from '../support/processes.mjs';
import { connectClient } from '../support/sdk.mjs';
import { IMAGE, LOGO } from './peers/gallery.mjs';
import { grpc, plainClient, serviceOf } from './peers/plain.mjs';

// examples/google.yaml, held to what GoogleCloudPlatform/mcp-grpc-transport-py does in convert.py and errors.py.

const AUDIO = { type: 'audio', data: 'UklGRg==', mimeType: 'audio/wav' };
const inBytes = ({ data, mimeType }) => ({ data: Buffer.from(data, 'utf8'), mime_type: mimeType });
const WIRE_CONTENT = [{ image: inBytes(IMAGE) }, { audio: inBytes(AUDIO) }];
const WIRE_LOGO = { uri: LOGO.uri, mime_type: LOGO.mimeType, blob: Buffer.from(LOGO.blob, 'utf8') };

// Google's proto is the one in the npm package, less the stream, CancelTask and the fields that served them.
const OLDER = peerFile('mcp-grpc-transport/proto/model_context_protocol/mcp.proto');
const GOOGLES = readFileSync(OLDER, 'utf8')
  .replace('stream CallToolResponse', 'CallToolResponse')
  .replace(
    /^ *(rpc CancelTask|\w+ (cursor|next_cursor|task_id|log_message) =|(ProgressNotification progress|LogLevel log_level) = [34]).*/gm,
    '',
  );

const shared = new Cleanup();
let folder, wire;

beforeAll(async () => {
  folder = shared.folder({ 'mcp.proto': GOOGLES });
  copyFileSync(join(ROOT, 'examples/google.yaml'), join(folder, 'google.yaml'));
  wire = await (await loadMapping(join(folder, 'google.yaml'))).transport();
});
afterAll(() => shared.run());

/** Our client, on a plain server. Each handler takes a call, and returns its response or throws its status. */
async function ourClient(handlers, proto = join(folder, 'mcp.proto')) {
  const server = new grpc.Server();
  cleanup.add(() => server.forceShutdown());
  const methods = Object.entries(handlers).map(([rpc, handle]) => [
    rpc,
    (call, done) =>
      Promise.resolve(call)
        .then(handle)
        .then((response) => done(null, response), done),
  ]);
  server.addService(serviceOf(proto), Object.fromEntries(methods));
  const port = await promisify(server.bindAsync).call(
    server,
    '127.0.0.1:0',
    grpc.ServerCredentials.createInsecure(),
  );
  return cleanup.closing(await connectClient(wire.clientTransport(`grpc://127.0.0.1:${port}`), 'legacy'));
}

/** A way to call our server as the Python client does, with no metadata. `handle` answers every request. */
async function theirClient(handle) {
  const { url } = cleanup.closing(
    await wire.serve('grpc://127.0.0.1:0', () => {
      const server = new Server(
        { name: 'any', version: '1' },
        { capabilities: { tools: {}, resources: {} } },
      );
      for (const method of ['tools/call', 'resources/read']) server.setRequestHandler(method, handle);
      return server;
    }),
  );
  const client = cleanup.closing(plainClient(join(folder, 'mcp.proto'), new URL(url).host));
  return (rpc, request) => promisify(client[rpc]).call(client, request);
}

test('it builds without a warning', () => {
  const { status, stdout, stderr } = cli(['build', 'google.yaml'], { cwd: folder });
  expect(status, stderr).toBe(0);
  expect(stdout + stderr).not.toContain('warning');
});

test('images, audio and blobs are base64 text in bytes, both ways', async () => {
  const client = await ourClient({
    CallTool: () => ({ content: WIRE_CONTENT }),
    ReadResource: () => ({ resource: [WIRE_LOGO] }),
  });
  expect((await client.callTool({ name: 'draw' })).content).toEqual([IMAGE, AUDIO]);
  expect((await client.readResource({ uri: LOGO.uri })).contents).toEqual([LOGO]);

  const call = await theirClient(({ params }) =>
    params.uri ? { contents: [LOGO] } : { content: [IMAGE, AUDIO] },
  );
  expect((await call('CallTool', { request: { name: 'draw' } })).content).toEqual(WIRE_CONTENT);
  expect((await call('ReadResource', { uri: LOGO.uri })).resource).toEqual([WIRE_LOGO]);
});

test('calls have the headers that the proto asks for', async () => {
  const headers = [];
  const note = ({ metadata }) => {
    headers.push(...Object.entries(metadata.getMap()).filter(([key]) => key.startsWith('mcp_')));
    return {};
  };
  const client = await ourClient({ CallTool: note, ReadResource: note, GetPrompt: note, Complete: note });
  await client.callTool({ name: 'draw' });
  await client.readResource({ uri: LOGO.uri });
  await client.getPrompt({ name: 'greet' });
  await client.complete({
    ref: { type: 'ref/prompt', name: 'greet' },
    argument: { name: 'who', value: 'A' },
  });
  expect(headers).toEqual([
    ['mcp_tool', 'draw'],
    ['mcp_resource', LOGO.uri],
    ['mcp_prompt', 'greet'],
    ['mcp_resource', 'greet'],
  ]);
});

test.each([
  ['INVALID_ARGUMENT', -32602],
  ['UNIMPLEMENTED', -32601],
  ['INTERNAL', -32603],
  ['UNAVAILABLE', -32603],
  ['NOT_FOUND', -32600],
  ['DEADLINE_EXCEEDED', -32001],
  ['ABORTED', -32603],
])('the status %s arrives as %i', async (status, code) => {
  const client = await ourClient({
    ListTools: () => ({}),
    CallTool: () => Promise.reject({ code: grpc.status[status], details: 'no' }),
  });
  await client.listTools();
  await expect(client.callTool({ name: 'draw' })).rejects.toMatchObject({ code });
});

async function statusOf(code) {
  const call = await theirClient(() => Promise.reject(Object.assign(new Error('no'), { code })));
  return call('CallTool', { request: { name: 'draw' } }).catch((error) => error);
}

test.each([
  [-32700, 'INVALID_ARGUMENT'],
  [-32600, 'INVALID_ARGUMENT'],
  [-32601, 'UNIMPLEMENTED'],
  [-32602, 'INVALID_ARGUMENT'],
  [-32603, 'INTERNAL'],
  [-32021, 'INTERNAL'],
])('the code %i leaves as %s', async (code, status) => {
  expect(grpc.status[(await statusOf(code)).code]).toBe(status);
});

test('any other code leaves as INTERNAL', async () => {
  expect(grpc.status[(await statusOf(4711)).code]).toBe('INTERNAL');
});

test('the exact code leaves in the trailer mcp-error-code', async () => {
  expect((await statusOf(4711)).metadata.get('mcp-error-code')).toEqual(['4711']);
});

test('the exact code arrives in the trailer mcp-error-code', async () => {
  const metadata = grpc.Metadata.fromHttp2Headers({ 'mcp-error-code': '4711' });
  const client = await ourClient({
    CallTool: () => Promise.reject({ code: grpc.status.INTERNAL, metadata }),
  });
  await expect(client.callTool({ name: 'draw' })).rejects.toMatchObject({ code: 4711 });
});

test("a field that the peer's proto has, and ours lacks, is passed over", async () => {
  const client = await ourClient(
    { ReadResource: () => ({ common: { task_id: 't' }, resource: [WIRE_LOGO] }) },
    OLDER,
  );
  expect((await client.readResource({ uri: LOGO.uri })).contents).toEqual([LOGO]);
});

test('a list that asks for input is refused, not cut short', async () => {
  const common = { dependent_requests: { roots: { list_roots_request: {} } } };
  const client = await ourClient({ ListTools: () => ({ common }) });
  await expect(client.listTools()).rejects.toThrow('cannot ask for input');
});
