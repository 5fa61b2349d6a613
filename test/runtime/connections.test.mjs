import { once } from 'node:events';
import { createServer as createHttp2Server } from 'node:http2';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import * as grpc from '@grpc/grpc-js';
import { loadMapping } from 'omcp-mapgen';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { cleanup } from '../support/cleanup.mjs';
import { fixture, until } from '../support/processes.mjs';
import { connectClient } from '../support/sdk.mjs';
import { ADDRESSES, echoing, load, request, watch } from '../support/wires.mjs';

async function ask(transport, message = request(1)) {
  const seen = await watch(cleanup.closing(transport));
  transport.send(message).catch(() => {});
  await until(() => seen.messages.length > 0 || seen.isClosed);
  return seen;
}

test.each(['grpc', 'websocket'])(
  'a %s client learns why it is turned away, but not what a handler threw',
  async (wire) => {
    const { listen, clientTransport } = await load(wire);
    const full = cleanup.closing(await listen(ADDRESSES[wire], echoing, { maxConnections: 1 }));
    const broken = cleanup.closing(await listen(ADDRESSES[wire], () => Promise.reject(new Error('secret'))));
    await ask(clientTransport(full.url));
    const failure = async ({ url }) => {
      const transport = cleanup.closing(clientTransport(url));
      const seen = await watch(transport).catch((error) => ({ errors: [error] }));
      return until(() => seen.errors[0]);
    };
    expect(await failure(full)).toMatchObject({
      kind: 'overloaded',
      message: expect.stringContaining('maxConnections'),
    });
    expect((await failure(broken)).message).toMatch(/^(?!.*secret).*could not be served/);
  },
);

test.each([
  [true, []],
  [false, ['the peer does not answer pings']],
])('a WebSocket peer whose answering of pings is %s', async (autoPong, errors) => {
  let server;
  const { listen } = await load('websocket');
  const { url } = cleanup.closing(
    await listen(ADDRESSES.websocket, async (transport) => (server = await watch(transport)), {
      pingIntervalMs: 100,
    }),
  );
  let pings = 0;
  const peer = new WebSocket(url, 'mcp', { autoPong }).on('ping', () => pings++);
  cleanup.add(() => peer.terminate());
  await until(() => pings > 5 || server?.isClosed);
  expect(server.errors.map(({ message }) => message)).toEqual(errors);
});

test('a WebSocket peer that reads nothing is given up on, and the send that waits for it fails', async () => {
  let server;
  const { listen } = await load('websocket');
  const { url } = cleanup.closing(
    await listen(ADDRESSES.websocket, async (transport) => (server = await watch(transport)), {
      pingIntervalMs: 50,
    }),
  );
  const peer = new WebSocket(url, 'mcp').on('error', () => {});
  cleanup.add(() => peer.terminate());
  await once(peer, 'open');
  peer.pause();
  const sent = server.transport.send(request(1, 'a', { text: 'x'.repeat(2 ** 24) })).catch(() => {});
  await Promise.all([sent, until(() => server.isClosed)]);
  expect(server.messages[0].error.data).toEqual({ transportError: 'timeout' });
});

test('a WebSocket takes an Origin that is the server itself, and a message in many fragments', async () => {
  const { listen } = await load('websocket');
  const { url } = cleanup.closing(await listen(ADDRESSES.websocket, echoing, { allowedHosts: ['mcp.test'] }));
  const peer = new WebSocket(url, 'mcp', { origin: 'http://mcp.test', headers: { host: 'mcp.test' } });
  cleanup.add(() => peer.terminate());
  await once(peer, 'open');
  for (let count = 0; count < 20_000; count++) peer.send(' ', { fin: false });
  peer.send(JSON.stringify(request(1)));
  expect(JSON.parse((await once(peer, 'message'))[0]).result).toEqual({});
  const old = new WebSocket(url, 'mcp', { origin: 'https://evil.example', protocolVersion: 8 });
  expect((await once(old, 'error'))[0].message).toContain('403');
});

