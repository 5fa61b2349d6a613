import { once } from 'node:events';
import { constants, createServer } from 'node:http2';
import { clientTransport } from 'omcp-mapgen/transports/grpc-calls';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { grpcioPeers, urlOf } from '../support/grpcio.mjs';
import { fixture } from '../support/processes.mjs';
import { startNginx } from '../support/servers.mjs';
import { request } from '../support/wires.mjs';

// The judge is a plain gRPC server, which counts how often each call ran.

const startJudge = (...args) => urlOf(grpcioPeers(cleanup)('counting_server.py', ...args));

async function startJsJudge(ageMs) {
  const args = [fixture('counting-server.mjs'), String(ageMs)];
  return urlOf(cleanup.start(process.execPath, args));
}

/** Returns a function that calls a tool over one transport, and resolves to the answer. */
async function connect(url) {
  const transport = cleanup.closing(clientTransport(url));
  const waiting = [];
  transport.onmessage = (answer) => waiting[answer.id](answer);
  await transport.start();
  return (name, args = {}) =>
    new Promise((resolve) => {
      const id = waiting.push(resolve) - 1;
      transport
        .send(request(id, 'tools/call', { name, arguments: args }))
        .catch((error) => resolve({ error }));
    });
}

async function reportOf(judge) {
  return (await (await connect(judge))('report')).result.structuredContent;
}

/** Makes `calls` calls, `atOnce` at a time, and compares the answers with the judge's count. */
async function expectEachRunsOnce(url, judge, { calls, atOnce, args }) {
  const call = await connect(url);
  const failures = {};
  let made = 0;
  const caller = async () => {
    while (made < calls) {
      const { error } = await call('run', { key: String(made++), ...args });
      if (error) failures[error.message] = (failures[error.message] ?? 0) + 1;
    }
  };
  await Promise.all(Array.from({ length: atOnce }, caller));
  const { runs, connections } = await reportOf(judge);
  const counts = Object.values(runs);
  expect({ failures, ran: counts.length, ranTwice: counts.filter((count) => count > 1).length }).toEqual({
    failures: {},
    ran: calls,
    ranTwice: 0,
  });
  return connections;
}

test.each([
  ['its default request limit', '', { calls: 3200, atOnce: 32 }],
  [
    'its default request limit, with more calls at once than it has streams',
    '',
    { calls: 3200, atOnce: 3200 },
  ],
  ['a limit that refuses one call several times', 'keepalive_requests 10;', { calls: 400, atOnce: 64 }],
  [
    'a limit that refuses a call while it is being written',
    'keepalive_requests 10;',
    { calls: 100, atOnce: 32, args: { padding: 'x'.repeat(900_000) } },
  ],
])('behind nginx with %s, each call runs once', async (_, settings, load) => {
  const judge = await startJudge();
  await expectEachRunsOnce(await startNginx(cleanup, [judge], settings), judge, load);
});

test.each([
  ['grpcio', (ms) => startJudge(String(ms))],
  ['grpc-js', startJsJudge],
])('against a %s server with a maximum connection age, each call runs once', async (_, start) => {
  const judge = await start(50);
  const load = { calls: 200, atOnce: 4, args: { ms: 10 } };
  expect(await expectEachRunsOnce(judge, judge, load)).toBeGreaterThan(3);
});

test.each(['the database is down', 'Stream refused by server'])(
  'a call that ran, and ended with UNAVAILABLE "%s", is not repeated',
  async (details) => {
    const judge = await startJudge();
    const { error } = await (await connect(judge))('fail', { key: 'a', details });
    expect(error.message).toContain(details);
    expect((await reportOf(judge)).runs).toEqual({ a: 1 });
  },
);

/** An HTTP/2 server that does `treat` to each stream. Returns its address, and the streams that it has seen. */
async function startHttp2(treat) {
  const streams = [];
  const server = createServer().on('stream', (stream) => {
    streams.push(stream.on('error', () => {}));
    treat(stream);
  });
  await once(cleanup.closing(server).listen(0, '127.0.0.1'), 'listening');
  return { url: `grpc://127.0.0.1:${server.address().port}`, streams };
}

test('a call whose connection is lost before any answer is not repeated', async () => {
  const { url, streams } = await startHttp2((stream) =>
    stream.resume().on('end', () => stream.session.destroy()),
  );
  expect(await (await connect(url))('run')).toHaveProperty('error');
  expect(streams).toHaveLength(1);
});

test('a call that is refused every time fails, with the reason', async () => {
  const { url, streams } = await startHttp2((stream) => stream.close(constants.NGHTTP2_REFUSED_STREAM));
  expect((await (await connect(url))('run')).error.message).toContain('Stream refused');
  expect(streams.length).toBeGreaterThan(2);
  expect(streams.length).toBeLessThanOrEqual(100);
});
