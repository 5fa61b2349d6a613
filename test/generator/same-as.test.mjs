import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build as bundle } from 'esbuild';
import { build, loadMapping } from 'omcp-mapgen';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { diagnosticsOf } from '../support/diagnostics.mjs';
import { blocksOf } from '../support/docs.mjs';
import { CLI, ROOT, run, until, writeFiles } from '../support/processes.mjs';
import { PLUGIN, readTree } from '../support/workspace.mjs';

const FRAME = 'syntax = "proto3"; message Frame { string json = 1; } message Other { string json = 1; }';
const SERVICE = `syntax = "proto3"; import "frame.proto";
  service Mcp { rpc Open(stream Frame) returns (stream Frame); }`;
const RULES = 'messages: { Frame: { fields: { json: { json: . } } } }\nmethods: { ping: { refuse: busy } }\n';
const mapping = (name, encoding, binding, rest = '') =>
  `name: ${name}\nmcp: 2025-11-25\nencoding: ${encoding}\nbinding: ${binding}\n${rest}`;
const user = (rest, target = '../base', binding = 'socket') =>
  mapping('user', `{ sameAs: ${target} }`, binding, rest);
const annotated = (rest = '') => `syntax = "proto3"; import "omcp/mapping.proto";
  option (omcp.mapping) = { name: "user" mcp: "2025-11-25" same_as: "../base" binding: "socket" }; ${rest}`;

const USER = 'mappings/user/mapping.yaml';
const BASE = {
  'mappings/base/frame.proto': FRAME,
  'mappings/base/service.proto': SERVICE,
  'mappings/base/mapping.yaml': mapping('base', '{ protobuf: service.proto }', 'grpc', RULES),
};
const RENUMBERED = { 'mappings/base/frame.proto': FRAME.replace('= 1', '= 2') };
const SHARED = "export { codec } from '../base/codec.js';";

/** A project whose `build` and `check` take folders of `mappings`, and return the codes of the diagnostics. */
function project(files = { [USER]: user() }) {
  const cwd = cleanup.project({ ...BASE, ...files });
  const go = async (check, names) => {
    const mappings = names.map((name) => join(cwd, 'mappings', name));
    const { diagnostics } = await build({ mappings, out: join(cwd, 'generated'), check });
    return diagnostics.map(({ code }) => code);
  };
  return {
    cwd,
    build: (...names) => go(false, names),
    check: (...names) => go(true, names),
    read: (path) => readFileSync(join(cwd, 'generated', path), 'utf8'),
    files: (name) => readTree(join(cwd, 'generated', name)),
  };
}

const apartFromCodec = (files) => ({ ...files, 'codec.ts': '', '.omcp-mapgen.json': '' });

test('in YAML or annotations, the codec is shared, and all else is as if the rules were written out', async () => {
  const written = project({
    [USER]: mapping('user', '{ protobuf: ../base/frame.proto }', 'socket', `envelope: Frame\n${RULES}`),
  });
  expect(await written.build('.')).toEqual([]);
  expect(written.read('user/codec.ts')).toBe(written.read('base/codec.ts'));
  for (const files of [{ [USER]: user() }, { 'mappings/user/mapping.proto': annotated() }]) {
    const shared = project(files);
    expect(await shared.build('.')).toEqual([]);
    expect(shared.read('user/codec.ts')).toContain(SHARED);
    expect(apartFromCodec(shared.files('user'))).toEqual(apartFromCodec(written.files('user')));
  }
});

test('a bundle of the folder, as the scaffold packs it, has the codec inside', async () => {
  const { cwd, build } = project();
  await build('.');
  const entryPoints = [join(cwd, 'generated/user/index.ts')];
  await bundle({
    entryPoints,
    outfile: join(cwd, 'packed.js'),
    bundle: true,
    format: 'esm',
    packages: 'external',
  });
  rmSync(join(cwd, 'generated'), { recursive: true });
  const script =
    "const { codec } = await import('./packed.js'); console.log(codec.encode({}, { from: 'client' }).join())";
  expect(run(process.execPath, ['--input-type=module', '-e', script], { cwd }).stdout).toBe('10,2,123,125\n');
});

test('mappings can be built one by one, in any order, and the check of all passes', async () => {
  const { build, check, read } = project();
  expect(await build('user')).toEqual(['unshared-codec']);
  expect(await build('base')).toEqual([]);
  expect(read('user/codec.ts')).toBe(read('base/codec.ts'));
  expect(await check('.')).toEqual([]);
  expect(await build('user')).toEqual([]);
  expect(read('user/codec.ts')).toContain(SHARED);
  expect([await check('.'), await check('user')]).toEqual([[], []]);
});

test('a folder never imports a sibling that is stale, or that has moved on without it', async () => {
  const { cwd, build, check, read } = project();
  await build('.');
  const old = read('base/codec.ts');
  writeFiles(cwd, RENUMBERED);
  expect(await build('user')).toEqual(['unshared-codec']);
  expect(read('user/codec.ts')).toContain('w.embed(2, value)');

  await build('.');
  const renumbered = read('base/codec.ts');
  writeFiles(cwd, BASE);
  await build('base');
  expect([read('base/codec.ts'), read('user/codec.ts')]).toEqual([old, renumbered]);
  expect(await check('.')).toContain('out-of-date');
  expect([await build('.'), await check('.')]).toEqual([[], []]);
});

