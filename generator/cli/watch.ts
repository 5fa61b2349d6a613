import { existsSync, statSync, watch } from 'node:fs';
import { resolve, sep } from 'node:path';
import {
  build,
  DEFAULT_FOLDER,
  type BuildCache,
  type BuildOptions,
  type BuildResult,
} from '../pipeline/index.js';
import { homesOf, isDescriptorSet } from '../read/files.js';

/** Editors save in several steps. */
const SETTLE_MS = 15;

/** How often the inputs are compared with the last build's, which finds what no watcher saw. */
const POLL_MS = 1000;

function changedAt(path: string): number {
  return existsSync(path) ? statSync(path).ctimeMs : 0;
}

/** Builds now, and again whenever an input changes. */
export function watchAndBuild(options: BuildOptions, print: (result: BuildResult) => void): Promise<never> {
  const cache: BuildCache = new Map();
  const out = resolve(options.out!) + sep;
  const watched = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  let running = Promise.resolve();
  /** When each input of the last build had last changed. Empty during a build. */
  let built = new Map<string, number>();
  const schedule = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => (running = running.then(rebuild)), SETTLE_MS);
  };
  // A watcher misses edits during the first build, and dies with a folder that is deleted and made again.
  setInterval(() => [...built].some(([path, at]) => changedAt(path) !== at) && schedule(), POLL_MS);

  // Folders are watched, as an editor that saves by renaming would leave a file's watcher behind.
  const follow = (folder: string, recursive: boolean): void => {
    if (watched.has(folder) || !existsSync(folder)) return;
    const watcher = watch(folder, { recursive }, (_, name) => {
      const isInput = name && (/\.(proto|ya?ml)$/i.test(name) || isDescriptorSet(name));
      if (isInput && !resolve(folder, name).startsWith(out)) schedule();
    });
    watched.add(folder);
    watcher.on('error', () => watched.delete(folder));
  };
  async function rebuild(): Promise<void> {
    const began = Date.now();
    built.clear();
    try {
      const result = await build(options, cache);
      print(result);
      // An input that changed during the build may have been read before that, so it is left unequal.
      const isSettled = (at: number): boolean => at < began || at > Date.now();
      built = new Map(
        result.inputs.map((path) => [path, isSettled(changedAt(path)) ? changedAt(path) : NaN]),
      );
      for (const folder of result.inputs.flatMap(homesOf)) follow(folder, false);
    } catch (error) {
      if (!(error as NodeJS.ErrnoException).syscall) throw error;
      console.error(`omcp-mapgen: ${(error as Error).message}`);
    }
    console.error(`built in ${Date.now() - began} ms; watching for changes`);
  }
  for (const path of options.mappings?.length ? options.mappings : [DEFAULT_FOLDER])
    if (statSync(path).isDirectory()) follow(resolve(path), true);
  for (const folder of options.include ?? []) follow(resolve(folder), false);
  running = rebuild();
  return new Promise(() => {});
}
