import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { diagnosticsOf } from '../support/diagnostics.mjs';
import { ROOT } from '../support/processes.mjs';
import { buf, PLUGIN } from '../support/workspace.mjs';

const OURS = readFileSync(join(ROOT, 'spec/omcp/mapping.proto'), 'utf8');

const REFUSAL = '{ name: "tools/call" refuse: "no" }';

const proto = ({
  file = '',
  frame = '',
  oneof = '',
  field = '',
  value = '',
  enumeration = '',
  service = '',
  rpc = '',
}) => `
  syntax = "proto3"; package acme; import "omcp/mapping.proto";
  option (omcp.mapping) = { name: "a" mcp: "2025-11-25" binding: "grpc" };
  ${file}
  service Mcp { ${service} rpc Session(stream Frame) returns (stream Frame) { ${rpc} } }
  message Frame { ${frame} optional int64 id = 1; oneof body { ${oneof}
    string embedded = 2 [(omcp.field).json = "."]; Level level = 3 [(omcp.field).request = "logging/setLevel"]; } }
  message Level { Severity level = 1 ${field && `[${field}]`}; }
  enum Severity { ${enumeration} SEVERITY_UNSPECIFIED = 0; INFO = 1 ${value && `[${value}]`}; }`;

const said = (parts) => diagnosticsOf({ 'a.proto': proto(parts) }, 'a.proto');

test.each([
  [{ file: `option (omcp.maping) = { methods: ${REFUSAL} };` }, 'unknown-annotation', '`(omcp.mapping)`'],
  [{ file: `option (mcp.mapping) = { methods: ${REFUSAL} };` }, 'unknown-annotation', '`(omcp.mapping)`'],
  [{ file: `option (OMCP.Mapping).methods = ${REFUSAL};` }, 'unknown-annotation', '`(omcp.mapping)'],
  [{ file: `option (mapping).methods = ${REFUSAL};` }, 'unknown-annotation', '`(omcp.mapping)'],
  [{ file: `option (omcp.mapping.methods) = ${REFUSAL};` }, 'unknown-annotation', '`(omcp.mapping).methods`'],
  [{ file: `option omcp.mapping = { methods: ${REFUSAL} };` }, 'unknown-annotation', '`(omcp.mapping)`'],
  [{ file: `option omcp.mapping.methods = ${REFUSAL};` }, 'unknown-annotation', '`(omcp.mapping).methods`'],
  [{ field: '(omcp.feild).refuse = "no"' }, 'unknown-annotation', '`(omcp.field)'],
  [{ field: '(omcp.refuse) = "no"' }, 'unknown-annotation', '`(omcp.field).refuse`'],
  [{ field: '(omcp_field).refuse = "no"' }, 'unknown-annotation', '`(omcp.field)'],
  [{ service: 'option (omcp.service).refuse = "no";' }, 'unknown-annotation', 'move it'],
  [{ file: 'option (omcp.message).zero = "absent";' }, 'misplaced-annotation', 'to the message'],
  [{ frame: `option (omcp.mapping).methods = ${REFUSAL};` }, 'misplaced-annotation', 'to the file'],
  [{ oneof: 'option (omcp.field).refuse = "no";' }, 'misplaced-annotation', 'to the field'],
  [{ value: '(omcp.field).refuse = "no"' }, 'misplaced-annotation', '`(omcp.value)`'],
  [{ enumeration: 'option (omcp.value).json = "info";' }, 'misplaced-annotation', 'to the enum value'],
  [{ service: 'option (omcp.rpc).method = "ping";' }, 'misplaced-annotation', 'to the RPC'],
  [{ file: `option (omcp.mapping) = { methods: ${REFUSAL} };` }, 'repeated-rule', 'in one `{ … }`'],
  [{ file: 'option (omcp.mapping).name = "b";' }, 'repeated-rule', 'keep one'],
  [{ file: `option (omcp.mapping).methods = ${REFUSAL};`.repeat(2) }, 'repeated-rule', 'in one entry'],
  [{ field: '(omcp.field) = { json: "level" json: "other" }' }, 'repeated-rule', 'keep one'],
  [{ value: '(omcp.value).json = "info", (omcp.value).json = "debug"' }, 'repeated-rule', 'keep one'],
  [{ file: 'option (omcp.mapping).methods.refuse = "no";' }, 'invalid-value', 'all the keys of the entry'],
  [{ file: `option (omcp.mapping).method = ${REFUSAL};` }, 'unknown-key', '`methods`'],
  [{ field: '(omcp.field).refuze = "no"' }, 'unknown-key', '`refuse`'],
  [{ value: '(omcp.value).jsn = "info"' }, 'unknown-key', '`json`'],
  [{ rpc: 'option (omcp.rpc) = { method: "ping" jion: "last" };' }, 'unknown-key', '`join`'],
])('%j is the error %s', (parts, code, fix) => {
  expect(said(parts)).toContainEqual({ severity: 'error', code, help: expect.stringContaining(fix) });
});

test('an annotation may be added to key by key', () => {
  const file = `option (omcp.mapping).methods = ${REFUSAL}; option (omcp.mapping).methods = { name: "tools/lst" refuse: "no" };`;
  expect(said({ file })).toMatchObject([{ code: 'unknown-method' }]);
  expect(said({ file: file.replace('lst', 'list') })).toEqual([]);
});

