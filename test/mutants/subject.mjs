// Builds a mapping, and turns its codec, with any edits, into a script that can be loaded on its own.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { transform } from 'sucrase';
import { CLI, fixture, ROOT } from '../support/processes.mjs';

const require = createRequire(import.meta.url);

export const CODEC = 'codec.ts';
const CBOR_RUNTIME = 'dist/runtime/codec/cbor';

/** These modules keep buffers between messages, so each mutant gets its own copy of them. */
const COPIED = /dist.runtime.(entries|codec).(cbor|protobuf)\b/;

function findMapping(name, folder) {
  if (name === 'lossy') {
    const args = [CLI, 'init', 'lossy', '--from', fixture('protos/depot.proto')];
    execFileSync(process.execPath, args, { cwd: folder });
    return join(folder, 'lossy/mappings');
  }
  const shipped = join(ROOT, 'mappings', name);
  const path = [shipped, `${shipped}.yaml`, resolve(process.env.INIT_CWD ?? '', name)].find(existsSync);
  if (!path) throw new Error(`${name} is not a shipped mapping, \`lossy\`, or the path of a mapping`);
  return path;
}

/** `sources` has the JavaScript of each file to mutate. The lines of the codec keep their numbers. */
export function buildSubject(name) {
  const folder = mkdtempSync(join(tmpdir(), 'omcp-mutants-'));
  try {
    const out = join(folder, 'out');
    execFileSync(process.execPath, [CLI, 'build', findMapping(name, folder), '--out', out]);
    const [built, ...others] = readdirSync(out);
    if (others.length > 0) throw new Error(`${name} holds several mappings: name one of them`);
    const read = (file) => readFileSync(join(out, built, file), 'utf8');
    const { code } = transform(read(CODEC), { transforms: ['typescript'], disableESTransforms: true });
    const sources = { [CODEC]: code };
    const encoding = code.match(/omcp-mapgen\/runtime\/(cbor|protobuf)/)?.[1];
    // A generated CBOR codec is only a table, and the runtime does the work.
    if (encoding === 'cbor') {
      const files = readdirSync(join(ROOT, CBOR_RUNTIME)).filter((file) => file.endsWith('.js'));
      for (const file of files)
        sources[`${CBOR_RUNTIME}/${file}`] = readFileSync(join(ROOT, CBOR_RUNTIME, file), 'utf8');
    }
    return { sources, encoding, mapping: JSON.parse(read('mapping.json')), vectors: read('vectors.jsonl') };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** An edit is `{ file, start, end, text }`. */
export async function bundle({ sources }, edits = []) {
  const edited = (file) =>
    edits
      .filter((edit) => edit.file === file)
      .sort((a, b) => b.start - a.start)
      .reduce((code, { start, end, text }) => code.slice(0, start) + text + code.slice(end), sources[file]);
  const setup = (bundler) => {
    bundler.onResolve({ filter: /./ }, ({ path, importer }) => {
      const file = path.startsWith('.')
        ? join(dirname(importer), path)
        : fileURLToPath(import.meta.resolve(path));
      return { path: file, external: !COPIED.test(file) };
    });
    bundler.onLoad({ filter: /./ }, ({ path }) => {
      const file = Object.keys(sources).find((each) => join(ROOT, each) === path);
      return file && { contents: edited(file) };
    });
  };
  const { outputFiles } = await build({
    stdin: { contents: edited(CODEC), resolveDir: ROOT },
    bundle: true,
    write: false,
    format: 'cjs',
    logLevel: 'silent',
    plugins: [{ name: 'mutant', setup }],
  });
  return outputFiles[0].text;
}

/** The codec of a bundle. A bundle with probes calls `reach` with the number of each that it passes. */
export function load(script, reach) {
  const module = {};
  new Function('module', 'require', 'reach', script)(module, require, reach);
  return module.exports.codec;
}
