import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { blocksOf } from '../support/docs.mjs';
import { ROOT, run, shellEnv } from '../support/processes.mjs';

function shell(script, cwd) {
  const { status, stdout, stderr } = run('bash', ['-ec', script], { cwd, env: shellEnv });
  expect(status, `${script}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

const project = (files) => cleanup.folder({ 'package.json': '{ "type": "module" }', ...files });

test('the tutorial works from a packed install, and its package runs without the compiler', () => {
  const folder = project();
  shell(`npm pack --ignore-scripts '${ROOT}' && npm install ./omcp-mapgen-*.tgz`, folder);
  const [start, encode, pack] = blocksOf('docs/tutorial.md', 'sh');
  const [arm, message] = blocksOf('docs/tutorial.md', 'proto');
  shell(start, folder);
  const acme = join(folder, 'acme');
  const path = join(acme, 'mappings/acme/mapping.proto');
  writeFileSync(path, readFileSync(path, 'utf8').replace('oneof body {', `$&\n${arm}`) + message);
  expect(JSON.parse(shell(encode, acme).trim().split('\n').at(-1))).toEqual(
    JSON.parse(blocksOf('docs/tutorial.md', 'json')[0]),
  );
  shell(pack, acme);

  const user = project({
    'use.mjs': blocksOf('README.md', 'js')[0].replace('omcp-mapgen/transports/grpc', 'mcp-transport-acme'),
  });
  expect(
    shell(
      `npm install --silent '${acme}'/*.tgz @modelcontextprotocol/client @modelcontextprotocol/server && node use.mjs`,
      user,
    ),
  ).toBe('mine\n');
  expect(readFileSync(join(user, 'node_modules/mcp-transport-acme/dist/index.d.ts'), 'utf8')).not.toMatch(
    /from '(omcp-mapgen|\.)/,
  );
  expect(
    ['omcp-mapgen', 'ts-morph', 'ajv', 'handlebars'].filter((name) =>
      existsSync(join(user, 'node_modules', name)),
    ),
  ).toEqual([]);
});

test('installed from a git URL, it builds', () => {
  const folder = project({ 'mappings/acme.yaml': blocksOf('spec/language.md', 'yaml')[0] });
  expect(shell(`npm install 'git+file://${ROOT}' && npx omcp-mapgen build`, folder)).toContain(
    'acme: 34 methods',
  );
});
