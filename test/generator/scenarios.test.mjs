import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, formatDiagnostics } from 'omcp-mapgen';
import { afterEach, expect, test, vi } from 'vitest';
import { DIAGNOSTICS } from '../../dist/generator/diagnostics/catalogue.js';
import { ROOT } from '../support/processes.mjs';

afterEach(() => vi.restoreAllMocks());

// A folder for each diagnostic: the files that bring it about, and what is printed.
test.each(Object.keys(DIAGNOSTICS))('%s', async (code) => {
  const folder = join(ROOT, 'test/scenarios', code);
  const mappings = readdirSync(folder)
    .filter((name) => /^mapping\.|\.yml$/.test(name))
    .map((name) => join(folder, name));
  const fault = join(folder, 'fault.mjs');
  if (existsSync(fault)) (await import(fault)).inject();
  const { diagnostics } = await build({ mappings, out: join(folder, 'out'), check: true });
  const shown = diagnostics.filter((each) => code === 'out-of-date' || each.code !== 'out-of-date');
  expect(shown.map((each) => each.code)).toContain(code);
  await expect(formatDiagnostics(shown).replaceAll(`test/scenarios/${code}/`, '')).toMatchFileSnapshot(
    join(folder, 'expected.txt'),
  );
  expect(readFileSync(join(ROOT, 'docs/diagnostics.md'), 'utf8')).toContain(`\`${code}\``);
});
