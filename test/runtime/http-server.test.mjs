import { once } from 'node:events';
import { get } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { listenHttp, startProxy } from 'omcp-mapgen/proxy';
import { TransportError } from 'omcp-mapgen/runtime';
import { clientTransport, listen } from 'omcp-mapgen/transports/socket';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { INITIALIZE, modernRequest, openSession, post, postModern } from '../support/http.mjs';
import { until } from '../support/processes.mjs';
import { ADDRESSES, request, watch } from '../support/wires.mjs';

const HTTP = 'http://127.0.0.1:0/mcp';
const byToken = ({ token }) => ({ token, clientId: token, scopes: [] });
const as = (token) => ({ authorization: `Bearer ${token}` });

/** For `listen`: `handle` gets each request but `initialize`, and a function that sends. */
const serving = (handle) => (transport) => {
  const send = (body) => transport.send({ jsonrpc: '2.0', ...body }).catch(() => {});
  transport.onmessage = (message) => {
    if (message.method === 'initialize') send({ id: message.id, result: { protocolVersion: '2025-11-25' } });
    else if (message.id !== undefined) handle(message, send, transport);
  };
  return transport.start();
};

async function proxyTo(handle, { near = listenHttp, address = HTTP, ...options } = {}) {
  const quick = { drainMs: 10 };
  const upstream = cleanup.closing(await listen(ADDRESSES.socket, serving(handle), quick));
  const connect = () => clientTransport(upstream.url);
  return cleanup.closing(
    await startProxy({ listen: (accept) => near(address, accept, quick), connect, ...options }),
  );
}

test('a new GET stream frees a session from one that is not read', async () => {
  const { url } = await proxyTo(({ id, method }, send) => {
    send({ id, result: {} });
    const params = { uri: 'x'.repeat(2 ** 20) };
    if (method === 'flood')
      for (let count = 0; count < 24; count++) send({ method: 'notifications/resources/updated', params });
  });
  const session = await openSession(url);
  const open = async () =>
    (
      await once(get(url, { headers: { ...session.headers, accept: 'text/event-stream' } }), 'response')
    )[0].on('error', () => {});
  await open();
  await session(request(1, 'flood'));
  await setTimeout(300);
  (await open()).resume();
  expect((await session(request(2))).answer).toEqual({ jsonrpc: '2.0', id: 2, result: {} });
});

test("one caller's tools say nothing of another's headers, and a list that has changed is read again", async () => {
  const mirrors = new Set(['ada']);
  const handle = ({ id }, send, { authInfo }) => {
    const region = mirrors.has(authInfo.clientId) ? { 'x-mcp-header': 'Region' } : {};
    send({ id, result: { tools: [{ name: 't', inputSchema: { properties: { region } } }] } });
  };
  const { url } = cleanup.closing(await listenHttp(HTTP, serving(handle), { authenticate: byToken }));
  const call = modernRequest(1, 'tools/call', { name: 't', arguments: { region: 'a\tb' } });
  const status = async (headers) => (await postModern(url, call, headers)).status;
  await postModern(url, modernRequest(1, 'tools/list'), as('ada'));
  expect([
    await status(as('bob')),
    await status(as('ada')),
    await status({ ...as('ada'), 'mcp-param-region': 'a\tb' }),
  ]).toEqual([200, 400, 200]);
  mirrors.clear();
  expect(await status(as('ada'))).toBe(200);
});

test.each([
  [true, 401, 'Bearer error="invalid_token"'],
  [false, 200, undefined],
])(
  'with forwardsCredential %s, an upstream that turns the credential away is a %i',
  async (forwardsCredential, ...expected) => {
    const connect = () => {
      throw new TransportError('unauthenticated', 'expired');
    };
    const { url } = cleanup.closing(
      await startProxy({ listen: (accept) => listenHttp(HTTP, accept, { forwardsCredential }), connect }),
    );
    for (const { status, headers } of [
      await post(url, INITIALIZE),
      await postModern(url, modernRequest(1, 'a')),
    ])
      expect([status, headers['www-authenticate']]).toEqual(expected);
  },
);

test('headers and a failed discovery get their statuses', async () => {
  const { url } = await proxyTo(({ id }, send) =>
    send({ id, error: { code: -32000, message: 'not initialized' } }),
  );
  const replies = [
    await post(url, INITIALIZE, { accept: 'Application/JSON' }),
    await post(url, INITIALIZE, { 'mcp-protocol-version': 'soon' }),
    await postModern(url, modernRequest(1, 'ping'), { 'mcp-method': '=?base64?cGluZw==?=' }),
    await postModern(url, modernRequest(1, 'server/discover')),
    await postModern(url, modernRequest(1, 'tasks/get', { taskId: 't' })),
    await postModern(url, modernRequest(1, 'tasks/get', { taskId: 't' }), { 'mcp-name': 'u' }),
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 400, 400, 400, 200, 400]);
});

