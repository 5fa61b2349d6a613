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
import { MARK } from '../emit/typescript/module.js';
import { isFolder, MANIFEST } from '../read/files.js';
import { abandonedDrafts, draftOf } from './drafts.js';

export interface Change {
  path: string;
  /** `foreign` is a file in the way that the build did not write. */
  state: 'changed' | 'missing' | 'stale' | 'foreign';
  text?: string;
}

/**
 * The page has a minified bundle in it, which changes with the bundler, so it is not for version control. It is in no
 * manifest, and is known by its mark alone.
 */
const PAGE = 'mapping.html';

/** Git may check files out with CRLF, which is no change of ours. */
export function read(path: string): string | undefined {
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

function hasMark(text: string | undefined): boolean {
  return text?.slice(0, 200).includes(MARK) ?? false;
}

/** The files that an earlier build wrote in `folder`, and that have not been edited since. */
export function uneditedFiles(folder: string): Map<string, string> {
  const hashes = readManifest(folder);
  const texts = [...hashes.keys(), PAGE].map((name) => [name, read(join(folder, name)) ?? ''] as const);
  return new Map(
    texts.filter(([name, text]) => (name === PAGE ? hasMark(text) : digest(text) === hashes.get(name))),
  );
}

export function withManifest(files: Map<string, string>): Map<string, string> {
  const listed = [...files].filter(([name]) => name !== PAGE);
  const manifest = { files: Object.fromEntries(listed.map(([name, text]) => [name, digest(text)])) };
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
    const isOurs = present !== '\0' && (written.has(name) || name === MANIFEST || hasMark(present));
    return [{ path, text, state: isOurs ? 'changed' : 'foreign' }];
  });
  // A stale file that has been edited since is the author's now.
  const stale = [...uneditedFiles(folder).keys()].filter((name) => !files.has(name));
  if (files.size === 0 && existsSync(join(folder, MANIFEST))) stale.push(MANIFEST);
  const paths = [...abandonedDrafts(folder), ...stale.map((name) => join(folder, name))];
  return [...changes, ...paths.map((path): Change => ({ path, state: 'stale' }))];
}

export function isManifest({ path }: Change): boolean {
  return path.endsWith(sep + MANIFEST);
}

/** A fresh clone has no page, and is up to date all the same. */
export function isMissingPage({ path, state }: Change): boolean {
  return state === 'missing' && path.endsWith(sep + PAGE);
}

/** A first build that was killed leaves only a draft of the manifest, and git leaves only the page of a folder that it removes. */
export function generatedFolders(out: string): string[] {
  const isGenerated = (folder: string): boolean =>
    isFolder(folder) &&
    (readdirSync(folder).some((name) => name.startsWith(MANIFEST)) || hasMark(read(join(folder, PAGE))));
  return existsSync(out) ? readdirSync(out).filter((name) => isGenerated(join(out, name))) : [];
}

/** Removes a file, and the folders that held nothing else. A link to a folder is the author's, and stays. */
function remove(path: string, out: string): void {
  rmSync(path, { force: true });
  const isEmpty = (folder: string): boolean =>
    lstatSync(folder).isDirectory() && readdirSync(folder).length === 0;
  for (let folder = dirname(path); folder !== out && isEmpty(folder); folder = dirname(folder))
    rmdirSync(folder);
}

/**
 * Writes every file beside its place before any is moved in, so that a failure leaves the old output whole. The
 * manifest goes first, so that the next build knows the other files for its own even if this one is killed.
 */
export function applyChanges(changes: Change[], out: string): void {
  const writes = changes
    .filter(({ text }) => text !== undefined)
    .sort((a, b) => Number(isManifest(b)) - Number(isManifest(a)));
  const drafted = new Set<string>();
  try {
    for (const { path, text } of writes) {
      mkdirSync(dirname(path), { recursive: true });
      drafted.add(draftOf(path));
      writeFileSync(draftOf(path), text!);
    }
    for (const { path, state } of changes) if (state === 'stale' && !drafted.has(path)) remove(path, out);
    for (const { path } of writes) renameSync(draftOf(path), path);
  } finally {
    for (const draft of drafted) rmSync(draft, { force: true });
  }
}
