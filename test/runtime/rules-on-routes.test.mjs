import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { codecChecks, formatReport, runChecks } from 'omcp-mapgen/harness';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { until } from '../support/processes.mjs';
import { request } from '../support/wires.mjs';

// A `drop` or `refuse` holds in typed fields, in `rest`, embedded and in a batch, for a writer and for a reader.

const PROTO = `syntax = "proto3";
  message Frame { optional int64 id = 1; oneof body { string embedded = 2; Call call = 3; Answer answer = 4; } }
  message Call { string name = 1; optional string arguments = 2; REST }
  message Answer { repeated Block content = 1; }
  message Block { oneof kind { Text text = 1; } }
  message Text { string text = 1; }`;

function load(rules, { rest = false } = {}) {
  const fields = {
    embedded: { json: '.' },
    call: { request: 'tools/call' },
    answer: { result: 'tools/call' },
  };
  const mapping = {
    name: 'a',
    mcp: '2025-11-25',
    encoding: { protobuf: 'a.proto' },
    envelope: 'Frame',
    binding: 'socket',
    ...rules,
    messages: { Frame: { fields }, ...rules.messages },
  };
  const proto = PROTO.replace('REST', rest ? 'string rest = 3;' : '');
  if (rest) mapping.messages.Call = { ...mapping.messages.Call, fields: { rest: { rest: true } } };
  return loadMapping(join(cleanup.folder({ 'a.proto': proto, 'm.yaml': JSON.stringify(mapping) }), 'm.yaml'));
}

const CLIENT = { from: 'client' };
const SECRET = { name: 'n', _meta: { token: 'hunter2' } };
const onMeta = (fate) => ({ messages: { Call: { [fate]: { _meta: 'it is private' } } } });

/** Each would travel as JSON, and not in the fields of `Call` alone. */
const OFF_THE_TYPED_ROUTE = [
  ['a string id', request('a', 'tools/call', SECRET), '$.params._meta'],
  ['a task', request(1, 'tools/call', { ...SECRET, task: {} }), '$.params._meta'],
  ['a name that is no string', request(1, 'tools/call', { ...SECRET, name: 7 }), '$.params._meta'],
  ['no id', { jsonrpc: '2.0', method: 'tools/call', params: SECRET }, '$.params._meta'],
  ['a batch', [request(1, 'ping'), request(2, 'tools/call', SECRET)], '$[1].params._meta'],
];

test.each([false, true])('a refused member is refused on every route (rest: %s)', async (rest) => {
  const [{ codec }, lax] = await Promise.all([load(onMeta('refuse'), { rest }), load({}, { rest })]);
  for (const [name, message, path] of OFF_THE_TYPED_ROUTE) {
    const refusal = expect.objectContaining({ kind: 'refused', message: `${path}: it is private` });
    expect(() => codec.encode(message, CLIENT), name).toThrow(refusal);
    expect(() => codec.decode(lax.codec.encode(message, CLIENT), CLIENT), name).toThrow(refusal);
  }
});

test.each([false, true])('a dropped member is reported, and in no frame (rest: %s)', async (rest) => {
  const [{ codec }, lax] = await Promise.all([load(onMeta('drop'), { rest }), load({}, { rest })]);
  for (const [name, message, path] of OFF_THE_TYPED_ROUTE) {
    const losses = [];
    const context = { ...CLIENT, onLoss: (loss) => losses.push(loss.path) };
    const left = JSON.parse(JSON.stringify(message, (key, value) => (key === '_meta' ? undefined : value)));
    const bytes = codec.encode(message, context);
    expect(Buffer.from(bytes).toString(), name).not.toContain('hunter2');
    expect([codec.decode(bytes, CLIENT), losses], name).toEqual([left, [path]]);
    expect(codec.decode(lax.codec.encode(message, CLIENT), context), name).toEqual(left);
    expect(losses, name).toHaveLength(2);
  }
});

test('a dropped kind of content leaves an embedded list, and later paths are those of the list as given', async () => {
  const { codec } = await load({
    messages: {
      Block: { drop: { ImageContent: 'no pictures' } },
      Text: { drop: { annotations: 'no notes' } },
    },
  });
  const content = [
    { type: 'image', data: 'aGk=', mimeType: 'image/png' },
    { type: 'text', text: 'a', annotations: { priority: 1 } },
  ];
  const losses = [];
  const context = { from: 'server', method: 'tools/call', onLoss: ({ path }) => losses.push(path) };
  const frame = codec.toFrame({ jsonrpc: '2.0', id: 'a', result: { content } }, context);
  expect([frame.route, codec.fromFrame(frame, context).result, losses]).toEqual([
    'embedded',
    { content: [{ type: 'text', text: 'a' }] },
    ['$.result.content[0]', '$.result.content[1].annotations'],
  ]);
  // Without the method, nobody can tell which rules are the result's.
  expect(() => codec.toFrame({ jsonrpc: '2.0', id: 'a', result: { content } }, { from: 'server' })).toThrow(
    '$.result: the method that it answers is not known',
  );
});

test('a pattern that names a member holds for a method that only travels embedded', async () => {
  const { codec } = await load({ refuse: { '**._meta': 'it is private' } });
  expect(() => codec.encode(request(1, 'prompts/get', SECRET), CLIENT)).toThrow(
    '$.params._meta: it is private',
  );
  expect(codec.toFrame(request(1, 'prompts/get', { name: 'n' }), CLIENT).route).toBe('embedded');
});

test('a refused method in a batch is answered alone, and the other items arrive', async () => {
  const [strict, lax] = await Promise.all([
    load({ methods: { 'resources/read': { refuse: 'not here' } } }),
    load({}),
  ]);
  const batch = [request(1, 'resources/read', { uri: 'a:b' }), request(2, 'ping')];
  expect(() => strict.codec.encode(batch, CLIENT)).toThrow(
    '$[0].method: resources/read is not carried: not here',
  );
  const arrived = [];
  const listener = await (
    await strict.transport()
  ).listen('tcp://127.0.0.1:0', (end) => {
    end.onmessage = (message) => arrived.push(message);
    return end.start();
  });
  const raw = connect(new URL(cleanup.closing(listener).url).port, '127.0.0.1');
  cleanup.closing({ close: () => raw.destroy() });
  const bytes = lax.codec.encode(batch, CLIENT);
  raw.write(Buffer.concat([Buffer.from([0, 0, 0, bytes.length]), bytes]));
  const [answer] = await once(raw, 'data');
  expect(lax.codec.decode(answer.subarray(4), { from: 'server' })).toMatchObject({
    id: 1,
    error: { code: -32601 },
  });
  await until(() => arrived.length > 0);
  expect(arrived).toEqual([batch[1]]);
});

test('the checks pass a codec whose rules hold, and find the leak in a plan that has lost its rule tables', async () => {
  const [{ codec, plan }, lax] = await Promise.all([load(onMeta('refuse')), load({})]);
  const sound = await runChecks(codecChecks({ codec, mapping: plan, rounds: 1 }));
  expect(sound.passed, formatReport(sound)).toBe(true);
  const mapping = { ...plan, encoding: { ...plan.encoding, ruleTables: undefined } };
  const leaks = codecChecks({ codec: lax.codec, mapping }).filter(({ name }) =>
    name.includes('travel embedded'),
  );
  expect(formatReport(await runChecks(leaks))).toContain('at $.params._meta: a rule keeps this off the wire');
});
