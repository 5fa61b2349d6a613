// Writes the types of the mapping language and the catalogue, and the schema of mapping.json. With --check, compares.
import { readFileSync, writeFileSync } from 'node:fs';
import { compile } from 'json-schema-to-typescript';
import { format } from 'prettier';
import { createGenerator } from 'ts-json-schema-generator';

const read = (path) => readFileSync(path, 'utf8');
const style = JSON.parse(read('.prettierrc.json'));
const banner = (source) => `// Generated from ${source} by \`npm run generate\`. Do not edit.`;

const { $defs } = JSON.parse(read('dist/spec/mcp/catalogue.json'));
const partsOf = (schema) => [
  schema,
  ...(schema.allOf ?? []).flatMap(({ $ref }) => partsOf($defs[$ref.split('/').pop()])),
];
for (const [schema, parts] of Object.values($defs).map((each) => [each, structuredClone(partsOf(each))])) {
  if (!schema.allOf && !schema.properties) continue;
  delete schema.allOf;
  schema.properties = Object.assign({}, ...parts.map((part) => part.properties));
  // A member that some revisions lack cannot be required of all.
  const isEverywhere = ({ since, until, optionalIn }) =>
    !optionalIn && (since ?? '') <= (schema.since ?? '') && (!until || until === schema.until);
  schema.required = parts
    .flatMap((part) => part.required ?? [])
    .filter((name) => isEverywhere(schema.properties[name]));
}

const language = JSON.parse(read('spec/mapping.schema.json'));
delete language.patternProperties;

const options = { style, unreachableDefinitions: true, ignoreMinAndMaxItems: true };
const plan = createGenerator({
  path: 'generator/ir/plan.ts',
  tsconfig: 'tsconfig.json',
  additionalProperties: true,
  skipTypeCheck: true,
}).createSchema('Plan');
const outputs = {
  'spec/published-v2.schema.json': await format(
    JSON.stringify({ title: 'mapping.json, format 2', ...plan }),
    { ...style, parser: 'json' },
  ),
  'spec/mapping.ts': await compile(language, 'Mapping', {
    ...options,
    bannerComment: banner('mapping.schema.json'),
  }),
  'spec/mcp/types.ts': await compile({ type: 'object', $defs }, 'Catalogue', {
    ...options,
    bannerComment: banner('the YAML files beside it'),
  }),
};

for (const [path, text] of Object.entries(outputs)) {
  if (!process.argv.includes('--check')) writeFileSync(path, text);
  else if (read(path) !== text) {
    console.error(`${path} is out of date: run \`npm run generate\``);
    process.exitCode = 1;
  }
}
