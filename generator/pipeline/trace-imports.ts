import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { UsageError } from '../../runtime/errors.js';

function importsOf(file: string): string[] {
  const statements = readFileSync(file, 'utf8').matchAll(
    /(?<![.\w])(?:from|import|require)\s*\(?\s*['"]([^'"\s]+)['"]/g,
  );
  return Array.from(statements, ([, specifier]) => specifier!);
}

/** The files of omcp-mapgen that the code at these paths imports itself. */
export function entriesUsedBy(paths: string[]): string[] {
  const missing = paths.find((path) => !existsSync(path));
  if (missing)
    throw new UsageError(`${missing} does not exist: name the files or folders that hold your code`);
  const below = (folder: string): string[] =>
    readdirSync(folder).flatMap((name) =>
      /^(\.|node_modules$)/.test(name) || !existsSync(join(folder, name))
        ? []
        : sourcesAt(join(folder, name)),
    );
  const sourcesAt = (path: string): string[] =>
    statSync(path).isDirectory() ? below(path) : /\.[cm]?[jt]sx?$/.test(path) ? [path] : [];
  const specifiers = paths
    .flatMap(sourcesAt)
    .flatMap(importsOf)
    .filter((name) => name.startsWith('omcp-mapgen/'));
  if (specifiers.length === 0)
    throw new UsageError(`nothing in ${paths.join(', ')} imports a transport or the runtime of omcp-mapgen`);
  return specifiers.map((specifier) => {
    try {
      return createRequire(import.meta.url).resolve(specifier);
    } catch {
      throw new UsageError(`${specifier} is imported, but omcp-mapgen has no such entry`);
    }
  });
}

/** Follows the imports of `entries` and of their types, as far as other packages. */
export function trace(entries: string[]): { files: Set<string>; libraries: Set<string> } {
  const [files, libraries] = [new Set(entries), new Set<string>()];
  for (const file of files) {
    const ending = /\.(js|d\.ts)$/.exec(file)?.[0];
    if (!ending) continue;
    files.add(file.replace(/\.js$/, '.d.ts'));
    const { resolve } = createRequire(file);
    for (const specifier of importsOf(file)) {
      if (/^(\.|#|omcp-mapgen\/)/.test(specifier)) files.add(resolve(specifier).replace(/\.js$/, ending));
      else libraries.add(/^(@[^/]+\/)?[^/]+/.exec(specifier)![0]);
    }
  }
  return { files, libraries };
}
