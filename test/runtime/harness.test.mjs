import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { loadMapping } from 'omcp-mapgen';
import {
  certify,
  codecChecks,
  formatReport,
  runCheck,
  runChecks,
  transportChecks,
} from 'omcp-mapgen/harness';
import { httpClientTransport, listenHttp } from 'omcp-mapgen/proxy';
import { clientTransport, listen } from 'omcp-mapgen/transports/socket';
import { expect, test } from 'vitest';

const never = () => new Promise(() => {});
const rewriting = (change) => (end) => {
  const send = end.send.bind(end);
  end.send = (message) => send(JSON.parse(JSON.stringify(message), change));
};
const sending = (wrap) => (end) => (end.send = wrap(end.send.bind(end)));

/** Each fault, the check that is to catch it, and how it is put into a sound transport. */
const FAULTS = [
  ['drops _meta', 'every method', rewriting((key, value) => (key === '_meta' ? undefined : value))],
  ['makes strings of ids', 'ids keep', rewriting((key, value) => (key === 'id' ? String(value) : value))],
  [
    'makes numbers of ids',
    'ids keep',
    rewriting((key, value) => (key === 'id' && value === '7' ? 7 : value)),
  ],
  ['drops null', 'unusual', rewriting((_, value) => value ?? undefined)],
  ['drops false', 'every method', rewriting((_, value) => (value === false ? undefined : value))],
  [
    'drops empty arrays',
    'unusual',
    rewriting((_, value) => (value?.length === 0 && value !== '' ? undefined : value)),
  ],
  [
    'drops error data',
    'every method',
    rewriting((key, value) => (key === 'error' ? { ...value, data: undefined } : value)),
  ],
  [
    'rounds to 32-bit floats',
    'every method',
    rewriting((_, value) => (typeof value === 'number' ? Math.fround(value) : value)),
  ],
  [
    'mends surrogates',
    'unusual',
    rewriting((_, value) => (typeof value === 'string' ? value.toWellFormed() : value)),
  ],
  [
    'respells base64',
    'unusual',
    rewriting((key, value) =>
      key === 'data' && typeof value === 'string' ? Buffer.from(value, 'base64').toString('base64') : value,
    ),
  ],
  [
    'sorts arguments',
    'unusual',
    rewriting((key, value) =>
      key === 'arguments'
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value,
    ),
  ],
  [
    'cuts long strings',
    'large message',
    rewriting((_, value) => (typeof value === 'string' ? value.slice(0, 2 ** 20) : value)),
  ],
  [
    'loses cancellations',
    'cancellation',
    sending(
      (send) => async (message) => (message.method === 'notifications/cancelled' ? undefined : send(message)),
    ),
  ],
  [
    'reorders',
    'keep their order',
    sending(
      (send) => async (message) =>
        message.params?.progress === 3
          ? void setTimeout(() => send(message).catch(() => {}), 5)
          : send(message),
    ),
  ],
  [
    'repeats notifications',
    'keep their order',
    sending(
      (send) => (message) =>
        message.params?.progress ? send(message).then(() => send(message)) : send(message),
    ),
  ],
  ['never pushes back', 'stalls', sending((send) => async (message) => void send(message).catch(() => {}))],
  [
    'swallows a send after close',
    'by the client',
    sending((send) => (message) => send(message).catch(() => {})),
  ],
  [
    'ends at an oversized message',
    'oversized',
    (end) =>
      sending(
        (send) => (message) => (JSON.stringify(message).length > 200_000 ? end.close() : send(message)),
      )(end),
  ],
  ['hangs on close', 'by the client', (end) => (end.close = never)],
  [
    'never calls onclose',
    'by the client',
    (end) => Object.defineProperty(end, 'onclose', { get: () => undefined, set() {} }),
  ],
];

function socketSubject(spoil) {
  return {
    revisions: ['2025-11-25'],
    takesLimit: true,
    timeoutMs: spoil ? 1500 : undefined,
    async connect({ accept, tap, maxMessageBytes }) {
      const spoilt = (end) => (spoil?.(end), end);
      const pipes = tap.pipes();
      await listen(pipes.server, (server) => accept(spoilt(server)), { maxMessageBytes });
      return { client: spoilt(clientTransport(pipes.client, { maxMessageBytes })) };
    },
  };
}

