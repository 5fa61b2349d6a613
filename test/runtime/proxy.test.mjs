import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { parseJson } from 'omcp-mapgen/runtime';
import { describe, expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { INITIALIZE, modernRequest, openSession, post, postModern } from '../support/http.mjs';
import { cli, CLI, fixture, freePort, isAlive, portOpen, until } from '../support/processes.mjs';
import { callText, connectClient, makeServer } from '../support/sdk.mjs';
import { ADDRESSES, load, request, STREAM_WIRES, WIRES } from '../support/wires.mjs';

const HTTP = ['--listen', 'http://127.0.0.1:0/mcp'];
const RAW = ['--', process.execPath, fixture('raw-server.mjs')];
const NOWHERE = async (scheme) => `${scheme}://127.0.0.1:${await freePort()}`;

async function chain(wire, upstream = RAW) {
  const inner = await cleanup.proxy(['--listen', ADDRESSES[wire], '--listen-mapping', wire, ...upstream]);
  return cleanup.proxy([...HTTP, '--connect', inner.url, '--connect-mapping', wire]);
}

test.each(WIRES)('nothing changes on the way through HTTP, %s and stdio', async (wire) => {
  const { url } = await chain(wire);
  const params = parseJson(
    '{"big":-123456789012345678901234567890,"__proto__":{"a":null},"half":"\\ud83d","z":[],"a":1e300}',
  );
  const session = await openSession(url);
  for (const id of [0, '', '0', 2n ** 64n + 1n, -1.5]) {
    const message = { ...request(id, 'acme/unknown', params), extra: true };
    const { answer } = await session(message);
    expect([answer.id, answer.result.saw]).toEqual([
      id,
      STREAM_WIRES.includes(wire) ? message : { ...message, id: expect.any(Number) },
    ]);
    const alone = await postModern(url, modernRequest(id, 'acme/unknown', params));
    expect([alone.answer.id, alone.answer.result.saw.params]).toEqual([
      id,
      modernRequest(id, '', params).params,
    ]);
  }
});

test('clients with the same ids and tokens get only their own, and logs only if they ask', async () => {
  const { url } = await cleanup.proxy([...HTTP, ...RAW]);
  const call = (mark, meta) =>
    postModern(url, modernRequest(1, 'chatty', { mark, _meta: { progressToken: 't', ...meta } }));
  const replies = await Promise.all([
    call(1),
    call(2),
    call(3, { 'io.modelcontextprotocol/logLevel': 'debug' }),
  ]);
  expect(
    replies.map(({ messages }) => messages.map(({ id, params, result }) => params ?? [id, result.mark])),
  ).toEqual([
    [{ progressToken: 't', progress: 1 }, [1, 1]],
    [{ progressToken: 't', progress: 2 }, [1, 2]],
    [{ progressToken: 't', progress: 3 }, { level: 'info', data: 3 }, [1, 3]],
  ]);
});

describe('every request is answered, and the next client is served', () => {
  test.each([
    ['crash', /exited with code 3/],
    ['huge', /over the limit/],
    ['deep', /256 levels/],
  ])('when the child is told to %s', async (method, reason) => {
    const { url } = await cleanup.proxy([...HTTP, ...RAW]);
    for (const ask of [
      async (name) => (await openSession(url))(request(1, name)),
      (name) => postModern(url, modernRequest(1, name)),
    ]) {
      expect((await ask(method)).answer.error.message).toMatch(reason);
      expect((await ask('noise')).answer.result.pid).toBeGreaterThan(0);
    }
  });

  test.each(['grpc', 'http', 'ws', 'tcp'])('when nothing listens at the %s upstream', async (scheme) => {
    const { url } = await cleanup.proxy([...HTTP, '--connect', await NOWHERE(scheme)]);
    for (const { answer } of [
      await post(url, INITIALIZE),
      await postModern(url, modernRequest(1, 'a')),
      await post(url, INITIALIZE),
    ]) {
      expect(answer.error.data).toEqual({ transportError: 'connection' });
    }
  });

  test('when an HTTP stream ends early', async () => {
    const upstream = createServer((_, response) =>
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(':\n\n'),
    ).listen(0, '127.0.0.1');
    await once(cleanup.closing(upstream), 'listening');
    const { url } = await cleanup.proxy([
      ...HTTP,
      '--connect',
      `http://127.0.0.1:${upstream.address().port}/mcp`,
    ]);
    expect((await postModern(url, modernRequest(1, 'a'))).answer.error.message).toMatch(
      /ended before the answer/,
    );
  });
});

test('Streamable HTTP has its status codes', async () => {
  const { url } = await cleanup.proxy([...HTTP, ...RAW]);
  const session = await openSession(url);
  const call = modernRequest(1, 'tools/call', { name: 'echo', arguments: { region: 'é' } });
  const cases = [
    [session({ jsonrpc: '2.0', method: 'notifications/x' }), 202],
    [session('{oops'), 400, -32700],
    [session(`{"id":1,"params":${'['.repeat(100_000)}`), 400, -32600],
    [session(' '.repeat(100 * 2 ** 20)), 413, -32600],
    [post(url, request(1)), 400, -32600],
    [post(url, request(1), { 'mcp-session-id': 'other' }), 404, -32001],
    [post(url, INITIALIZE, { origin: 'https://evil.example' }), 403, -32600],
    [post(url, INITIALIZE, { host: 'evil.example' }), 403, -32600],
    [post(url, INITIALIZE, { 'content-type': 'text/plain' }), 415, -32600],
    [postModern(url, call, { 'mcp-name': 'other' }), 400, -32020],
    [postModern(url, call, { 'mcp-param-region': 'e' }), 400, -32020],
    [postModern(url, call, { 'mcp-param-region': '=?base64?w6k=?=' }), 200],
  ];
  for (const [reply, ...expected] of cases)
    expect([(await reply).status, (await reply).answer?.error?.code].filter(Boolean)).toEqual(expected);
  expect(
    (await session([request('a'), { jsonrpc: '2.0', method: 'n' }, request('b')])).answer.map(({ id }) => id),
  ).toEqual(['a', 'b']);
  expect([(await fetch(url)).status, (await fetch(new URL('/healthz', url))).status]).toEqual([405, 200]);
});

test.each(['its client', 'an idle session', 'SIGTERM', 'SIGKILL'])(
  'a child that ignores the end of stdin does not outlive %s',
  async (ending) => {
    const proxy = await cleanup.proxy([
      ...HTTP,
      '--idle-timeout',
      ending === 'an idle session' ? '1' : '600',
      ...RAW,
      'stubborn',
    ]);
    const session = await openSession(proxy.url);
    const { pid } = (await session(request(1))).answer.result;
    expect(isAlive(pid)).toBe(true);
    if (ending === 'its client') await session.end();
    else if (ending.startsWith('SIG')) proxy.kill(ending);
    await until(() => !isAlive(pid));
  },
);

test('SIGTERM lets the answer out; the log has the call but no payload or secret, and the recording verifies', async () => {
  const recording = join(cleanup.folder({ 'calls.jsonl': '' }), 'calls.jsonl');
  const proxy = await cleanup.proxy([...HTTP, '--record', recording, ...RAW], {
    env: { ...process.env, OMCP_TOKEN: 'open-sesame' },
  });
  expect((await post(proxy.url, INITIALIZE)).status).toBe(401);
  const session = await openSession(proxy.url, { authorization: 'Bearer open-sesame' });
  expect((await session(request(1, 'who', { name: 'shown', text: 'private' }))).answer.result.env).toBe(null);
  const slow = session(request(2, 'chatty', { mark: 5, _meta: { progressToken: 1 } }));
  await until(() => readFileSync(recording, 'utf8').includes('chatty'));
  proxy.kill('SIGTERM');
  expect([(await slow).answer.result, (await proxy.exited)[0]]).toEqual([{ mark: 5 }, 0]);
  expect(proxy.output).toMatch(/"method":"who","name":"shown","ms":[\d.]+,"outcome":"result"/);
  expect(proxy.output).not.toMatch(/private|open-sesame/);
  expect(statSync(recording).mode & 0o777).toBe(0o600);
  expect(cli(['verify', 'grpc', recording])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('9 messages'),
  });
});

