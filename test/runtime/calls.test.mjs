import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { loadMapping } from 'omcp-mapgen';
import { httpClientTransport, serveHttp } from 'omcp-mapgen/proxy';
import { defineCodec, jsonEncoding, TransportError } from 'omcp-mapgen/runtime';
import { describe, expect, test } from 'vitest';
import { Replay } from '../../dist/runtime/harness/recording/replay.js';
import { contextFor } from '../../dist/runtime/transport/base.js';
import { callsBinding } from '../../dist/runtime/transport/calls/binding.js';
import { ServedCall } from '../../dist/runtime/transport/calls/served-call.js';
import { cleanup } from '../support/cleanup.mjs';
import { modernRequest } from '../support/http.mjs';
import { until } from '../support/processes.mjs';
import { callText, connectClient, makeServer } from '../support/sdk.mjs';
import { request, watch } from '../support/wires.mjs';

const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
const codec = defineCodec(jsonEncoding);
const bytesOf = (value) => Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));
const answer = (id, result = {}) => ({ jsonrpc: '2.0', id, result });
const cancellation = (requestId) => ({
  jsonrpc: '2.0',
  method: 'notifications/cancelled',
  params: { requestId },
});

/** A wire with a call per request that is neither gRPC nor HTTP: each call is a function call. */
function memoryBinding() {
  let accept;
  const call = ({ bytes }, _, events) => {
    const incoming = {
      takes: () => true,
      write: (frame) => events.receive(frame.bytes),
      end: (frame) => events.end(frame),
      abort: (error) => events.end(error),
    };
    const message = codec.decode(bytes, { from: 'client' });
    const served = new ServedCall(incoming, message, codec, contextFor('server', {}), undefined);
    queueMicrotask(() => accept(served));
    return { cancel: () => served.cancel('cancelled') };
  };
  return callsBinding(
    { name: 'memory', codec },
    {
      connect: () => ({ isStateless: true, call, post: async () => {}, setPaused() {}, close() {} }),
      async listen(_, connections) {
        accept = (served) => connections.add(served);
        return { url: 'memory:', close() {} };
      },
    },
  );
}

test('a new wire with a call per request needs only a channel', async () => {
  const { serve, clientTransport } = memoryBinding();
  const events = new EventEmitter();
  const { url } = cleanup.closing(await serve('', () => makeServer({ events })));
  const client = cleanup.closing(await connectClient(clientTransport(url)));
  const steps = [];
  const counted = await callText(
    client,
    'count',
    { to: 2 },
    { onprogress: ({ progress }) => steps.push(progress) },
  );
  expect([client.getProtocolEra(), counted, steps, await callText(client, 'ask')]).toEqual([
    'modern',
    'counted',
    [1, 2],
    'Ada: Hi',
  ]);
  const controller = new AbortController();
  events.once('started', () => controller.abort());
  const aborted = once(events, 'aborted');
  await expect(callText(client, 'sleep', { ms: 30_000 }, { signal: controller.signal })).rejects.toThrow();
  await aborted;
});

test('the end of a stream is told after the failure that ended it', async () => {
  let events;
  const call = (_, __, given) => ((events = given), { cancel() {}, admitted: Promise.resolve() });
  const channel = { isStateless: true, call, setPaused() {}, close() {} };
  const seen = await watch(
    callsBinding({ name: 'a', codec }, { connect: () => channel }).clientTransport(''),
  );
  await seen.transport.send(request(1), { onRequestStreamEnd: () => seen.messages.push('end') });
  events.end(new TransportError('timeout', 'no connection'));
  await until(() => seen.messages.length === 2);
  expect(seen.messages.map((each) => each.error?.message ?? each)).toEqual(['no connection', 'end']);
});

