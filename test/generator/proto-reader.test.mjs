import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFileRegistry, fromBinary, toJson } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { build } from 'omcp-mapgen';
import { describe, expect, test } from 'vitest';
import { Report } from '../../dist/generator/diagnostics/report.js';
import { describeFiles } from '../../dist/generator/plan/bindings/descriptors.js';
import { printSources } from '../../dist/generator/read/descriptors/set.js';
import { Files } from '../../dist/generator/read/files.js';
import { Protos } from '../../dist/generator/read/protos.js';
import { cleanup } from '../support/cleanup.mjs';
import { fixture, ROOT } from '../support/processes.mjs';
import { describedFacts, readFacts, reflectedFile } from '../support/proto-facts.mjs';
import { callProto } from '../support/protos.mjs';
import { buf, readTree } from '../support/workspace.mjs';

function read(folder, name) {
  const report = new Report();
  const protos = new Protos(new Files(report), [folder, folder], report);
  protos.read([{ name }]);
  if (report.errorCount === 0) protos.link();
  return { protos, diagnostics: report.diagnostics };
}

const readText = (text, more = {}) => read(cleanup.folder({ 'a.proto': text, ...more }), 'a.proto');

function compileWithBuf(files, ...options) {
  const folder = cleanup.folder(files);
  expect(buf(['build', '--as-file-descriptor-set', '-o', 'set.binpb', ...options], folder)).toMatchObject({
    status: 0,
  });
  return fromBinary(FileDescriptorSetSchema, readFileSync(join(folder, 'set.binpb')));
}

/** Messages are sorted, as without source info their order among maps and groups is not known. */
function asJson(set) {
  const sort = (messages) => {
    messages.sort((a, b) => a.name.localeCompare(b.name));
    for (const { nestedType } of messages) sort(nestedType);
  };
  for (const { messageType } of set.file) sort(messageType);
  return toJson(FileDescriptorSetSchema, set, { registry: createFileRegistry(set) });
}

describe('awkward protos', () => {
  const files = readTree(fixture('awkward'));

  test.each(Object.keys(files))('%s is read and reflected as buf reads it', (name) => {
    const expected = describedFacts(createFileRegistry(compileWithBuf(files)).getFile(name));
    const { protos, diagnostics } = read(fixture('awkward'), name);
    expect(diagnostics).toEqual([]);
    const own = readFacts(protos).filter((fact) => fact.startsWith(`${protos.files[0].package}.`));
    expect(own).toEqual(expected);
    expect(describedFacts(reflectedFile(describeFiles(protos), name))).toEqual(expected);
  });

  test('their descriptors, printed as text, compile to the same descriptors', () => {
    const options = ['--exclude-source-info', '--exclude-source-retention-options'];
    const expected = compileWithBuf(files, ...options);
    for (const set of [expected, compileWithBuf(files)]) {
      const printed = [...printSources(set.file, '.')].map(([name, { text }]) => [name, text]);
      expect(asJson(compileWithBuf(Object.fromEntries(printed), ...options))).toEqual(asJson(expected));
    }
  });
});

test('each file that comes with protoc can be imported, and is read as buf reads it', () => {
  const names = readdirSync(join(ROOT, 'dist/imports'), { recursive: true }).filter((name) =>
    name.endsWith('.proto'),
  );
  const imports = (list) => `syntax = "proto3"; ${list.map((name) => `import "${name}";`).join(' ')}`;
  const { protos, diagnostics } = readText(
    `${imports(names)} message A { google.protobuf.FieldOptions options = 1; pb.CppFeatures features = 2; }`,
  );
  expect(diagnostics).toEqual([]);
  // buf's descriptor.proto and feature files may be of another release.
  const settled = 'any api duration empty field_mask source_context struct timestamp type wrappers'.split(
    ' ',
  );
  const set = compileWithBuf({ 'a.proto': imports(settled.map((name) => `google/protobuf/${name}.proto`)) });
  const expected = [...createFileRegistry(set).files].flatMap(describedFacts);
  expect(expected.length).toBeGreaterThan(100);
  expect(readFacts(protos)).toEqual(expect.arrayContaining(expected));
});