test.each(['legacy', 'modern'])('a %s client learns why the upstream did not start', async (era) => {
  const { url } = await cleanup.proxy(['--listen', ADDRESSES.grpc, '--', './no-such-server']);
  await expect(connectClient((await load('grpc')).clientTransport(url), era)).rejects.toThrow('ENOENT');
});

test('a listener that holds nothing open is an error', () => {
  const custom = { channel: 'c.ts', connecting: 'a', framing: 'b', credentials: 'c', shutdown: 'd' };
  const cwd = cleanup.folder({
    'm.yaml': JSON.stringify({ name: 'm', mcp: '2025-11-25', encoding: 'json', binding: { custom } }),
    'c.ts': 'export default { open() {}, listen: async (url) => ({ url, close() {} }) };',
  });
  expect(cli(['proxy', '--listen', 'here', '--listen-mapping', 'm.yaml', ...RAW], { cwd })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no client can reach it'),
  });
});

test.each(
  [
    ['is full', () => openSync('/dev/full', 'w'), [0, null]],
    ['is closed', () => 'pipe', [0, null], (stderr) => stderr.destroy()],
    ['is never read', () => 'pipe', [null, 'SIGTERM']],
  ].slice(existsSync('/dev/full') ? 0 : 1),
)('a log that %s holds up neither calls nor the exit', async (_, open, outcome, spoil) => {
  const url = await NOWHERE('tcp');
  const child = spawn(process.execPath, [CLI, 'proxy', '--listen', url, '--drain-timeout', '1', ...RAW], {
    stdio: ['ignore', 'ignore', open()],
  });
  cleanup.closing({ close: () => child.kill('SIGKILL') });
  spoil?.(child.stderr);
  await portOpen(Number(new URL(url).port));
  const client = cleanup.closing((await load('socket')).clientTransport(url));
  await client.start();
  for (let id = 0; id < 2000; id++) {
    const answered = new Promise((resolve) => (client.onmessage = resolve));
    await client.send(request(id, 'echo', { name: 'n'.repeat(200) }));
    await answered;
  }
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual(outcome);
});

