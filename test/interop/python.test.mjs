import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { codec } from 'omcp-mapgen/transports/grpc';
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

const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };
const PROMPT = { ...PING, method: 'prompts/get', params: { name: 'a' } };

// Frames of the grpc mapping, and what its document makes of each. `c03e01` is field 1000, holding 1.
const EVOLVED = [
  ['field 1000 twice', '0a020801 aa0100 c03e01 c03e01', PING],
  ['field 9999, with bytes', '0a020801 aa0100 faf0040178', PING],
  ['field 999', '0a020801 aa0100 b83e01'],
  ['field 10000', '0a020801 aa0100 80f10401'],
  ['field 1000 in the id', '0a05 0801 c03e01 aa0100', PING],
  ['field 1000 in params', '0a020801 7a06 0a0161 c03e01', PROMPT],
  ['field 1000 alone in optional params', '0a020801 aa0103 c03e01', { ...PING, params: {} }],
  ['field 1000 in params, beside the flag for {}', '0a020801 aa0103 c03e01 1001'],
  ['field 1000 in a map entry', '0a020801 7a0e 0a0161 1209 0a016b 120176 c03e01'],
  ['field 1000 beside embedded text', 'c03e01 1a02 7b7d', {}],
  ['an enum number that the table lacks', '0a020801 c20102 0863'],
  ['a bool of 2', '0a020801 aa0100 1002', { ...PING, params: {} }],
  ['a zero, and then the same field', '0a020801 7a05 0a00 0a0161', PROMPT],
].map(([name, hex, decoded]) => ({ name, bytes: Buffer.from(hex.replaceAll(' ', ''), 'hex'), decoded }));

test("the translator and our codec both read a newer peer's frames as the document says", () => {
  const lines = EVOLVED.map(({ name, bytes, decoded }) =>
    JSON.stringify({
      name,
      expect: decoded ? 'decode' : 'malformed',
      frame: bytes.toString('base64'),
      decoded,
    }),
  );
  const file = join(cleanup.folder({ 'vectors.jsonl': lines.join('\n') }), 'vectors.jsonl');
  const options = stubs(['protoc'], join(ROOT, 'generated/grpc/proto'), 'python');
  const { status, stdout, stderr } = run(PYTHON, [script('translator/check_vectors.py'), file], options);
  expect(status, stdout + stderr).toBe(0);
  for (const { name, bytes, decoded } of EVOLVED) {
    const decode = () => codec.fromFrame({ bytes }, { from: 'client' });
    if (decoded) expect(decode(), name).toEqual(decoded);
    else expect(decode, name).toThrow();
  }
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
