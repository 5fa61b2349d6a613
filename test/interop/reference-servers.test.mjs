import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { McpServer as ServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { describe, expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { peerBin } from '../support/peers.mjs';
import { callText, connectClient, text } from '../support/sdk.mjs';
import { startNats, startSshd } from '../support/servers.mjs';
import { ADDRESSES, load, WIRES } from '../support/wires.mjs';

const HTTP = ['--listen', 'http://127.0.0.1:0/mcp'];

/** For each server: its arguments, and calls whose results are the same on every run. */
const SERVERS = {
  everything: () => [
    [],
    [
      ['echo', { message: 'ü' }],
      ['get-tiny-image', {}],
      ['get-structured-content', { location: 'Chicago' }],
      ['get-annotated-message', { messageType: 'error', includeImage: true }],
      ['get-sum', { a: 'x' }],
    ],
    [['trigger-sampling-request', { prompt: 'Hello' }]],
  ],
  filesystem: (folder) => [
    [folder],
    [
      ['write_file', { path: join(folder, 'a.txt'), content: 'é\r\n' }],
      ['read_text_file', { path: join(folder, 'a.txt') }],
      ['read_text_file', { path: join(folder, 'none') }],
    ],
    [],
  ],
  memory: () => [
    [],
    [
      ['create_entities', { entities: [{ name: 'Ada', entityType: 'person', observations: [] }] }],
      ['read_graph', {}],
    ],
    [],
  ],
};

async function observe(transport, calls, isStateless) {
  const client = cleanup.closing(await connectClient(transport, 'legacy'));
  const { resources, prompts } = client.getServerCapabilities();
  const seen = [
    client.getServerVersion(),
    client.getInstructions(),
    resources && (await client.listResources()),
    prompts && (await client.listPrompts()),
  ];
  // A stateless wire declares that it hides capabilities, and some tools come only with those.
  if (!isStateless) seen.push(client.getServerCapabilities(), await client.listTools());
  for (const [name, args] of calls) seen.push(await client.callTool({ name, arguments: args }));
  return seen;
}

describe.each(Object.keys(SERVERS))('the reference server %s', (name) => {
  async function compare(isStateless, throughProxies) {
    const [args, calls, sessionCalls] = SERVERS[name](cleanup.folder({}, 'omcp-'));
    const all = isStateless ? calls : [...calls, ...sessionCalls];
    const command = () => [
      'env',
      `MEMORY_FILE_PATH=${join(cleanup.folder({}, 'omcp-'), 'memory.jsonl')}`,
      process.execPath,
      peerBin(`mcp-server-${name}`),
      ...args,
    ];
    const direct = await observe(
      new StdioClientTransport({ command: 'env', args: command(), stderr: 'ignore' }),
      all,
      isStateless,
    );
    expect(await observe(await throughProxies(command()), all, isStateless)).toEqual(direct);
  }

  test.each([...WIRES, 'nats'])('is the same through stdio, %s and HTTP', (wire) =>
    compare(wire === 'grpc-calls', async (command) => {
      const inner = await cleanup.proxy([
        '--listen',
        ADDRESSES[wire] ?? (await startNats(cleanup)),
        '--listen-mapping',
        wire,
        '--',
        ...command,
      ]);
      const outer = await cleanup.proxy([...HTTP, '--connect', inner.url, '--connect-mapping', wire]);
      return new StreamableHTTPClientTransport(new URL(outer.url));
    }),
  );

  test('is the same through a bridge from gRPC to SSH', () =>
    compare(false, async (command) => {
      // ssh reads only the real user's config, so this one is given by a wrapper.
      const bin = cleanup.folder({
        ssh: `#!/bin/sh\nexec /usr/bin/ssh -F ${await startSshd(cleanup, command.join(' '))} "$@"\n`,
      });
      chmodSync(join(bin, 'ssh'), 0o755);
      const { url } = await cleanup.proxy(['--listen', ADDRESSES.grpc, '--connect', 'ssh://box'], {
        env: { ...process.env, PATH: `${bin}:${process.env.PATH}` },
      });
      return (await load('grpc')).clientTransport(url);
    }));
});

test('the proxy connects to the deprecated HTTP+SSE', async () => {
  let transport;
  const server = new ServerV1({ name: 'old', version: '1' });
  server.registerTool('greet', {}, () => text('hello'));
  const http = createServer((request, response) =>
    request.method === 'GET'
      ? server.connect((transport = new SSEServerTransport('/messages', response)))
      : transport.handlePostMessage(request, response),
  ).listen(0, '127.0.0.1');
  cleanup.add(() => http.close().closeAllConnections());
  await once(http, 'listening');
  const { url } = await cleanup.proxy([
    '--listen',
    ADDRESSES.grpc,
    '--connect',
    `sse+http://127.0.0.1:${http.address().port}/sse`,
  ]);
  expect(
    await callText(cleanup.closing(await connectClient((await load('grpc')).clientTransport(url))), 'greet'),
  ).toBe('hello');
});
