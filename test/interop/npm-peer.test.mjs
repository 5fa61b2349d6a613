import { join } from 'node:path';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { peerBin, peerFile } from '../support/peers.mjs';
import { Cleanup } from '../support/processes.mjs';
import { callText, connectClient, text } from '../support/sdk.mjs';
import { draft } from './peers/draft.mjs';
import { IMAGE, LOGO, makeGallery, makeGalleryV1, NOTE, PNG, TOOLS } from './peers/gallery.mjs';
import { grpc, plainClient } from './peers/plain.mjs';

// The npm package mcp-grpc-transport, against unedited drafts of its two protos.

const TUNNEL = peerFile('mcp-grpc-transport/proto/mcp/transport/v1/mcp.proto');
const TYPED = peerFile('mcp-grpc-transport/proto/model_context_protocol/mcp.proto');
const theirs = await import(peerFile('mcp-grpc-transport/dist/index.js'));

const shared = new Cleanup();
let theirAddress;

beforeAll(async () => {
  vi.stubEnv('ENABLE_GRPC', '1');
  const server = await theirs.maybeStartGrpcMcpServer({
    createMcpServer: makeGalleryV1,
    bindAddress: '127.0.0.1:0',
  });
  shared.add(server.shutdown);
  theirAddress = server.address;
});
afterAll(() => shared.run());

const plain = (proto, address) => cleanup.closing(plainClient(proto, address));

const ourAddress = async ({ serve }) =>
  new URL(shared.closing(await serve('grpc://127.0.0.1:0', makeGallery)).url).host;

/** What must work on both protos, through an SDK v2 client. */
async function checkGallery(client, codeOfMissing) {
  expect(await callText(client, 'echo', { text: 'é' })).toBe('é');
  const progress = [];
  expect(await callText(client, 'count', {}, { onprogress: (step) => progress.push(step) })).toBe('counted');
  expect(progress).toEqual([1, 2].map((step) => ({ progress: step, total: 2 })));
  expect((await client.callTool({ name: 'draw' })).content).toEqual([IMAGE]);
  expect(await client.callTool({ name: 'fail' })).toMatchObject({ ...text('out of ink'), isError: true });
  expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual([NOTE.uri, LOGO.uri]);
  for (const contents of [NOTE, LOGO])
    expect((await client.readResource({ uri: contents.uri })).contents).toEqual([contents]);
  await expect(client.readResource({ uri: 'memo://none' })).rejects.toMatchObject({
    code: codeOfMissing,
    message: expect.stringContaining('memo://none'),
  });
}

describe('the tunnel', () => {
  let wire, address;
  beforeAll(async () => {
    wire = await draft(shared, TUNNEL);
    address = await ourAddress(wire);
  });

  async function checkAll(transport, era) {
    const client = cleanup.closing(await connectClient(transport, era));
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(TOOLS);
    const { structuredContent } = await client.callTool({ name: 'add', arguments: { terms: [1, 2.5] } });
    expect(structuredContent).toEqual({ sum: 3.5 });
    await checkGallery(client, -32602);
  }

  test.each(['legacy', 'modern'])('our %s client works with their server', (era) =>
    checkAll(wire.clientTransport(`grpc://${theirAddress}`), era),
  );

  // The package has no client for the tunnel, but its transport class takes either end of a stream.
  test.each(['legacy', 'modern'])('their transport, under a %s client, works with our server', (era) =>
    checkAll(
      new theirs.GrpcMcpSessionTransport(
        Object.assign(plain(TUNNEL, address).Session(), {
          metadata: new grpc.Metadata(),
          getHost: () => address,
          getPath: () => '',
        }),
      ),
      era,
    ),
  );
});

