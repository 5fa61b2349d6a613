import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { expect, test } from 'vitest';
import { Mirror } from '../../dist/runtime/harness/verify/mirror.js';
import { HARMLESS } from '../../dist/runtime/harness/verify/requests.js';
import { cleanup } from '../support/cleanup.mjs';
import { CLI, ROOT } from '../support/processes.mjs';
import { makeServer } from '../support/sdk.mjs';
import { detailsOf, namesOf, outcomesOf, runVerify } from '../support/verify.mjs';
import { ADDRESSES, load, WIRES } from '../support/wires.mjs';

const LIMIT = 256 * 1024;

const TRANSLATION = ['2025-11-25', '2026-07-28'].map(
  (revision) => `Methods: every message of ${revision} is translated as the tables say`,
);

test.each(WIRES)(
  'an SDK server on %s passes, under rules that its document has a section for',
  async (wire) => {
    const { serve } = await load(wire);
    const { url } = cleanup.closing(await serve(ADDRESSES[wire], makeServer, { maxMessageBytes: LIMIT }));
    const outcomes = await outcomesOf(wire, url, LIMIT);
    expect(detailsOf(outcomes)).toBe('');
    expect(namesOf(outcomes, 'skipped')).toEqual(TRANSLATION);
    const sections = readFileSync(join(ROOT, 'generated', wire, 'MAPPING.md'), 'utf8').match(/(?<=^#+ ).*/gm);
    expect(outcomes.map(({ name }) => name).filter((name) => !sections.includes(name.split(':')[0]))).toEqual(
      [],
    );
  },
);

// test/interop/verify.test.mjs has the other wires.
test('the proxy, with the mirror behind it, passes every check', async () => {
  const listening = ['--listen', ADDRESSES.socket, '--max-message-bytes', `${LIMIT}`];
  const { url } = await cleanup.proxy([...listening, '--', process.execPath, CLI, 'mirror']);
  const outcomes = await outcomesOf('socket', url, LIMIT);
  expect(outcomes.filter(({ status }) => status !== 'passed')).toEqual([]);
});

test('the mirror shows a proxy that changes a message, and that is busy while a call is in flight', async () => {
  const relay = (transport) => {
    const mirror = new Mirror();
    let isBusy = false;
    transport.onmessage = (message) => {
      const { id } = message;
      if (isBusy && id !== undefined)
        return void transport.send({ jsonrpc: '2.0', id, error: { code: -32000, message: 'busy' } });
      isBusy = message.params?.arguments?.hold === true;
      if (message.method === 'prompts/get') delete message.params.arguments;
      for (const reply of mirror.receive(message)) transport.send(reply).catch(() => {});
    };
    return transport.start();
  };
  const options = { maxMessageBytes: LIMIT, exactIntegers: true, drainMs: 10 };
  const { url } = cleanup.closing(await (await load('socket')).listen(ADDRESSES.socket, relay, options));
  const outcomes = await outcomesOf('socket', url, LIMIT);
  expect(namesOf(outcomes, 'failed'), detailsOf(outcomes)).toEqual([
    'Lifecycle: a request in flight does not hold up the next',
    ...TRANSLATION,
  ]);
  expect(detailsOf(outcomes)).toMatch(/prompts\/get.*as the peer decoded it at \$\.params\.arguments/);
});

const TUNNEL = `syntax = "proto3";
  message Frame { bytes json = 1; }
  service Mcp { rpc Session(stream Frame) returns (stream Frame); }`;

const tunnel = (rules = '') => `name: tunnel
mcp: 2025-11-25
encoding: { protobuf: tunnel.proto }
binding: grpc
messages: { Frame: { fields: { json: { json: . } } } }
${rules}`;

test.each([
  [
    'Errors: a request for a refused method gets -32601',
    tunnel('methods: { resources/list: { refuse: not here } }'),
  ],
  [
    'Connecting: the metadata may be left out, and may have no other value',
    tunnel('metadata: { x-wire: { const: one } }'),
  ],
])('%s: the server of a mapping with that rule passes, and one without it fails', async (rule, strict) => {
  const folder = cleanup.folder({ 'tunnel.proto': TUNNEL, 'strict.yaml': strict, 'lax.yaml': tunnel() });
  const outcomesAgainst = async (file) => {
    const { serve } = await (await loadMapping(join(folder, file))).transport();
    const { url } = cleanup.closing(await serve(ADDRESSES.grpc, makeServer, { maxMessageBytes: LIMIT }));
    return outcomesOf(join(folder, 'strict.yaml'), url, LIMIT);
  };
  const sound = await outcomesAgainst('strict.yaml');
  expect(detailsOf(sound)).toBe('');
  expect(namesOf(sound, 'passed')).toContain(rule);
  expect(namesOf(await outcomesAgainst('lax.yaml'), 'failed')).toEqual([rule]);
});

test('a mapping with nothing harmless to send is wrong use, and no finding about the server', async () => {
  const files = {
    'tunnel.proto': TUNNEL,
    'm.yaml': tunnel(
      `methods: { ${[...HARMLESS, 'initialize'].map((method) => `${method}: { refuse: not here }`).join(', ')} }`,
    ),
  };
  const path = join(cleanup.folder(files), 'm.yaml');
  const { url } = cleanup.closing(
    await (await (await loadMapping(path)).transport()).serve(ADDRESSES.grpc, makeServer),
  );
  expect(await runVerify(path, '--connect', url)).toMatchObject({
    status: 2,
    stdout: '',
    output: expect.stringContaining('no request that is safe to send'),
  });
});
