import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { blocksOf } from '../support/docs.mjs';
import { cli, CLI, ROOT, run } from '../support/processes.mjs';
import { ANNOTATED } from '../support/protos.mjs';
import { PLUGIN, readTree, withoutCopies, WORKSPACE } from '../support/workspace.mjs';

const PAGE = 'docs/protobuf-tools.md';
const FINE = { status: 0, stderr: '' };

function expectCompiles(folder) {
  const names = Object.keys(readTree(folder));
  expect(run('protoc', ['-I.', '-o', '../set.pb', ...names], { cwd: folder })).toMatchObject(FINE);
  rmSync(join(folder, '../set.pb'));
}

test('the commands of the manual run, and give the same codec', () => {
  const cwd = cleanup.project({ ...WORKSPACE, 'buf.gen.yaml': blocksOf(PAGE, 'yaml')[1] });
  mkdirSync(join(cwd, 'node_modules/.bin'));
  symlinkSync(CLI, join(cwd, 'node_modules/.bin/omcp-mapgen'));
  symlinkSync(PLUGIN, join(cwd, 'node_modules/.bin/protoc-gen-omcp'));
  const env = { ...process.env, PATH: join(ROOT, 'node_modules/.bin') + delimiter + process.env.PATH };
  const generated = [];
  for (const commands of blocksOf(PAGE, 'sh')) {
    expect(run('sh', ['-ec', commands], { cwd, env }), commands).toMatchObject(FINE);
    if (!/omcp_out|buf generate/.test(commands)) continue;
    expectCompiles(join(cwd, 'generated/acme/proto'));
    generated.push(withoutCopies(readTree(join(cwd, 'generated'))));
    rmSync(join(cwd, 'generated'), { recursive: true });
  }
  const others = ['from-files', 'from-folders', 'chosen', 'from-set', 'from-bare-set'];
  expect(cli(['build', 'acme/mappings', '--out', 'built'], { cwd })).toMatchObject(FINE);
  expect(cli(['build', ...others.map((name) => `${name}/mappings`)], { cwd })).toMatchObject(FINE);
  const built = withoutCopies(readTree(join(cwd, 'built')));
  expect(generated).toEqual([built, built]);
  for (const name of others) {
    expect(readTree(join(cwd, 'generated', name))['codec.ts'].replaceAll(name, 'acme')).toBe(
      built['acme/codec.ts'],
    );
    expectCompiles(join(cwd, 'generated', name, 'proto'));
  }
});

test.each([
  ['grpc', 'omcp/v1/mcp.proto', []],
  ['grpc-calls', 'omcp/v1/calls.proto', ['--omcp_opt=mapping=mappings/grpc-calls/mapping.yaml']],
])('under protoc, the plugin gives the shipped %s as `build` does', (name, proto, options) => {
  const [generated, built] = [cleanup.folder(), cleanup.folder()];
  const imports = ['-Ispec', '-Imappings/grpc', '-Imappings/grpc-calls'];
  const plugin = [`--plugin=protoc-gen-omcp=${PLUGIN}`, `--omcp_out=${generated}`, ...options];
  expect(run('protoc', [...imports, ...plugin, proto], { cwd: ROOT })).toMatchObject(FINE);
  expect(cli(['build', name, '--out', built])).toMatchObject(FINE);
  expect(withoutCopies(readTree(generated))).toEqual(withoutCopies(readTree(built)));
  expectCompiles(join(generated, name, 'proto'));
});

test('under protoc, protos without a mapping are an error', () => {
  const cwd = cleanup.folder({ 'a.proto': 'syntax = "proto3";' });
  expect(
    run('protoc', [`--plugin=protoc-gen-omcp=${PLUGIN}`, '--omcp_out=.', 'a.proto'], { cwd }),
  ).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--omcp_out: no proto has `option (omcp.mapping)`'),
  });
});

test('the copies of a proto that imports google.rpc.Status compile, though the author has no such file', () => {
  const proto = ANNOTATED.replace('package acme;', '$& import "google/rpc/status.proto";').replace(
    'string arguments = 2;',
    '$& google.rpc.Status last = 3 [(omcp.field).drop = "unused"];',
  );
  const cwd = cleanup.folder({ 'a.proto': proto });
  expect(cli(['build', 'a.proto'], { cwd })).toMatchObject(FINE);
  expectCompiles(join(cwd, 'generated/acme/proto'));
});