test('a target whose folder the build removes is not imported', async () => {
  const cwd = cleanup.project({
    'elsewhere/a.yaml': mapping('base', 'cbor', 'socket'),
    [USER]: user('', '../../elsewhere'),
  });
  const cli = (...args) => run(process.execPath, [CLI, 'build', ...args], { cwd });
  cli('elsewhere', 'mappings');
  expect(readFileSync(join(cwd, 'generated/user/codec.ts'), 'utf8')).toContain(SHARED);
  expect(cli()).toMatchObject({ status: 0, stderr: expect.stringContaining('unshared-codec') });
  expect(existsSync(join(cwd, 'generated/base'))).toBe(false);
  expect(readFileSync(join(cwd, 'generated/user/codec.ts'), 'utf8')).toContain('cborEncoding');
});

test('a chain shares the furthest codec that is built, and a gRPC binding keeps its service', async () => {
  const { build, read } = project({
    [USER]: user(),
    'mappings/third/mapping.yaml': mapping('third', '{ sameAs: ../user }', 'grpc'),
  });
  expect(await build('third', 'user')).toEqual(['unshared-codec']);
  expect(read('third/codec.ts')).toContain("'../user/codec.js'");
  expect(read('third/proto/service.proto')).toBe(SERVICE);
  await build('.');
  expect(read('third/codec.ts')).toContain(SHARED);
});

test('the example of the language reference loads in memory, with the frames of its target', async () => {
  const cwd = cleanup.project({ 'm.yaml': blocksOf('spec/language.md', 'yml')[0] });
  const [own, target] = await Promise.all([loadMapping(join(cwd, 'm.yaml')), loadMapping('grpc')]);
  const encoded = ({ codec }) => codec.encode({ jsonrpc: '2.0', id: 1, method: 'ping' }, { from: 'client' });
  expect([own.plan.binding.kind, encoded(own)]).toEqual(['websocket', encoded(target)]);
});

test('the plugin writes a whole codec, which passes the check', async () => {
  const { cwd, build, check, read } = project();
  const plugins = [{ local: [process.execPath, PLUGIN], out: 'generated', opt: `mapping=${USER}` }];
  const template = JSON.stringify({ version: 'v2', plugins });
  const buf = join(ROOT, 'node_modules/.bin/buf');
  expect(run(buf, ['generate', 'mappings/base', '--template', template], { cwd })).toMatchObject({
    status: 0,
    stderr: '',
  });
  await build('base');
  expect([read('user/codec.ts'), await check('.')]).toEqual([read('base/codec.ts'), []]);
});

test('--watch follows the target', async () => {
  const { cwd, read } = project();
  await cleanup.start(process.execPath, [CLI, 'build', 'mappings/user', '--watch'], { cwd }).said(/watching/);
  writeFileSync(join(cwd, 'mappings/base/frame.proto'), RENUMBERED['mappings/base/frame.proto']);
  await until(() => read('user/codec.ts').includes('w.embed(2, value)'));
});

const TWO_RPCS = {
  'mappings/base/service.proto': SERVICE.replace('}', 'rpc Second(stream Other) returns (stream Other); }'),
  'mappings/base/frame.proto': `${FRAME.replaceAll('= 1', '= 1 [(omcp.field).json = "."]')} import "omcp/mapping.proto";`,
  'mappings/base/mapping.yaml': mapping('base', '{ protobuf: service.proto }', '{ grpc: { rpc: Open } }'),
};

test.each([
  ['a rule', { [USER]: user('methods: { ping: {} }') }, 'codec-differs'],
  ['other revisions', { [USER]: user().replace('2025-11-25', '2026-07-28') }, 'codec-differs'],
  ['a message of its own', { 'mappings/user/mapping.proto': annotated('message Mine {}') }, 'codec-differs'],
  ['a missing target', { [USER]: user('', '../gone') }, 'unreadable-file'],
  ['itself', { [USER]: user('', '.') }, 'invalid-same-as'],
  ['a folder of several', { [USER]: user('', '..') }, 'invalid-same-as'],
  ['grpc-calls', { [USER]: user('', '../base', 'grpc-calls') }, 'invalid-same-as'],
  [
    'another RPC',
    { ...TWO_RPCS, [USER]: user('', '../base', '{ grpc: { rpc: Second } }') },
    'invalid-same-as',
  ],
  ['protos beside it', { [USER]: user('', '../base, protobuf: a.proto') }, 'invalid-value'],
])('sameAs with %s is an error', (_, files, code) => {
  const codes = diagnosticsOf({ ...BASE, ...files }, 'mappings/user').map((each) => each.code);
  expect([...new Set(codes)]).toEqual([code]);
});

test.each([
  ['{ sameAs: a.yaml, protobuf: a.proto }', 'b', '`protobuf` and `sameAs` cannot both be given'],
  ['{ same_as: a.yaml }', 'b', 'did you mean `sameAs`?'],
  ['{ sameAs: grpc }', 'b', 'node_modules/omcp-mapgen/mappings/grpc'],
  ['{ sameAs: out/mapping.json }', 'b', 'this is a plan that `build` wrote'],
  ['{ sameAs: a.yaml }', 'a', 'the target has the same `name`'],
])('the encoding %s in the mapping %s gets one error', async (encoding, name, text) => {
  const folder = cleanup.folder({
    'a.yaml': 'name: a\nmcp: 2025-11-25\nencoding: json\nbinding: socket\n',
    'b.yaml': `name: ${name}\nmcp: 2025-11-25\nencoding: ${encoding}\nbinding: websocket\n`,
    'out/mapping.json': '{}',
    'out/.omcp-mapgen.json': '{}',
  });
  const { diagnostics, message } = await loadMapping(join(folder, 'b.yaml')).catch((error) => error);
  expect([diagnostics.length, message]).toEqual([1, expect.stringContaining(text)]);
});