describe('a frame that does not decode', () => {
  const twice = (head) => `{"jsonrpc":"2.0",${head}:{"a":1,"a":2}}`;

  /** What comes of two requests when `frame` arrives on the first one's call, before both are answered. */
  async function outcome(isStateless, frame) {
    const [calls, posted] = [[], []];
    const channel = {
      isStateless,
      call: (_, { id }, events) => (calls.push([id, events]), { cancel() {} }),
      post: async (_, message) => void posted.push(message),
      setPaused() {},
      close() {},
    };
    const seen = await watch(
      callsBinding({ name: 'a', codec }, { connect: () => channel }).clientTransport(''),
    );
    for (const id of [1, 2]) await seen.transport.send(request(id));
    calls[0][1].receive(bytesOf(frame));
    for (const [id, events] of calls) events.end({ bytes: bytesOf(answer(id)) });
    await setImmediate();
    const describe = ({ id, error }) => `${id} ${error?.code ?? 'result'}`;
    return { answers: seen.messages.map(describe), posted: posted.map(describe), errors: seen.errors.length };
  }

  test.each([
    ['its own answer', twice('"id":1,"result"'), ['1 -32603', '2 result'], []],
    ['an answer with no id', twice('"result"'), ['1 -32603', '2 result'], []],
    ["another request's answer", twice('"id":2,"result"'), ['2 -32603', '1 result'], []],
    ['a notification', twice('"method":"a","params"'), ['1 result', '2 result'], []],
    [
      "a request of the server's",
      twice('"id":1,"method":"a","params"'),
      ['1 result', '2 result'],
      ['1 -32600'],
    ],
    ['noise', 'keep-alive', ['1 result', '2 result'], []],
  ])('in a session, as %s, fails only what waits for it', async (_, frame, answers, posted) => {
    expect(await outcome(false, frame)).toEqual({ answers, posted, errors: 1 });
  });

  test('on a stateless wire fails its own call, whatever id it has', async () => {
    expect(await outcome(true, twice('"id":2,"result"'))).toEqual({
      answers: ['1 -32603', '2 result'],
      posted: [],
      errors: 1,
    });
  });
});

describe.each([
  ["the SDK's", (url) => new StreamableHTTPClientTransport(new URL(url))],
  ['our', httpClientTransport],
])('serveHttp, with %s client', (_, connect) => {
  test.each(['legacy', 'modern'])('serves the %s era', async (era) => {
    const server = cleanup.closing(
      await serveHttp('http://127.0.0.1:0', () => makeServer(), { drainMs: 100 }),
    );
    const client = cleanup.closing(await connectClient(connect(server.url), era));
    const changed = new Promise((resolve) =>
      client.setNotificationHandler('notifications/tools/list_changed', resolve),
    );
    if (era === 'modern') await client.listen({ toolsListChanged: true });
    server.notify.toolsChanged();
    expect([client.getProtocolEra(), await callText(client, 'ask'), (await changed).method]).toEqual([
      era,
      'Ada: Hi',
      'notifications/tools/list_changed',
    ]);
  });
});

describe('with numbered ids, a server that ends a subscription', () => {
  const numbered = () =>
    loadMapping(
      join(
        cleanup.folder({
          'a.yaml': "{ name: a, mcp: '2026-07-28', encoding: json, binding: socket, ids: numbered }",
        }),
        'a.yaml',
      ),
    );
  const listen = modernRequest('mine', 'subscriptions/listen');

  test('names it to the client by its own id', async () => {
    const binding = await (await numbered()).transport();
    const ending = (transport) => {
      transport.onmessage = ({ id }) => {
        transport.send(cancellation(id));
        transport.send(answer(id, { _meta: { [SUBSCRIPTION_ID]: id } }));
      };
      return transport.start();
    };
    const { url } = cleanup.closing(await binding.listen('tcp://127.0.0.1:0', ending));
    const seen = await watch(cleanup.closing(binding.clientTransport(url)));
    await seen.transport.send(listen);
    await until(() => seen.messages.at(-1)?.result);
    expect(seen.messages).toEqual([
      cancellation('mine'),
      answer('mine', { _meta: { [SUBSCRIPTION_ID]: 'mine' } }),
    ]);
  });

  test('names it in an encoded recording by its number', async () => {
    const replay = new Replay((await numbered()).plan);
    replay.pass(listen, 'client');
    expect(replay.outbound(cancellation('mine'), 'server')).toEqual(cancellation(1));
  });
});
