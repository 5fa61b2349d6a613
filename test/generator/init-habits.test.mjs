import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { formatReport, generatedSubject } from 'omcp-mapgen/harness';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { command } from '../support/command.mjs';
import { certifyBriefly } from '../support/harness.mjs';
import { plainServer, streaming } from '../support/plain-grpc.mjs';
import { until } from '../support/processes.mjs';
import { request, watch } from '../support/wires.mjs';

// An unedited draft against a plain server, for each way in which protos answer a call.

async function drafted(proto, handlers) {
  const cwd = cleanup.folder({ 'odd.proto': proto });
  const { status, stdout, stderr } = await command(['init', '--name', 'odd', '--from', 'odd.proto'], { cwd });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const loaded = await loadMapping(join(cwd, 'mappings/odd/mapping.yaml'));
  const binding = await loaded.transport();
  const seen = await watch(cleanup.closing(binding.clientTransport(await plainServer(proto, handlers))));
  return { ...loaded, ...seen, binding, stdout };
}

const calling = (response, messages, more = '') => `syntax = "proto3";
  service Mcp { rpc CallTool(Call) returns (${response}); ${more} }
  message Call { string name = 1; string arguments = 2; } message Content { string type = 1; string text = 2; } ${messages}`;
const block = (text) => ({ type: 'text', text });
const ok = (...texts) => ({ result: { content: texts.map(block), isError: false } });
const failed = (...texts) => ({ result: { content: texts.map(block), isError: true } });
const error = (code, message) => ({ error: { code, message } });

test.each([
  [
    'one block and no list',
    'Done',
    'message Done { Content content = 1; }',
    [[{ content: block('a') }, [ok('a')]]],
  ],
  [
    'a flag of success in each part',
    'stream Done',
    'message Done { string output = 1; bool success = 2; }',
    [
      [[{ output: 'a' }, { output: 'b', success: true }], [ok('a', 'b')]],
      [[{ output: 'a', success: true }, { output: 'b' }], [failed('a', 'b')]],
      [[{ output: 'a', success: true }, { success: false }], [failed('a')]],
    ],
  ],
  [
    'its failure among other metadata',
    'Done',
    'message Done { repeated Content content = 1; Metadata metadata = 2; } message Metadata { bool is_error = 1; string error_message = 2; int32 duration_ms = 3; }',
    [
      [{ content: [block('a')], metadata: { duration_ms: 3 } }, [{ result: { content: [block('a')] } }]],
      [{ content: [block('a')], metadata: { is_error: true, error_message: 'full' } }, [failed('a', 'full')]],
    ],
  ],
  [
    'a success or a failure',
    'Done',
    'message Done { oneof outcome { Success success = 1; Failure failure = 2; } } message Success { repeated Content content = 1; } message Failure { string message = 1; }',
    [
      [{ success: { content: [block('a')] } }, [ok('a')]],
      [{ failure: {} }, [error(-32603, '')]],
    ],
  ],
  [
    'a code in a header',
    'Done',
    'message Done { Header header = 1; repeated Content content = 2; } message Header { int32 code = 1; string msg = 2; string trace_id = 3; }',
    [
      [{ header: { msg: 'ok', trace_id: 't' }, content: [block('a')] }, [ok('a')]],
      [{ header: { code: 7, msg: 'no' } }, [error(7, 'no')]],
    ],
  ],
  [
    'an enum for its status',
    'Done',
    'enum Status { UNSET = 0; OK = 1; FAILED = 2; } message Done { Status status = 1; string content = 2; }',
    [
      [{ status: 'OK', content: 'a' }, [ok('a')]],
      [{ status: 'FAILED', content: 'a' }, [error(-32603, expect.stringContaining('Done does not say'))]],
    ],
  ],
  [
    'events in words of its own',
    'stream Event',
    `message Event { oneof kind { Progress progress = 1; LogEntry log = 2; Done partial_result = 3; Done result = 4; } }
    message Done { repeated Content content = 1; } message Progress { double current = 1; }
    enum Level { UNSET = 0; WARN = 1; } message LogEntry { Level level = 1; string message = 2; }`,
    [
      [
        [
          { progress: { current: 1 } },
          { log: { level: 'WARN', message: 'hi' } },
          { partial_result: { content: [block('a')] } },
          { result: { content: [block('ab')] } },
        ],
        [
          { method: 'notifications/progress', params: { progressToken: 'p', progress: 1 } },
          { method: 'notifications/message', params: { level: 'warning', data: 'hi' } },
          ok('ab'),
        ],
      ],
    ],
  ],
])('a tool that answers with %s', async (_, response, declarations, exchanges) => {
  const sent = ({ name }) => exchanges[name][0];
  const CallTool = response.startsWith('stream')
    ? streaming(sent)
    : (call, reply) => reply(null, sent(call.request));
  const { transport, messages } = await drafted(calling(response, declarations), { CallTool });
  for (const [index, [, expected]] of exchanges.entries()) {
    await transport.send(request(1, 'tools/call', { name: String(index), _meta: { progressToken: 'p' } }));
    await until(() => messages.some(({ id }) => id === 1));
    expect(messages.splice(0)).toMatchObject(expected);
  }
});

