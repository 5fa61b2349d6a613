import { EventEmitter, once } from 'node:events';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { WebSocketClientTransport } from '@modelcontextprotocol/sdk/client/websocket.js';
import { McpServer as ServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import * as v1 from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { cleanup } from '../support/cleanup.mjs';
import { fixture, until } from '../support/processes.mjs';
import { callText, connectClient, makeServer, text } from '../support/sdk.mjs';
import { ADDRESSES, load, STREAM_WIRES, WIRES } from '../support/wires.mjs';

const MIB = 1024 * 1024;

async function connect(wire, era, { serverOptions, clientOptions } = {}) {
  const { serve, clientTransport } = await load(wire);
  const events = new EventEmitter();
  const server = cleanup.closing(await serve(ADDRESSES[wire], () => makeServer({ events }), serverOptions));
  const client = cleanup.closing(await connectClient(clientTransport(server.url, clientOptions), era));
  expect(client.getProtocolEra()).toBe(era);
  return { server, client, events };
}

describe.each(WIRES.flatMap((wire) => ['legacy', 'modern'].map((era) => [wire, era])))(
  'SDK v2 over %s, %s era',
  (wire, era) => {
    const isStatelessLegacy = wire === 'grpc-calls' && era === 'legacy';

    test('progress arrives, all of it, before the result', async () => {
      const { client } = await connect(wire, era);
      const steps = [];
      expect(
        await callText(client, 'count', { to: 3 }, { onprogress: ({ progress }) => steps.push(progress) }),
      ).toBe('counted');
      expect(steps).toEqual([1, 2, 3]);
    });

    test('cancelling aborts the handler', async () => {
      const { client, events } = await connect(wire, era);
      const controller = new AbortController();
      events.once('started', () => controller.abort());
      const aborted = once(events, 'aborted');
      await expect(
        callText(client, 'sleep', { ms: 30_000 }, { signal: controller.signal }),
      ).rejects.toThrow();
      await aborted;
      expect(await callText(client, 'echo', { text: 'still here' })).toBe('still here');
    });

    test.skipIf(isStatelessLegacy)('sampling and elicitation', async () => {
      expect(await callText((await connect(wire, era)).client, 'ask')).toBe('Ada: Hi');
    });

    test.skipIf(isStatelessLegacy)('a change reaches a subscriber', async () => {
      const { client, server } = await connect(wire, era);
      const changed = new Promise((resolve) =>
        client.setNotificationHandler('notifications/tools/list_changed', resolve),
      );
      if (era === 'modern') await client.listen({ toolsListChanged: true });
      server.notify.toolsChanged();
      expect((await changed).method).toBe('notifications/tools/list_changed');
    });

    test('a result of 20 MiB arrives, and one of 33 MiB fails alone', async () => {
      const { client } = await connect(wire, era);
      expect((await callText(client, 'large', { bytes: 20 * MIB })).length).toBe(20 * MIB);
      await expect(callText(client, 'large', { bytes: 33 * MIB })).rejects.toThrow(
        /over the limit of 33554432 bytes/,
      );
      expect(await callText(client, 'echo', { text: 'still here' })).toBe('still here');
    });

    test("a message over the receiver's own limit fails alone, in each direction", async () => {
      const limited = { maxMessageBytes: 50_000 };
      const toServer = await connect(wire, era, { serverOptions: limited });
      await expect(callText(toServer.client, 'echo', { text: 'x'.repeat(90_000) })).rejects.toThrow(
        /over the limit of 50000/,
      );
      const toClient = await connect(wire, era, { clientOptions: limited });
      await expect(callText(toClient.client, 'large', { bytes: 90_000 })).rejects.toThrow(
        /over the limit of 50000/,
      );
      for (const { client } of [toServer, toClient])
        expect(await callText(client, 'echo', { text: 'ok' })).toBe('ok');
    });

    test('a shutdown lets the answer in flight out', async () => {
      const { client, server, events } = await connect(wire, era);
      const answer = callText(client, 'sleep', { ms: 300 });
      await once(events, 'started');
      await server.close();
      expect(await answer).toBe('fixture');
    });
  },
);

test.each(WIRES)('%s: a killed server fails the requests in flight at once', async (wire) => {
  const child = cleanup.start(process.execPath, [fixture('sdk-server.mjs'), wire, ADDRESSES[wire]]);
  const [, url] = await child.said(/listening (\S+)/);
  const client = cleanup.closing(await connectClient((await load(wire)).clientTransport(url)));
  const answer = callText(client, 'sleep', { ms: 600_000 }, { timeout: 600_000 });
  await callText(client, 'echo', { text: 'the other call has arrived' });
  child.kill('SIGKILL');
  await expect(answer).rejects.toMatchObject({
    data: { transportError: expect.stringMatching(/connection|closed/) },
  });
});

test('grpc-calls: a deadline aborts the handler', async () => {
  const { client, events } = await connect('grpc-calls', 'modern', { clientOptions: { deadlineMs: 1000 } });
  const aborted = once(events, 'aborted');
  await expect(callText(client, 'sleep', { ms: 30_000 })).rejects.toMatchObject({
    data: { transportError: 'timeout' },
  });
  await aborted;
});

test('grpc-calls: a 2025 client is not promised what a stateless wire cannot do', async () => {
  const { client } = await connect('grpc-calls', 'legacy');
  expect(client.getServerCapabilities()).toEqual({ logging: {}, resources: {}, tools: {} });
});

function serverV1(events) {
  const server = new ServerV1(
    { name: 'v1', version: '1' },
    { capabilities: { resources: { subscribe: true } } },
  );
  server.registerTool('ask', {}, async ({ _meta, sendNotification }) => {
    await sendNotification({
      method: 'notifications/progress',
      params: { progressToken: _meta.progressToken, progress: 1 },
    });
    const form = await server.server.elicitInput({
      message: 'Who?',
      requestedSchema: { type: 'object', properties: {} },
    });
    const model = await server.server.createMessage({ messages: [], maxTokens: 1 });
    return text(`${form.action} ${model.model}`);
  });
  server.registerTool('large', {}, () => text('x'.repeat(20 * MIB)));
  server.registerTool('wait', {}, ({ signal }) => {
    events?.emit('started');
    return once(signal, 'abort').then(() => events.emit('aborted') && text(''));
  });
  server.server.setRequestHandler(
    v1.SubscribeRequestSchema,
    async ({ params }) => (await server.server.sendResourceUpdated(params)) ?? {},
  );
  return server;
}

test.each(STREAM_WIRES)('SDK v1 over %s', async (wire) => {
  const { listen, clientTransport } = await load(wire);
  const events = new EventEmitter();
  const { url } = cleanup.closing(
    await listen(ADDRESSES[wire], (transport) => serverV1(events).connect(transport)),
  );
  const client = cleanup.closing(
    new ClientV1({ name: 'v1', version: '1' }, { capabilities: { sampling: {}, elicitation: {} } }),
  );
  const seen = [];
  client.setRequestHandler(v1.ElicitRequestSchema, () => ({ action: 'decline' }));
  client.setRequestHandler(v1.CreateMessageRequestSchema, () => ({
    role: 'assistant',
    model: 'm',
    content: { type: 'text', text: '' },
  }));
  client.setNotificationHandler(v1.ResourceUpdatedNotificationSchema, ({ params }) => seen.push(params.uri));
  await client.connect(clientTransport(url));

  expect(
    await client.callTool({ name: 'ask' }, undefined, { onprogress: ({ progress }) => seen.push(progress) }),
  ).toEqual(text('decline m'));
  await client.subscribeResource({ uri: 'memo://note' });
  await until(() => seen.length === 2);
  expect(seen).toEqual([1, 'memo://note']);
  expect((await client.callTool({ name: 'large' })).content[0].text.length).toBe(20 * MIB);

  const controller = new AbortController();
  events.once('started', () => controller.abort());
  const aborted = once(events, 'aborted');
  await expect(client.callTool({ name: 'wait' }, undefined, { signal: controller.signal })).rejects.toThrow();
  await aborted;
});

test.each(WIRES)(
  '%s: a client that would take either era falls back for a server of SDK v1',
  async (wire) => {
    const { listen, clientTransport } = await load(wire);
    const { url } = cleanup.closing(
      await listen(ADDRESSES[wire], (transport) => serverV1().connect(transport)),
    );
    const client = cleanup.closing(await connectClient(clientTransport(url)));
    expect(client.getProtocolEra()).toBe('legacy');
    expect((await client.listTools()).tools).toHaveLength(3);
  },
);

test("SDK v1's own WebSocket client reaches our server", async () => {
  vi.stubGlobal('WebSocket', WebSocket);
  cleanup.add(() => vi.unstubAllGlobals());
  const { url } = cleanup.closing(await (await load('websocket')).serve(ADDRESSES.websocket, makeServer));
  const client = cleanup.closing(new ClientV1({ name: 'v1', version: '1' }));
  await client.connect(new WebSocketClientTransport(new URL(url)));
  expect(await callText(client, 'echo', { text: 'hello' })).toBe('hello');
});
