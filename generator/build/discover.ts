import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isProto } from '../read/files.js';

const MAPPING_KEY = /(?:^|[{,])\s*["']?(?:mcp|encoding|binding)["']?\s*:/m;
const MAPPING_OPTION = /^(?!\s*\/\/).*\boption\s*\(\s*\.?omcp\.mapping\s*\)/m;

function filesUnder(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(
    ({ name }) => !name.startsWith('.') && name !== 'node_modules',
  );
  return entries.flatMap((entry) =>
    entry.isDirectory() ? filesUnder(join(folder, entry.name)) : [join(folder, entry.name)],
  );
}

function isMapping(path: string): boolean {
  if (isProto(path)) return MAPPING_OPTION.test(readFileSync(path, 'utf8'));
  if (!/\.ya?ml$/i.test(path)) return false;
  // A file that is not UTF-8 is taken, so that it gets a diagnostic and is not passed over.
  const text = readFileSync(path, 'utf8');
  return MAPPING_KEY.test(text) || text.includes('\0') || /mapping\.ya?ml$/i.test(path);
}

/** The mappings under a folder, YAML first. Other YAML, such as buf.yaml, and plain protos are left alone. */
export function discoverMappings(folder: string): string[] {
  const found = filesUnder(folder).filter(isMapping).sort();
  return [...found.filter((path) => !isProto(path)), ...found.filter(isProto)];
}
