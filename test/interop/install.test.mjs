import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { blocksOf } from '../support/docs.mjs';
import { Cleanup, cli, ROOT, run, shellEnv, writeFiles } from '../support/processes.mjs';
import { startNats } from '../support/servers.mjs';
import { ADDRESSES, WIRES } from '../support/wires.mjs';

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

test('the package has no built pages, tests or second copy of the generated code', () => {
  const [{ files }] = JSON.parse(shell('npm pack --dry-run --json --ignore-scripts --silent', ROOT));
  const paths = files.map(({ path }) => path);
  expect(paths.filter((path) => /\.html$|\.test\.[jt]s$|^generated\/.*\.ts$/.test(path))).toEqual([]);
  expect(paths).toEqual(
    expect.arrayContaining([
      'generated/grpc-calls/proto/omcp/v1/calls.proto',
      'generated/socket/mapping.json',
    ]),
  );
});

describe('docs/deploying.md', () => {
  const [setUp, ownTransport, bundle] = blocksOf('docs/deploying.md', 'sh');
  const repack = setUp.slice(setUp.indexOf('\n'));
  const [dockerfile] = blocksOf('docs/deploying.md', 'dockerfile');
  const lasting = new Cleanup();
  let app;

  /** A program that serves one call on ADDRESS, makes it, and prints the answer. It needs no SDK. */
  const program = (transport) => `import { clientTransport, listen } from '${transport}';
    const server = await listen(process.argv[2], (end) => {
      end.onmessage = ({ id, method, params }) => {
        // A stateless wire opens each call with a handshake.
        const result = method === 'initialize'
          ? { protocolVersion: params.protocolVersion, capabilities: {}, serverInfo: { name: 's', version: '1' } }
          : { content: [{ type: 'text', text: params?.name }] };
        if (id !== undefined) end.send({ jsonrpc: '2.0', id, result });
      };
      return end.start();
    });
    const client = clientTransport(server.url);
    client.onmessage = async ({ result }) => {
      console.log(result.content[0].text);
      await client.close();
      await server.close();
    };
    await client.start();
    await client.send({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'tides' } });`;

  /** Does the Dockerfile's steps in a new folder. */
  function deploy() {
    const image = cleanup.folder();
    for (const [, step, rest] of dockerfile.matchAll(/^(COPY|RUN) (.*)/gm)) {
      if (step === 'RUN') shell(rest, image);
      else
        for (const name of rest.split(' ').slice(0, -1))
          cpSync(join(app, name), join(image, name), { recursive: true });
    }
    return image;
  }

  function expectLight(image, label) {
    const megabytes = Number.parseInt(shell('du -sk node_modules', image)) / 1024;
    console.log(`${label}: ${megabytes.toFixed(1)} MB`);
    expect(megabytes).toBeLessThan(20);
    const compiler = [
      'omcp-mapgen-compiler',
      'omcp-mapgen/dist/generator/plan',
      'ts-morph',
      'sucrase',
      'ajv',
      'handlebars',
    ];
    expect(compiler.filter((name) => existsSync(join(image, 'node_modules', name)))).toEqual([]);
  }

  beforeAll(() => {
    app = lasting.folder({
      'package.json': '{ "type": "module" }',
      'src/server.js': program('omcp-mapgen/transports/grpc'),
    });
    shell(`npm pack --ignore-scripts '${ROOT}'\n${setUp}`, app);
  }, 300_000);
  afterAll(() => lasting.run());

  test('pack-runtime names a mistake in what it is given', () => {
    const folder = cleanup.folder({ 'none.js': '', 'typo.js': "import 'omcp-mapgen/transports/grcp';" });
    const answers = ['none.js', 'typo.js', 'absent'].map((path) =>
      cli(['pack-runtime', path], { cwd: folder }),
    );
    expect(answers).toMatchObject(
      ['nothing in none.js imports', 'transports/grcp is imported, but', 'absent does not exist'].map(
        (words) => ({
          status: 2,
          stderr: expect.stringContaining(words),
        }),
      ),
    );
  });

  test('what was left out says what to install', () => {
    const image = deploy();
    const failure = (...args) => run(args[0], args.slice(1), { cwd: image, env: shellEnv });
    const importing = (code) => failure(process.execPath, '--input-type=module', '-e', code).stderr;
    expect(importing("import { serve } from 'omcp-mapgen/transports/websocket'")).toMatch(
      /Error: .*without generated.websocket.*pack-runtime/,
    );
    expect(importing("import { build } from 'omcp-mapgen'")).toMatch(/Error: .*install the whole package/);
    expect(failure('node_modules/.bin/omcp-mapgen', 'build')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('install the whole package'),
    });
  });

  test.each([...WIRES, 'nats'])('%s runs in under 20 MB', async (wire) => {
    writeFiles(app, { 'src/server.js': program(`omcp-mapgen/transports/${wire}`) });
    shell(repack, app);
    const image = deploy();
    expectLight(image, wire);
    expect(shell(`node src/server.js ${ADDRESSES[wire] ?? (await startNats(cleanup))}`, image)).toBe(
      'tides\n',
    );
  });

  test('a generated gRPC transport has its types and tests, and runs in under 20 MB', () => {
    const scaffold = cleanup.folder();
    shell(`npx omcp-mapgen init '${scaffold}' --name acme`, app);
    cpSync(join(scaffold, 'mappings'), join(app, 'mappings'), { recursive: true });
    writeFiles(app, { 'src/server.js': program('./acme/index.js') });
    cleanup.add(() => rmSync(join(app, 'src/acme'), { recursive: true, force: true }));
    shell(`npm install --save-dev vitest@4\n${ownTransport}`, app);
    // Without skipLibCheck, a file of types that the runtime package lacks is an error.
    shell(
      `'${ROOT}/node_modules/.bin/tsc' generated/acme/index.ts --outDir src/acme --strict --module nodenext --types node`,
      app,
    );
    expect(shell("npx vitest run --no-color generated -t 'every message of 2026|oversized'", app)).toMatch(
      /Tests +\d+ passed/,
    );
    const image = deploy();
    expectLight(image, 'generated');
    expect(shell(`node src/server.js ${ADDRESSES.grpc}`, image)).toBe('tides\n');
  });

  test("the README's program runs on the SDK, with no compiler", () => {
    writeFiles(app, { 'src/server.js': blocksOf('README.md', 'js')[0] });
    shell(`npm install @modelcontextprotocol/server @modelcontextprotocol/client${repack}`, app);
    const image = deploy();
    expect(existsSync(join(image, 'node_modules/omcp-mapgen-compiler'))).toBe(false);
    expect(shell('node src/server.js', image)).toBe('mine\n');
  });

  test('a bundled HTTP client needs no other file', () => {
    const code = `import { httpClientTransport } from 'omcp-mapgen/proxy';
      await httpClientTransport('http://127.0.0.1:1').close();
      console.log('made');`;
    const folder = cleanup.project({ 'src/server.js': code });
    shell(bundle.replace('npx esbuild', `'${ROOT}/node_modules/.bin/esbuild'`), folder);
    const alone = cleanup.folder({ 'server.mjs': readFileSync(join(folder, 'server.mjs')) });
    expect(shell('node server.mjs', alone)).toBe('made\n');
  });

  test('a bundled grpc-calls server needs no other file', () => {
    const folder = cleanup.project({ 'src/server.js': program('omcp-mapgen/transports/grpc-calls') });
    shell(bundle.replace('npx esbuild', `'${ROOT}/node_modules/.bin/esbuild'`), folder);
    const alone = cleanup.folder({ 'server.mjs': readFileSync(join(folder, 'server.mjs')) });
    expect(shell(`node server.mjs ${ADDRESSES.grpc}`, alone)).toBe('tides\n');
  });
});