describe('the typed proto', () => {
  let wire, address;
  beforeAll(async () => {
    wire = await draft(shared, TYPED);
    address = await ourAddress(wire);
  });

  const metadata = grpc.Metadata.fromHttp2Headers({ 'mcp-protocol-version': '2025-11-25' });
  const unary = (target, rpc, request = {}) =>
    new Promise((resolve, reject) =>
      plain(TYPED, target)[rpc](request, metadata, (error, response) =>
        error ? reject(error) : resolve(response),
      ),
    );
  const theirCall = (target, toolName, args = {}) =>
    theirs.callToolServerStreamingGrpc({ address: target, toolName, arguments: args });
  const ourClient = async (era, options) =>
    cleanup.closing(await connectClient(wire.clientTransport(`grpc://${theirAddress}`, options), era));

  test.each([
    ['legacy', -32002],
    ['modern', -32602],
  ])('our %s client works with their server', async (era, codeOfMissing) =>
    checkGallery(await ourClient(era), codeOfMissing),
  );

  test('their client calls the tools of our server', async () => {
    expect(theirs.lastNonEmptyCallToolText(await theirCall(address, 'echo', { text: 'é' }))).toBe('é');
    expect(await theirCall(address, 'add', { terms: [1, 2.5] })).toMatchObject([
      { structured_content: { fields: { sum: { numberValue: 3.5 } } } },
    ]);
    expect(await theirCall(address, 'draw')).toMatchObject([
      { content: [{ image: { data: PNG, mime_type: 'image/png' } }] },
    ]);
    expect(await theirCall(address, 'fail')).toMatchObject([{ is_error: true }]);
    await expect(theirCall(address, 'none')).rejects.toMatchObject({ code: grpc.status.INVALID_ARGUMENT });
  });

  test('a plain client gets tools, progress, logs and resources from our server', async () => {
    const { tools } = await unary(address, 'ListTools');
    expect(tools.map(({ name }) => name)).toEqual(TOOLS);
    expect(tools[0].input_schema.fields.type).toEqual({ stringValue: 'object' });

    const request = { common: { progress: { progress_token: '7' } }, request: { name: 'count' } };
    expect(await plain(TYPED, address).CallTool(request, metadata).toArray()).toMatchObject([
      { common: { progress: { progress_token: '7', progress: 1, total: 2 } } },
      { common: { progress: { progress_token: '7', progress: 2, total: 2 } } },
      { common: { log_message: { log_level: 'LOG_LEVEL_INFO', data: { stringValue: 'counting' } } } },
      { content: [{ text: { text: 'counted' } }] },
    ]);

    const read = async (uri) => (await unary(address, 'ReadResource', { uri })).resource;
    expect(await read(NOTE.uri)).toEqual([{ uri: NOTE.uri, mime_type: 'text/plain', text: 'a note' }]);
    expect(await read(LOGO.uri)).toEqual([{ uri: LOGO.uri, mime_type: 'image/png', blob: PNG }]);
    await expect(read('memo://none')).rejects.toMatchObject({
      details: expect.stringContaining('memo://none'),
    });
  });

  test('a progress token that is not a number comes back as it was sent', async () => {
    const request = { common: { progress: { progress_token: 'job-1' } }, request: { name: 'count' } };
    const [first] = await plain(TYPED, address).CallTool(request, metadata).toArray();
    expect(first.common.progress.progress_token).toBe('job-1');
  });

  // They spell the arms of a Value as `string_value`, where protobufjs expects `stringValue` and so writes nothing.
  describe('their server sends every google.protobuf.Value empty', () => {
    test('so its tools cannot be listed', async () => {
      const { tools } = await unary(theirAddress, 'ListTools');
      expect(tools[0].input_schema.fields.type).toEqual({});
      await expect((await ourClient('legacy')).listTools()).rejects.toThrow(
        /no kind, in .*Tool\.input_schema/,
      );
    });

    test('so structured content is lost', async () => {
      const call = { name: 'add', arguments: { terms: [1, 2.5] } };
      const frames = await theirCall(theirAddress, call.name, call.arguments);
      expect(frames.at(-1).structured_content).toEqual({ fields: { sum: {} } });
      await expect((await ourClient('legacy')).callTool(call)).rejects.toThrow(
        /no kind, in .*structured_content/,
      );
    });

    test('so a log entry is lost, but not the result beside it', async () => {
      const last = (await theirCall(theirAddress, 'count')).at(-1);
      expect([last.common.log_message.data, last.content[0].text.text]).toEqual([{}, 'counted']);
      const reasons = [];
      const client = await ourClient('legacy', { onLoss: ({ reason }) => reasons.push(reason) });
      expect(await callText(client, 'count')).toBe('counted');
      expect(reasons).toContainEqual(expect.stringContaining('notification is malformed'));
    });
  });

  test('their server sends the messages of a prompt with no role and no text', async () => {
    const { messages } = await unary(theirAddress, 'GetPrompt', { name: 'greet' });
    expect(messages).toEqual([{}]);
    await expect((await ourClient('legacy')).getPrompt({ name: 'greet' })).rejects.toThrow(/role/);
  });

  test.each([
    [
      'everything',
      () => [
        ['echo', { message: 'ü' }],
        ['get-tiny-image', {}],
        ['get-structured-content', { location: 'Chicago' }],
        ['get-resource-links', { count: 2 }],
        ['get-sum', { a: 'x' }],
      ],
    ],
    [
      'filesystem',
      (folder) => [
        ['write_file', { path: join(folder, 'a.txt'), content: 'é\r\n' }],
        ['read_text_file', { path: join(folder, 'a.txt') }],
        ['read_text_file', { path: join(folder, 'none') }],
      ],
    ],
  ])('a stock client gets the same from server-%s through two proxies', async (name, callsIn) => {
    const folder = cleanup.folder({}, 'omcp-');
    const args = [peerBin(`mcp-server-${name}`), ...(name === 'filesystem' ? [folder] : [])];
    async function observe(transport) {
      const client = cleanup.closing(new ClientV1({ name: 'stock', version: '1.0.0' }));
      await client.connect(transport);
      const { tools } = await client.listTools();
      const seen = [tools.map((tool) => [tool.name, tool.description, tool.inputSchema, tool.outputSchema])];
      for (const [tool, input] of callsIn(folder))
        seen.push(await client.callTool({ name: tool, arguments: input }));
      return seen;
    }
    const listen = ['--listen', 'grpc://127.0.0.1:0', '--listen-mapping', wire.mapping];
    const inner = await cleanup.proxy([...listen, '--', process.execPath, ...args]);
    const connect = ['--connect', inner.url, '--connect-mapping', wire.mapping];
    const outer = await cleanup.proxy(['--listen', 'http://127.0.0.1:0/mcp', ...connect]);
    expect(await observe(new StreamableHTTPClientTransport(new URL(outer.url)))).toEqual(
      await observe(new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' })),
    );
  });
});
