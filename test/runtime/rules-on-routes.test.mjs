import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { build, loadMapping } from 'omcp-mapgen';
import { codecChecks, formatReport, runChecks } from 'omcp-mapgen/harness';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { until } from '../support/processes.mjs';
import { request, watch } from '../support/wires.mjs';

// A `drop` or `refuse` holds in typed fields, in `rest`, embedded and in a batch, for a writer and for a reader.

const PROTO = `syntax = "proto3";
  message Frame { optional int64 id = 1; oneof body { string embedded = 2; Call call = 3; Answer answer = 4; } }
  message Call { string name = 1; optional string arguments = 2; REST }
  message Answer { repeated Block content = 1; }
  message Block { oneof kind { Text text = 1; } }
  message Text { string text = 1; }`;

function load(rules, { rest = false, proto = PROTO } = {}) {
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
  const text = proto.replace('REST', rest ? 'string rest = 3;' : '');
  if (rest) mapping.messages.Call = { ...mapping.messages.Call, fields: { rest: { rest: true } } };
  return loadMapping(join(cleanup.folder({ 'a.proto': text, 'm.yaml': JSON.stringify(mapping) }), 'm.yaml'));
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

const NO_META = { refuse: { '**._meta': 'it is private' } };
const resultOf = (result) => ({ jsonrpc: '2.0', id: 1, result });

test.each(['string', 'bytes', 'google.protobuf.Struct'])(
  'a pattern holds inside a %s field that has a whole result',
  async (type) => {
    const proto = PROTO.replace('Answer answer', `${type} answer`).replace(
      'message Frame',
      'import "google/protobuf/struct.proto"; $&',
    );
    const { codec } = await load(NO_META, { proto });
    const context = { from: 'server', method: 'tools/call' };
    const block = { type: 'text', text: 'a' };
    expect(codec.toFrame(resultOf({ content: [block] }), context).route).toBe('typed');
    expect(() => codec.toFrame(resultOf({ content: [{ ...block, _meta: {} }] }), context)).toThrow(
      '$.result.content[0]._meta: it is private',
    );
  },
);

test.each([
  [
    'the result of a task',
    'tasks/result',
    { content: [{ type: 'text', text: 'a', _meta: {} }] },
    '$.result.content[0]._meta',
  ],
  [
    'a block of an unknown type',
    'tools/call',
    { content: [{ type: 'video', _meta: {} }] },
    '$.result.content[0]._meta',
  ],
  [
    'a result of two kinds at once',
    'tools/call',
    { task: {}, content: [{ type: 'text', _meta: {} }] },
    '$.result.content[0]._meta',
  ],
  ['a method that MCP lacks', 'acme/other', { _meta: {} }, '$.result._meta'],
])('a pattern holds in %s', async (_, method, result, path) => {
  const { codec } = await load(NO_META);
  expect(() => codec.toFrame(resultOf(result), { from: 'server', method })).toThrow(`${path}: it is private`);
});

test("a live reader holds an embedded result to the rules of its request's method", async () => {
  const [strict, lax] = await Promise.all([load({ drop: NO_META.refuse }), load({})]);
  const listener = await (
    await lax.transport()
  ).listen('tcp://127.0.0.1:0', (end) => {
    end.onmessage = ({ id }) => end.send({ ...resultOf({ tools: [{ name: 'a', _meta: { b: 1 } }] }), id });
    return end.start();
  });
  const client = cleanup.closing((await strict.transport()).clientTransport(cleanup.closing(listener).url));
  const { messages } = await watch(client);
  await client.send(request(1, 'tools/list'));
  await until(() => messages.length > 0);
  expect(messages).toEqual([resultOf({ tools: [{ name: 'a' }] })]);
});

function loadCalls(rules) {
  const proto = `syntax = "proto3"; service Mcp { rpc CallTool(Call) returns (stream Update); }
    message Call { string name = 1; string rest = 2; } message Progress { string rest = 1; }
    message Update { Progress progress = 1; string rest = 2; }`;
  const mapping = {
    name: 'a',
    mcp: '2025-11-25',
    encoding: { protobuf: 'a.proto' },
    binding: 'grpc-calls',
    zero: 'absent',
    methods: { 'tools/call': { rpc: 'CallTool' }, '*': { refuse: 'not offered' } },
    messages: {
      '*': { fields: { rest: { rest: true } } },
      Update: { fields: { progress: { notification: 'notifications/progress' } } },
    },
    ...rules,
    refuse: { CreateTaskResult: 'no tasks', ...rules.refuse },
  };
  return join(cleanup.folder({ 'a.proto': proto, 'm.yaml': JSON.stringify(mapping) }), 'm.yaml');
}

test('a rule holds for an error that travels as a status', async () => {
  const [strict, lax] = await Promise.all(
    [{ drop: { 'Error.data': 'it is private' } }, {}].map((rules) => loadMapping(loadCalls(rules))),
  );
  const failure = { jsonrpc: '2.0', id: 1, error: { code: 7, message: 'no', data: 'hunter2' } };
  const losses = [];
  const context = { from: 'server', method: 'tools/call', id: 1, onLoss: ({ path }) => losses.push(path) };
  const [ours, theirs] = [strict, lax].map(({ codec }) => codec.toFrame(failure, context));
  expect(lax.codec.fromFrame(theirs, context)).toEqual(failure);
  expect([lax.codec.fromFrame(ours, context).error, strict.codec.fromFrame(theirs, context).error]).toEqual(
    Array(2).fill({ code: 7, message: 'no' }),
  );
  expect(losses).toEqual(['$.error.data', '$.error.data']);
});

test('a mapping that has progress and drops the token builds', async () => {
  const path = loadCalls({ drop: NO_META.refuse });
  const { built, diagnostics } = await build({ mappings: [path], out: join(path, '../out') });
  expect([diagnostics, built.length]).toEqual([[], 1]);
});

test('a `refuse` pattern that a field gets past is a warning that names the member', async () => {
  const path = loadCalls({ refuse: { '**.name': 'it is private' } });
  const { diagnostics } = await build({ mappings: [path], out: join(path, '../out') });
  expect(diagnostics).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('for CallToolParams.name, which has a field') },
  ]);
});
