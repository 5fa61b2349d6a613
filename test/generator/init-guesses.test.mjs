import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { loadMapping } from 'omcp-mapgen';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { cleanup } from '../support/cleanup.mjs';
import { command } from '../support/command.mjs';
import { ROOT, run } from '../support/processes.mjs';

async function tryInit(proto, { args = [], files = {} } = {}) {
  const text = `syntax = "proto3"; import "google/protobuf/struct.proto"; ${proto}`;
  const cwd = cleanup.folder({ 'odd.proto': text, ...files });
  return { cwd, ...(await command(['init', '--name', 'odd', '--from', 'odd.proto', ...args], { cwd })) };
}

async function draft(proto, options) {
  const { cwd, status, stdout, stderr } = await tryInit(proto, options);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const path = join(cwd, 'mappings/odd/mapping.yaml');
  const text = readFileSync(path, 'utf8');
  return { cwd, path, stdout, text, mapping: parse(text) };
}

const section = (stdout, heading) => stdout.split('\n\n').find((each) => each.startsWith(heading));

const toolsWith = (tool = '', more = '') => `
  service Mcp { rpc ListTools(Query) returns (Page); rpc CallTool(Call) returns (Done); ${more} }
  message Query {} message Page { repeated Tool tools = 1; } message TextContent { string text = 1; }
  message Tool { string name = 1; google.protobuf.Struct input_schema = 2; ${tool} }
  message Call { string name = 1; google.protobuf.Struct arguments = 2; } message Done { repeated TextContent content = 1; }`;

test('a draft drops what a call can do without, refuses the rest, and prints both', async () => {
  const { path, stdout } = await draft(toolsWith('google.protobuf.Struct output_schema = 3;'));
  expect(section(stdout, 'Dropped')).toMatch(/Tool: .*title.*execution.*icons/);
  expect(section(stdout, 'Refused')).toMatch(/CallToolResult: isError[^]*nextCursor/);

  const { listen, clientTransport } = await (await loadMapping(path)).transport();
  const listener = await listen('grpc://127.0.0.1:0', (transport) => {
    const server = new McpServer({ name: 'v1', version: '1' }, { instructions: 'Ask.' });
    const described = { title: 'Tide', outputSchema: { height: z.number() } };
    server.registerTool('tide', described, () => ({ content: [], structuredContent: { height: 2 } }));
    server.registerTool('fail', {}, () => ({ content: [], isError: true }));
    return server.connect(transport);
  });
  const client = cleanup.closing(new Client({ name: 'c', version: '1' }));
  await client.connect(clientTransport(cleanup.closing(listener).url));
  // With an output schema and no structured content, the client would reject the call.
  expect(Object.keys((await client.listTools()).tools[0]).sort()).toEqual(['inputSchema', 'name']);
  expect((await client.callTool({ name: 'tide' })).content).toEqual([{ type: 'text', text: '{"height":2}' }]);
  await expect(client.callTool({ name: 'fail' })).rejects.toThrow('$.result.isError');
});

test.each([
  [
    'a negation',
    'Hints annotations = 3; message Hints { bool non_destructive_hint = 1; }',
    'Hints',
    'non_destructive_hint',
  ],
  ['another word', 'string title_pattern = 3;', 'Tool', 'title_pattern'],
  ['a missing word', 'Hints annotations = 3; message Hints { bool open = 1; }', 'Hints', 'open'],
])('no guess reaches across %s', async (_, fields, message, field) => {
  expect(Object.keys((await draft(toolsWith(fields))).mapping.messages[message].fields[field])).toEqual([
    'drop',
  ]);
});

test('GetTool is not a list, a map is no capability, and a stream of events is no subscription', async () => {
  const { mapping } = await draft(`
    service Mcp {
      rpc GetTool(Query) returns (Tool); rpc ListTools(Query) returns (Page);
      rpc Initialize(Query) returns (Hello); rpc Subscribe(Topics) returns (stream Event);
    }
    message Query {} message Page { repeated Tool tools = 1; } message Tool { string name = 1; }
    message Hello { map<string, string> capabilities = 1; } message Topics { repeated string topics = 1; }
    message Event { oneof kind { Query tool_list_changed = 1; } }`);
  expect(mapping.methods['tools/list']).toEqual({ rpc: 'ListTools' });
  expect(mapping.messages.Hello.fields.capabilities).toHaveProperty('drop');
  expect(mapping.methods['resources/subscribe']).toHaveProperty('refuse');
  expect(mapping.binding['grpc-calls'].notifications).toBe('Subscribe');
});