test('a place for one block refuses two, and init names the RPC that it does not use', async () => {
  const proto = calling('Done', 'message Done { Content content = 1; }', 'rpc Health(Call) returns (Call);');
  const { codec, stdout } = await drafted(proto, {});
  expect(() =>
    codec.toFrame(
      { jsonrpc: '2.0', id: 1, ...ok('a', 'b') },
      { from: 'server', method: 'tools/call', id: 1 },
    ),
  ).toThrow('$.result.content[1]');
  expect(stdout).toMatch(/Not used.*\n {2}Mcp: Health\n/);
  expect(stdout).toContain('needs your edit before tools/list can work');
});

test("a cancellation goes by the envelope's id, and the cancelled call's progress reaches no other", async () => {
  const proto = `syntax = "proto3"; service Mcp { rpc Open(stream Up) returns (stream Down); }
    message Up { string request_id = 1; oneof body { CallToolRequest call_tool = 2; Cancel cancel = 3; } }
    message Down { string request_id = 1; oneof body { CallToolResponse call_tool = 2; Progress progress = 3; Error error = 4; } }
    message CallToolRequest { string name = 1; string arguments = 2; } message CallToolResponse { repeated TextContent content = 1; }
    message TextContent { string text = 1; } message Cancel { string reason = 1; } message Progress { double progress = 1; }
    message Error { int32 code = 1; string message = 2; }`;
  const received = [];
  function Open(stream) {
    stream.on('end', () => stream.end());
    stream.on('data', (frame) => {
      if (received.push(frame) < 3) return;
      stream.write({ progress: { progress: 1 } });
      stream.write({ request_id: frame.request_id, progress: { progress: 2 } });
      stream.write({ request_id: frame.request_id, call_tool: {} });
    });
  }
  const { transport, messages, plan, codec, binding } = await drafted(proto, { Open });
  await transport.send(request(1, 'tools/call', { name: 'a', _meta: { progressToken: 'a' } }));
  await transport.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } });
  await transport.send(request(2, 'tools/call', { name: 'b', _meta: { progressToken: 'b' } }));
  await until(() => messages.some(({ id }) => id === 2));
  expect(received[1]).toEqual({ request_id: '1', cancel: {} });
  expect(messages).toMatchObject([{ params: { progressToken: 'b', progress: 2 } }, { id: 2 }]);
  const report = await certifyBriefly(generatedSubject({ ...binding, codec }, plan, 'grpc://127.0.0.1:0'));
  expect(report.passed, formatReport(report)).toBe(true);
});

test('a field that only has the name of a member does not keep the member from travelling embedded', async () => {
  const proto = `syntax = "proto3";
    service Mcp { rpc Session(stream Frame) returns (stream Frame); }
    message Frame { optional int64 id = 1; oneof body { string embedded = 2; CallToolRequest call_tool_request = 3; } }
    message CallToolRequest { string name = 1; repeated double arguments = 2; }`;
  const cwd = cleanup.folder({ 'odd.proto': proto });
  const { status, stderr } = await command(['init', '--name', 'odd', '--from', 'odd.proto'], { cwd });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const path = join(cwd, 'mappings/odd/mapping.yaml');
  expect(readFileSync(path, 'utf8')).toContain('extension: true');
  const { codec } = await loadMapping(path);
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'a', arguments: { b: 1 } } };
  expect(codec.decode(codec.encode(call, { from: 'client' }), { from: 'client' })).toEqual(call);
});
