import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { certify, formatReport, generatedSubject } from 'omcp-mapgen/harness';
import { expect, test, vi } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { condaBin } from '../support/peers.mjs';
import { INITIALIZE, post } from '../support/http.mjs';
import { fixture, freePort, memoryOf, ROOT, until } from '../support/processes.mjs';
import { callText, connectClient, makeServer } from '../support/sdk.mjs';
import { makeCertificate, startBroker, startNats, startNginx, startSshd } from '../support/servers.mjs';
import { ADDRESSES, load, WIRES } from '../support/wires.mjs';

async function startServer(wire, address, label = 'fixture') {
  const child = cleanup.start(process.execPath, [fixture('sdk-server.mjs'), wire, address, label]);
  return Object.assign(child, { url: (await child.said(/listening (\S+)/))[1] });
}

test.each([
  ['grpc', 'grpcs'],
  ['grpc-calls', 'grpcs'],
  ['websocket', 'wss'],
  ['socket', 'tls'],
])('%s: mTLS names the client, and keeps strangers out', async (wire, scheme) => {
  const { serve, clientTransport } = await load(wire);
  const [server, ada, stranger] = ['server', 'ada', 'stranger'].map((name) => makeCertificate(cleanup, name));
  const { url } = cleanup.closing(
    await serve(`${scheme}://localhost:0`, makeServer, { tls: { ...server, ca: ada.cert } }),
  );
  const connect = (tls) => connectClient(clientTransport(url, { tls }), 'legacy');
  expect(await callText(cleanup.closing(await connect({ ...ada, ca: server.cert })), 'whoami')).toBe('ada');
  await expect(connect({ ...stranger, ca: server.cert })).rejects.toThrow();
  await expect(connect({ ...ada, ca: stranger.cert })).rejects.toMatchObject({ name: 'TransportError' });
  await expect(connect({ ...ada, key: stranger.key })).rejects.toMatchObject({ name: 'TransportError' });
});

test.each(['https', 'grpcs', 'wss', 'tls'])(
  "the proxy's command listens and connects with mTLS over %s",
  async (scheme) => {
    const [server, ada] = ['server', 'ada'].map((name) => makeCertificate(cleanup, name));
    const cwd = cleanup.folder({
      's.crt': server.cert,
      's.key': server.key,
      'a.crt': ada.cert,
      'a.key': ada.key,
    });
    const listening =
      `--listen ${scheme}://localhost:0 --tls-cert s.crt --tls-key s.key --tls-client-ca a.crt`.split(' ');
    const { url } = await cleanup.proxy([...listening, '--', process.execPath, fixture('raw-server.mjs')], {
      cwd,
    });
    const answer = async (flags) => {
      const near = await cleanup.proxy(
        `--listen http://127.0.0.1:0 --connect ${url} --connect-ca s.crt${flags}`.split(' '),
        { cwd },
      );
      return (await post(near.url, INITIALIZE)).answer;
    };
    expect((await answer(' --connect-cert a.crt --connect-key a.key')).result.serverInfo.name).toBe('raw');
    expect((await answer('')).error.data).toHaveProperty('transportError');
  },
);

test("a Unix socket is its owner's alone, and a child's stdio works", async () => {
  const { serve, clientTransport } = await load('socket-protobuf');
  const path = join(cleanup.folder(), 'mcp.sock');
  const { url } = cleanup.closing(await serve(`unix:${path}`, makeServer));
  expect(statSync(path).mode & 0o777).toBe(0o600);
  for (const target of [
    url,
    { command: process.execPath, args: [fixture('sdk-server.mjs'), 'socket-protobuf', 'stdio'] },
  ]) {
    expect(await callText(cleanup.closing(await connectClient(clientTransport(target))), 'ask')).toBe(
      'Ada: Hi',
    );
  }
});

test.each(['socket', 'socket-protobuf'])("%s over the system's ssh, with the user's config", async (wire) => {
  const config = await startSshd(cleanup, `${process.execPath} ${fixture('sdk-server.mjs')} ${wire} stdio`);
  const { clientTransport } = await load(wire);
  const connect = (address) =>
    connectClient(clientTransport(address, { ssh: { args: ['-F', config] } }), 'legacy');
  expect(await callText(cleanup.closing(await connect('ssh://box')), 'ask')).toBe('Ada: Hi');
  await expect(connect('ssh://nobody@box')).rejects.toThrow(/Permission denied/);
});

