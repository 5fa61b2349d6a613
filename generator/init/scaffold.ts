// The files of a new transport package, other than its mapping.

import { existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve, sep } from 'node:path';
import { packagePath } from '../../runtime/package-path.js';
import { render } from '../emit/templates.js';
import { TEST_ADDRESSES } from '../emit/typescript/test.js';
import { methodOf, travels, type Plan } from '../ir/plan.js';
import { portablePath } from '../read/files.js';

function readJson<T>(path: string): T {
  return JSON.parse(readFileSync(path, 'utf8')) as T;
}

/** How the new package gets this very omcp-mapgen: from where it was installed, or from this checkout. */
function ownSource(folder: string, version: string): string {
  const root = packagePath();
  const fileSource = (path: string): string => `file:${portablePath(folder, path)}`;
  const record = join(root, '../.package-lock.json');
  if (!existsSync(record))
    return root.includes(`${sep}node_modules${sep}`) ? `^${version}` : fileSource(root);
  const { resolved = '' } =
    readJson<{ packages: Record<string, { resolved?: string }> }>(record).packages[
      `node_modules/${basename(root)}`
    ] ?? {};
  if (resolved.startsWith('file:')) return fileSource(resolve(root, '../..', resolved.slice('file:'.length)));
  return resolved.startsWith('git') ? resolved : `^${version}`;
}

function manifest(folder: string, { name, binding }: Plan): object {
  const own = readJson<
    Record<'dependencies' | 'devDependencies' | 'peerDependencies', Record<string, string>> & {
      version: string;
    }
  >(packagePath('package.json'));
  const versions = (names: string[]): object =>
    Object.fromEntries(names.map((each) => [each, own.dependencies[each] ?? own.devDependencies[each]]));
  const libraries = [...(binding.kind.startsWith('grpc') ? ['@grpc/grpc-js'] : []), 'protobufjs'];
  const sdk = '@modelcontextprotocol/server';
  const entry = `generated/${name}/index.ts`;
  const externals = [...libraries, sdk].map((each) => `--external:${each}`).join(' ');
  return {
    name: name.startsWith('mcp-') ? name : `mcp-transport-${name}`,
    version: '0.1.0',
    type: 'module',
    exports: { types: './dist/index.d.ts', default: './dist/index.js' },
    files: [
      'dist',
      ...['MAPPING.md', 'mapping.*', '*.schema.json', 'vectors.jsonl', 'proto'].map(
        (each) => `generated/${name}/${each}`,
      ),
    ],
    scripts: {
      build: 'omcp-mapgen build',
      test: 'omcp-mapgen build && vitest run',
      // With the runtime inside, the package needs neither omcp-mapgen nor what its compiler needs.
      prepack: [
        'omcp-mapgen build 1>&2',
        `esbuild ${entry} --bundle --platform=node --format=esm ${externals} --outfile=dist/index.js --log-level=warning`,
        'rollup --silent -c',
      ].join(' && '),
    },
    dependencies: versions(libraries),
    peerDependencies: { [sdk]: own.peerDependencies[sdk] },
    peerDependenciesMeta: { [sdk]: { optional: true } },
    devDependencies: {
      ...versions(['@modelcontextprotocol/client', sdk, '@types/node', 'esbuild']),
      'omcp-mapgen': ownSource(folder, own.version),
      ...versions(['rollup', 'rollup-plugin-dts', 'typescript', 'vitest']),
    },
  };
}

export function scaffold(folder: string, plan: Plan, mappingFile: string): Map<string, string> {
  const { name, binding } = plan;
  const view = {
    name,
    mappingFile,
    packageName: (manifest(folder, plan) as { name: string }).name,
    address: TEST_ADDRESSES[binding.kind] ?? 'ADDRESS',
    callsTools: binding.kind !== 'custom' && travels(methodOf(plan, 'tools/call')),
  };
  const files = [
    'README.md',
    'tsconfig.json',
    'rollup.config.js',
    ...(view.callsTools ? ['test/sdk.test.ts'] : []),
  ];
  return new Map([
    ['package.json', `${JSON.stringify(manifest(folder, plan), null, 2)}\n`],
    ['.gitignore', 'node_modules/\ndist/\ngenerated/*/mapping.html\n'],
    ...files.map((file): [string, string] => [file, render(`init/${file.replace('test/', '')}`, view)]),
  ]);
}
