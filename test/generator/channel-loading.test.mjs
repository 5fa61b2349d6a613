import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { blocksOf } from '../support/docs.mjs';
import { ROOT, run } from '../support/processes.mjs';

const [MAPPING] = blocksOf('docs/custom-channel.md', 'yaml');

/** Loads the mapping in a process of its own, starts a client, and gives the error. `then` runs afterwards. */
function failureOf(files, then = '') {
  const cwd = cleanup.folder({
    'm.yaml': MAPPING,
    'main.mjs': `import { loadMapping } from ${JSON.stringify(join(ROOT, 'dist/generator/index.js'))};
      await (await loadMapping('m.yaml')).transport()
        .then(({ clientTransport }) => clientTransport('here').start())
        .catch((error) => console.log(error.kind ?? error.name, error.message));
      ${then}`,
    ...files,
  });
  const { stdout, stderr } = run(process.execPath, ['main.mjs'], { cwd });
  return stdout + stderr;
}

test('a channel imports TypeScript, JSON and packages of both kinds', () => {
  const files = {
    'channel.ts': `import { TransportError, type ChannelDefinition } from 'omcp-mapgen/runtime';
      import { Shape, a } from './a.js';
      import { b } from './b';
      import { c } from './c';
      import { d } from './d.mjs';
      import settings from './settings.json';
      import common from 'common';
      import { modern } from 'modern';
      const { late } = await import('./late.ts');
      const words: Shape = [a, b, c, d, settings.e, common.f, modern, late, new URL(import.meta.url).protocol];
      export default { open() { throw new TransportError('overloaded', words.join(' ')); } } satisfies ChannelDefinition;`,
    'a.ts': "export type Shape = string[]; enum Letter { a = 'a' } export const a: string = Letter.a;",
    'b.ts': "class Box { constructor(readonly b: string) {} } export const { b } = new Box('b');",
    'c/index.ts': "export const c = 'c' as const;",
    'd.mts': "export const d: string = 'd';",
    'late.ts': "export const late: string = 'h';",
    'settings.json': '\ufeff{ "e": "e" }\r\n',
    'node_modules/common/index.js': "module.exports = { f: 'f' };",
    'node_modules/modern/package.json': '{ "type": "module", "exports": { "import": "./index.js" } }',
    'node_modules/modern/index.js': "export const modern = await 'g';",
  };
  expect(failureOf(files)).toBe('overloaded a b c d e f g h file:\n');
});

test.each([
  ['export default {', /does not load: .*channel\.ts.*\(1:1\d\)/],
  ["import './missing.js';", /does not load: .*missing\.js/],
  ['export default {};', /does not load: its default export has no `open`/],
])('a channel that is %j is reported', (source, message) => {
  expect(failureOf({ 'channel.ts': source })).toMatch(message);
});

test("loading a channel leaves the program's own imports alone", () => {
  const files = { 'channel.ts': 'export default {};', 'b.ts': '' };
  expect(failureOf(files, "await import('./b.js').catch(({ code }) => console.log(code));")).toContain(
    'ERR_MODULE_NOT_FOUND',
  );
});
