import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, formatDiagnostics } from 'omcp-mapgen';
import { describe, expect, test } from 'vitest';
import { repeatFrom } from '../../dist/generator/cli/from-paths.js';
import { cleanup } from '../support/cleanup.mjs';
import { command } from '../support/command.mjs';
import { ROOT, writeFiles } from '../support/processes.mjs';
import { ANNOTATED } from '../support/protos.mjs';
import {
  buf,
  MCP_PROTO,
  PROTOS,
  readTree,
  TYPES_PROTO,
  withoutCopies,
  WORKSPACE,
} from '../support/workspace.mjs';

const COPIES = ['proto/acme/v1/mcp.proto', 'proto/acme/v1/types.proto'];
const BROKEN = { 'proto/old/broken.proto': 'import "nowhere.proto"; service Old { rpc Get(' };

const copiesIn = (tree) => Object.keys(tree).filter((path) => path.startsWith('proto/'));

async function buildIn(cwd, mapping) {
  const { diagnostics, built } = await build({ mappings: [join(cwd, mapping)], out: join(cwd, 'out') });
  return { said: formatDiagnostics(diagnostics), tree: built[0] && readTree(built[0].folder) };
}

async function initAndBuild(cwd, from) {
  expect(await command(['init', 'acme', '--from', ...from], { cwd })).toMatchObject({
    status: 0,
    stderr: '',
  });
  const { said, tree } = await buildIn(cwd, 'acme/mappings');
  expect(said).toBe('');
  return tree;
}

/** Builds a mapping over `protobuf` that is whole but for its wire. */
function buildOver(files, protobuf, binding = 'grpc') {
  const mapping = `name: a\nmcp: 2025-11-25\nencoding: { protobuf: ${protobuf} }\nbinding: ${binding}
messages: { Frame: { fields: { json: { json: . } } } }`;
  return buildIn(cleanup.folder({ ...files, 'mapping.yaml': mapping }), 'mapping.yaml');
}

let reference;
const fromPlainFiles = () =>
  (reference ??= initAndBuild(cleanup.folder(PROTOS), ['proto/acme/v1/mcp.proto', '-I', 'common']));

const V1_WORKSPACE = {
  ...PROTOS,
  'buf.work.yaml': 'version: v1\ndirectories: [proto, common]',
  'proto/buf.yaml': 'version: v1\nbuild: { excludes: [drafts] }',
  'proto/drafts/mcp.proto': MCP_PROTO,
};

test.each([
  ['several files', PROTOS, ['proto/acme/v1/mcp.proto', 'common/acme/v1/types.proto', '-I', 'common']],
  ['folders', PROTOS, ['proto', 'common']],
  ['the folder of a workspace', WORKSPACE, ['.']],
  ['a buf.work.yaml', V1_WORKSPACE, ['buf.work.yaml']],
  ['a module of a v1 workspace', V1_WORKSPACE, ['proto']],
  ['a file of a workspace', WORKSPACE, ['proto/acme/v1/mcp.proto']],
])('init --from %s builds what the plain file does, and nothing unrelated', async (_, files, from) => {
  const tree = await initAndBuild(cleanup.folder({ ...files, ...BROKEN }), from);
  expect(copiesIn(tree)).toEqual(COPIES);
  expect(tree).toEqual(await fromPlainFiles());
});

describe('a descriptor set', () => {
  function withSet(files, ...options) {
    const cwd = cleanup.folder(files);
    expect(buf(['build', '-o', 'set.binpb', ...options], cwd)).toMatchObject({ status: 0 });
    return cwd;
  }

  test('builds the same, comments and all', async () => {
    const tree = await initAndBuild(withSet(WORKSPACE), ['set.binpb']);
    expect(withoutCopies(tree)).toEqual(withoutCopies(await fromPlainFiles()));
    expect(copiesIn(tree)).toEqual(COPIES);
    expect(tree[COPIES[0]]).toContain('  // The tool to run.\n  string name = 1;\n');
  });

  test('keeps its annotations without its imports and source info', async () => {
    const files = {
      'a.proto': ANNOTATED,
      'omcp/mapping.proto': readFileSync(join(ROOT, 'spec/omcp/mapping.proto')),
      'mapping.yaml': 'encoding: { protobuf: set.binpb }',
    };
    const cwd = withSet(files, '--path', 'a.proto', '--exclude-imports', '--exclude-source-info');
    const fromSet = await buildIn(cwd, 'mapping.yaml');
    expect(withoutCopies(fromSet.tree)).toEqual(withoutCopies((await buildIn(cwd, 'a.proto')).tree));
  });

  test('is quoted as text in a diagnostic', async () => {
    const cwd = withSet({ 'a.proto': 'syntax = "proto3"; message Frame { string odd_one = 1; }' });
    writeFiles(cwd, {
      'mapping.yaml':
        'name: a\nmcp: 2025-11-25\nencoding: { protobuf: set.binpb }\nbinding: socket\nenvelope: Frame',
    });
    expect((await buildIn(cwd, 'mapping.yaml')).said).toMatch(
      /set\.binpb\/a\.proto:4:3 .*\n.*string odd_one = 1;/,
    );
  });
});

