import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file that ships with omcp-mapgen. */
export function packagePath(...parts: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('omcp-mapgen/package.json')), ...parts);
}
