import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { codecChecks, formatReport, runCheck, runChecks } from 'omcp-mapgen/harness';
import { TransportError } from 'omcp-mapgen/runtime';
import { codec } from 'omcp-mapgen/transports/grpc';
import { expect, test } from 'vitest';
import { runScript, toScript } from '../../dist/generator/pipeline/run-script.js';
import { ROOT } from '../support/processes.mjs';
import { parseLines } from '../support/recordings.mjs';

// The checks of a codec, on codecs that are wrong.

const published = (name, file) => readFileSync(join(ROOT, 'generated', name, file), 'utf8');
const mapping = JSON.parse(published('grpc', 'mapping.json'));
const vectors = published('grpc', 'vectors.jsonl');

/** The report of the first check whose name has `words`. */
async function reportOn(words, subject) {
  const check = codecChecks({ mapping, vectors, ...subject }).find(({ name }) => name.includes(words));
  return formatReport({ outcomes: [await runCheck(check)] });
}

/** The generated codec of `grpc`, with each of the functions named changed by `edit`. */
async function edited(edits) {
  let source = published('grpc', 'codec.ts');
  for (const [name, edit] of Object.entries(edits)) {
    const [body] = source.match(new RegExp(`^function ${name}\\(.*?^}`, 'ms'));
    expect(edit(body)).not.toBe(body);
    source = source.replace(body, () => edit(body));
  }
  return (await runScript(toScript(source), 'codec.ts')).codec;
}

test('a codec that refuses every message fails', async () => {
  const toFrame = () => {
    throw new TransportError('refused', 'not offered', { path: '$.method' });
  };
  const report = await reportOn('2025-11-25', { codec: { ...codec, toFrame } });
  expect(report).toMatch(
    /^FAIL.*\n.*the mapping says that it is carried, but encode says: \$.method: not offered/,
  );
});

test('a loss is matched by its path, and the message is shrunk', async () => {
  const { codec: own, plan } = await loadMapping('grpc-calls');
  const { reason } = plan.losses[0];
  const toFrame = (message, context) => {
    const { arguments: lost, ...params } = message.params ?? {};
    if (!lost) return own.toFrame(message, context);
    context.onLoss({ path: '$.params.arguments', steps: ['params', 'arguments'], reason });
    return own.toFrame({ ...message, params }, context);
  };
  const report = await reportOn('random', { codec: { ...own, toFrame }, mapping: plan, seed: 5 });
  expect(report).toMatch(
    /from seed 5, shrunk to {"jsonrpc":"2.0","id":1,"params":{"arguments":{}}} at \$.params.arguments: the mapping has no such loss here/,
  );
});

test('two field numbers that are swapped in both the writer and the reader are found', async () => {
  const swap = (one, other) => (body) => body.replace(one, '§').replace(other, one).replace('§', other);
  const swapped = await edited({
    writeImplementation: swap('(1, ', '(2, '),
    readImplementation: swap('case 10:', 'case 18:'),
  });
  const hello = {
    jsonrpc: '2.0',
    id: 1,
    method: 'initialize',
    params: { protocolVersion: 'v', capabilities: {}, clientInfo: { name: 'a', version: '1' } },
  };
  expect(swapped.decode(swapped.encode(hello, { from: 'client' }), { from: 'client' })).toEqual(hello);
  for (const check of ['vector', '2025-11-25'])
    expect(await reportOn(check, { codec: swapped })).toMatch(
      /^FAIL.*omcp.v1.Implementation.(name|version) /s,
    );
});

test('a reader that takes one field twice is found', async () => {
  const lenient = await edited({ readIcon: (body) => body.replace('r.once(mimeType)', 'r') });
  expect(await reportOn('repeated', { codec: lenient })).toMatch(
    /field 2 in omcp.v1.Icon.*the frame is malformed/,
  );
});

test('a codec that embeds one typed method is found', async () => {
  const toFrame = (message, context) =>
    codec.toFrame(message, {
      ...context,
      method: context.method === 'prompts/get' ? undefined : context.method,
    });
  expect(await reportOn('route that', { codec: { ...codec, toFrame } })).toContain(
    'prompts/get result 1: the mapping says typed',
  );
});

test('without the vectors, their check is skipped and the report is not complete', async () => {
  const report = await runChecks(codecChecks({ codec, mapping }).slice(0, 2));
  expect([report.passed, report.complete, report.outcomes[0].status]).toEqual([true, false, 'skipped']);
});

const EVERYWHERE = [
  'a frame that is cut short',
  'a frame twice over',
  'two messages in one frame',
  'text that is not UTF-8',
  'a member twice in one object',
  'a member both in its place and among the others',
  'a map with one key twice',
];
const IN_JSON_TEXT = ['JSON text that does not parse', 'a number that overflows'];
const IN_PROTOBUF = [
  'a field that the schema does not have',
  'a field with the wrong wire type',
  'a varint of more than 64 bits',
  'an enum value that the schema does not have',
];
const IN_CALLS = [
  'a known method, sent as an unknown one would be',
  'a revision in the metadata that disagrees with the body',
  'metadata that disagrees with the body',
];

test.each([
  ['websocket-cbor', EVERYWHERE],
  ['socket', [...EVERYWHERE, ...IN_JSON_TEXT]],
  ['grpc', [...EVERYWHERE, ...IN_JSON_TEXT, ...IN_PROTOBUF]],
  ['grpc-calls', [...EVERYWHERE, ...IN_JSON_TEXT, ...IN_PROTOBUF, ...IN_CALLS]],
])('%s publishes each malformed frame that its wire can have', (name, expected) => {
  const malformed = parseLines(published(name, 'vectors.jsonl')).filter(
    (each) => each.expect === 'malformed',
  );
  expect(malformed.map((each) => each.name).sort()).toEqual(expected.toSorted());
});

test('a varint that overflows 64 bits is malformed', () => {
  const frame = Buffer.from('CgsI////////////IlILCgVwcm9iZRICe30=', 'base64');
  expect(() => codec.decode(frame, { from: 'client' })).toThrow(
    expect.objectContaining({ kind: 'malformed' }),
  );
});

test.each(['grpc', 'grpc-calls', 'websocket-cbor'])(
  'the released mapping.json of %s still judges its codec',
  async (name) => {
    const released = JSON.parse(readFileSync(join(ROOT, `test/baseline/${name}.json`), 'utf8'));
    const checks = codecChecks({ codec: (await loadMapping(name)).codec, mapping: released });
    const report = await runChecks(checks.filter((check) => /2025-11-25|2026|unusual/.test(check.name)));
    expect([released.format, report.passed], formatReport(report)).toEqual([1, true]);
  },
);
