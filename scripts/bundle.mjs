// Bundles the script of mapping.html, once for each encoding, so that `build` needs no bundler.
import { chmodSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';

const ENTRIES = {
  json: 'startPage({});',
  cbor: `import * as library from '../../../../runtime/entries/cbor.js';
    import { annotateCbor } from './annotate-cbor.js';
    startPage(library, annotateCbor);`,
  protobuf: `import * as library from '../../../../runtime/entries/protobuf.js';
    import { annotateProtobuf } from './annotate-protobuf.js';
    startPage(library, annotateProtobuf);`,
};
const LIBRARIES = { json: [], cbor: ['cborg'], protobuf: ['protobufjs', 'long'] };

function credit(name) {
  const { license } = JSON.parse(readFileSync(`node_modules/${name}/package.json`, 'utf8'));
  const text = readFileSync(`node_modules/${name}/LICENSE`, 'utf8');
  // The Apache licence is given by reference; the BSD licence must be quoted.
  return `/*! Includes ${name}, under ${license}.${license.startsWith('BSD') ? `\n${text}` : ''} */`;
}

for (const [encoding, entry] of Object.entries(ENTRIES)) {
  await build({
    stdin: {
      contents: `import { startPage } from './page.js';\n${entry}`,
      resolveDir: 'dist/generator/emit/page/playground',
    },
    outfile: `dist/page/${encoding}.js`,
    banner: { js: LIBRARIES[encoding].map(credit).join('\n') },
    bundle: true,
    minify: true,
    platform: 'browser',
    target: 'es2022',
    legalComments: 'none',
  });
}

for (const path of Object.values(JSON.parse(readFileSync('package.json', 'utf8')).bin))
  chmodSync(path, 0o755);
