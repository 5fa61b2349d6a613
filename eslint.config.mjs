import { dirname, join, relative, sep } from 'node:path';
import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

const BASE = ['spec/wire', 'runtime/platform', 'runtime/*'];
const CODEC = [...BASE, 'runtime/mcp', 'runtime/codec'];
const RUNTIME = [...CODEC, 'runtime/transport', 'runtime/bindings', 'runtime/proxy', 'runtime/entries'];
const READ = [...CODEC, 'spec/*', 'generator/ir', 'generator/diagnostics', 'generator/read'];
const EMIT = [...RUNTIME, 'generator/ir', 'runtime/harness', 'generator/emit'];
const PIPELINE = [...READ, ...EMIT, 'generator/plan', 'generator/pipeline'];

/** Each layer, and the others that it may import. `runtime/*` is the files at the top of that folder. */
const LAYERS = {
  'spec/wire': [],
  'generator/ir': ['spec/wire'],
  'runtime/*': BASE,
  'runtime/platform': BASE,
  'runtime/mcp': BASE,
  'runtime/codec': CODEC,
  'runtime/transport': CODEC,
  'runtime/bindings': [...CODEC, 'runtime/transport'],
  'runtime/proxy': [...CODEC, 'runtime/transport'],
  'runtime/entries': RUNTIME,
  'runtime/harness': [...RUNTIME, 'generator/ir'],
  'generator/diagnostics': [...BASE, 'runtime/mcp'],
  'generator/read': READ,
  'generator/plan': READ,
  'generator/emit': EMIT,
  'generator/pipeline': PIPELINE,
  'generator/breaking': [...CODEC, 'generator/ir'],
  'generator/init': PIPELINE,
  'generator/cli': [...PIPELINE, 'generator/init', 'generator/breaking'],
  'generator/*': PIPELINE,
};

function layerOf(path) {
  const [top, folder, ...deeper] = relative(import.meta.dirname, path).split(sep);
  return `${top}/${deeper.length > 0 ? folder : '*'}`;
}

const oneWayImports = {
  create(context) {
    const from = layerOf(context.filename);
    const check = ({ source, importKind }) => {
      if (!source?.value?.startsWith('.')) return;
      const to = layerOf(join(dirname(context.filename), source.value));
      // The runtime is given parts of a plan, so it may name their types. It loads nothing of the generator.
      const isPlanType = to === 'generator/ir' && importKind === 'type' && from.startsWith('runtime/');
      if (to !== from && !isPlanType && !LAYERS[from]?.includes(to))
        context.report({ node: source, message: `${from} may not import ${to}: see LAYERS.` });
    };
    return { 'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check };
  },
};

const COMPILER_LIBRARIES = ['ts-morph', 'handlebars', 'ajv', 'sucrase', 'yaml', 'yargs'];

/** Each library, and the parts of the runtime that may load it. */
const LIBRARIES = {
  'runtime/{bindings/grpc,harness/verify/raw}/**': ['@grpc/*'],
  'runtime/{bindings/websocket/**,harness/verify/raw/websocket-link.ts}': ['ws'],
  'runtime/bindings/http/**': ['undici', 'eventsource-parser'],
  'runtime/codec/cbor/**': ['cborg'],
};

function librariesFor(files, allowed = []) {
  const others = Object.values(LIBRARIES)
    .flat()
    .filter((name) => !allowed.includes(name));
  const patterns = [
    {
      group: [...COMPILER_LIBRARIES, 'omcp-mapgen/transports/*'],
      message: 'The runtime loads neither the compiler nor generated code.',
    },
    { group: others, message: "Loading a transport must not load another binding's library." },
  ];
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

const ERA_TESTS = [
  'BinaryExpression[operator=/^[<>]=?$/] > Identifier[name=/^(MODERN|LAST_LEGACY)_REVISION$/]',
  'Literal[value=/^(2025-11-25|2026-07-28)$/]',
].map((selector) => ({ selector, message: 'Only runtime/mcp/era.ts tells the eras apart.' }));

export default typescript.config(
  { ignores: ['.released', 'dist', 'test/peers'] },
  js.configs.recommended,
  { files: ['**/*.mjs'], languageOptions: { globals: globals.node } },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.recommended],
    rules: {
      '@typescript-eslint/no-empty-object-type': 'off',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  {
    files: ['{generator,runtime,spec/wire}/**/*.ts'],
    plugins: { local: { rules: { 'one-way-imports': oneWayImports } } },
    rules: { 'local/one-way-imports': 'error', 'no-restricted-syntax': ['error', ...ERA_TESTS] },
  },
  { files: ['runtime/mcp/era.ts'], rules: { 'no-restricted-syntax': 'off' } },
  librariesFor('runtime/**'),
  ...Object.entries(LIBRARIES).map(([files, allowed]) => librariesFor(files, allowed)),
);
