import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { certify, formatReport, generatedSubject } from 'omcp-mapgen/harness';
import { expect, test } from 'vitest';
import { cleanup } from './support/cleanup.mjs';
import { blocksOf } from './support/docs.mjs';
import { cli, ROOT, run } from './support/processes.mjs';

const PAGES = [
  'README.md',
  'spec/language.md',
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
];

test.each(PAGES.flatMap((page) => blocksOf(page, 'js').map((code) => [page, code])))(
  'an example in %s prints what its comment says',
  (_, code) => {
    const { stdout, stderr } = run(process.execPath, ['example.mjs'], {
      cwd: cleanup.project({ 'example.mjs': code }),
    });
    expect({ stdout, stderr }).toEqual({
      stdout: `${/console\.log.* \/\/ (.*)/.exec(code)[1]}\n`,
      stderr: '',
    });
  },
);

test('the demo runs', () =>
  expect(run(process.execPath, ['examples/demo.mjs'], { cwd: ROOT }).stdout).toMatch(
    /2026-07-28\nadd\(2, 3\) = 5/,
  ));

test.each(blocksOf('spec/language.md', 'yaml'))('a mapping of the language reference verifies', (yaml) => {
  expect(cli(['verify', 'm.yaml'], { cwd: cleanup.folder({ 'm.yaml': yaml }) }).status).toBe(0);
});

test('the custom channel of the guide passes the harness', async () => {
  const [[yaml], [channel]] = ['yaml', 'ts'].map((language) => blocksOf('docs/custom-channel.md', language));
  const { plan, codec, transport } = await loadMapping(
    join(cleanup.project({ 'm.yaml': yaml, 'channel.ts': channel }), 'm.yaml'),
  );
  const report = await certify(generatedSubject({ ...(await transport()), codec }, plan, 'here'));
  expect(report.passed, formatReport(report)).toBe(true);
});

test('the recording in the reference gives the frame beside it', () => {
  const [recording, frame] = blocksOf('docs/cli.md', 'text')[0].split('\n');
  expect(cli(['encode', 'grpc'], { input: recording }).stdout).toBe(`${frame}\n`);
});

test.each(PAGES)('the links in %s lead to files of the package', (page) => {
  const links = Array.from(
    readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]+)/g),
    (match) => match[1],
  );
  const { files } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const isPacked = (path) => existsSync(join(ROOT, path)) && files.includes(path.split(sep)[0]);
  expect(links.filter((link) => !isPacked(join(dirname(page), link)))).toEqual([]);
});
