import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { codecChecks, formatReport, runChecks } from 'omcp-mapgen/harness';
import { codec } from 'omcp-mapgen/transports/grpc';
import { describe, expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { fuzz, FUZZ_TIMEOUT } from '../support/fuzz.mjs';
import { cli, ROOT } from '../support/processes.mjs';
import { parseLines } from '../support/recordings.mjs';
import { loadReflection } from '../support/reflection.mjs';
import { request, WIRES } from '../support/wires.mjs';

const Frame = loadReflection('grpc', 'omcp/v1/mcp.proto').lookupType('omcp.v1.Frame');
const CLIENT = { from: 'client' };
const onWire = (message, context = CLIENT) =>
  Frame.toObject(Frame.decode(codec.encode(message, context)), { longs: String, enums: String });
const forged = (frame) => Frame.encode(Frame.fromObject({ id: { number: 1 }, ...frame })).finish();
const nested = (levels) => Array.from({ length: levels - 1 }).reduce((inner) => ({ inner }), {});

test('a second decoder finds each value in its field, in `rest`, or embedded', () => {
  const content = [
    { type: 'image', data: 'aGk=', mimeType: 'a/b', annotations: { audience: ['user'], priority: 0 } },
    { type: 'image', data: 'aGk', mimeType: '' },
  ];
  expect(
    onWire(
      { jsonrpc: '2.0', id: -(2n ** 63n), result: { content, isError: null, x: 1 } },
      { from: 'server', method: 'tools/call' },
    ),
  ).toEqual({
    id: { number: '-9223372036854775808' },
    call_tool_result: {
      content: [
        {
          image: {
            data: Buffer.from('hi'),
            mime_type: 'a/b',
            annotations: { audience: ['ROLE_USER'], priority: 0 },
          },
        },
        { image: { rest: '{"data":"aGk"}' } },
      ],
      rest: '{"x":1,"isError":null}',
    },
  });
  expect(onWire(request('1', 'ping', {}))).toEqual({ id: { text: '1' }, empty_params: true, ping: {} });
  expect(onWire(request(1, 'tools/call', {}))).toEqual({
    embedded: '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{}}',
  });
  const turn = { role: 'user', content: [{ type: 'text', text: 'a' }] };
  expect(
    onWire(request(1, 'sampling/createMessage', { messages: [turn], maxTokens: 1 })).create_message.messages,
  ).toEqual([{ role: 'ROLE_USER', content_list: [{ text: { text: 'a' } }] }]);
});

test.each([
  ['a member in its field and in rest', forged({ call_tool: { name: 'a', rest: '{"name":"b"}' } })],
  ['a name hidden in rest', forged({ call_tool: { rest: '{"name":"b"}' } })],
  ['two arms', Buffer.concat([forged({ ping: {} }), forged({ id: null, call_tool: { name: 'a' } })])],
  ['an id beside an embedded message', forged({ embedded: '{"id":2,"method":"ping"}' })],
  [
    'a rest that makes another arm',
    forged({ read_resource_result: { contents: [{ text: 'a', rest: '{"blob":"aGk="}' }] } }),
  ],
  ['the unknown field 999', Buffer.concat([forged({ ping: {} }), Buffer.from([0xb8, 0x3e, 1])])],
  ['no bytes', new Uint8Array()],
])('%s is malformed', (_, bytes) => {
  expect(() => codec.decode(bytes, CLIENT)).toThrow(
    expect.objectContaining({ name: 'TransportError', kind: 'malformed' }),
  );
});

describe.each(WIRES)('%s', (name) => {
  test('256 levels travel, and 257 do not', async () => {
    const { codec: own } = await loadMapping(name);
    const message = (levels) => request(1, 'tools/call', { name: 'a', arguments: nested(levels - 2) });
    expect(own.fromFrame(own.toFrame(message(256), CLIENT), CLIENT)).toEqual(message(256));
    expect(() => own.encode(message(257), CLIENT)).toThrow(/256 levels/);
  });

  test('frames that a released version wrote still read the same', async () => {
    const frames = readFileSync(join(ROOT, `test/baseline/${name}.frames.jsonl`), 'utf8');
    const recording = readFileSync(join(ROOT, 'test/fixtures/session.jsonl'), 'utf8');
    expect(parseLines(cli(['decode', name], { input: frames }).stdout)).toEqual(parseLines(recording));
    expect(
      parseLines(
        cli(['decode', name], {
          input: cli(['encode', name], { input: `\ufeff${recording.replaceAll('\n', '\r\n\r\n')}` }).stdout,
        }).stdout,
      ),
    ).toEqual(parseLines(recording));
  });
});

test('the laws hold for random, mutated and damaged messages', { timeout: FUZZ_TIMEOUT }, async () => {
  const mappings = await Promise.all(
    ['grpc', 'grpc-calls', 'websocket-cbor'].map((name) => loadMapping(name)),
  );
  await fuzz(6, async (seed) => {
    const { codec: own, plan } = mappings[seed % mappings.length];
    const report = await runChecks(codecChecks({ codec: own, mapping: plan, seed: seed + 2 }).slice(-2));
    expect(report.passed, formatReport(report)).toBe(true);
  });
});

test('a bad line is named, and the others still come through', () => {
  const good = '{"from":"client","message":{"jsonrpc":"2.0","id":1,"method":"ping"}}';
  const { status, stdout, stderr } = cli(['encode', 'grpc'], {
    input: `${good}\n\n{"from":"me"}\n{oops\n${good}`,
  });
  expect([status, parseLines(stdout).length]).toEqual([1, 2]);
  expect(stderr).toMatch(/^stdin:3: .*"from".*\nstdin:4: not valid JSON/);
});

test('a call cannot get round the rule for its RPC, or disagree with its metadata', async () => {
  const { codec: calls } = await loadMapping('grpc-calls');
  const embedded = calls.toFrame(request(1, 'tools/call', {}), CLIENT);
  expect(embedded).toMatchObject({ route: 'embedded', rpc: 'CallTool' });
  for (const rpc of ['Other', 'Ping'])
    expect(() => calls.fromFrame({ bytes: embedded.bytes, rpc }, CLIENT)).toThrow(
      `${rpc} does not carry tools/call`,
    );
  const named = calls.toFrame(request(1, 'tools/call', { name: 'größe' }), CLIENT);
  expect(named.metadata).toEqual({
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'tools/call',
    'mcp-name': '=?base64?Z3LDtsOfZQ==?=',
  });
  expect(() => calls.fromFrame({ ...named, metadata: { 'mcp-name': 'other' } }, CLIENT)).toThrow(
    'mcp-name disagrees',
  );
});

describe('conversions and declared losses', () => {
  const files = {
    'a.proto': `syntax = "proto3";
      import "google/protobuf/duration.proto"; import "google/protobuf/struct.proto"; import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
      service S { rpc Put(Job) returns (Done); rpc Watch(Done) returns (stream Event); }
      message Job {
        google.protobuf.Duration wait = 1; google.protobuf.Timestamp at = 2; string count = 3; uint64 code = 4; bytes note = 5;
        float weight = 6; google.protobuf.Struct state = 7; google.protobuf.BoolValue urgent = 8; bool safe = 9; int32 size = 10;
      }
      message Done {}
      message Event { string params = 1; }`,
    'm.yaml': `name: a
mcp: 2025-11-25
encoding: { protobuf: a.proto }
binding: { grpc-calls: { notifications: Watch } }
zero: absent
methods: { job/put: { rpc: Put, metadata: { job-note: note } }, '*': { refuse: not offered } }
errors: { toStatus: { 7: ABORTED } }
drop: { '**.colour': no field }
extensions:
  methods:
    job/put:
      from: [client]
      params:
        properties:
          { wait: { type: number }, at: { type: string }, count: { type: integer }, code: { type: string }, note: { type: string }, weight: { type: number }, state: { type: string },
            urgent: { type: boolean }, safe: { type: boolean, default: true }, size: { type: integer }, colour: { type: string }, region: { type: string } }
      result: { properties: {} }
messages:
  Event: { fields: { params: { notification: notifications/progress } } }
  Job:
    fields: { count: { as: decimal }, code: { as: decimal }, state: { as: struct-text }, safe: { zero: value } }
    supply: { region: eu }
    refuse: { at: only UTC, code: only digits, weight: only floats }
    drop: { size: too large }
`,
  };
  const load = () => loadMapping(join(cleanup.folder(files), 'm.yaml'));
  const CALL = { from: 'client', id: 1 };

  test('each conversion gives back what it took, and each loss is observed', async () => {
    const { codec: own } = await load();
    const kept = {
      wait: 1500.25,
      at: '2026-01-02T03:04:05.060Z',
      count: 2n ** 70n,
      code: '18446744073709551615',
      note: 'é',
      weight: 0.7,
      state: 'opaque',
      urgent: false,
    };
    const losses = [];
    const frame = own.toFrame(request(1, 'job/put', { ...kept, size: 2 ** 40, colour: 'red' }), {
      ...CALL,
      onLoss: ({ path }) => losses.push(path),
    });
    expect(own.fromFrame(frame, CALL).params).toEqual({ ...kept, safe: true, region: 'eu' });
    expect(losses.sort()).toEqual(['colour', 'region', 'safe', 'size'].map((name) => `$.params.${name}`));
    expect(frame.metadata['job-note']).toBe('=?base64?w6k=?=');
    expect(() => own.encode(request(1, 'job/put', { weight: 0.1 + 0.2 }), CALL)).toThrow(
      '$.params.weight: only floats',
    );
    expect(() => own.encode(request(1, 'job/put', { other: 1 }), CALL)).toThrow(
      '$.params.other: the wire has no place',
    );
  });

  test('an error travels as a status with its trailer, and notifications on their own stream', async () => {
    const { listen, clientTransport } = await (await load()).transport();
    const error = { code: 7, message: '100% ü', data: { a: [1] } };
    const progress = {
      jsonrpc: '2.0',
      method: 'notifications/progress',
      params: { progressToken: 1, progress: 1 },
    };
    const serve = (server) => {
      server.onmessage = ({ id }) =>
        id && server.send(progress).then(() => server.send({ jsonrpc: '2.0', id, error }));
      return server.start();
    };
    const client = cleanup.closing(
      clientTransport(cleanup.closing(await listen('grpc://127.0.0.1:0', serve, { handshake: false })).url),
    );
    const seen = [];
    client.onmessage = (message) => seen.push(message);
    await client.start();
    await client.send(request('mine', 'job/put', { note: 'a' }));
    await expect.poll(() => seen.length).toBe(2);
    expect(seen).toEqual(expect.arrayContaining([progress, { jsonrpc: '2.0', id: 'mine', error }]));
  });
});

test("a deployer's field is skipped, and a value that the enum lacks is refused by name", () => {
  const field1000 = Buffer.from([0xc0, 0x3e, 1]);
  expect(codec.decode(Buffer.concat([forged({ ping: {} }), field1000]), CLIENT)).toEqual(request(1, 'ping'));
  const newer = Frame.encode({ id: { number: 1 }, set_level: { level: 99 } }).finish();
  expect(() => codec.decode(newer, CLIENT)).toThrow(
    expect.objectContaining({ kind: 'refused', message: expect.stringContaining('SetLevelParams.level') }),
  );
});
