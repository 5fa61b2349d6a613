import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { build } from 'omcp-mapgen';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { command } from '../support/command.mjs';
import { cli, CLI, ROOT, run, until } from '../support/processes.mjs';
import { ANNOTATED, callProto, PLAIN } from '../support/protos.mjs';

const JSON_MAPPING = 'name: acme\nmcp: 2025-11-25\nencoding: json\nbinding: socket\n';

const OVERLAY = `name: acme
mcp: [2025-11-25]
encoding: { protobuf: acme.proto }
binding: grpc
refuse: { '**.task': no tasks }
enums: { Severity: { WARN: warning } }
messages:
  Frame:
    fields:
      embedded: { json: . }
      call: { request: tools/call }
      level: { request: logging/setLevel }
  Call:
    drop: { _meta: not needed }
    fields: { tool: { json: name } }
`;

async function built(files, ...names) {
  const folder = cleanup.project(files);
  const { ok, diagnostics } = await build({
    mappings: names.map((name) => join(folder, name)),
    out: join(folder, 'generated'),
  });
  expect([ok, diagnostics]).toEqual([true, []]);
  const read = (name) => readFileSync(join(folder, 'generated/acme', name), 'utf8');
  const written = readdirSync(join(folder, 'generated/acme')).filter((name) => /^\w.*\./.test(name));
  return { folder, output: Object.fromEntries(written.map((name) => [name, read(name)])) };
}

const typeErrors = (cwd) =>
  run(
    process.execPath,
    [
      join(ROOT, 'node_modules/typescript/bin/tsc'),
      ...'--noEmit --strict --skipLibCheck --module nodenext --types node generated/acme/index.ts'.split(' '),
    ],
    { cwd },
  ).stdout;

test('YAML, annotations, and both together give the same files', async () => {
  const { output } = await built({ 'acme.proto': ANNOTATED }, 'acme.proto');
  expect((await built({ 'acme.proto': PLAIN, 'm.yaml': OVERLAY }, 'm.yaml')).output).toEqual(output);
  expect((await built({ 'acme.proto': ANNOTATED, 'm.yaml': OVERLAY }, 'm.yaml')).output).toEqual(output);
});

test('a BOM, CRLF, blank lines, anchors and .yml change nothing', async () => {
  const saved = (text) => `\ufeff\n${text}\n\n`.replaceAll('\n', '\r\n');
  const anchored = `x-whole: &whole { json: . }\n${OVERLAY.replace('{ json: . }', '{ <<: *whole }')}`;
  const { output } = await built(
    { 'acme.proto': saved(PLAIN), 'my mapping.yml': saved(anchored) },
    'my mapping.yml',
  );
  expect(output).toEqual((await built({ 'acme.proto': PLAIN, 'm.yaml': OVERLAY }, 'm.yaml')).output);
});

