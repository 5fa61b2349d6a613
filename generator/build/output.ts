import { createHash } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { MARK } from '../emit/module.js';
import { MANIFEST } from '../read/files.js';

export interface Change {
  path: string;
  /** `foreign` is a file in the way that the build did not write. */
  state: 'changed' | 'missing' | 'stale' | 'foreign';
  text?: string;
}

/** Git may check files out with CRLF, which is no change of ours. */
function read(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  return lstatSync(path).isFile() ? readFileSync(path, 'utf8').replaceAll('\r\n', '\n') : '\0';
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

function readManifest(folder: string): Map<string, string> {
  try {
    const entries = Object.entries<string>(JSON.parse(read(join(folder, MANIFEST)) ?? '{}').files ?? {});
    return new Map(entries.filter(([name]) => join(folder, name).startsWith(folder + sep)));
  } catch {
    return new Map();
  }
}

export function withManifest(files: Map<string, string>): Map<string, string> {
  const manifest = { files: Object.fromEntries([...files].map(([name, text]) => [name, digest(text)])) };
  return new Map([...files, [MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`]]);
}

/** What it takes to make `folder` hold `files`. With none, to empty it of what the build wrote. */
export function compareFolder(folder: string, files: Map<string, string>): Change[] {
  const written = readManifest(folder);
  const wanted = files.size > 0 ? withManifest(files) : files;
  const changes = [...wanted].flatMap(([name, text]): Change[] => {
    const path = join(folder, name);
    const present = read(path);
    if (present === text) return [];
    if (present === undefined) return [{ path, text, state: 'missing' }];
    const isOurs =
      present !== '\0' && (written.has(name) || name === MANIFEST || present.slice(0, 200).includes(MARK));
    return [{ path, text, state: isOurs ? 'changed' : 'foreign' }];
  });
  // A stale file that has been edited since is the author's now.
  const stale = [...written]
    .filter(([name, hash]) => !files.has(name) && digest(read(join(folder, name)) ?? '') === hash)
    .map(([name]) => name);
  if (files.size === 0) stale.push(MANIFEST);
  return [...changes, ...stale.map((name): Change => ({ path: join(folder, name), state: 'stale' }))];
}

export function isManifest({ path }: Change): boolean {
  return path.endsWith(sep + MANIFEST);
}

export function generatedFolders(out: string): string[] {
  return existsSync(out) ? readdirSync(out).filter((name) => existsSync(join(out, name, MANIFEST))) : [];
}

/** Writes every file beside its place before any is moved in, so that a failure leaves the old output whole. */
export function applyChanges(changes: Change[], out: string): void {
  const writes = changes
    .filter(({ text }) => text !== undefined)
    .map(({ path, text }) => ({ path, text: text!, draft: `${path}.${process.pid}.tmp` }));
  const drafted: string[] = [];
  try {
    for (const { draft, text } of writes) {
      mkdirSync(dirname(draft), { recursive: true });
      drafted.push(draft);
      writeFileSync(draft, text);
    }
    for (const { draft, path } of writes) renameSync(draft, path);
  } finally {
    for (const draft of drafted) rmSync(draft, { force: true });
  }
  for (const { path } of changes.filter(({ state }) => state === 'stale')) {
    rmSync(path, { force: true });
    for (
      let folder = dirname(path);
      folder !== out && readdirSync(folder).length === 0;
      folder = dirname(folder)
    )
      rmdirSync(folder);
  }
}
