import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { clientTransport, codec, serve } from 'omcp-mapgen/transports/grpc-calls';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { blocksOf } from '../support/docs.mjs';
import { grpcioPeers, python, urlOf } from '../support/grpcio.mjs';
import {
  Cleanup,
  cli,
  CLI,
  fixture,
  freePort,
  portOpen,
  ROOT,
  run,
  writeFiles,
} from '../support/processes.mjs';
import { connectClient, makeServer } from '../support/sdk.mjs';

const PAGE = 'docs/plain-server.md';
const [COPY_PROTOS, GO_COMMANDS, PYTHON_COMMANDS, PROXY_COMMAND, VERIFY_COMMAND] = blocksOf(PAGE, 'sh');

async function connectV1(transport) {
  const client = new ClientV1({ name: 'tester', version: '1.0.0' });
  await client.connect(transport);
  return client;
}

/** `notFound` is the code that each revision of the specification gives a missing resource. */
const CLIENTS = {
  2025: {
    connect: connectV1,
    Http: HttpV1,
    Stdio: StdioV1,
    callTool: (client, params, options) => client.callTool(params, undefined, options),
    notFound: -32002,
  },
  2026: {
    async connect(transport) {
      const client = await connectClient(transport);
      expect(client.getProtocolEra()).toBe('modern');
      return client;
    },
    Http: StreamableHTTPClientTransport,
    Stdio: StdioClientTransport,
    callTool: (client, params, options) => client.callTool(params, options),
    notFound: -32602,
  },
};

/** The messages that reach a client. SDK v2 rewrites -32002 itself, so its errors would hide ours. */
function messagesOn(transport) {
  const [messages, { onmessage }] = [[], transport];
  transport.onmessage = (message, extra) => {
    messages.push(message);
    onmessage(message, extra);
  };
  return messages;
}

/** The Go tools find their modules in a folder made from Debian's packages. */
function offlineGo(folder) {
  const made = run(python(), [join(ROOT, 'test/interop/python/go_modules.py'), join(folder, 'proxy')]);
  expect(made.status, made.stderr).toBe(0);
  return {
    GOPROXY: pathToFileURL(join(folder, 'proxy')).href,
    GOSUMDB: 'off',
    GOMODCACHE: join(folder, 'modules'),
    GOFLAGS: '-trimpath -modcacherw',
  };
}