const TUNNEL = `syntax = "proto2"; package t;
  service Pipe { rpc Talk(stream Frame) returns (stream Frame); }
  message Frame { optional string json = 1; extensions 10 to 19; }`;

test('a file of the folder that extends a message of the wire is read', async () => {
  const extension =
    'syntax = "proto2"; package x; import "t.proto"; extend t.Frame { optional int32 hop = 10; }';
  const { said } = await buildOver({ 'p/t.proto': TUNNEL, 'p/x.proto': extension }, 'p');
  expect(said).toMatch(/p\/x\.proto:1:\d+ error.*x\.hop/);
});

test('a file that extends a message which is only imported is left out', async () => {
  const files = {
    'p/t.proto': `${TUNNEL} import "rules.proto";`,
    'p/rules.proto': 'message Rules { extensions 1 to 9; }',
    'p/x.proto': 'import "rules.proto"; extend Rules { optional int32 most = 1; }',
  };
  expect(copiesIn((await buildOver(files, 'p')).tree)).toEqual(['proto/rules.proto', 'proto/t.proto']);
});

test("an import is taken from the importer's module before the mapping's folder", async () => {
  const files = {
    'buf.yaml': 'version: v2\nmodules: [{ path: p }]',
    'p/t.proto': `${TUNNEL} import "types.proto";`,
    'p/types.proto': TYPES_PROTO,
    'types.proto': 'not a proto',
  };
  expect((await buildOver(files, 'p/t.proto')).tree['proto/types.proto']).toBe(TYPES_PROTO);
});

test('a mistake in a buf.yaml that was not named does no harm', async () => {
  expect((await buildOver({ 'buf.yaml': 'modules: [', 'p/t.proto': TUNNEL }, 'p')).said).toBe('');
});

test.each([
  ['an empty folder', { 'p/readme.txt': '' }, 'p', /mapping\.yaml:3:23 .*p holds no \.proto file/],
  ['text for a set', { 'a.binpb': TUNNEL }, 'a.binpb', /a\.binpb is not a descriptor set.*buf build/s],
  ['a buf.yaml without a version', { 'buf.yaml': 'modules: [{ path: p }]' }, '.', /has no `version`/],
  ['a second copy', { 'p/a.proto': TUNNEL, 'p/b.proto': TUNNEL }, 'p', /b\.proto:2.*see also .*a\.proto:2/s],
  ['a set that is missing', {}, 'a.pb', /a\.pb does not exist/],
  ['a set that leaves its folder', { 'a.pb': '\n\x06\n\x04../a' }, 'a.pb', /"\.\.\/a" is not a path/],
  [
    'a missing module',
    { 'buf.yaml': 'version: v2\nmodules:\n  - path: gone' },
    '.',
    /buf\.yaml:3:11 .*does not exist/,
  ],
  [
    'modules of the wrong form',
    { 'buf.yaml': 'version: v2\nmodules: p' },
    '.',
    /buf\.yaml:2:10 .*not a list/,
  ],
])('%s is an error that says so', async (_, files, protobuf, message) => {
  expect((await buildOver(files, protobuf)).said).toMatch(message);
});

test('a misspelt service gets a suggestion from the folder', async () => {
  const { said } = await buildOver({ 'p/t.proto': TUNNEL }, 'p', '{ grpc: { service: Pype } }');
  expect(said).toMatch(/no service `Pype`.*help: .*Pipe/s);
});

test.each([
  ['init d --from a.proto b --name n', 'init d --from a.proto --from b --name n'],
  ['init --from=a.proto b.proto', 'init --from=a.proto --from b.proto'],
  ['init --from a.proto d', 'init --from a.proto d'],
  ['init --from a.proto -I p d', 'init --from a.proto -I p d'],
])('the paths of `%s` are told from its folder', (given, meant) => {
  expect(repeatFrom(given.split(' ')).join(' ')).toBe(meant);
});