test('nats passes the harness', async () => {
  const mapping = JSON.parse(readFileSync(join(ROOT, 'generated/nats/mapping.json'), 'utf8'));
  const report = await certify(generatedSubject(await load('nats'), mapping, await startNats(cleanup)));
  expect(report.passed, formatReport(report)).toBe(true);
});

test('two nats servers share the load in a queue group, and a killed one fails its calls', async () => {
  const url = await startNats(cleanup);
  const servers = { a: await startServer('nats', url, 'a'), b: await startServer('nats', url, 'b') };
  const { clientTransport } = await load('nats');
  const clients = await Promise.all(
    Array.from({ length: 30 }, async () => cleanup.closing(await connectClient(clientTransport(url)))),
  );
  const labels = await Promise.all(clients.map((client) => callText(client, 'whoami')));
  expect(new Set(labels)).toEqual(new Set(['a', 'b']));
  const answer = callText(clients[0], 'sleep', { ms: 600_000 });
  servers[labels[0]].kill('SIGKILL');
  await expect(answer).rejects.toThrow(/peer is gone/);
});

test('a nats listener reports the loss of its broker, serves again after it, and can close meanwhile', async () => {
  const { serve, clientTransport } = await load('nats');
  const [port, errors] = [await freePort(), []];
  const url = `nats://127.0.0.1:${port}/tools`;
  const first = await startBroker(cleanup, port);
  const server = await serve(url, makeServer, { onerror: ({ message }) => errors.push(message) });
  const answer = callText(cleanup.closing(await connectClient(clientTransport(url))), 'sleep', {
    ms: 600_000,
  });
  first.kill('SIGKILL');
  await expect(answer).rejects.toThrow();
  const second = await startBroker(cleanup, port);
  expect(errors[0]).toContain('the broker went away');
  const client = await vi.waitFor(() => connectClient(clientTransport(url)), 10_000);
  expect(await callText(cleanup.closing(client), 'sleep', { ms: 1 })).toEqual(expect.any(String));
  errors.length = 0;
  second.kill('SIGKILL');
  await until(() => errors.length > 0);
  await server.close();
});

test('a nats token needs a broker that asks for one, and tls one that offers it', async () => {
  const { serve, clientTransport } = await load('nats');
  const [open, guarded] = [await startNats(cleanup), await startNats(cleanup, '--auth', 'sesame')];
  await expect(serve(open, makeServer, { token: 'sesame' })).rejects.toThrow('would keep no one out');
  await expect(clientTransport(open, { tls: {} }).start()).rejects.toThrow('does not offer TLS');
  cleanup.closing(await serve(guarded, makeServer, { token: 'sesame' }));
  await expect(connectClient(clientTransport(guarded))).rejects.toThrow(/authorization/i);
  cleanup.closing(await connectClient(clientTransport(guarded, { token: 'sesame' })));
});

test('nats runs over mTLS, and refuses a broker that it does not trust', async () => {
  const { serve, clientTransport } = await load('nats');
  const [broker, ada] = ['broker', 'ada'].map((name) => makeCertificate(cleanup, name));
  const folder = cleanup.folder({ tlscert: broker.cert, tlskey: broker.key, tlscacert: ada.cert });
  const flags = ['tlscert', 'tlskey', 'tlscacert'].flatMap((name) => [`--${name}`, join(folder, name)]);
  const url = (await startNats(cleanup, '--tlsverify', ...flags)).replace('127.0.0.1', 'localhost');
  const tls = { ...ada, ca: broker.cert };
  cleanup.closing(await serve(url, makeServer, { tls }));
  const client = cleanup.closing(await connectClient(clientTransport(url, { tls })));
  expect(await callText(client, 'ask')).toBe('Ada: Hi');
  await expect(clientTransport(url, { tls: { ...ada, ca: ada.cert } }).start()).rejects.toThrow(
    /certificate/,
  );
});

