import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { request } from '../support/wires.mjs';

// The expected bytes follow from the encoding rules, so that a mistake made in both directions shows.

const hex = (text) => text.replaceAll(' ', '');

/** `Frame` has the id as 1, the embedded message as 2, a call as 3 and a list of tools as 4. */
async function wire(
  syntax,
  declarations,
  { id = 'optional', idType = 'int64', messages = {}, files = {} } = {},
) {
  const fields = { embedded: { json: '.' }, call: { request: 'tools/call' }, page: { result: 'tools/list' } };
  const folder = cleanup.folder({
    'a.proto': `syntax = "${syntax}"; package p; ${declarations} ${declarations.includes('message Page') ? '' : 'message Page {}'}
      message Frame { ${id} ${idType} id = 1; oneof body { string embedded = 2; Call call = 3; Page page = 4; } }`,
    'm.yaml': JSON.stringify({
      ...{
        name: 'a',
        mcp: '2025-11-25',
        encoding: { protobuf: 'a.proto' },
        envelope: 'Frame',
        binding: 'socket',
      },
      messages: { Frame: { fields }, ...messages },
    }),
    ...files,
  });
  const { codec } = await loadMapping(join(folder, 'm.yaml'));
  const context = { from: 'client', method: 'tools/list' };
  const write = (message) => Buffer.from(codec.encode(message, context)).toString('hex');
  return {
    write,
    call: (params) => write(request(1, 'tools/call', params)),
    read: (bytes) => codec.decode(Buffer.from(hex(bytes), 'hex'), context),
  };
}

const RANGE = 'message Range { int32 start = 1; int32 end = 2; }';
const SWAPPED = 'message Range { int32 end = 1; int32 start = 2; }';

test.each([
  [
    'inside an inner message',
    `${RANGE} message Call { message Old { ${SWAPPED} } Range arguments = 2; }`,
    {},
  ],
  [
    'without a package',
    `import "b.proto"; ${RANGE} message Call { Range arguments = 2; }`,
    { 'b.proto': `syntax = "proto3"; ${SWAPPED}` },
  ],
])('a type name is not taken for a namesake %s', async (_, declarations, files) => {
  const { call } = await wire('proto3', declarations, { files });
  expect(call({ arguments: { start: 1, end: 9 } })).toBe(hex('0801 1a06 1204 0801 1009'));
});

test.each([
  [undefined, {}],
  ['value', { readOnlyHint: true }],
])(
  "with a declared default that is not MCP's, MCP's is sent, and with zero: %s unset reads as %j",
  async (zero, annotations) => {
    const { write, read } = await wire(
      'proto2',
      `message Call {} message Page { repeated Tool tools = 1; } message Tool { optional Hints annotations = 1; }
    message Hints { optional bool read_only_hint = 1 [default = true]; }`,
      { messages: { Hints: { fields: { read_only_hint: { zero } } } } },
    );
    expect(write({ jsonrpc: '2.0', id: 1, result: { tools: [{ annotations: {} }] } })).toBe(
      hex('0801 2206 0a04 0a02 0800'),
    );
    expect(read('0801 2204 0a02 0a00').result.tools).toEqual([{ annotations }]);
  },
);

test('no frame lacks a required field', async () => {
  const { call, read } = await wire('proto2', 'message Call { required string name = 1; }', {
    id: 'required',
  });
  const embedded = call(undefined);
  expect(embedded.slice(0, 6)).toBe('080012');
  expect([read(embedded), read(embedded.slice(4))]).toEqual([
    request(1, 'tools/call'),
    request(1, 'tools/call'),
  ]);
  expect(() => read('0801 1a00')).toThrow('name is missing');
  expect(() => read(`0807${embedded.slice(4)}`)).toThrow('p.Frame.id (field 1) must be 0');
});

test('a required field of fixed width holds zero beside an embedded message', async () => {
  const { call } = await wire('proto2', 'message Call {}', { id: 'required', idType: 'fixed32' });
  expect(call({ name: 'a' }).slice(0, 12)).toBe(hex('0d 00000000 12'));
});

test('a constant is taken once, holding its value or unset', async () => {
  const { read } = await wire('proto3', 'message Call { string name = 1; int32 version = 2; }', {
    messages: { Call: { fields: { version: { const: 2 } } } },
  });
  for (const version of ['1002', '1000'])
    expect(read(`0801 1a05 0a0161 ${version}`).params).toEqual({ name: 'a' });
  expect(() => read('0801 1a05 0a0161 1001')).toThrow('must be 2');
  expect(() => read('0801 1a07 0a0161 1002 1002')).toThrow('already set');
});

test('a group can be dropped, and an extension has its own name', async () => {
  const { read } = await wire(
    'proto2',
    `message Call { optional Input arguments = 1; optional group Old = 2 { optional int32 a = 1; } }
    message Input { extensions 5 to 9; } extend Input { optional bool trace = 5; }`,
    { messages: { Call: { fields: { old: { drop: 'unused' } } } } },
  );
  expect(read('0801 1a08 0a02 2801 13 0801 14').params).toEqual({ arguments: { trace: true } });
});

test('an annotation counts on an extension', async () => {
  const { read } = await wire(
    'proto2',
    `import "omcp/mapping.proto"; message Call { extensions 5 to 9; }
    extend Call { optional string tool = 5 [(omcp.field).json = "name"]; }`,
  );
  expect(read('0801 1a03 2a0161').params).toEqual({ name: 'a' });
});

test('a frame that is cut short says so', async () => {
  const { read } = await wire('proto3', 'message Call { string name = 1; }');
  for (const frame of ['ffff', '0801 1a05 0a01', '0801 1a02 0a01 61'])
    expect(() => read(frame)).toThrow(/runs past the end of its message \(at byte \d\)/);
});

test('a list that starts with zero keeps the object that holds it', async () => {
  const { call, read } = await wire(
    'proto2',
    'message Call { optional string name = 1; repeated int32 sizes = 2; }',
    {
      messages: { Call: { fields: { sizes: { json: 'arguments.sizes' } } } },
    },
  );
  const bytes = call({ name: 'a', arguments: { sizes: [0, 1] } });
  expect([bytes, read(bytes).params.arguments]).toEqual([
    hex('0801 1a07 0a0161 1000 1001'),
    { sizes: [0, 1] },
  ]);
});