test.each([
  ['are not imported', ''],
  ['are not at hand', 'import "google/api/annotations.proto";'],
])("other people's options pass when their files %s", (_, imports) => {
  const diagnostics = said({
    file: `${imports} option go_package = "a"; option (gogoproto.marshaler_all) = true; option (mcp.server) = { title: "a" };`,
    frame: 'option (buf.validate.message).cel = { id: "a" }; option (google.api.resource) = { type: "a" };',
    oneof: 'option (buf.validate.oneof).required = true;',
    field: `(buf.validate.field).enum.defined_only = true, (validate.rules).enum.const = 1, deprecated = true,
      (google.api.field_behavior) = REQUIRED, (google.api.field_behavior) = IMMUTABLE, (gogoproto.nullable) = false`,
    value: '(gogoproto.enumvalue_customname) = "Info"',
    rpc: 'option (google.api.http) = { post: "/a" body: "*" }; option (mcp.tool) = { name: "a" };',
  });
  expect(diagnostics.filter(({ code }) => code !== 'missing-import')).toEqual([]);
});

test('an option that a file declares is its own, however like ours it looks', () => {
  const files = {
    'a.proto': proto({ file: 'import "mcp.proto";', field: '(mcp.field).json = "a"' }),
    'mcp.proto': `syntax = "proto3"; package mcp; import "google/protobuf/descriptor.proto";
      message Rule { string json = 1; } extend google.protobuf.FieldOptions { Rule field = 50001; }`,
  };
  expect(diagnosticsOf(files, 'a.proto')).toEqual([]);
});

test('a copy of our options in another package is no excuse', () => {
  const files = {
    'a.proto': proto({ file: 'import "mcp.proto";', field: '(mcp.field).refuse = "no"' }),
    'mcp.proto': OURS.replace('package omcp', 'package mcp'),
  };
  expect(diagnosticsOf(files, 'a.proto')).toMatchObject([{ code: 'unknown-annotation' }]);
});

test('a proto whose only (omcp.mapping) is misspelt is not passed over in a folder', () => {
  const files = { 'maps/a.proto': proto({}).replace('omcp.mapping)', 'omcp.maping)') };
  expect(diagnosticsOf(files, 'maps')).toMatchObject([{ code: 'unknown-annotation' }]);
});

test.each([
  ['a key', 'methods: { ping: { refuse: a } }\nmethods: {}'],
  ['a method', 'methods: { ping: { refuse: a }, "ping": { refuse: b } }'],
  ['a code', 'errors: { toStatus: { 1: INTERNAL, "1": UNKNOWN } }'],
])('YAML that repeats %s is an error', (_, rules) => {
  const files = { 'a.yaml': `name: a\nmcp: 2025-11-25\nencoding: json\nbinding: socket\n${rules}` };
  expect(diagnosticsOf(files, 'a.yaml')).toMatchObject([
    { severity: 'error', code: 'yaml-syntax', help: expect.stringContaining('keep one') },
  ]);
});

test('a second YAML document is an error', () => {
  const files = { 'a.yaml': 'name: a\nmcp: 2025-11-25\nencoding: json\nbinding: socket\n---\nmethods: {}' };
  expect(diagnosticsOf(files, 'a.yaml')).toMatchObject([{ severity: 'error', code: 'yaml-syntax' }]);
});

function expectPluginError(files, code) {
  const plugins = [{ local: [process.execPath, PLUGIN], out: 'generated' }];
  const template = JSON.stringify({ version: 'v2', plugins });
  expect(buf(['generate', '--template', template], cleanup.folder(files))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`error[${code}]`),
  });
}

// protoc refuses most mistakes itself. These are the ones that reach a descriptor.
describe.each([
  [
    'a repeated entry',
    'repeated-rule',
    { 'a.proto': proto({ file: `option (omcp.mapping).methods = ${REFUSAL};`.repeat(2) }) },
  ],
  [
    'a rule with no effect',
    'no-effect',
    { 'a.proto': proto({ field: '(omcp.field).elsewhere.refuse = "no"' }) },
  ],
])('%s', (_, code, protos) => {
  const files = { ...protos, 'omcp/mapping.proto': OURS };

  test('is an error in a descriptor set', () => {
    const cwd = cleanup.folder(files);
    expect(buf(['build', '-o', 'set.binpb'], cwd)).toMatchObject({ status: 0 });
    const set = {
      'set.binpb': readFileSync(join(cwd, 'set.binpb')),
      'a.yaml': 'encoding: { protobuf: set.binpb }',
    };
    expect(diagnosticsOf(set, 'a.yaml')).toMatchObject([{ severity: 'error', code }]);
  });

  test('is an error in the plugin', () => expectPluginError(files, code));
});

test('a rule in a file that is only imported is an error, in text and in the plugin', () => {
  const protos = {
    'a.proto': proto({ file: 'import "rules.proto";' }),
    'rules.proto': `syntax = "proto3"; import "omcp/mapping.proto"; option (omcp.mapping).methods = ${REFUSAL};`,
  };
  expect(diagnosticsOf(protos, 'a.proto')).toMatchObject([
    { severity: 'error', code: 'misplaced-annotation' },
  ]);
  expectPluginError({ ...protos, 'omcp/mapping.proto': OURS }, 'misplaced-annotation');
});
