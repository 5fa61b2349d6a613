import { EventEmitter, once } from 'node:events';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { cleanup } from '../support/cleanup.mjs';
import { ROOT, run, shellEnv } from '../support/processes.mjs';
import { buildReleased, RELEASED } from '../support/released.mjs';
import { callText, connectClient, makeServer } from '../support/sdk.mjs';
import { startNats } from '../support/servers.mjs';
import { ADDRESSES, WIRES } from '../support/wires.mjs';

beforeAll(buildReleased, 600_000);

const ROOTS = { '0.2.0': RELEASED, today: ROOT };

const ODD_VALUES = {
  texts: ['', 'é😀\u0000\n"\\', '\u2028'],
  numbers: [0, -1, 0.1, 1e-7, 1e21, 2 ** 53 - 1],
  empty: [{}, [], null, false],
  '': { constructor: 1, 'a.b/c': [[{ deep: null }]] },
};

function importFrom(version, entry) {
  return import(createRequire(join(ROOTS[version], 'package.json')).resolve(`omcp-mapgen/${entry}`));
}

function serverFactory(events) {
  return () => {
    const server = makeServer({ events });
    server.registerTool('mirror', { inputSchema: z.looseObject({}) }, (structuredContent) => ({
      content: [],
      structuredContent,
    }));
    return server;
  };
}

/** Streamable HTTP has no `serve`, so that version's proxy stands in front of a socket server. */
async function startServer(version, wire, factory) {
  if (wire !== 'http') {
    const { serve } = await importFrom(version, `transports/${wire}`);
    return cleanup.closing(await serve(ADDRESSES[wire] ?? (await startNats(cleanup)), factory)).url;
  }
  const { listenHttp, startProxy } = await importFrom(version, 'proxy');
  const upstream = await startServer(version, 'socket', factory);
  const { clientTransport } = await importFrom(version, 'transports/socket');
  const proxy = await startProxy({
    listen: (onTransport) => listenHttp('http://127.0.0.1:0/mcp', onTransport),
    connect: () => clientTransport(upstream),
  });
  return cleanup.closing(proxy).url;
}

async function transportTo(version, wire, url) {
  if (wire === 'http') return (await importFrom(version, 'proxy')).httpClientTransport(url);
  return (await importFrom(version, `transports/${wire}`)).clientTransport(url);
}

describe.each([
  ['0.2.0', 'today'],
  ['today', '0.2.0'],
])('a client of %s and a server of %s', (clientVersion, serverVersion) => {
  test.each([...WIRES, 'nats', 'http'].flatMap((wire) => ['legacy', 'modern'].map((era) => [wire, era])))(
    'talk over %s in the %s era',
    async (wire, era) => {
      const events = new EventEmitter();
      const url = await startServer(serverVersion, wire, serverFactory(events));
      const client = cleanup.closing(await connectClient(await transportTo(clientVersion, wire, url), era));
      expect(client.getProtocolEra()).toBe(era);

      expect((await client.listTools()).tools.find(({ name }) => name === 'echo').inputSchema).toMatchObject({
        properties: { text: { type: 'string' } },
        required: ['text'],
      });
      const mirrored = await client.callTool({ name: 'mirror', arguments: ODD_VALUES });
      expect(mirrored.structuredContent).toStrictEqual(ODD_VALUES);
      // This is more than gRPC's default limit, and than the window of the NATS channel.
      const large = 'é0123456789'.repeat(500_000);
      expect((await callText(client, 'echo', { text: large })) === large).toBe(true);

      const steps = [];
      const onprogress = ({ progress }) => steps.push(progress);
      expect(await callText(client, 'count', { to: 3 }, { onprogress })).toBe('counted');
      expect(steps).toEqual([1, 2, 3]);

      await expect(client.readResource({ uri: 'memo://nothing' })).rejects.toMatchObject({
        code: -32602,
        data: { uri: 'memo://nothing' },
      });

      const controller = new AbortController();
      events.once('started', () => controller.abort());
      const aborted = once(events, 'aborted');
      const { signal } = controller;
      await expect(callText(client, 'sleep', { ms: 600_000 }, { signal })).rejects.toThrow();
      await aborted;

      // In the 2025 era the server sends requests of its own, for which grpc-calls has no stream.
      if (wire !== 'grpc-calls' || era === 'modern') expect(await callText(client, 'ask')).toBe('Ada: Hi');
      expect(await callText(client, 'echo', { text: 'still here' })).toBe('still here');
    },
    30_000,
  );
});

test("code that 0.2.0 generated type-checks, and passes its own tests, on today's runtime", () => {
  const folder = cleanup.project();
  const node = (script, args, cwd = folder) => {
    const { status, stdout, stderr } = run(process.execPath, [script, ...args], { cwd, env: shellEnv });
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  };
  const releasedCli = join(RELEASED, 'dist/generator/cli/main.js');
  const acme = join(folder, 'acme');
  node(releasedCli, ['init', 'acme']);
  node(releasedCli, ['build', 'mappings/acme/mapping.proto', 'grpc-calls', 'websocket-cbor'], acme);
  node(join(ROOT, 'node_modules/typescript/bin/tsc'), ['--noEmit'], acme);
  // The harness takes long, so it runs on one of them.
  const tests = ['test/sdk.test.ts', 'generated/acme'];
  const output = node(join(ROOT, 'node_modules/vitest/vitest.mjs'), ['run', '--no-color', ...tests], acme);
  expect(output).toMatch(/Test Files +2 passed/);
});
