import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { cleanup } from '../support/cleanup.mjs';
import { diagnosticsOf } from '../support/diagnostics.mjs';

const PROTO = `syntax = "proto3";
  service Mcp {
    rpc Session(stream Frame) returns (stream Frame);
    rpc CallTool(Call) returns (Result);
    rpc ListTools(Empty) returns (Tools);
  }
  message Frame { optional int64 id = 1; oneof body { string embedded = 2; Call call = 3; Result result = 4; } }
  message Tunnel { string embedded = 1; }
  message Call { string name = 1; optional string arguments = 2; }
  message Result { repeated Block content = 1; optional bool is_error = 2; string rest = 3; }
  message Block { oneof kind { Text text = 1; } }
  message Text { string text = 1; }
  message Empty {}
  message Tools { repeated Tool tools = 1; }
  message Tool { string name = 1; optional string title = 2; string input_schema = 3; }
  enum Unused { UNUSED_UNSPECIFIED = 0; ONE = 1; }`;

const REST = 'Result: { fields: { rest: { rest: true } } }';

const WIRES = {
  json: 'encoding: json, binding: socket',
  tunnel: 'binding: socket, envelope: Tunnel, messages: { Tunnel: { fields: { embedded: { json: . } } } }',
  framed: `binding: grpc, messages: { ${REST},
    Frame: { fields: { embedded: { json: . }, call: { request: tools/call }, result: { result: tools/call } } } }`,
  calls: `binding: grpc-calls, zero: absent, drop: { '**': no field }, messages: { ${REST} },
    methods: { tools/call: { rpc: CallTool }, tools/list: { rpc: ListTools }, '*': { refuse: not offered } }`,
};

function merged(base, more) {
  if (typeof base !== 'object' || typeof more !== 'object') return more;
  const entries = Object.entries(more).map(([key, value]) => [key, merged(base[key], value)]);
  return { ...base, ...Object.fromEntries(entries) };
}

function filesFor(wire, rules) {
  const common = { name: 'a', mcp: '2025-11-25', encoding: { protobuf: 'a.proto' } };
  const mapping = [WIRES[wire], rules].map((text) => parse(`{ ${text} }`)).reduce(merged, common);
  return { 'a.proto': PROTO, 'a.yaml': JSON.stringify(mapping) };
}

const said = (wire, rules) => diagnosticsOf(filesFor(wire, rules), 'a.yaml');
const field = (message, name, rule) => `messages: { ${message}: { fields: { ${name}: { ${rule} } } } }`;