test.each([
  [[], 'would keep no one out'],
  [['--auth', 'changed'], 'AUTHORIZATION_VIOLATION'],
])('a nats listener serves no one if its broker comes back with %j', async (flags, reason) => {
  const { serve, clientTransport } = await load('nats');
  const [port, errors] = [await freePort(), []];
  const url = `nats://127.0.0.1:${port}/tools`;
  const first = await startBroker(cleanup, port, '--auth', 'sesame');
  cleanup.closing(
    await serve(url, makeServer, { token: 'sesame', onerror: ({ message }) => errors.push(message) }),
  );
  first.kill('SIGKILL');
  await first.exited;
  await startBroker(cleanup, port, ...flags);
  await vi.waitFor(async () => {
    await expect(clientTransport(url, { connectTimeoutMs: 300 }).start()).rejects.toThrow();
    expect(errors.join()).toContain(reason);
  }, 10_000);
});

test('two replicas behind nginx serve one client, and stopping one loses no call', async () => {
  const replicas = [
    await startServer('grpc-calls', ADDRESSES.grpc, 'a'),
    await startServer('grpc-calls', ADDRESSES.grpc, 'b'),
  ];
  const url = await startNginx(
    cleanup,
    replicas.map((each) => each.url),
  );
  const client = cleanup.closing(await connectClient((await load('grpc-calls')).clientTransport(url)));
  const labels = [];
  const caller = async () => {
    while (labels.length < 1200 || replicas[0].exitCode === null) {
      if (labels.push(await callText(client, 'sleep', { ms: 1 })) === 300) replicas[0].kill('SIGTERM');
    }
  };
  await Promise.all(Array.from({ length: 16 }, caller));
  expect([new Set(labels.slice(0, 300)), new Set(labels.slice(-100))]).toEqual([
    new Set(['a', 'b']),
    new Set(['b']),
  ]);
  expect((await replicas[0].exited)[0]).toBe(0);
});

test('grpcurl finds the service by reflection, and asks for its health', async () => {
  const { host } = new URL((await startServer('grpc-calls', ADDRESSES.grpc)).url);
  const grpcurl = (data, method) =>
    promisify(execFile)(condaBin('grpcurl'), ['-plaintext', '-d', data, host, method]);
  expect((await grpcurl('{}', 'grpc.health.v1.Health/Check')).stdout).toContain('"SERVING"');
  expect(JSON.parse((await grpcurl('{}', 'grpc.health.v1.Health/List')).stdout).statuses).toEqual({
    '': { status: 'SERVING' },
    'omcp.v1.McpCallService': { status: 'SERVING' },
  });
  const call = await grpcurl(
    JSON.stringify({ id: { number: 1 }, params: { name: 'echo', arguments: '{"text":"from grpcurl"}' } }),
    'omcp.v1.McpCallService/CallTool',
  );
  expect(call.stdout, call.stderr).toContain('"from grpcurl"');
});

test.each([...WIRES, 'nats'])(
  '%s: 1 GiB to a reader that stalls grows neither process by 100 MiB',
  async (wire) => {
    const address = ADDRESSES[wire] ?? (await startNats(cleanup));
    const start = (...args) => cleanup.start(process.execPath, [fixture('flood.mjs'), wire, ...args]);
    const server = start('send', address);
    const client = start('stall', (await server.said(/listening (\S+)/))[1]);
    await client.said(/ready/);
    const before = [server, client].map(({ pid }) => memoryOf(pid));
    client.stdin.write('go\n');
    await server.said(/held back/);
    const growth = [server, client].map(({ pid }, index) => memoryOf(pid, 'VmHWM') - before[index]);
    expect(Math.max(...growth)).toBeLessThan(100);
    client.stdin.write('go\n');
    await until(() => client.output.includes('received 1024 MiB'), undefined, 120_000);
    console.log(`${wire}: grew by ${growth.map(Math.round).join(' and ')} MiB`);
  },
);

test('a nats client that is closing does not wait for a broker that has died', async () => {
  const { serve, clientTransport } = await load('nats');
  const port = await freePort();
  const broker = await startBroker(cleanup, port);
  const { url } = cleanup.closing(await serve(`nats://127.0.0.1:${port}/tools`, makeServer));
  const client = clientTransport(url);
  await client.start();
  broker.kill('SIGSTOP');
  let isClosed = false;
  void client.close().then(() => (isClosed = true));
  await new Promise((resolve) => setTimeout(resolve, 200));
  broker.kill('SIGKILL');
  await vi.waitFor(() => expect(isClosed).toBe(true), 5000);
});