test('past a cap, a request is turned away with the name of the option', async () => {
  const { url } = await cleanup.proxy([
    ...HTTP,
    '--max-upstreams',
    '1',
    '--max-in-flight',
    '1',
    '--drain-timeout',
    '0.1',
    ...RAW,
  ]);
  const session = await openSession(url);
  expect((await post(url, INITIALIZE)).answer.error.message).toContain('--max-upstreams');
  const both = [1, 2].map((id) => session(request(id, 'hang')).catch(() => {}));
  expect((await Promise.race(both)).answer.error.message).toContain('--max-in-flight');
});

test('a token is read from a file as an editor saves it, and connections are capped', async () => {
  const file = join(cleanup.folder({ token: '\ufeffopen-sesame\r\n' }), 'token');
  const { url } = await cleanup.proxy([...HTTP, '--token-file', file, '--max-connections', '1', ...RAW]);
  const status = async (token) => (await post(url, INITIALIZE, { authorization: `Bearer ${token}` })).status;
  expect([await status('guess'), await status('open-sesame'), await status('open-sesame')]).toEqual([
    401, 200, 503,
  ]);
});

test("a caller's credential goes upstream only when asked", async () => {
  const authenticate = ({ token = 'nobody' }) => ({ token, clientId: token, scopes: [] });
  const { url } = cleanup.closing(
    await (await load('grpc')).serve(ADDRESSES.grpc, makeServer, { authenticate }),
  );
  const whoami = async (proxy, token) =>
    (
      await postModern(proxy.url, modernRequest(1, 'tools/call', { name: 'whoami' }), {
        authorization: `Bearer ${token}`,
      })
    ).answer.result.content[0].text;
  const [plain, forwarding] = await Promise.all(
    [[], ['--forward-authorization']].map((flags) => cleanup.proxy([...HTTP, '--connect', url, ...flags])),
  );
  expect([
    await whoami(plain, 'ada'),
    await whoami(forwarding, 'ada'),
    await whoami(forwarding, 'bob'),
  ]).toEqual(['nobody', 'ada', 'bob']);
});

describe.each(['legacy', 'modern'])('an SDK client of the %s era', (era) => {
  async function exercise(transport) {
    const client = cleanup.closing(await connectClient(transport, era));
    const steps = [];
    await callText(client, 'count', { to: 2 }, { onprogress: ({ progress }) => steps.push(progress) });
    expect([client.getProtocolEra(), client.getServerVersion().name, steps[0]]).toEqual([era, 'fixture', 1]);
    return client;
  }
  const throughStdio = (...args) =>
    new StdioClientTransport({
      command: process.execPath,
      args: [CLI, 'proxy', '--listen', 'stdio', ...args],
      stderr: 'ignore',
    });

  test('reaches a gRPC server from HTTP, and is asked for input', async () => {
    const { url } = cleanup.closing(await (await load('grpc')).serve(ADDRESSES.grpc, makeServer));
    const proxy = await cleanup.proxy([...HTTP, '--connect', url]);
    expect(await callText(await exercise(new StreamableHTTPClientTransport(new URL(proxy.url))), 'ask')).toBe(
      'Ada: Hi',
    );
  });

  test("reaches the SDK's HTTP server from stdio, by an entry of a config file", async () => {
    const http = createServer(toNodeHandler(createMcpHandler(() => makeServer()))).listen(0, '127.0.0.1');
    cleanup.add(() => http.close().closeAllConnections());
    await once(http, 'listening');
    const config = `\ufeff${JSON.stringify({ mcpServers: { a: { command: 'none' }, b: { url: `http://127.0.0.1:${http.address().port}/mcp` } } })}`;
    await exercise(
      throughStdio('--config', join(cleanup.folder({ 'c.json': config }), 'c.json'), '--server', 'b'),
    );
  });
});

test('at the end of stdin, the answers in flight still come', () => {
  const input = `${JSON.stringify(request(1, 'chatty', { mark: 1, _meta: {} }))}\n`;
  expect(cli(['proxy', '--listen', 'stdio', ...RAW], { input })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('"result":{"mark":1}'),
  });
});

test('on stdio, a second request with an id in flight is refused, and the first is still answered', () => {
  const input = ['first', 'second'].map((method) => `${JSON.stringify(request(1, method, {}))}\n`).join('');
  const lines = cli(['proxy', '--listen', 'stdio', ...RAW], { input })
    .stdout.trim()
    .split('\n');
  const answers = lines.map((line) => JSON.parse(line));
  expect(answers.map(({ error, result }) => error?.code ?? result.saw.method)).toEqual([-32600, 'first']);
});