test("a gRPC client has the user's channel options, keepalives among them", async () => {
  const seen = { pings: 0 };
  const server = createHttp2Server()
    .on('session', (session) => {
      session.on('ping', () => seen.pings++);
      cleanup.add(() => session.destroy());
    })
    .on('stream', (stream, headers) => {
      seen.agent = headers['user-agent'];
      stream.on('error', () => {}).respond({ ':status': 200, 'content-type': 'application/grpc' });
    })
    .listen(0, '127.0.0.1');
  await once(cleanup.closing(server), 'listening');
  const channelOptions = { 'grpc.keepalive_time_ms': 50, 'grpc.primary_user_agent': 'mine' };
  await cleanup
    .closing(
      (await load('grpc')).clientTransport(`grpc://127.0.0.1:${server.address().port}`, { channelOptions }),
    )
    .start();
  await until(() => seen.pings > 2);
  expect(seen.agent).toMatch(/^mine /);
});

test('a deadline of months does not expire at once', async () => {
  const { listen, clientTransport } = await load('grpc-calls');
  const slow = (transport) => setTimeout(50).then(() => echoing(transport));
  const { url } = cleanup.closing(await listen(ADDRESSES.grpc, slow, { handshake: false }));
  expect((await ask(clientTransport(url, { deadlineMs: 40 * 86_400_000 }))).messages[0].result).toEqual({});
});

test('a result that a server streams in parts does not pass for whole', async () => {
  const folder = cleanup.folder({
    'a.proto':
      'syntax = "proto3"; service S { rpc Run(Part) returns (stream Part); } message Part { string rest = 1; }',
    'm.yaml': `{ name: a, mcp: 2025-11-25, encoding: { protobuf: a.proto }, binding: grpc-calls, zero: absent, refuse: { CreateTaskResult: no },
      methods: { tools/call: { rpc: Run }, '*': { refuse: no } }, messages: { Part: { fields: { rest: { rest: true } } } } }`,
  });
  const same = (bytes) => bytes;
  const server = new grpc.Server();
  cleanup.add(() => server.forceShutdown());
  const inTwoParts = async (call) => {
    call.write(call.request);
    await setTimeout(50);
    call.write(call.request);
    call.end();
  };
  server.register('/S/Run', inTwoParts, same, same, 'serverStream');
  const port = await new Promise((resolve) =>
    server.bindAsync('127.0.0.1:0', grpc.ServerCredentials.createInsecure(), (_, bound) => resolve(bound)),
  );
  const { clientTransport } = await (await loadMapping(join(folder, 'm.yaml'))).transport();
  const { messages } = await ask(
    clientTransport(`grpc://127.0.0.1:${port}`),
    request(1, 'tools/call', { name: 'a' }),
  );
  expect(messages.map(({ error }) => error.message)).toEqual([
    'the server sent a second answer on Run, and MCP has one. If these are parts of one result, declare `join` for the method',
  ]);
});

test('a child that is slow to start keeps its era', async () => {
  const script = `setTimeout(() => import(${JSON.stringify(pathToFileURL(fixture('sdk-server.mjs')))}), 1200)`;
  const transport = (await load('socket')).clientTransport(
    { command: process.execPath, args: ['-e', script, 'main', 'socket', 'stdio'] },
    { discoverTimeoutMs: 1000 },
  );
  expect(cleanup.closing(await connectClient(transport)).getProtocolEra()).toBe('modern');
});

test('a child that has started, and ignores server/discover, is answered for once it answers a ping', async () => {
  const script = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method } = JSON.parse(line);
    if (method === 'ping') console.log(JSON.stringify({ jsonrpc: '2.0', id, result: {} }));
  })`;
  const transport = (await load('socket')).clientTransport(
    { command: process.execPath, args: ['-e', script] },
    { discoverTimeoutMs: 500 },
  );
  const { messages } = await ask(transport, request(1, 'server/discover'));
  expect(messages.map(({ id, error }) => [id, error.code])).toEqual([[1, -32601]]);
});

test('requests that a gRPC client sent just before its close all arrive, in a busy process', async () => {
  const { listen, clientTransport } = await load('grpc');
  let server;
  const { url } = cleanup.closing(await listen(ADDRESSES.grpc, async (end) => (server = await watch(end))));
  const { transport } = await watch(clientTransport(url));
  await transport.send(request(0));
  // grpc-js writes one message in each turn of the event loop, and now each turn takes 5 ms.
  const busy = setInterval(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5));
  cleanup.add(() => clearInterval(busy));
  await Promise.all(Array.from({ length: 99 }, (_, index) => transport.send(request(index + 1))));
  await transport.close();
  await until(() => server.isClosed);
  expect(server.messages).toHaveLength(100);
});