test('an answer with neither result nor error fails its request', async () => {
  const { url } = await proxyTo(({ id }, send) => send({ id }));
  for (const { answer } of [
    await (await openSession(url))(request(1)),
    await postModern(url, modernRequest(1, 'a')),
  ])
    expect(answer.error.message).toContain('neither result nor error');
});

const tearingDown = ({ id, method, params }, send) => {
  if (method === 'subscriptions/listen')
    send({ method: 'notifications/cancelled', params: { requestId: id } });
  if (!params?.silent) send({ id, result: { own: true } });
};

test.each([
  [false, { own: true }],
  [true, { resultType: 'complete', _meta: { 'io.modelcontextprotocol/subscriptionId': 'mine' } }],
])('a subscription that its server ends, silent: %s, has a result', async (silent, result) => {
  const { messages } = await postModern(
    (await proxyTo(tearingDown)).url,
    modernRequest('mine', 'subscriptions/listen', { silent }),
  );
  expect(messages.map((message) => message.params ?? message.result)).toEqual([
    { requestId: 'mine' },
    result,
  ]);
});

const ON_SOCKET = { near: listen, address: ADDRESSES.socket };

test('on a stream, such a subscription gives back its place', async () => {
  const calls = [];
  const { url } = await proxyTo(tearingDown, {
    ...ON_SOCKET,
    maxInFlight: 1,
    oncall: ({ outcome }) => calls.push(outcome),
  });
  const { transport } = await watch(cleanup.closing(clientTransport(url)));
  await transport.send(modernRequest(1, 'subscriptions/listen', { silent: true }));
  await until(() => calls.length === 1);
  await transport.send(request(2));
  await expect.poll(() => calls).toEqual(['cancelled', 'result']);
});

test('an upstream that stops reading is let go after the idle time', async () => {
  const { url } = await proxyTo((_, __, transport) => transport.pause(), { ...ON_SOCKET, idleMs: 300 });
  const seen = await watch(cleanup.closing(clientTransport(url)));
  for (let id = 0; id < 4; id++)
    seen.transport.send(request(id, 'a', { text: 'x'.repeat(2 ** 23) })).catch(() => {});
  await until(() => seen.isClosed);
  expect(seen.messages[0].error.message).toContain('the upstream has read nothing for 300 ms');
});

test('a call that its server turns down before starting is never delivered', async () => {
  const delivered = [];
  const refusing = async (transport) => {
    transport.onmessage = (message) => delivered.push(message);
    await setTimeout(1);
    await transport.close();
  };
  const { url } = cleanup.closing(await listenHttp(HTTP, refusing));
  const { answer } = await postModern(url, modernRequest(1, 'ping'));
  expect([answer.error.data, delivered]).toEqual([{ transportError: 'closed' }, []]);
});

test('in both eras, an answer that is too large is reported, and its send resolves', async () => {
  const [sends, errors] = [[], []];
  const handle = ({ id }, _, transport) => {
    transport.onerror = ({ kind }) => errors.push(kind);
    sends.push(transport.send({ jsonrpc: '2.0', id, result: { text: 'x'.repeat(3000) } }));
  };
  const { url } = cleanup.closing(await listenHttp(HTTP, serving(handle), { maxMessageBytes: 2000 }));
  const replies = [await (await openSession(url))(request(1)), await postModern(url, modernRequest(1, 'a'))];
  await Promise.all(sends);
  expect([...replies.map(({ answer }) => answer.error.data.transportError), ...errors]).toEqual(
    Array(4).fill('too-large'),
  );
});

test('a header is checked against a list of tools that is too large to send', async () => {
  const inputSchema = { properties: { region: { 'x-mcp-header': 'Region' } } };
  const tools = [{ name: 't', description: 'x'.repeat(3000), inputSchema }];
  const handle = ({ id, method }, send) => send({ id, result: method === 'tools/list' ? { tools } : {} });
  const { url } = cleanup.closing(await listenHttp(HTTP, serving(handle), { maxMessageBytes: 2000 }));
  const call = modernRequest(1, 'tools/call', { name: 't', arguments: { region: 'eu' } });
  expect((await postModern(url, call, { 'mcp-param-region': 'us' })).answer.error?.code).toBe(-32020);
});