test('the transport that the faults are put into is sound', async () => {
  const report = await certify(socketSubject());
  expect(
    report.outcomes.filter(({ status }) => status !== 'passed'),
    formatReport(report),
  ).toEqual([]);
});

test.concurrent.each(FAULTS)('it catches a transport that %s', async (_, checkName, spoil) => {
  const outcome = await runCheck(
    transportChecks(socketSubject(spoil)).find(({ name }) => name.includes(checkName)),
  );
  expect(outcome.status).toBe('failed');
});

test('the report names the message and the path', async () => {
  const { failures } = await runCheck(transportChecks(socketSubject(FAULTS[0][2]))[0]);
  expect(failures[0]).toMatchObject({
    subject: expect.stringMatching(/^initialize request/),
    path: '$.params._meta',
  });
});

test('a codec that embeds one typed method is caught', async () => {
  const { codec, plan } = await loadMapping('grpc');
  const embedding = (message, context) =>
    codec.toFrame(message, {
      ...context,
      method: context.method === 'prompts/get' ? undefined : context.method,
    });
  const report = await runChecks(
    codecChecks({ codec: { ...codec, toFrame: embedding }, mapping: plan }).slice(0, 1),
  );
  expect(formatReport(report)).toContain('prompts/get result 1: the mapping says typed');
});

async function failing(subject) {
  const report = await certify({ timeoutMs: 2000, ...subject });
  return {
    names: report.outcomes.filter(({ status }) => status === 'failed').map(({ name }) => name),
    text: formatReport(report),
  };
}

// docs/harness.md says what these find, and why.

test("the SDK's stdio transport", async () => {
  // The client must start a child, so that child is a pipe back to the server's end here.
  const PIPE =
    "const s = require('net').connect(process.argv[1], '127.0.0.1'); process.stdin.pipe(s).pipe(process.stdout); s.on('close', () => process.stdout.write('', () => process.exit())).on('error', () => {});";
  async function connect({ accept, tap }) {
    const listener = createTcpServer((socket) => {
      const server = new StdioServerTransport(socket.setMaxListeners(0), socket);
      const close = server.close.bind(server);
      // A real server's process ends when it closes.
      server.close = () => close().then(() => socket.end());
      accept(server);
    }).listen(0, '127.0.0.1');
    await once(listener, 'listening');
    const { port } = new URL(await tap.url(`tcp://127.0.0.1:${listener.address().port}`));
    return {
      client: new StdioClientTransport({ command: process.execPath, args: ['-e', PIPE, port] }),
      close: () => listener.close(),
    };
  }
  const { names, text } = await failing({ connect, timeoutMs: 5000 });
  expect(names, text).toEqual([]);
});

test("the SDK's Streamable HTTP transports", async () => {
  async function connect({ tap }) {
    const server = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
    const http = createServer((request, response) => server.handleRequest(request, response)).listen(
      0,
      '127.0.0.1',
    );
    await once(http, 'listening');
    const client = new StreamableHTTPClientTransport(
      new URL(await tap.url(`http://127.0.0.1:${http.address().port}/mcp`)),
    );
    return { client, server, close: () => http.close().closeAllConnections() };
  }
  const { names, text } = await failing({ connect, revisions: ['2025-03-26', '2025-06-18', '2025-11-25'] });
  expect(names, text).toEqual([
    'a reader that stalls holds the sender back',
    'shutdown by the client',
    'shutdown by the server',
    'a peer that dies fails the requests in flight',
  ]);
});

test("the proxy's Streamable HTTP", async () => {
  async function connect({ accept, tap, maxMessageBytes }) {
    const listener = await listenHttp('http://127.0.0.1:0', accept, { maxMessageBytes, drainMs: 10 });
    return {
      client: httpClientTransport(await tap.url(listener.url), { maxMessageBytes }),
      close: () => listener.close(),
    };
  }
  const { names, text } = await failing({
    connect,
    takesLimit: true,
    timeoutMs: 5000,
    revisions: ['2025-03-26', '2025-11-25'],
  });
  expect(names, text).toEqual([]);
});