test('an alias bomb, UTF-16 and an empty file each get a message, and no stack', () => {
  const levels = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  const files = {
    'bomb.yaml': `x-0: &a0 [x]\n${levels.join('\n')}`,
    'wide.yaml': Buffer.from(`\ufeff${JSON_MAPPING}`, 'utf16le'),
    'empty.yaml': '',
  };
  const { status, stderr } = cli(['build', ...Object.keys(files)], { cwd: cleanup.folder(files) });
  expect(status).toBe(1);
  expect(stderr).toMatch(/bomb.yaml:2:\d+ .*alias[^]*empty.yaml:1:1 .*is empty[^]*wide.yaml is not UTF-8/);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('--check reports changed, missing and stale files, and build mends them and keeps what is not its own', async () => {
  const cwd = cleanup.folder({
    'mappings/a.yaml': JSON_MAPPING,
    'mappings/b.yaml': JSON_MAPPING.replace('acme', 'old'),
    'generated/old/notes.txt': 'mine',
  });
  expect((await command(['build'], { cwd })).status).toBe(0);
  appendFileSync(join(cwd, 'generated/acme/codec.ts'), '// edited');
  rmSync(join(cwd, 'generated/acme/types.ts'));
  rmSync(join(cwd, 'mappings/b.yaml'));

  const { status, stdout } = await command(['build', '--check', '--format', 'json'], { cwd });
  const states = JSON.parse(stdout).map(({ file, message }) => `${file} ${message.split(':')[0]}`);
  expect(status).toBe(1);
  expect(states).toEqual(
    expect.arrayContaining([
      'generated/acme/codec.ts changed',
      'generated/acme/types.ts missing',
      'generated/old/index.ts stale',
    ]),
  );
  expect((await command(['build', '--check', '--format', 'github'], { cwd })).stdout).toMatch(
    /^::error file=generated\/acme\/codec.ts,line=1,col=1,/,
  );

  expect([
    (await command(['build'], { cwd })).status,
    (await command(['build', '--check'], { cwd })).status,
  ]).toEqual([0, 0]);
  expect(readdirSync(join(cwd, 'generated/old'))).toEqual(['notes.txt']);
});

test('a failed build writes nothing, not even for the mappings that are fine', async () => {
  const cwd = cleanup.folder({ 'mappings/a.yaml': JSON_MAPPING, 'mappings/b.yaml': 'mcp: soon' });
  expect((await command(['build'], { cwd })).status).toBe(1);
  expect(existsSync(join(cwd, 'generated'))).toBe(false);
});

test.each([
  [['frobnicate']],
  [['build', 'nowhere.yaml']],
  [['build', '--format', 'xml']],
  [['encode', 'grcp']],
  [['proxy', '--listen', 'stdio']],
])('wrong use exits with 2 and one line: %j', (args) =>
  expect(cli(args, { input: '' })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^omcp-mapgen: (?![^]*\n\s+at )/),
  }),
);

test('--watch builds again at a change, and outlives an error', async () => {
  const cwd = cleanup.folder({ 'mappings/a.yaml': JSON_MAPPING });
  const child = cleanup.start(process.execPath, [CLI, 'build', '--watch'], { cwd });
  await child.said(/watching/);
  writeFileSync(join(cwd, 'mappings/a.yaml'), `${JSON_MAPPING}oops: 1\n`);
  await child.said(/unknown-key/);
  writeFileSync(join(cwd, 'mappings/a.yaml'), `${JSON_MAPPING}description: Second thoughts\n`);
  await until(() => readFileSync(join(cwd, 'generated/acme/MAPPING.md'), 'utf8').includes('Second thoughts'));
});

test('--watch finds a new mapping in a folder that was named', async () => {
  const cwd = cleanup.folder({ 'maps/a/a.yaml': JSON_MAPPING, 'maps/b/notes.txt': '' });
  await cleanup.start(process.execPath, [CLI, 'build', 'maps', '--watch'], { cwd }).said(/watching/);
  writeFileSync(join(cwd, 'maps/b/b.yaml'), JSON_MAPPING.replace('acme', 'second'));
  await until(() => existsSync(join(cwd, 'generated/second/index.ts')));
});

test('--watch follows a folder that is deleted and made again, and an edit during its first build', async () => {
  const target = (revision) => JSON_MAPPING.replace(/^mcp:.*/m, `mcp: ${revision}`);
  const cwd = cleanup.folder({
    'mappings/b.yaml': 'name: b\nmcp: 2025-11-25\nencoding: { sameAs: ../base }\nbinding: socket\n',
    'base/a.yaml': target('2025-11-25'),
  });
  // The target has been read by the time that the build first writes.
  const edit = `import fs from 'node:fs'; import { syncBuiltinESMExports } from 'node:module';
    const { mkdirSync } = fs;
    fs.mkdirSync = (...args) => (fs.appendFileSync('base/a.yaml', 'oops: 1\\n'), (fs.mkdirSync = mkdirSync), syncBuiltinESMExports(), mkdirSync(...args));
    syncBuiltinESMExports();`;
  const child = cleanup.start(process.execPath, [...preload(edit), CLI, 'build', '--watch'], { cwd });
  await child.said(/unknown-key/);
  rmSync(join(cwd, 'base'), { recursive: true });
  await child.said(/does not exist/);
  mkdirSync(join(cwd, 'base'));
  await child.said(/exactly one mapping/);
  writeFileSync(join(cwd, 'base/a.yaml'), target('2025-06-18'));
  await child.said(/codec-differs/);
});

