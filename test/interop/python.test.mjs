import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { cli, CLI, fixture, ROOT, run } from '../support/processes.mjs';
import { callText, connectClient, makeServer } from '../support/sdk.mjs';

// Debian's, which has its grpcio.
const PYTHON = '/usr/bin/python3';
const script = (name) => join(ROOT, 'test/interop/python', name);

function stubs(compiler, folder, ...outputs) {
  const out = cleanup.folder();
  const files = readdirSync(folder, { recursive: true }).filter((name) =>
    /^(omcp\/.*|depot)\.proto$/.test(name),
  );
  const { status, stderr } = run(compiler[0], [
    ...compiler.slice(1),
    '-I',
    folder,
    '-I',
    '/usr/include',
    ...outputs.map((name) => `--${name}_out=${out}`),
    ...files,
  ]);
  expect(status, stderr).toBe(0);
  return { env: { ...process.env, PYTHONPATH: out, PYTHONDONTWRITEBYTECODE: '1' } };
}

test('a translator written from the published files passes every vector, and verify --connect', async () => {
  const options = stubs(['protoc'], join(ROOT, 'generated/grpc/proto'), 'python');
  const vectors = run(
    PYTHON,
    [script('translator/check_vectors.py'), join(ROOT, 'generated/grpc/vectors.jsonl')],
    options,
  );
  expect(vectors.status, vectors.stdout + vectors.stderr).toBe(0);
  const proxy = cleanup.start(
    PYTHON,
    [script('translator/proxy.py'), '--port', '0', '--', process.execPath, CLI, 'mirror'],
    options,
  );
  const { stdout } = cli([
    'verify',
    'grpc',
    '--connect',
    `grpc://127.0.0.1:${(await proxy.said(/listening (\d+)/))[1]}`,
  ]);
  expect(stdout).toMatch(/ 0 failed, 0 skipped/);
});

test('grpcio with stubs from protoc is a server, and a client, for our generated ends', async () => {
  const options = stubs([PYTHON, '-m', 'grpc_tools.protoc'], fixture('protos'), 'python', 'grpc_python');
  const cwd = cleanup.folder();
  cli(['init', '--name', 'depot', '--from', fixture('protos/depot.proto')], { cwd });
  const { serve, clientTransport } = await (
    await loadMapping(join(cwd, 'mappings/depot/mapping.yaml'))
  ).transport();

  const [, port] = await cleanup
    .start(PYTHON, [script('depot_peer.py'), 'server'], options)
    .said(/listening (\d+)/);
  for (const era of ['legacy', 'modern']) {
    const client = cleanup.closing(await connectClient(clientTransport(`grpc://127.0.0.1:${port}`), era));
    expect([
      client.getProtocolEra(),
      (await client.listTools()).tools[0].name,
      await callText(client, 'shout', { text: 'é' }),
    ]).toEqual([era, 'shout', 'É']);
    await expect(callText(client, 'whisper')).rejects.toMatchObject({ code: -32602 });
  }

  const { url } = cleanup.closing(await serve('grpc://127.0.0.1:0', makeServer));
  const caller = cleanup.start(PYTHON, [script('depot_peer.py'), 'client', new URL(url).port], options);
  await caller.exited;
  expect(caller.output).toBe('echo\nfrom Python\nINVALID_ARGUMENT\n');
});
