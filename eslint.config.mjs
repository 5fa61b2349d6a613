import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

const COMPILER = [
  '**/generator/**',
  '**/generated/**',
  'omcp-mapgen/transports/*',
  'ts-morph',
  'handlebars',
  'ajv',
  'sucrase',
  'yaml',
  'yargs',
];

/** Each library, and the one part of the runtime that may load it. */
const LIBRARIES = {
  'runtime/bindings/grpc/**': ['@grpc/*', 'grpc-health-check'],
  'runtime/bindings/websocket/**': ['ws'],
  'runtime/bindings/http/**': ['undici', 'eventsource-parser'],
  'runtime/{codec/cbor/**,playground/**}': ['cborg'],
};

/** The harness interprets plans, so it may load their types and the queries on them. */
const PLAN = [
  '!**/generator/plan/',
  '!**/generator/ir/',
  '!**/generator/ir/*',
  '!**/generator/plan/plan.js',
  '!**/generator/plan/nodes.js',
];

function boundary(files, allowed = [], ofCompiler = []) {
  const libraries = Object.values(LIBRARIES)
    .flat()
    .filter((name) => !allowed.includes(name));
  const patterns = [
    {
      group: [...COMPILER, ...ofCompiler],
      message: 'The runtime loads neither the compiler nor generated code.',
    },
    { group: libraries, message: "Loading a transport must not load another binding's library." },
  ];
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default typescript.config(
  { ignores: ['dist', 'test/peers'] },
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
  boundary('runtime/**'),
  boundary('runtime/harness/**', [], PLAN),
  ...Object.entries(LIBRARIES).map(([files, allowed]) => boundary(files, allowed)),
);
