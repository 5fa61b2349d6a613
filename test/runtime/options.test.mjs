import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { freePort, ROOT, run } from '../support/processes.mjs';
import { callText, connectClient, makeServer } from '../support/sdk.mjs';
import { ADDRESSES, echoing, load, request, WIRES } from '../support/wires.mjs';

test.each(WIRES)('%s: an option of the wrong type is refused by its name', async (wire) => {
  const { listen, clientTransport } = await load(wire);
  for (const [name, value] of Object.entries({
    token: null,
    authenticate: null,
    drainMs: '5000',
    maxMessageBytes: NaN,
  }))
    await expect(listen(ADDRESSES[wire], () => {}, { [name]: value })).rejects.toThrow(`\`${name}\` must be`);
  expect(() => clientTransport(ADDRESSES[wire], { connectTimeoutMs: -1 })).toThrow(
    '`connectTimeoutMs` must be',
  );
});

test.each(WIRES)('%s: a time of Infinity waits', async (wire) => {
  const { serve, clientTransport } = await load(wire);
  const server = await serve(ADDRESSES[wire], makeServer, { drainMs: Infinity });
  const patient = { connectTimeoutMs: Infinity, discoverTimeoutMs: Infinity, deadlineMs: Infinity };
  const client = cleanup.closing(await connectClient(clientTransport(server.url, patient)));
  expect(client.getProtocolEra()).toBe('modern');
  const answer = callText(client, 'sleep', { ms: 500 });
  await callText(client, 'whoami');
  await server.close();
  expect(await answer).toEqual(expect.any(String));
});

test('grpc-calls keeps to connectTimeoutMs, and reaches a server as soon as it is back', async () => {
  const { listen, clientTransport } = await load('grpc-calls');
  const [port, sockets] = [await freePort(), []];
  const url = `grpc://127.0.0.1:${port}`;
  const silent = createServer((socket) => sockets.push(socket)).listen(port, '127.0.0.1');
  await expect(connectClient(clientTransport(url, { connectTimeoutMs: 100 }), 'legacy')).rejects.toThrow(
    'connectTimeoutMs',
  );
  for (const socket of sockets) socket.destroy();
  await once(silent.close(), 'close');

  const client = cleanup.closing(clientTransport(url));
  await client.start();
  const call = (id) => client.send(request(id, 'tools/list'));
  await expect(call(1)).rejects.toThrow('ECONNREFUSED');
  cleanup.closing(await listen(url, echoing));
  await expect(call(2)).resolves.toBeUndefined();
});

test.each([
  ['listen', echoing],
  ['serve', makeServer],
])('%s heeds options that a class gives', async (start, handler) => {
  const wire = await load('websocket');
  class Guarded {
    get token() {
      return 'sesame';
    }
  }
  const { url } = cleanup.closing(await wire[start](ADDRESSES.websocket, handler, new Guarded()));
  await expect(wire.clientTransport(url).start()).rejects.toMatchObject({ kind: 'unauthenticated' });
  await cleanup.closing(wire.clientTransport(url, new Guarded())).start();
});

test('a grpc-calls client that found no server keeps no process alive', async () => {
  const script = `import { clientTransport } from 'omcp-mapgen/transports/grpc-calls';
    const client = clientTransport('grpc://127.0.0.1:${await freePort()}', { connectTimeoutMs: Infinity });
    await client.start();
    await client.send(${JSON.stringify(request(1, 'tools/list'))}).catch(({ kind }) => console.log(kind));
    await client.close();`;
  expect(
    run(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT, timeout: 30_000 }),
  ).toMatchObject({ status: 0, stdout: 'connection\n' });
});
