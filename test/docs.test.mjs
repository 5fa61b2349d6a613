import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { formatReport, generatedSubject } from 'omcp-mapgen/harness';
import { expect, test } from 'vitest';
import { cleanup } from './support/cleanup.mjs';
import { command } from './support/command.mjs';
import { blocksOf } from './support/docs.mjs';
import { certifyBriefly } from './support/harness.mjs';
import { cli, fixture, ROOT, run } from './support/processes.mjs';

const PAGES = [
  'README.md',
  'spec/language.md',
  'spec/real-wires.md',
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

test.each(blocksOf('spec/language.md', 'yaml'))(
  'a mapping of the language reference verifies',
  async (yaml) => {
    expect((await command(['verify', 'm.yaml'], { cwd: cleanup.folder({ 'm.yaml': yaml }) })).status).toBe(0);
  },
);

test.each([0, 1])(
  'mapping %i of the page on real wires builds without a warning, and verifies',
  async (index) => {
    const [proto, yaml] = ['proto', 'yaml'].map(
      (language) => blocksOf('spec/real-wires.md', language)[index],
    );
    const cwd = cleanup.folder({ 'acme.proto': proto, 'm.yaml': yaml });
    expect(await command(['build', 'm.yaml'], { cwd })).toMatchObject({ status: 0, stderr: '' });
    expect((await command(['verify', 'm.yaml'], { cwd })).status).toBe(0);
  },
);

test('the commands of the page on an existing proto write a draft', () => {
  const files = {
    'proto/mcp.proto': readFileSync(fixture('protos/depot.proto')),
    'session.jsonl': readFileSync(fixture('session.jsonl')),
  };
  const commands = blocksOf('docs/existing-proto.md', 'sh').filter((block) => block.includes(' init '));
  const outputs = commands.map(
    (line) => cli(line.trim().split(' ').slice(2), { cwd: cleanup.folder(files) }).stdout,
  );
  expect(outputs.map((output) => output.match(/^Trial with/gm).length)).toEqual([1, 2]);
});

test('the custom channel of the guide passes the harness', async () => {
  const [[yaml], [channel]] = ['yaml', 'ts'].map((language) => blocksOf('docs/custom-channel.md', language));
  const { plan, codec, transport } = await loadMapping(
    join(cleanup.project({ 'm.yaml': yaml, 'channel.ts': channel }), 'm.yaml'),
  );
  const report = await certifyBriefly(generatedSubject({ ...(await transport()), codec }, plan, 'here'));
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