test('other methods can be dropped beside an embedded field', async () => {
  const cwd = cleanup.folder({
    'a.proto': callProto('', { more: 'methods: { name: "*" drop: "unknown" }' }),
  });
  for (const name of ['build', 'verify']) expect((await command([name, 'a.proto'], { cwd })).status).toBe(0);
});

test('a route outside the envelope is named as the fault', async () => {
  const cwd = cleanup.folder({
    'a.proto': callProto('optional string name = 1 [(omcp.field).request = "ping"];'),
  });
  expect((await command(['build', 'a.proto'], { cwd })).stderr).toContain(
    '`request` is for a field of the envelope',
  );
});

test('hostile text and reserved words stay text in every output', async () => {
  const hostile = "*/ x(); </script><img src=x> | `tick` [a](javascript:b) ${c} {{d}} \\' \u2028 <!--";
  const quoted = JSON.stringify(hostile);
  const words = ['class', 'default', 'constructor', 'value', 'w', 'rest_of', 'toString', 'await'];
  const { folder, output } = await built(
    {
      'acme.proto': `${PLAIN.replace('Level level = 5 ;', 'Level level = 5; Reader odd = 6;')}
        // ${hostile.replace('\u2028', '')}
        message Reader { ${words.map((word, index) => `optional string ${word} = ${index + 1};`).join(' ')} optional string other = 20; }`,
      'm.yaml': `${OVERLAY.replace('not needed', quoted).replace('      call:', `      odd: { notification: ${quoted} }\n      call:`)}  Reader: { fields: { other: { json: ${quoted}, extension: true } } }
description: ${quoted}
extensions: { methods: { ${quoted}: { from: [client], description: ${quoted} }, b: { from: [client], params: { properties: { ${quoted}: { enum: [${quoted}] } } } } } }
`,
    },
    'm.yaml',
  );
  expect(typeErrors(folder)).toBe('');
  for (const html of [output['mapping.html'], new MarkdownIt({ html: true }).render(output['MAPPING.md'])]) {
    expect(html).not.toMatch(/<img|href="javascript|<code>tick/);
    expect(html).toContain('&lt;/script&gt;&lt;img src=x&gt; | `tick` [a](javascript:b)');
  }
  expect(output['mapping.html'].match(/<\/script/g)).toHaveLength(2);
});

const HOOK =
  'export function resolve(name, context, next) { return next(name, context).then((found) => (console.log(found.url), found)); }';
const LIST_IMPORTS = `(await import('node:module')).register(${JSON.stringify(`data:text/javascript,${HOOK}`)});`;
const preload = (script) => ['--import', `data:text/javascript,${encodeURIComponent(script)}`];

test.each([
  ['grpc', '@grpc/grpc-js', /\/ws\/|cborg|undici/],
  ['websocket', '/ws/', /grpc|protobufjs|cborg|undici/],
  ['socket', 'bindings/socket', /grpc|protobufjs|\/ws\/|cborg|undici/],
])('loading the %s transport loads no compiler, and no other binding', (name, own, others) => {
  const script = `${LIST_IMPORTS} await import('omcp-mapgen/transports/${name}'); await new Promise((r) => setTimeout(r, 200));`;
  const loaded = run(process.execPath, ['--input-type=module', '-e', script], {
    cwd: ROOT,
  }).stdout.replaceAll(ROOT, '/');
  expect(loaded).toContain(own);
  expect(loaded).not.toMatch(others);
  expect(loaded).not.toMatch(/generator|ts-morph|yaml|ajv|handlebars/);
});

test('the proxy on shipped mappings loads no compiler', async () => {
  const ends = [
    '--listen',
    'grpc://127.0.0.1:0',
    '--connect',
    'ws://127.0.0.1:1',
    '--connect-mapping',
    'websocket-cbor',
  ];
  const proxy = cleanup.start(process.execPath, [...preload(LIST_IMPORTS), CLI, 'proxy', ...ends]);
  await until(() =>
    ['listening', 'generated/websocket-cbor/transport.js'].every((each) => proxy.output.includes(each)),
  );
  expect(proxy.output.replaceAll(ROOT, '/')).not.toMatch(
    /generator\/(read|plan|emit|pipeline\/(?!load|shipped))|ts-morph|sucrase|yaml|ajv|handlebars/,
  );
});

test('a slow recording shows its progress on a terminal', async () => {
  const child = cleanup.start(
    process.execPath,
    [...preload('process.stderr.isTTY = true'), CLI, 'encode', 'grpc'],
    { stdio: 'pipe' },
  );
  await until(() => {
    child.stdin.write('{"from":"client","message":{"jsonrpc":"2.0","id":1,"method":"ping"}}\n');
    return /stdin: \d+ lines, 0 MiB/.test(child.output);
  });
  child.stdin.end();
  expect((await child.exited)[0]).toBe(0);
});

test('the output grows with the number of methods, and not with its square', async () => {
  const size = async (count) => {
    const names = Array.from({ length: count }, (_, n) => `m${n}`);
    const each = (rule) => Object.fromEntries(names.map((name) => [name, rule(name)]));
    const { output } = await built(
      {
        'acme.proto': `syntax = "proto3"; message Empty {} message Frame { oneof body { string embedded = 1; ${names.map((name, n) => `Empty ${name} = ${n + 2};`).join(' ')} } }`,
        'm.yaml': JSON.stringify({
          ...{
            name: 'acme',
            mcp: '2025-11-25',
            encoding: { protobuf: 'acme.proto' },
            envelope: 'Frame',
            binding: 'socket',
            unknownFields: 'drop',
          },
          messages: {
            Frame: { fields: { embedded: { json: '.' }, ...each((name) => ({ notification: name })) } },
          },
          extensions: { methods: each(() => ({ from: ['client'] })) },
        }),
      },
      'm.yaml',
    );
    return output['mapping.json'].length + output['codec.ts'].length;
  };
  expect((await size(400)) / (await size(100))).toBeLessThan(4.1);
});

test('a mapping may be called .PROTO, and a recording in UTF-16 is named for what it is', async () => {
  const cwd = cleanup.folder({
    'mappings/ACME.PROTO': ANNOTATED,
    'wide.jsonl': Buffer.from('\ufeff{}\n{}\n', 'utf16le'),
  });
  expect((await command(['build'], { cwd })).status).toBe(0);
  expect(await command(['verify', 'grpc', 'wide.jsonl'], { cwd })).toMatchObject({
    status: 1,
    stderr: 'wide.jsonl: this is UTF-16: save it as UTF-8\n',
  });
});

test('a typed case that a revision can only embed still verifies', async () => {
  const cwd = cleanup.folder({
    'acme.proto': `syntax = "proto3"; import "omcp/mapping.proto";
      message Frame { optional sint64 id = 1; oneof body { string embedded = 2 [(omcp.field).json = "."]; Call call = 3 [(omcp.field).request = "tools/call"]; } }
      message Call { optional string name = 1; optional string arguments = 2; }`,
    'm.yaml':
      'name: acme\nmcp: [2025-11-25, 2026-07-28]\nencoding: { protobuf: acme.proto }\nenvelope: Frame\nbinding: socket\n',
  });
  const { status, stdout, stderr } = await command(['verify', 'm.yaml'], { cwd });
  expect(status, stdout + stderr).toBe(0);
});

test('the page may be absent from a clone, but is reported if stale, and is removed with its mapping', () => {
  const cwd = cleanup.folder({
    'mappings/a.yaml': JSON_MAPPING,
    'mappings/b.yaml': JSON_MAPPING.replace('acme', 'old'),
  });
  const page = join(cwd, 'generated/acme/mapping.html');
  cli(['build'], { cwd });
  expect(readFileSync(join(cwd, 'generated/acme/.omcp-mapgen.json'), 'utf8')).not.toContain('html');
  appendFileSync(page, '<!-- from another bundler -->');
  expect(cli(['build', '--check'], { cwd }).stderr).toMatch(/^generated\/acme\/mapping.html.*changed/);
  rmSync(page);
  expect(cli(['build', '--check'], { cwd }).status).toBe(0);

  // When git removes a mapping and its folder, it leaves the page, which it ignores.
  rmSync(join(cwd, 'mappings/b.yaml'));
  for (const name of readdirSync(join(cwd, 'generated/old')))
    if (name !== 'mapping.html') rmSync(join(cwd, 'generated/old', name));
  cli(['build'], { cwd });
  expect([existsSync(page), readdirSync(join(cwd, 'generated'))]).toEqual([true, ['acme']]);
});
