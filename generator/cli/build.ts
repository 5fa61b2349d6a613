import { existsSync, statSync, watch } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import { packagePath } from '../../runtime/package-path.js';
import {
  build,
  DEFAULT_FOLDER,
  type BuildCache,
  type BuildOptions,
  type BuildResult,
} from '../pipeline/index.js';
import { formatDiagnostics, type Format } from '../diagnostics/print.js';
import { homesOf, isDescriptorSet } from '../read/files.js';
import { isShipped } from '../pipeline/shipped.js';
import { count } from '../../runtime/count.js';
import { UsageError } from '../../runtime/errors.js';
import { coverageLine } from './coverage.js';
import { Exit } from './exit.js';

interface BuildArguments extends BuildOptions {
  watch?: boolean;
  format: Format;
}

/** Editors save in several steps. */
const SETTLE_MS = 15;

function printResult({ ok, diagnostics, built }: BuildResult, { format, check }: BuildArguments): void {
  (format === 'text' ? process.stderr : process.stdout).write(formatDiagnostics(diagnostics, format));
  if (format === 'json') return;
  for (const { plan, folder, changed } of built) {
    const state = changed === 0 ? 'up to date' : `${count(changed, 'file')} written`;
    console.log(`${plan.name}: ${coverageLine(plan)}\n  ${relative('.', folder)}: ${state}`);
  }
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  if (!ok) console.error(`${count(errors, 'error')}${check ? '' : '; nothing was written'}`);
}

function watchAndBuild(options: BuildArguments): Promise<never> {
  const cache: BuildCache = new Map();
  const out = resolve(options.out!) + sep;
  const watched = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  let running = Promise.resolve();

  // Folders are watched, as an editor that saves by renaming would leave a file's watcher behind.
  const follow = (folder: string, recursive: boolean): void => {
    if (watched.has(folder) || !existsSync(folder)) return;
    const watcher = watch(folder, { recursive }, (_, name) => {
      const isInput = name && (/\.(proto|ya?ml)$/i.test(name) || isDescriptorSet(name));
      if (!isInput || resolve(folder, name).startsWith(out)) return;
      clearTimeout(timer);
      timer = setTimeout(() => (running = running.then(rebuild)), SETTLE_MS);
    });
    watched.add(folder);
    watcher.on('error', () => watched.delete(folder));
  };
  async function rebuild(): Promise<void> {
    const start = performance.now();
    try {
      const result = await build(options, cache);
      printResult(result, options);
      for (const folder of result.inputs.flatMap(homesOf)) follow(folder, false);
    } catch (error) {
      if (!(error as NodeJS.ErrnoException).syscall) throw error;
      console.error(`omcp-mapgen: ${(error as Error).message}`);
    }
    console.error(`built in ${Math.round(performance.now() - start)} ms; watching for changes`);
  }
  for (const path of options.mappings?.length ? options.mappings : [DEFAULT_FOLDER])
    if (statSync(path).isDirectory()) follow(resolve(path), true);
  for (const folder of options.include ?? []) follow(resolve(folder), false);
  running = rebuild();
  return new Promise(() => {});
}

export async function runBuild(argv: BuildArguments): Promise<number> {
  const mappings =
    argv.mappings?.map((name) => (isShipped(name) ? packagePath('mappings', name) : name)) ?? [];
  const missing = [...(mappings.length > 0 ? mappings : [DEFAULT_FOLDER]), ...(argv.include ?? [])].find(
    (path) => !existsSync(path),
  );
  if (missing)
    throw new UsageError(
      `${missing} does not exist${mappings.length === 0 ? ': name a mapping, or run `omcp-mapgen init`' : ''}`,
    );
  const options = { ...argv, mappings };
  if (argv.watch) return watchAndBuild(options);
  const result = await build(options);
  printResult(result, options);
  return result.ok ? Exit.fine : Exit.findings;
}