test('comments go to the declarations that protoc gives them to', () => {
  const { protos } = readText(`syntax = "proto3";
    // Detached.

    /* Above
     * the message. */
    message A { // Not for the field.
      int32 bare = 1;
      int32 beside = 2; // Beside.
      // Two
      // lines.
      int32 above =
        3;
      int32 below = 4;
      // Below.

      int32 last = 5;
    }`);
  const [message] = protos.messages;
  expect([message, ...message.fieldsArray].map(({ comment }) => comment)).toEqual([
    'Above\nthe message.',
    null,
    'Beside.',
    'Two\nlines.',
    'Below.',
    null,
  ]);
});

test.each([
  ['message A { int32 a = 1; int32 b = 1; }', 'b = 1', 'duplicate id 1'],
  ['message A { required int32 a = 1; }', 'required', 'proto3 has no `required` fields'],
  ['message A { int32 a = 0; }', '0;', 'the number of a field is from 1 to 536870911'],
  ['message A { map<float, A> a = 1; }', 'float', 'an integer type, bool or string expected'],
  ['message A { oneof o { repeated A a = 1; } }', 'repeated', 'cannot be `repeated`'],
  ['message A { int32 a = 1 [json_name = "a]; }', '"a]', 'this string does not end'],
  ['message \u200bA {}', '\u200b', "unexpected token 'U+200B'"],
  ['message A {} /* open', '/* open', 'this comment has no end'],
  ['message A {} enum A { B = 0; }', 'A { B', "duplicate name 'A'"],
  ['message A { int32 a = 1;', ';', 'the file ends in the middle'],
  ['message A {'.repeat(5000), '{message', 'levels deep'],
])('a mistake is told with its place: %#', (text, place, message) => {
  const [{ excerpt, column, ...diagnostic }] = readText(`syntax = "proto3";\n${text}`).diagnostics;
  expect(diagnostic).toMatchObject({
    code: 'proto-syntax',
    line: 2,
    message: expect.stringContaining(message),
  });
  expect(excerpt.slice(column - 1, column - 1 + place.length)).toBe(place);
});

describe('google.rpc', () => {
  const USER = `syntax = "proto3"; import "google/rpc/status.proto"; import "google/rpc/code.proto";
    message A { google.rpc.Status status = 1; google.rpc.Code code = 2; }`;
  const OWN = 'syntax = "proto3"; package google.rpc; message Status { string own = 1; }';
  const statusFields = ({ root }) => Object.keys(root.lookupType('google.rpc.Status').fields);

  test('needs no file, and what is copied compiles', () => {
    const { protos, diagnostics } = readText(USER);
    expect(diagnostics).toEqual([]);
    expect(statusFields(protos)).toEqual(['code', 'message', 'details']);
    const copies = Object.fromEntries(protos.files.map(({ name, index }) => [name, index.source.text]));
    expect(createFileRegistry(compileWithBuf(copies)).getEnum('google.rpc.Code').value[16].name).toBe(
      'UNAUTHENTICATED',
    );
  });

  test("the author's own copy wins, under any name", () => {
    expect(statusFields(readText(USER, { 'google/rpc/status.proto': OWN }).protos)).toEqual(['own']);
    expect(statusFields(readText(`${USER} import "mine.proto";`, { 'mine.proto': OWN }).protos)).toEqual([
      'own',
    ]);
  });
});

test.each(['extrapart', 'extraPart'])('a mapping can call the group ExtraPart `%s`', async (name) => {
  const folder = cleanup.folder({
    'a.proto': callProto('optional string name = 1; optional group ExtraPart = 2 {}'),
    'mapping.yaml': `encoding: { protobuf: a.proto }\nmessages: { Call: { fields: { ${name}: { drop: unused } } } }`,
  });
  const { diagnostics, built } = await build({
    mappings: [join(folder, 'mapping.yaml')],
    out: join(folder, 'out'),
  });
  expect(diagnostics).toEqual([]);
  expect(JSON.stringify(built[0].plan.losses)).toContain('extrapart');
});
