import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { command } from '../support/command.mjs';
import { ROOT, run, writeFiles } from '../support/processes.mjs';
import { ANNOTATED } from '../support/protos.mjs';
import { buf, PLUGIN, readTree, withoutCopies, WORKSPACE } from '../support/workspace.mjs';

const OVERLAY = 'acme/mappings/acme/mapping.yaml';

const annotatedModule = (proto) =>
  cleanup.folder({
    'buf.yaml': 'version: v2\nmodules: [{ path: proto }]',
    'proto/acme/a.proto': proto,
    'proto/omcp/mapping.proto': readFileSync(join(ROOT, 'spec/omcp/mapping.proto')),
  });

function generate(cwd, settings = {}) {
  const plugins = [{ local: [process.execPath, PLUGIN], out: 'generated', ...settings }];
  return buf(['generate', '--template', JSON.stringify({ version: 'v2', plugins })], cwd);
}

async function expectSameAsBuild(cwd, mapping) {
  expect(await command(['build', mapping, '--out', 'built'], { cwd })).toMatchObject({ status: 0 });
  const [generated, built] = ['generated', 'built'].map((folder) => readTree(join(cwd, folder)));
  expect(Object.keys(generated)).toEqual(Object.keys(built));
  expect(withoutCopies(generated)).toEqual(withoutCopies(built));
}

test.each([
  ['proto3', ANNOTATED],
  ['an edition', ANNOTATED.replace('syntax = "proto3"', 'edition = "2024"')],
])('buf generate builds annotated %s as `build` does', async (_, proto) => {
  const cwd = annotatedModule(proto);
  expect(generate(cwd)).toMatchObject({ status: 0, stderr: '' });
  await expectSameAsBuild(cwd, 'proto/acme/a.proto');
});

test.each([
  ['a workspace', 'buf.yaml', 'all', /^$/],
  ['a workspace', 'buf.yaml', 'directory', /not in weather\/v1\/; set `strategy: all`/],
  ['a file', 'proto/acme/v1/mcp.proto', 'directory', /not in weather\/v1\//],
])('an overlay of %s (%s) is built once with the strategy %s', async (_, from, strategy, note) => {
  const cwd = cleanup.folder(WORKSPACE);
  expect(await command(['init', 'acme', '--from', from], { cwd })).toMatchObject({ status: 0 });
  const result = generate(cwd, { strategy, opt: `mapping=${OVERLAY}` });
  expect(result).toMatchObject({ status: 0, stderr: expect.stringMatching(note) });
  expect(result.stderr).not.toMatch(/duplicate/i);
  await expectSameAsBuild(cwd, OVERLAY);
});

test("an overlay needs no `encoding`, and its channel is imported from the plugin's output", () => {
  const cwd = annotatedModule('syntax = "proto3"; message Frame { string json = 1; }');
  writeFiles(cwd, {
    'channel.ts': '',
    'a.yaml': `{ name: a, mcp: 2025-11-25, envelope: Frame, messages: { Frame: { fields: { json: { json: . } } } },
      binding: { custom: { channel: channel.ts, connecting: a, framing: b, shutdown: c, credentials: d } } }`,
  });
  const settings = { strategy: 'all', out: 'src/gen', opt: ['mapping=a.yaml', 'out=src/gen'] };
  expect(generate(cwd, settings)).toMatchObject({ status: 0, stderr: '' });
  expect(readFileSync(join(cwd, 'src/gen/a/transport.ts'), 'utf8')).toContain("from '../../../channel.js'");
});

test("a diagnostic fails the run, and has the line of the author's file", () => {
  const proto = ANNOTATED.replace('string arguments = 2;', `${'\n'.repeat(20)}string arguements = 2;`);
  const line = proto.split('\n').findIndex((text) => text.includes('arguements')) + 1;
  const cwd = annotatedModule(proto);
  const { status, stderr } = generate(cwd, { opt: 'proto_root=proto' });
  expect(status).toBe(1);
  expect(stderr).toContain(`proto/acme/a.proto:${line}:3 error[unmatched-field]`);
  expect(existsSync(join(cwd, 'generated/acme'))).toBe(false);
});

test.each([
  [{ opt: 'maping=a.yaml' }, 'the parameter `maping=a.yaml` is none of mapping=FILE'],
  [{ opt: 'mapping=gone.yaml' }, 'gone.yaml does not exist'],
  [{ strategy: 'all' }, 'no proto has `option (omcp.mapping)`'],
])('%j is an error that says what to do', (settings, message) => {
  expect(generate(cleanup.folder(WORKSPACE), settings)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});

test('run by hand, the plugin says what it is', () => {
  expect(run(process.execPath, [PLUGIN], { input: 'hello' })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('is a plugin'),
  });
});