test('each guess and each field of bytes is marked in the mapping, and printed', async () => {
  const { text, stdout } = await draft(`
    service Mcp { rpc RunTool(Call) returns (Done); } message Call { string tool_name = 1; string args_json = 2; }
    message Done { repeated ImageContent content = 1; } message ImageContent { bytes data = 1; string mime_type = 2; }`);
  for (const [said, rule] of [
    ['RunTool is tools/call', 'tools/call'],
    ['Call.tool_name carries `name`', 'tool_name'],
    ['Call.args_json carries `arguments`', 'args_json'],
    ['do peers put bytes in ImageContent.data, or base64 text', 'data'],
  ]) {
    expect(stdout).toContain(said);
    expect(text).toMatch(new RegExp(`# (Guess|Question): ${said}.*\\n +${rule}:`));
  }
});

test.each([
  [
    'a forecast',
    'service Weather { rpc GetForecast(Place) returns (Place); } message Place { string city = 1; }',
  ],
  [
    'a chat',
    'service Chat { rpc Talk(stream Line) returns (stream Line); } message Line { string message = 1; }',
  ],
  [
    'a queue',
    'service Queue { rpc Exchange(stream A) returns (stream A); } message A { string topic = 1; bytes payload = 2; }',
  ],
  [
    'an HTTP proxy',
    'service Web { rpc Do(A) returns (A); } message A { string method = 1; string url = 2; string params = 3; }',
  ],
  [
    'a catalogue that lists tools',
    `service Shop { rpc ListTools(A) returns (A); rpc Buy(A) returns (A); rpc Return(A) returns (A); } message A {}`,
  ],
  [
    'a stream that only pings',
    'service Link { rpc Open(stream A) returns (stream A); } message A { Ping ping = 1; } message Ping {}',
  ],
])('%s is refused, as it is not MCP', async (_, proto) => {
  const { status, stderr, stdout } = await tryInit(proto);
  expect([status, stdout]).toEqual([1, '']);
  expect(stderr).toMatch(/the service \w+ is not MCP: .*CallTool.*JSON-RPC/);
});

test('a service that the author names is taken for a tunnel', async () => {
  const chat =
    'service Chat { rpc Talk(stream Line) returns (stream Line); } message Line { string message = 1; }';
  expect((await draft(chat, { args: ['--service', 'Chat'] })).stdout).toContain(
    'The service is a JSON tunnel.',
  );
});

test.each([
  ['Tool', ''],
  ['One', 'message One { Tool tool = 1; }'],
])('a stream of %s is a list with one item in each message', async (type, message) => {
  const { mapping, stdout } =
    await draft(`service Mcp { rpc ListTools(Query) returns (stream ${type}); } ${message}
    message Query {} message Tool { string name = 1; string input_schema = 2; }`);
  expect(mapping.methods['tools/list']).toEqual({ rpc: 'ListTools', each: 'tools', join: 'append' });
  expect(stdout).toContain('2 of 2 messages went through');
});

test('a recording adds its revision, and settles what MCP does not define, except in a request', async () => {
  const lines = [
    ['client', { id: 0, method: 'initialize', params: { protocolVersion: '2025-03-26' } }],
    ['server', { id: 0, result: { protocolVersion: '2025-03-26' } }],
    ['client', { id: 1, method: 'tools/call', params: { name: 'a' } }],
    ['server', { id: 1, result: { content: [{ type: 'text', text: 'a', colour: 'red' }] } }],
    ['client', { id: 2, method: 'tools/call', params: { name: 'a', dryRun: true } }],
  ].map(([from, message]) => JSON.stringify({ from, message: { jsonrpc: '2.0', ...message } }));
  const files = { 'my traffic.jsonl': `\uFEFF${lines.join('\r\n')}\r\n\r\n` };
  const { mapping, stdout } = await draft(toolsWith(), { args: ['--recording', 'my traffic.jsonl'], files });
  expect(mapping.mcp).toEqual(['2025-03-26', '2025-11-25']);
  expect(section(stdout, 'Guesses')).toContain('`colour` in TextContent');
  expect(section(stdout, 'Trial with my traffic')).toMatch(/2 of 3 messages[^]*\$\.params\.dryRun/);
});

test('a bad recording is named by its line, and nothing is written', async () => {
  const { status, stdout, stderr } = await tryInit(toolsWith(), {
    args: ['--recording', 'a.jsonl'],
    files: { 'a.jsonl': '\n{}' },
  });
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toContain('a.jsonl:2: ');
});

test("the trial's traffic is what the installed SDKs say", () => {
  const folder = cleanup.folder();
  expect(run(process.execPath, [join(ROOT, 'scripts/record-traffic.mjs'), folder]).stderr).toBe('');
  for (const file of ['2025-11-25.jsonl', '2026-07-28.jsonl'])
    expect(readFileSync(join(ROOT, 'spec/traffic', file), 'utf8')).toBe(
      readFileSync(join(folder, file), 'utf8'),
    );
});

test('an empty recording is not taken for one that passes', async () => {
  const { status, stderr } = await tryInit(toolsWith(), {
    args: ['--recording', 'a.jsonl'],
    files: { 'a.jsonl': '' },
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining('a.jsonl is empty')]);
});
