import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { httpClientTransport, sseClientTransport } from 'omcp-mapgen/proxy';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { INITIALIZE, modernRequest } from '../support/http.mjs';
import { until } from '../support/processes.mjs';
import { request, watch } from '../support/wires.mjs';

const answer = (id, result = {}) => ({ jsonrpc: '2.0', id, result });
const INITIALIZED = answer(0, { protocolVersion: '2025-11-25' });
const CHANGED = { jsonrpc: '2.0', method: 'notifications/tools/list_changed' };

/** Starts a stream with these events. Each is a message, or lines as they are. */
function events(response, ...all) {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
  const spelt = all.map((each) => `${typeof each === 'string' ? each : `data: ${JSON.stringify(each)}`}\n\n`);
  return new Promise((resolve) => response.write(spelt.join(''), () => setTimeout(resolve, 20)));
}

async function serve(handle) {
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming);
    handle(incoming, response, body && JSON.parse(body));
  }).listen(0, '127.0.0.1');
  cleanup.add(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

/** A client in a session with a server whose requests and GET streams the test handles. */
async function session({ post, get }, options) {
  const url = await serve((incoming, response, message) => {
    if (incoming.method === 'GET') return get(response, incoming.headers['last-event-id']);
    if (message.method === 'initialize')
      return response
        .writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': 's' })
        .end(JSON.stringify(INITIALIZED));
    return message.method && message.id ? post(response, message) : response.writeHead(202).end();
  });
  const seen = await watch(cleanup.closing(httpClientTransport(url, options)));
  await seen.transport.send(INITIALIZE);
  await until(() => seen.messages.pop());
  return seen;
}

const listen = ({ transport }) => transport.send({ jsonrpc: '2.0', method: 'notifications/initialized' });

async function ask(seen, message = request(1)) {
  await seen.transport.send(message);
  return until(() => seen.messages.find(({ id }) => id === message.id));
}

test('the GET stream is opened again after resets and a 503, until the session is gone', async () => {
  let gets = 0;
  const get = async (response) => {
    if (++gets === 6 || gets > 7) return response.writeHead(gets === 6 ? 503 : 404).end();
    await events(response, 'retry: 5', CHANGED);
    response.destroy();
  };
  const seen = await session({ get });
  await listen(seen);
  await until(() => seen.isClosed);
  expect([seen.messages.length, seen.errors.map(({ message }) => message)]).toEqual([
    6,
    ['the server answered with the HTTP status 503', 'the server has ended the session'],
  ]);
});

test('a broken stream is polled until its answer comes, and then let go', async () => {
  const polls = [];
  let isClosed = false;
  const post = (response) => events(response, 'id: 7\nretry: 5\ndata:').then(() => response.destroy());
  const get = (response, from) => {
    if (polls.push(from) < 6) return events(response, ':').then(() => response.end());
    return events(
      response.on('close', () => (isClosed = true)),
      answer(1),
    );
  };
  expect([await ask(await session({ post, get })), polls]).toEqual([answer(1), Array(6).fill('7')]);
  await until(() => isClosed);
});

test('a server that has nothing more for a request, and names no time to come back, is given up on', async () => {
  let polls = 0;
  const ending = (response, event) => events(response, event).then(() => response.end());
  const seen = await session({
    post: (response) => ending(response, 'id: 7\ndata:'),
    get: (response) => ending(response, `: ${++polls}`),
  });
  expect([(await ask(seen)).error.message, polls]).toEqual(['the stream ended before the answer', 3]);
});

test.each([
  ['is too large', answer(1, { text: 'x'.repeat(3000) }), 'too-large'],
  ['has a member twice', 'data: {"jsonrpc":"2.0","id":1,"result":{"a":1,"a":2}}', 'malformed'],
])('an answer that %s fails its request, on a stream that stays open', async (_, event, transportError) => {
  const seen = await session(
    { post: (response) => events(response, 'id: 1\ndata:', event) },
    { maxMessageBytes: 2000 },
  );
  expect((await ask(seen)).error.data).toEqual({ transportError });
});

test('a stream of the 2026 era is not taken up again, and a task is named in its header', async () => {
  const seen = [];
  const url = await serve(({ method, headers }, response) => {
    seen.push([method, headers['mcp-name']]);
    return events(response, 'id: 1\ndata:').then(() => response.end());
  });
  const { error } = await ask(
    await watch(cleanup.closing(httpClientTransport(url))),
    modernRequest(1, 'tasks/get', { taskId: 't' }),
  );
  expect([error.message, seen]).toEqual(['the stream ended before the answer', [['POST', 't']]]);
});

test.each([
  ['Streamable HTTP', httpClientTransport],
  ['HTTP+SSE', sseClientTransport],
])(
  'over %s, a server that waits for an answer of its own before `initialize` gets it',
  async (_, connect) => {
    let stream;
    const url = await serve(({ method }, response, message) => {
      if (method === 'GET') return events((stream = response), 'event: endpoint\ndata: /mcp');
      if (message.method) return events((stream ??= response), request('p'));
      response.writeHead(202).end();
      return events(stream, INITIALIZED);
    });
    const seen = await watch(cleanup.closing(connect(url)));
    await seen.transport.send(INITIALIZE);
    await until(() => seen.messages.length === 1);
    await seen.transport.send(answer('p'));
    await expect.poll(() => seen.messages).toEqual([request('p'), INITIALIZED]);
  },
);

test('a client that closes during the handshake finishes it, and ends the session', async () => {
  const seen = [];
  const url = await serve(({ method, headers }, response, message) => {
    if (method === 'GET') return response.writeHead(405).end();
    seen.push([message.method ?? method, headers['mcp-session-id'], headers['mcp-protocol-version']]);
    response
      .writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': 's' })
      .end(JSON.stringify(INITIALIZED));
  });
  const client = await watch(httpClientTransport(url));
  await Promise.all([client.transport.send(INITIALIZE), listen(client), client.transport.close()]);
  expect([seen.slice(1), client.messages, client.errors]).toEqual([
    [
      ['notifications/initialized', 's', '2025-11-25'],
      ['DELETE', 's', '2025-11-25'],
    ],
    [],
    [],
  ]);
});