describe.each([
  ['go', 'main.go', GO_COMMANDS, offlineGo],
  [
    'python',
    'server.py',
    PYTHON_COMMANDS,
    () => ({ PATH: dirname(python()) + delimiter + process.env.PATH }),
  ],
])("the page's %s server", (language, file, commands, environment) => {
  const shared = new Cleanup();
  let options, url, proxyUrl, withPorts;

  beforeAll(async () => {
    const [port, proxyPort] = [await freePort(), await freePort()];
    withPorts = (text) => text.replaceAll(':50051', `:${port}`).replaceAll(':8080', `:${proxyPort}`);
    const cwd = shared.project({ [file]: withPorts(blocksOf(PAGE, language)[0]) });
    mkdirSync(join(cwd, 'node_modules/.bin'));
    symlinkSync(CLI, join(cwd, 'node_modules/.bin/omcp-mapgen'));
    options = { cwd, env: { ...process.env, ...environment(shared.folder({}, 'omcp-go-')) } };
    const lines = (COPY_PROTOS + commands).trim().split('\n');
    const built = run('sh', ['-ec', lines.slice(0, -1).join('\n')], options);
    expect(built.status, built.stderr).toBe(0);
    shared.start('sh', ['-c', `exec ${lines.at(-1)}`], options);
    await portOpen(port);
    url = `grpc://127.0.0.1:${port}`;
    // npx would not pass on the signal that stops the proxy.
    const command = withPorts(PROXY_COMMAND).replace(/^npx /, 'exec node_modules/.bin/');
    [, proxyUrl] = await shared.start('sh', ['-c', command], options).said(/"url":"([^"]+)"/);
  }, 300_000);

  afterAll(() => shared.run());

  const routes = {
    'the transport': () => clientTransport(url),
    'the proxy over HTTP': ({ Http }) => new Http(new URL(proxyUrl)),
    'the proxy over stdio': ({ Stdio }) => {
      const args = withPorts(PROXY_COMMAND)
        .trim()
        .replace(/http:\S+/, 'stdio')
        .split(' ')
        .slice(2);
      return new Stdio({ command: process.execPath, args: [CLI, ...args], stderr: 'ignore' });
    },
  };

  test.each(Object.keys(CLIENTS).flatMap((era) => Object.keys(routes).map((route) => [era, route])))(
    'serves a %s client through %s',
    async (era, route) => {
      const { connect, callTool, notFound } = CLIENTS[era];
      const transport = routes[route](CLIENTS[era]);
      const client = cleanup.closing(await connect(transport));
      const heard = messagesOn(transport);
      expect(client.getServerVersion()).toEqual({ name: 'notes', version: '1.0.0' });
      expect((await client.listTools()).tools).toEqual([
        { name: 'count', inputSchema: { type: 'object', properties: { to: { type: 'integer' } } } },
      ]);

      const progress = [];
      const onprogress = (step) => progress.push(step.progress);
      const { content } = await callTool(client, { name: 'count', arguments: { to: 3 } }, { onprogress });
      expect(content).toEqual([{ type: 'text', text: 'counted to 3' }]);
      expect(heard.slice(-4, -1).map(({ params }) => params.progress)).toEqual([1, 2, 3]);
      // The SDK's stdio client drops progress that it reads in one chunk with the result, from any server.
      if (!route.endsWith('stdio')) expect(progress).toEqual([1, 2, 3]);
      await expect(callTool(client, { name: 'other', arguments: {} })).rejects.toMatchObject({
        code: -32602,
      });

      const [{ uri }] = (await client.listResources()).resources;
      expect((await client.readResource({ uri })).contents).toEqual([
        { uri: 'note://today', text: 'Buy milk.' },
      ]);
      await expect(client.readResource({ uri: 'note://never' })).rejects.toMatchObject({ code: notFound });
      expect(heard.at(-1).error).toEqual({ code: notFound, message: 'there is no note://never' });
    },
  );

  test("answers the page's client", () => {
    const [code] = blocksOf(PAGE, 'ts');
    writeFiles(options.cwd, { 'client.mjs': withPorts(code) });
    expect(run(process.execPath, ['client.mjs'], options)).toEqual({
      status: 0,
      stdout: `${/console\.log.* \/\/ (.*)/.exec(code)[1]}\n`,
      stderr: '',
    });
  });

  test("passes the page's verify", () => {
    const { status, stdout } = cli(withPorts(VERIFY_COMMAND).trim().split(' ').slice(2));
    expect(status, stdout).toBe(0);
    expect(stdout.match(/(?<=^skip )[^(]*(?= \()/gm)).toEqual([
      'Lifecycle: a request in flight does not hold up the next',
      'Methods: every message of 2025-11-25 is translated as the tables say',
      'Methods: every message of 2026-07-28 is translated as the tables say',
    ]);
  });

  test('serves a call that has to come embedded, with its progress', async () => {
    const transport = cleanup.closing(clientTransport(url));
    const heard = messagesOn(Object.assign(transport, { onmessage() {} }));
    const params = { name: 'count', arguments: { to: 1 }, _meta: { progressToken: 7 } };
    const request = { jsonrpc: '2.0', id: 1.5, method: 'tools/call', params };
    expect(codec.toFrame(request, { from: 'client' }).route).toBe('embedded');
    await transport.start();
    await transport.send(request);
    await expect
      .poll(() => heard, { timeout: 20_000 })
      .toMatchObject([
        { params: { progressToken: 7, progress: 1 } },
        { id: 1.5, result: { content: [{ text: 'counted to 1' }] } },
      ]);
  });

  if (language === 'go')
    test('has stubs with which a Go client lists the tools of our server', async () => {
      const ours = cleanup.closing(await serve('grpc://127.0.0.1:0', makeServer));
      writeFiles(options.cwd, { 'client/main.go': readFileSync(fixture('plain-client.go')) });
      const caller = cleanup.start('go', ['run', './client', new URL(ours.url).host], options);
      await caller.exited;
      expect(caller.output).toBe('echo\n');
    });
});

async function connectToPeer(era, ...flags) {
  const server = grpcioPeers(cleanup)('plain_peer.py', 'server', ...flags);
  const transport = clientTransport(await urlOf(server));
  const client = cleanup.closing(await CLIENTS[era].connect(transport));
  const heard = messagesOn(transport);
  const errorOf = async (name, args) => {
    await expect(client.callTool({ name, arguments: args })).rejects.toThrow();
    return heard.at(-1).error;
  };
  return { server, errorOf };
}

const callsSeenBy = ({ output }) => output.match(/(?<=^call ).*/gm);

/** The rows of a Markdown table that start with a status, as [status, code for 2025, code for 2026]. */
function statusRows(path) {
  const rows = readFileSync(join(ROOT, path), 'utf8').matchAll(/^\| `([A-Z_]+)` +\| (-\d+) +\| (-\d+) +\|/gm);
  return Array.from(rows, ([, status, legacy, modern]) => ({
    status,
    2025: Number(legacy),
    2026: Number(modern),
  }));
}

test.each(Object.keys(CLIENTS))('a %s client gets the codes of the two status tables', async (era) => {
  const { errorOf } = await connectToPeer(era);
  const [page, document] = [PAGE, 'generated/grpc-calls/MAPPING.md'].map(statusRows);
  // gRPC has 16 statuses besides OK.
  expect([page.length, document.length]).toEqual([4, 16]);
  for (const row of [...page, ...document])
    expect((await errorOf('status', { name: row.status })).code, row.status).toBe(row[era]);
});

test.each([
  ['2025', ['Initialize 2025-11-25', 'Other 2025-06-18', 'CallTool 2025-06-18']],
  ['2026', ['Discover 2026-07-28', 'CallTool 2026-07-28']],
])('each call of a %s client names the revision in use', async (era, calls) => {
  const { server, errorOf } = await connectToPeer(era);
  await errorOf('status', { name: 'INTERNAL' });
  await server.said(/call CallTool .*\n/);
  expect(callsSeenBy(server)).toEqual(calls);
});

test('without Discover, a client that negotiates falls back to 2025', async () => {
  const server = grpcioPeers(cleanup)('plain_peer.py', 'server', '--no-discover');
  const client = cleanup.closing(await connectClient(clientTransport(await urlOf(server))));
  expect(client.getProtocolEra()).toBe('legacy');
});

test.each(Object.keys(CLIENTS))(
  'a %s client gets an error in the response, or what is wrong with it',
  async (era) => {
    const { errorOf } = await connectToPeer(era);
    const error = { code: -32002, message: 'gone' };
    expect(await errorOf('respond', { error: { ...error, data: '"oops"' } })).toEqual({
      code: CLIENTS[era].notFound,
      message: 'gone',
      data: 'oops',
    });
    const { message } = await errorOf('respond', { error: { ...error, data: 'oops' } });
    expect(message).toMatch(/Error\.data .*must hold JSON text, with a string in quotes/);
  },
);

const STDIO_SERVER = `import { serveStdio } from '@modelcontextprotocol/server/stdio';
  import { makeServer } from './test/support/sdk.mjs';
  serveStdio(() => makeServer());`;

test.each([
  ['our server', async () => cleanup.closing(await serve('grpc://127.0.0.1:0', makeServer))],
  [
    'the proxy',
    () =>
      cleanup.proxy(
        [
          '--listen',
          'grpc://127.0.0.1:0',
          '--listen-mapping',
          'grpc-calls',
          '--',
          process.execPath,
          '--input-type=module',
          '-e',
          STDIO_SERVER,
        ],
        { cwd: ROOT },
      ),
  ],
])(
  'a Python client with no id, params or handshake is served by %s in the revision it names',
  async (_, start) => {
    const { url } = await start();
    const caller = grpcioPeers(cleanup)('plain_peer.py', 'client', new URL(url).port);
    await caller.exited;
    const served = { error: 0, tools: ['echo'], progress: [1, 2], text: ['counted'] };
    expect(JSON.parse(caller.output)).toMatchObject({
      none: { ...served, hasResultType: false },
      '2025-06-18': { ...served, hasResultType: false },
      '2026-07-28': { ...served, hasResultType: true },
      '1999-01-01': { error: -32022 },
      bad: expect.stringMatching(/CallToolParams\.arguments .*must hold JSON text/),
      empty: expect.stringContaining('params'),
    });
  },
);
