import { readFileSync } from 'node:fs';
import type { Definitions } from '../../../generator/ir/definitions.js';
import { packagePath } from '../../package-path.js';
import { resolveCatalogue } from './resolve.js';
import type { Catalogue } from './types.js';

let builtIn: Required<Definitions> | undefined;

export function mergeDefinitions(parts: Definitions[]): Required<Definitions> {
  const merge = <K extends keyof Definitions>(key: K): Required<Definitions>[K] =>
    Object.assign({}, ...parts.map((part) => part[key]));
  return { methods: merge('methods'), $defs: merge('$defs'), errors: merge('errors') };
}

/** The files of `spec/mcp`, merged. */
export function builtInDefinitions(): Required<Definitions> {
  return (builtIn ??= JSON.parse(readFileSync(packagePath('dist/spec/mcp/catalogue.json'), 'utf8')));
}

export function loadCatalogue(revisions: readonly string[], extensions: Definitions = {}): Catalogue {
  return resolveCatalogue(mergeDefinitions([builtInDefinitions(), extensions]), [...revisions].sort());
}