test.each([
  ['framed', 'messages: { Tool: { refuse: { icons: a } } }', 'unused-rule', 'leads to Tool'],
  ['framed', field('Tool', 'title', 'refuse: a'), 'unused-rule', 'leads to Tool'],
  ['framed', 'enums: { Unused: { ONE: one } }', 'unused-rule', 'remove its table'],
  [
    'framed',
    "messages: { '*': { cases: { Tool: { refuse: { icons: a } } } } }",
    'unknown-name',
    'TextContent',
  ],
  ['framed', "messages: { '*': { refuse: { _mta: a } } }", 'unused-rule', 'check its spelling'],
  ['framed', field("'*'", 'argments', 'refuse: a'), 'unused-rule', '`arguments`'],
  ['framed', 'messages: { Call: { refuse: { arguments: a } } }', 'no-effect', 'mark that field `refuse`'],
  ['framed', field('Call', 'arguments', 'refuse: a'), 'member-travels', '`refuse: { arguments: REASON }`'],
  ['framed', field("'*'", 'is_error', 'drop: a'), 'member-travels', '`drop: { isError: REASON }`'],
  [
    'framed',
    'messages: { Call: { refuse: { arguments: a }, fields: { arguments: { refuse: a, extension: true } } } }',
    'no-effect',
    'keep one',
  ],
  [
    'framed',
    'messages: { Call: { refuse: { _meta.progressToken: a } } }',
    'unused-rule',
    "`'**.progressToken'` under the top-level `refuse`",
  ],
  [
    'framed',
    'messages: { Text: { drop: { annotations.priority: a } } }',
    'unused-rule',
    "`'**.priority'` under the top-level `drop`",
  ],
  ['framed', field('Call', 'arguments', "refuse: ''"), 'invalid-value', 'write the reason'],
  ['framed', 'methods: { prompts/get: { refuse: true } }', 'invalid-value', 'write the reason'],
  ['framed', "drop: { '**.icons': '' }", 'invalid-value', 'write the reason'],
  ['framed', "description: ''", 'invalid-value', 'fill it in, or remove it'],
  ['framed', 'messages: { Call: { refuse: { task: a }, drop: { task: b } } }', 'no-effect', 'keep one'],
  ['framed', 'messages: { Block: { refuse: { TextContent: a } } }', 'unused-rule', 'mark that field'],
  ['framed', 'messages: { Result: { supply: { resultType: complete } } }', 'unused-rule', 'revisions'],
  ['framed', 'messages: { Text: { supply: { type: text } } }', 'unused-rule', 'remove it'],
  ['framed', 'messages: { Call: { supply: { task: 1 } } }', 'odd-supply', 'of that type'],
  ['framed', 'messages: { Call: { zero: absent } }', 'no-effect', 'remove it'],
  ['framed', field('Call', 'arguments', 'zero: absent'), 'no-effect', 'remove it'],
  ['framed', field('Call', 'name', 'values: { ONE: one }'), 'no-effect', 'only an enum field'],
  ['framed', field('Frame', 'call', 'values: { ONE: one }'), 'no-effect', 'only an enum field'],
  ['framed', field('Call', 'name', 'elsewhere: { refuse: a }'), 'no-effect', 'wherever its message is used'],
  ['framed', field('Block', 'text', 'related: id'), 'no-effect', 'the envelope itself'],
  ['framed', field('Result', 'rest', 'refuse: a'), 'no-effect', 'keep one'],
  ['framed', "refuse: { '**.icon': a }", 'unused-rule', 'did you mean `**.icons`'],
  ['framed', 'refuse: { TextContent.text: a }', 'unused-rule', 'mark its field `refuse`'],
  ['calls', "refuse: { '**.ttlMs': a }", 'unused-rule', 'revision'],
  ['framed', "refuse: { 'CallToolResult.*': a }", 'unused-rule', 'name the members'],
  ['tunnel', "refuse: { '**': a }", 'unused-rule', 'name the members'],
  ['tunnel', "methods: { '*': { refuse: a } }", 'invalid-value', '`tools/call: {}`'],
  [
    'tunnel',
    "methods: { '*': { refuse: a }, tools/list: { refuse: b } }",
    'invalid-value',
    '`tools/call: {}`',
  ],
  ['framed', 'errors: { trailer: x-error-bin }', 'no-effect', '`grpc-calls`'],
  ['json', 'errors: { trailer: x-error-bin }', 'no-effect', '`grpc-calls`'],
  ['framed', 'envelope: Tunnel', 'no-effect', 'from the RPC'],
  ['json', 'lifecycle: { instructions: a }', 'no-effect', 'carries the handshake'],
  ['json', 'methods: { server/discover: { refuse: a } }', 'unused-rule', 'revisions'],
  ['json', 'methods: { tools/list: { maxPages: 3 } }', 'no-effect', 'remove it'],
  ['json', 'methods: { tools/list: { refuse: a, nullIsAbsent: [cursor] } }', 'no-effect', 'remove it'],
  ['json', 'methods: { tools/call: {} }', 'no-effect', 'each with `refuse`'],
  ['json', "methods: { tools/call: {}, '*': { refuse: a } }", 'no-effect', 'each with `refuse`'],
  ['calls', 'methods: { prompts/list: {} }', 'no-effect', '`rpc`'],
  ['calls', 'metadata: { x-tool: nme }', 'unused-rule', '`nme`'],
  ['json', 'extensions: { $defs: { A: { propertes: {} } } }', 'unknown-key', '`properties`'],
])('on a %s wire, %s is the error %s', (wire, rules, code, fix) => {
  expect(said(wire, rules)).toEqual([{ severity: 'error', code, help: expect.stringContaining(fix) }]);
});

