import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { McpServer as ServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { loadMapping } from 'omcp-mapgen';
import { formatReport, generatedSubject } from 'omcp-mapgen/harness';
import { describe, expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { command } from '../support/command.mjs';
import { certifyBriefly } from '../support/harness.mjs';
import { cli, fixture, ROOT, run } from '../support/processes.mjs';
import { callText, connectClient, makeServer, text } from '../support/sdk.mjs';

const LOOPBACK = 'grpc://127.0.0.1:0';

async function init(proto) {
  const cwd = cleanup.project();
  const { status, stdout, stderr } = await command(
    ['init', '--name', 'acme', ...(proto ? ['--from', fixture(`protos/${proto}.proto`)] : [])],
    { cwd },
  );
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return { cwd, stdout, path: join(cwd, 'mappings/acme/mapping.yaml') };
}

describe.each([
  ['depot', 'an RPC per method', ['legacy', 'modern']],
  ['relay', 'a typed stream', ['legacy']],
  ['generic', 'a generic envelope', ['legacy', 'modern']],
  ['tunnel', 'a JSON tunnel', ['legacy', 'modern']],
])('init --from %s.proto', (proto, shape, eras) => {
  test('writes an overlay that passes the harness and carries SDK calls', async () => {
    const { stdout, path } = await init(proto);
    expect(stdout).toContain(`The service is ${shape}.`);
    const { plan, codec, transport } = await loadMapping(path);
    const binding = await transport();
    const report = await certifyBriefly(generatedSubject({ ...binding, codec }, plan, LOOPBACK));
    expect(report.passed, formatReport(report)).toBe(true);

    const { url } = cleanup.closing(await binding.serve(LOOPBACK, makeServer));
    for (const era of eras) {
      const client = cleanup.closing(await connectClient(binding.clientTransport(url), era));
      expect(client.getProtocolEra()).toBe(era);
      expect((await client.listTools()).tools[0].name).toBe('echo');
      expect(await callText(client, 'echo', { text: 'hello' })).toBe('hello');
    }
  });
});

test('the overlay points out what the proto gets wrong', async () => {
  const overlay = readFileSync((await init('depot')).path, 'utf8');
  expect(overlay).toMatch(/absent destructiveHint as true.*\n.*\n\s+destructive_hint: \{ zero: value \}/);
  expect(overlay).toMatch(/cut a list short\.\n\s+'\*\*\.nextCursor'/);
  expect(overlay).toContain('completion.total: uint32 cannot hold negatives');
  expect(overlay).toContain('ttl: { json: ttlMs }');
  expect(overlay).toContain('trace: { drop: MCP has no member for it }');
});

test.each(['legacy', 'modern'])(
  'a %s client reaches a server that needs a handshake, over a wire that has none',
  async (era) => {
    const { path } = await init('depot');
    const { listen, clientTransport } = await (await loadMapping(path)).transport();
    const onTransport = (transport) => {
      const server = new ServerV1({ name: 'v1', version: '1' });
      server.registerTool('greeted', {}, () => text(String(server.server.getClientVersion()?.name)));
      return server.connect(transport);
    };
    const { url } = cleanup.closing(await listen(LOOPBACK, onTransport));
    expect(await callText(cleanup.closing(await connectClient(clientTransport(url), era)), 'greeted')).toBe(
      'acme',
    );
  },
);

test('the starter builds, type-checks and passes its own tests in its own folder', async () => {
  const { cwd } = await init();
  expect(cli(['build'], { cwd }).status).toBe(0);
  expect(
    run(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), '--noEmit'], { cwd }).stdout,
  ).toBe('');
  const { status, stdout, stderr } = run(
    process.execPath,
    [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run'],
    { cwd },
  );
  expect(status, stdout + stderr).toBe(0);
});

test('init replaces nothing', async () => {
  const { cwd, path } = await init('tunnel');
  writeFileSync(path, 'mine');
  expect(
    (await command(['init', '--name', 'acme', '--from', fixture('protos/tunnel.proto')], { cwd })).status,
  ).toBe(2);
  expect([readFileSync(path, 'utf8'), readFileSync(join(cwd, 'package.json'), 'utf8')]).toEqual([
    'mine',
    '{ "type": "module" }',
  ]);
});

const stream = (body) =>
  `syntax = "proto3"; package odd; service Mcp { rpc Open(stream Frame) returns (stream Frame); } ${body}`;
const FAULT = 'message Fault { sint64 code = 1; string message = 2; }';
const CALL = { id: 1, method: 'tools/call', params: { name: 'a' } };
const FAILURE = { id: 1, error: { code: -32602, message: 'no such tool' } };

test.each([
  [
    'an empty id in a plain string',
    stream(
      `${FAULT} message Frame { string id = 1; string method = 2; string params = 3; string result = 4; Fault error = 5; }`,
    ),
    undefined,
    { id: '', result: {} },
  ],
  [
    'an error inside a response',
    stream(`${FAULT} message Frame { oneof kind { Request request = 1; Response response = 2; Notification notification = 3; } }
    message Request { uint64 id = 1; string method = 2; string params = 3; } message Notification { string method = 1; string params = 2; }
    message Response { uint64 id = 1; oneof outcome { string result = 2; Fault error = 3; } }`),
    'tools/call',
    FAILURE,
  ],
  ...[FAILURE, { id: 1, result: { content: [{ type: 'text', text: 'hi' }] } }].map((message) => [
    `a typed stream's ${Object.keys(message)[1]}`,
    stream(`${FAULT} message Frame { uint64 id = 1; oneof body { CallToolRequest call_tool = 2; CallToolResponse call_tool_response = 3; Fault error_response = 4; } }
      message CallToolRequest { string name = 1; } message CallToolResponse { repeated Part content = 1; }
      message Part { oneof kind { string text = 1; Image image = 2; } } message Image { bytes data = 1; string mime_type = 2; }`),
    CALL.method,
    message,
  ]),
  [
    'a required field of JSON text',
    `syntax = "proto2"; package odd; service Mcp { rpc ListTools(Query) returns (Page); }
    message Query { optional string cursor = 1; } message Page { repeated Tool tools = 1; }
    message Tool { required string name = 1; required string input_schema_json = 2; }`,
    'tools/list',
    { id: 1, result: { tools: [{ name: 'a', inputSchema: { type: 'object' } }] } },
  ],
])('init does not lose %s', async (_, proto, method, body) => {
  const cwd = cleanup.project({ 'odd.proto': proto });
  expect((await command(['init', '--name', 'acme', '--from', 'odd.proto'], { cwd })).status).toBe(0);
  expect((await command(['build'], { cwd })).status).toBe(0);
  const { codec } = await loadMapping(join(cwd, 'mappings/acme/mapping.yaml'));
  const [message, context] = [
    { jsonrpc: '2.0', ...body },
    { from: 'server', method, id: body.id },
  ];
  expect(codec.fromFrame(codec.toFrame(message, context), context)).toMatchObject(message);
});

async function initFrom(proto) {
  const cwd = cleanup.folder({ 'odd.proto': `syntax = "proto3"; ${proto}` });
  const again = () => command(['init', 'acme', '--from', 'odd.proto'], { cwd });
  const { status, stdout, stderr } = await again();
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return { cwd, stdout, again, path: join(cwd, 'acme/mappings/acme/mapping.yaml') };
}

const TOOLS = `import "google/protobuf/struct.proto"; message Query {} message Page { repeated Tool tools = 1; }
  message Tool { string name = 1; string description = 2; google.protobuf.Struct input_schema = 3; }
  message CallToolRequest { string name = 1; google.protobuf.Struct arguments = 2; } message TextContent { string text = 1; }`;
const GENERIC = 'message Ask { string id = 1; string method = 2; string params_json = 3; }';

test.each([
  [
    'an id of a type of its own',
    `service S { rpc Run(stream Any) returns (stream Any); } message ID { oneof kind { string text = 1; int64 number = 2; } } ${FAULT}
    message Any { ID typed_id = 1; string method = 2; string params = 3; string result = 4; Fault error = 5; }`,
  ],
  [
    'members with `_json`, and a flag for the id',
    `service S { rpc Run(Ask) returns (Told); } message Told { int64 id = 1; string result_json = 2; string error_json = 3; }
    message Ask { string method = 1; string params_json = 2; int64 id = 3; bool has_id = 4; }`,
  ],
  [
    'an RPC for any method beside one that only sounds like MCP',
    `service S { rpc Subscribe(Topic) returns (stream Topic); rpc Run(Ask) returns (Told); } message Topic { string name = 1; }
    ${GENERIC} ${FAULT} message Told { string id = 1; oneof result { string result_json = 2; Fault error = 3; } }`,
  ],
  [
    'a tunnel with other fields',
    'service S { rpc Run(stream JsonRpcLine) returns (stream JsonRpcLine); } message JsonRpcLine { string line = 1; string trace = 2; }',
  ],
  [
    'a result or an error in one response, and a handshake without identities',
    `${TOOLS} ${FAULT} service S { rpc Initialize(Hello) returns (Hello); rpc ListTools(Query) returns (Page); rpc CallTool(CallToolRequest) returns (Told); }
    message Hello { string protocol_version = 1; } message Told { oneof result { Done success = 1; Fault error = 2; } }
    message Done { repeated Part content = 1; } message Part { oneof kind { string text = 1; bytes image = 2; } string mime_type = 3; }`,
  ],
  [
    'a field whose type is a descriptor',
    `import "google/protobuf/descriptor.proto"; ${TOOLS} service S { rpc ListTools(Query) returns (Page); rpc CallTool(CallToolRequest) returns (Done); }
    message Done { repeated TextContent content = 1; google.protobuf.FileDescriptorSet types = 2; }`,
  ],
])('an SDK client works at once over a proto with %s', async (_, proto) => {
  const { path, stdout } = await initFrom(proto);
  expect(stdout).toMatch(/Trial with the traffic of stock SDKs: [1-9]/);
  expect((await command(['verify', path])).status).toBe(0);
  const { serve, clientTransport } = await (await loadMapping(path)).transport();
  const { url } = cleanup.closing(await serve(LOOPBACK, makeServer));
  const client = cleanup.closing(await connectClient(clientTransport(url), 'legacy'));
  expect([(await client.listTools()).tools[0].name, await callText(client, 'echo', { text: 'hi' })]).toEqual([
    'echo',
    'hi',
  ]);
});

test('each arm of the content is taken for what it is called', async () => {
  const { path } =
    await initFrom(`${TOOLS} service S { rpc CallTool(CallToolRequest) returns (Done); } message Done { repeated Part content = 1; }
    message Part { oneof kind { TextContent text = 1; ResourceLink link = 2; Document resource = 3; } }
    message ResourceLink { string type = 1; Resource resource = 2; } message Resource { string uri = 1; string name = 2; }
    message Document { string uri = 1; oneof body { string text = 2; bytes blob = 3; } }`);
  const { codec, plan } = await loadMapping(path);
  const content = [
    { type: 'resource_link', uri: 'a:b', name: 'b' },
    { type: 'resource', resource: { uri: 'a:b', text: 'hi' } },
  ];
  const context = { from: 'server', method: 'tools/call', id: 1 };
  expect(
    codec.fromFrame(codec.toFrame({ jsonrpc: '2.0', id: 1, result: { content } }, context), context).result,
  ).toEqual({ content, isError: false });
  // Without a place for `_meta`, the 2026 era cannot work.
  expect(plan.revisions).toEqual(['2025-11-25']);
});

test('init says what its trial was refused, and a second run writes what is missing', async () => {
  const { cwd, stdout, path, again } = await initFrom(
    `${TOOLS} service S { rpc ListTools(Query) returns (Count); } message Count { int32 size = 1; }`,
  );
  expect(stdout).toMatch(/These are refused:\n {2}tools\/list: \$\.result\.tools: the wire has no field/);
  const edited = `# mine\n${readFileSync(path, 'utf8')}`;
  writeFileSync(path, edited);
  rmSync(join(cwd, 'acme/package.json'));
  expect((await again()).stdout).toContain('wrote acme/package.json');
  expect(readFileSync(path, 'utf8')).toBe(edited);
});
