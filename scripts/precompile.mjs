// Does at packaging what every run would otherwise start with: reading the catalogue, and compiling the mapping schema.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { parse } from 'yaml';
import { mergeDefinitions } from '../dist/runtime/mcp/catalogue/load.js';

mkdirSync('dist/spec/mcp', { recursive: true });

const areas = readdirSync('spec/mcp').filter((name) => name.endsWith('.yaml'));
const parts = areas.sort().map((name) => parse(readFileSync(`spec/mcp/${name}`, 'utf8')));
writeFileSync('dist/spec/mcp/catalogue.json', JSON.stringify(mergeDefinitions(parts)));

const ajv = new Ajv({
  allErrors: true,
  verbose: true,
  strict: false,
  inlineRefs: false,
  code: { source: true },
});
const validate = ajv.compile(JSON.parse(readFileSync('spec/mapping.schema.json', 'utf8')));
writeFileSync('dist/spec/validate-mapping.cjs', standalone(ajv, validate));
