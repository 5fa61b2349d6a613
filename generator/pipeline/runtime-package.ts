import { execSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packagePath } from '../../runtime/package-path.js';
import { shippedNames } from './shipped.js';
import { entriesUsedBy, trace } from './trace-imports.js';

// The runtime package is a copy of omcp-mapgen, under the same name, with only what one application imports.

const TARBALL = 'omcp-mapgen-runtime.tgz';
const SDK = '@modelcontextprotocol/server';

const NO_COMPILER =
  'this omcp-mapgen is a runtime package, with no compiler: install the whole package as `omcp-mapgen-compiler` (see its docs/deploying.md), and import the compiler by that name';

const notPacked = (entry: string): string =>
  `this omcp-mapgen was packed without ${entry} and its libraries: run \`omcp-mapgen pack-runtime\` on the code that imports it, and then \`npm install ./${TARBALL}\``;

/** Runs the compiler's command where the compiler is installed. */
const COMMAND = `#!/usr/bin/env node
let compiler;
try { compiler = import.meta.resolve('omcp-mapgen-compiler/package.json'); }
catch { console.error(${JSON.stringify(NO_COMPILER)}); process.exit(2); }
await import(new URL('dist/generator/cli/main.js', compiler));
`;

/** A module that throws `message`. It declares the names of `file`, or Node would first complain that they are missing. */
async function refusal(file: string, message: string): Promise<string> {
  const names = Object.keys(await import(pathToFileURL(file).href).catch(() => ({})));
  return `${names.map((name) => `export let ${name};\n`).join('')}throw new Error(${JSON.stringify(message)});\n`;
}

function manifest(libraries: Set<string>): object {
  const { name, version, type, engines, exports, imports, dependencies, peerDependencies } = JSON.parse(
    readFileSync(packagePath('package.json'), 'utf8'),
  );
  return {
    ...{ name, version, type, engines, exports, imports, bin: 'command.js' },
    dependencies: Object.fromEntries(Object.entries(dependencies).filter(([each]) => libraries.has(each))),
    peerDependencies: { [SDK]: peerDependencies[SDK] },
    peerDependenciesMeta: { [SDK]: { optional: true } },
  };
}

/** The text of each file, by the path that it has in the whole package. */
async function runtimeFiles(paths: string[]): Promise<Map<string, string>> {
  const dist = (path: string): string => packagePath('dist', path);
  // Only a bundler for browsers, or a type, leads to these.
  const always = ['runtime/platform/browser.js', 'runtime/entries/websocket-browser.js', 'spec/mcp/types.js'];
  const entries = [...entriesUsedBy(paths), ...always.map(dist)];
  // The harness runs in development, where the compiler has brought its libraries.
  const inProduction = entries.filter((entry) => !entry.startsWith(dist('runtime/harness')));
  const copied = [...trace(entries).files, dist('spec/mcp/catalogue.json')];
  const files = new Map(copied.map((file) => [file, readFileSync(file, 'utf8')]));
  const optional = [
    ...readdirSync(dist('runtime/entries')).map((name) => `runtime/entries/${name}`),
    ...shippedNames().map((name) => `generated/${name}/index.js`),
    ...['index', 'vitest'].map((name) => `runtime/harness/${name}.js`),
  ];
  for (const entry of optional.filter((each) => each.endsWith('.js') && !files.has(dist(each))))
    files.set(dist(entry), await refusal(dist(entry), notPacked(entry)));
  return files
    .set(dist('generator/index.js'), await refusal(dist('generator/index.js'), NO_COMPILER))
    .set(packagePath('command.js'), COMMAND)
    .set(packagePath('package.json'), JSON.stringify(manifest(trace(inProduction).libraries), null, 2));
}

/** Writes the runtime package for the code at `paths` into the working folder, and returns what to tell the user. */
export async function packRuntime(paths: string[]): Promise<string> {
  const files = await runtimeFiles(paths);
  const folder = mkdtempSync(join(tmpdir(), 'omcp-runtime-'));
  try {
    for (const [file, text] of files) {
      const path = join(folder, relative(packagePath(), file));
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
    const packed = execSync('npm pack --json=false --loglevel=error', { cwd: folder, encoding: 'utf8' });
    cpSync(join(folder, packed.trim()), TARBALL);
    // Without that, npm keeps the old checksum in the lockfile, and installs the old package from its cache.
    return `wrote ${TARBALL}\nnow run: npm install ./${TARBALL}`;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
