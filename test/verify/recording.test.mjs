import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { command } from '../support/command.mjs';
import { blocksOf } from '../support/docs.mjs';
import { cli } from '../support/processes.mjs';

const line = (from, message, connection) => ({ from, connection, message: { jsonrpc: '2.0', ...message } });
const textOf = (lines) => lines.map((each) => `${JSON.stringify(each)}\n`).join('');
const linesOf = (text) =>
  text
    .trim()
    .split('\n')
    .map((each) => JSON.parse(each));

async function verify(mapping, lines, files = {}) {
  const cwd = cleanup.folder({ ...files, 'r.jsonl': textOf(lines) });
  const { status, stdout } = await command(['verify', mapping, 'r.jsonl', '--format', 'json'], { cwd });
  const { passed, recordings, error } = JSON.parse(stdout);
  expect(error).toBeUndefined();
  expect(passed).toBe(status === 0);
  const [{ fates, findings }] = recordings;
  return {
    status,
    findings,
    fates: Object.fromEntries(Object.entries(fates).filter(([, times]) => times > 0)),
  };
}

const ROOTS = [
  line('server', { id: 1, method: 'roots/list' }),
  line('client', { id: 1, result: { roots: [] } }),
];

test("a tunnel of calls refuses a server's request, though its codec could write it", async () => {
  const files = {
    'pipe.proto':
      'syntax = "proto3"; message Text { string json = 1; } service Pipe { rpc Send(Text) returns (stream Text); }',
    'pipe.yaml': `name: pipe
mcp: 2025-11-25
encoding: { protobuf: pipe.proto }
binding: grpc-calls
methods: { '*': { rpc: Send } }
messages: { Text: { fields: { json: { json: . } } } }`,
  };
  const ping = [line('client', { id: 1, method: 'ping' }), line('server', { id: 1, result: {} })];
  expect(await verify('pipe.yaml', [...ROOTS, ...ping], files)).toEqual({
    status: 1,
    fates: { embedded: 2, refused: 2 },
    findings: [
      { line: 1, message: expect.stringMatching(/^refused: .*cannot carry roots\/list/) },
      { line: 2, message: 'refused: it answers a request that is refused' },
    ],
  });
  expect(await verify('grpc', ROOTS)).toEqual({ status: 0, fates: { typed: 2 }, findings: [] });
});

test('on a wire of calls, the fate of a message depends on the calls that are open', async () => {
  const call = (id) =>
    line('client', { id, method: 'tools/call', params: { name: 'a', _meta: { progressToken: id } } });
  const progress = (progressToken) =>
    line('server', { method: 'notifications/progress', params: { progressToken, progress: 1 } });
  const result = (id) => line('server', { id, result: { content: [] } });
  const cancel = line('client', { method: 'notifications/cancelled', params: { requestId: 2 } });
  const batch = { from: 'client', message: [call(3).message] };
  const { fates, findings } = await verify('grpc-calls', [
    call(1),
    progress(1),
    result(1),
    progress(1),
    call(2),
    cancel,
    result(2),
    batch,
  ]);
  expect(fates).toEqual({ typed: 4, 'answered locally': 1, dropped: 1, refused: 2 });
  expect(findings).toEqual([
    { line: 4, message: expect.stringContaining('no call is open') },
    { line: 8, message: expect.stringContaining('no batch') },
  ]);
});

// Both connections use the id 1, and the number 1 and the string "1" are different connections.
const INTERLEAVED = [
  line('client', { id: 1, method: 'tools/list' }, 1),
  line('client', { id: 1, method: 'prompts/list' }, '1'),
  line('server', { id: 1, result: { tools: [{ name: 'a', inputSchema: { type: 'object' } }] } }, 1),
  line('server', { id: 1, result: { prompts: [{ name: 'b' }] } }, '1'),
];

test.each(['grpc', 'grpc-calls'])(
  '%s: verify, encode and decode keep interleaved connections apart',
  async (wire) => {
    expect(await verify(wire, INTERLEAVED)).toEqual({ status: 0, fates: { typed: 4 }, findings: [] });
    const { stdout: frames } = cli(['encode', wire], { input: textOf(INTERLEAVED) });
    expect(linesOf(frames)).toMatchObject(
      INTERLEAVED.map(({ connection }) => ({ connection, route: 'typed' })),
    );
    expect(linesOf(cli(['decode', wire], { input: frames }).stdout)).toEqual(INTERLEAVED);
  },
);

test("the page's recording gives the page's report", () => {
  const [, recording, report] = blocksOf('docs/verify.md', 'text');
  const args = blocksOf('docs/verify.md', 'sh').at(-1).trim().split(' ').slice(1);
  const { status, stdout, stderr } = cli(args, { cwd: cleanup.folder({ 'session.jsonl': recording }) });
  expect([status, stderr + stdout]).toEqual([1, report]);
});

test('a recording that is empty or missing does not pass', async () => {
  expect(await verify('grpc', [])).toEqual({
    status: 1,
    fates: {},
    findings: [{ message: 'the recording is empty' }],
  });
  const { status, stdout } = await command(['verify', 'grpc', 'none.jsonl', '--format', 'json'], {
    cwd: cleanup.folder(),
  });
  expect(status).not.toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ passed: false, error: expect.stringContaining('none.jsonl') });
});
