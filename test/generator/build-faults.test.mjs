import { existsSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { loadMapping } from 'omcp-mapgen';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { command } from '../support/command.mjs';
import { CLI, run } from '../support/processes.mjs';
import { ANNOTATED } from '../support/protos.mjs';

const JSON_MAPPING = 'name: acme\nmcp: 2025-11-25\nencoding: json\nbinding: socket\n';

const draftsIn = (folder) => readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.tmp'));

test('a mapping folder that is a link is built once, and its output outlives a broken link', async () => {
  const cwd = cleanup.folder({
    'mappings/b.yaml': JSON_MAPPING.replace('acme', 'b'),
    'elsewhere/a.proto': ANNOTATED,
  });
  symlinkSync('../elsewhere', join(cwd, 'mappings/linked'));
  symlinkSync('../elsewhere', join(cwd, 'mappings/twin'));
  symlinkSync('..', join(cwd, 'mappings/loop'));
  expect(await command(['build'], { cwd })).toMatchObject({ status: 0 });
  expect(readdirSync(join(cwd, 'generated'))).toEqual(['acme', 'b']);

  renameSync(join(cwd, 'elsewhere'), join(cwd, 'moved'));
  expect(await command(['build'], { cwd })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('mappings/linked is a link to ../elsewhere'),
  });
  expect(existsSync(join(cwd, 'generated/acme/codec.ts'))).toBe(true);
});

/** Runs a build that sends itself `signal` as it writes its third file. */
function interruptedBuild(signal) {
  const cwd = cleanup.folder({
    'mappings/a.yaml': JSON_MAPPING,
    'interrupt.mjs': `import fs from 'node:fs';
      import { syncBuiltinESMExports } from 'node:module';
      const { writeFileSync } = fs;
      let written = 0;
      fs.writeFileSync = (...args) => {
        writeFileSync(...args);
        if (++written === 3) process.kill(process.pid, '${signal}');
      };
      syncBuiltinESMExports();`,
  });
  const preload = pathToFileURL(join(cwd, 'interrupt.mjs')).href;
  // A process that a signal has ended has no status.
  expect(run(process.execPath, ['--import', preload, CLI, 'build'], { cwd })).toMatchObject({ status: null });
  return cwd;
}

test.each(['SIGINT', 'SIGTERM'])(
  'a build that gets %s while it writes leaves whole output and no drafts',
  async (signal) => {
    const cwd = interruptedBuild(signal);
    expect(draftsIn(cwd)).toEqual([]);
    expect(await command(['build', '--check'], { cwd })).toMatchObject({ status: 0 });
  },
);

test('the drafts of a build that was killed are removed by the next', async () => {
  const cwd = interruptedBuild('SIGKILL');
  expect(draftsIn(cwd)).toHaveLength(3);
  expect(await command(['build'], { cwd })).toMatchObject({ status: 0 });
  expect(draftsIn(cwd)).toEqual([]);
});

test('a message of 3,000 fields builds, and carries each of them', async () => {
  const names = Array.from({ length: 3000 }, (_, index) => `m${index}`);
  const cwd = cleanup.project({
    'a.proto': `syntax = "proto3"; import "omcp/mapping.proto";
      option (omcp.mapping) = { name: "a" mcp: "2025-11-25" binding: "socket" envelope: "Frame" };
      message Frame { optional int64 id = 1; oneof body {
        string embedded = 2 [(omcp.field).json = "."]; Call call = 3 [(omcp.field).request = "tools/call"]; } }
      message Call { string name = 1; Wide arguments = 2; }
      message Wide { ${names.map((name, index) => `optional string ${name} = ${index + 1};`).join('\n')} }`,
  });
  expect(await command(['build', 'a.proto'], { cwd })).toMatchObject({ status: 0 });
  const { codec } = await loadMapping(join(cwd, 'a.proto'));
  const params = { name: 'a', arguments: Object.fromEntries(names.map((name) => [name, name])) };
  const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
  const frame = codec.toFrame(request, { from: 'client' });
  expect([frame.route, codec.fromFrame(frame, { from: 'client' })]).toEqual(['typed', request]);
});
