import { once } from 'node:events';
import * as grpc from '@grpc/grpc-js';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { cleanup } from '../support/cleanup.mjs';
import { freePort } from '../support/processes.mjs';
import { callText, connectClient, makeServer } from '../support/sdk.mjs';
import { ADDRESSES, echoing, load, WIRES } from '../support/wires.mjs';

test.each(
  ['grpc', 'grpc-calls', 'websocket'].flatMap((wire) => ['legacy', 'modern'].map((era) => [wire, era])),
)(
  '%s, %s era: what `authenticate` returns reaches the tool, and a stranger gets a TransportError',
  async (wire, era) => {
    const { serve, clientTransport } = await load(wire);
    const authenticate = async ({ token }) =>
      token === 'open-sesame' && { token, clientId: 'ada', scopes: [] };
    const { url } = cleanup.closing(await serve(ADDRESSES[wire], makeServer, { authenticate }));
    const client = cleanup.closing(await connectClient(clientTransport(url, { token: 'open-sesame' }), era));
    expect([await callText(client, 'whoami'), await callText(client, 'whoami')]).toEqual(['ada', 'ada']);
    await expect(connectClient(clientTransport(url, { token: 'guess' }), 'legacy')).rejects.toMatchObject({
      name: 'TransportError',
      kind: 'unauthenticated',
    });
  },
);

test.each(WIRES)(
  '%s: a listener off loopback is refused, and a server that is not there is a TransportError',
  async (wire) => {
    const { listen, clientTransport } = await load(wire);
    await expect(listen(ADDRESSES[wire].replace('127.0.0.1', '0.0.0.0'), echoing)).rejects.toMatchObject({
      kind: 'configuration',
    });
    const nowhere = clientTransport(ADDRESSES[wire].replace(/0$/, await freePort()));
    await expect(connectClient(nowhere, 'legacy')).rejects.toMatchObject({
      name: 'TransportError',
      kind: 'connection',
    });
  },
);

test.each([
  [{ origin: 'https://evil.example' }, 403],
  [{ headers: { host: 'evil.example' } }, 403],
  [{ origin: 'https://app.example' }, 401],
])('a WebSocket with %j gets %i', async (options, status) => {
  const listener = await (
    await load('websocket')
  ).listen(ADDRESSES.websocket, echoing, { token: 't', allowedOrigins: ['https://app.example'] });
  const [error] = await once(new WebSocket(cleanup.closing(listener).url, 'mcp', options), 'error');
  expect(error.message).toContain(String(status));
});

test.each(['grpc', 'grpc-calls'])("%s joins the user's own server, with their interceptors", async (wire) => {
  const { serve, clientTransport, grpcOptions } = await load(wire);
  const seen = new Set();
  const server = new grpc.Server({
    ...grpcOptions(),
    interceptors: [(_, call) => seen.add('server') && new grpc.ServerInterceptingCall(call)],
  });
  cleanup.add(() => server.forceShutdown());
  cleanup.closing(await serve(server, makeServer));
  const port = await new Promise((resolve) =>
    server.bindAsync('127.0.0.1:0', grpc.ServerCredentials.createInsecure(), (_, bound) => resolve(bound)),
  );
  const interceptors = [(options, next) => seen.add('client') && new grpc.InterceptingCall(next(options))];
  const client = cleanup.closing(
    await connectClient(clientTransport(`grpc://127.0.0.1:${port}`, { interceptors })),
  );
  expect([await callText(client, 'echo', { text: 'hi' }), [...seen]]).toEqual(['hi', ['client', 'server']]);
});

test('a 2025 server that ignores server/discover is answered for', async () => {
  const { listen, clientTransport } = await load('socket');
  const { url } = cleanup.closing(
    await listen(
      ADDRESSES.socket,
      async (transport) => {
        await makeServer().connect(transport);
        const { onmessage } = transport;
        transport.onmessage = (message) => message.method === 'server/discover' || onmessage(message);
      },
      { drainMs: 10 },
    ),
  );
  expect(
    cleanup.closing(await connectClient(clientTransport(url, { discoverTimeoutMs: 50 }))).getProtocolEra(),
  ).toBe('legacy');
});

test('what `authenticate` throws reaches `onerror`, and what either throws reaches no stranger', async () => {
  const { serve, clientTransport } = await load('grpc');
  const heard = [];
  const { url } = cleanup.closing(
    await serve(ADDRESSES.grpc, makeServer, {
      authenticate: () => Promise.reject(new Error('secret one')),
      onerror({ message }) {
        heard.push(message);
        throw new Error('secret two');
      },
    }),
  );
  await expect(connectClient(clientTransport(url), 'legacy')).rejects.toThrow(
    /^the credential is missing[^:]*$/,
  );
  expect(heard).toEqual(['`authenticate` threw: secret one']);
});