test.each([
  ...Object.keys(WIRES).map((wire) => [wire, '']),
  ['framed', 'refuse: { CallToolResult.structuredContent: beside a rest }'],
  ['framed', 'refuse: { Prompt.icons: only embedded }'],
  ['framed', "refuse: { '**.progressToken': a }, drop: { '**.priority': a }"],
  ['framed', 'messages: { Call: { refuse: { arguments: a }, fields: { arguments: { refuse: a } } } }'],
  ['framed', `refuse: { '**.isError': a }, ${field('Result', 'is_error', 'refuse: a')}`],
  ['framed', field('Call', 'arguments', 'refuse: a, extension: true')],
  ['calls', field('Tool', 'title', 'drop: a')],
  ['tunnel', "drop: { '**._meta': only embedded }"],
  ['framed', "messages: { '*': { cases: { TextContent: { refuse: { annotations: a } } } } }"],
  ['framed', 'mcp: 2026-07-28, messages: { Result: { supply: { resultType: complete } } }'],
  ['framed', field('Call', 'arguments', 'json: arguments, as: json')],
  ['calls', 'errors: { trailer: x-error-bin }, lifecycle: { instructions: a }, metadata: { x-tool: name }'],
])('on a %s wire, { %s } is sound', (wire, rules) => expect(said(wire, rules)).toEqual([]));

test('a catch-all with nothing left to catch is only a warning', () => {
  expect(said('calls', "refuse: { '*.*.*.*.*': a }")).toMatchObject([
    { severity: 'warning', code: 'unused-rule' },
  ]);
});

test('a folder for imports that is not there is a warning', () => {
  expect(said('framed', 'include: [., nowhere]')).toMatchObject([{ severity: 'warning', code: 'no-effect' }]);
});

describe("methods: '*'", () => {
  const METHODS = ['tools/call', 'tools/list', 'prompts/list', 'ping', 'acme/other'];
  const from = { from: 'client' };
  const codecOf = async (wire, rules) =>
    (await loadMapping(join(cleanup.project(filesFor(wire, rules)), 'a.yaml'))).codec;

  test.each([
    ['framed', '', ['tools/call', 'ping']],
    ['framed', 'tools/list: {}', ['tools/call', 'tools/list', 'ping']],
    ['tunnel', 'tools/list: {}', ['tools/list', 'ping']],
    ['json', '', ['tools/call', 'tools/list', 'prompts/list', 'ping']],
  ])('on a %s wire, beside { %s }, lets through only %j', async (wire, others, carried) => {
    const open = await codecOf(wire, '');
    const strict = await codecOf(wire, `methods: { '*': { refuse: not offered }, ${others} }`);
    for (const method of METHODS) {
      const request = { jsonrpc: '2.0', id: 1, method, params: { name: 'a' } };
      const bytes = open.encode(request, from);
      if (carried.includes(method)) {
        expect(strict.decode(strict.encode(request, from), from)).toEqual(request);
      } else {
        expect(() => strict.encode(request, from), method).toThrow('not offered');
        expect(() => strict.decode(bytes, from), method).toThrow('not offered');
      }
    }
  });
});

test('a refused field that could not have carried the member of its name is only a warning', async () => {
  const files = filesFor('framed', field('Call', 'arguments', 'refuse: a'));
  files['a.proto'] = PROTO.replace('optional string arguments', 'repeated int32 arguments');
  expect(await diagnosticsOf(files, 'a.yaml')).toMatchObject([
    { code: 'member-travels', severity: 'warning' },
  ]);
});
