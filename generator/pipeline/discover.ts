import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import type { Report } from '../diagnostics/report.js';
import { Source } from '../diagnostics/source.js';
import { resemblesMapping } from '../read/annotations/misspelt.js';
import { isProto, isWithin, MANIFEST } from '../read/files.js';
import { ProtoIndex } from '../read/proto-index.js';
import { ANNOTATIONS_FILE } from '../read/well-known.js';

const MAPPING_KEY = /(?:^|[{,])\s*["']?(?:mcp|encoding|binding)["']?\s*:/m;

function isYaml(path: string): boolean {
  return /\.ya?ml$/i.test(path);
}

/** A link that leads nowhere may have been a mapping, whose generated folder must not be taken for an orphan. */
function reportBrokenLink(path: string, report: Report): void {
  if (!isYaml(path) && !isProto(path) && /^\.[a-z]+$/i.test(extname(path))) return;
  const source = new Source(path, '');
  report.add('unreadable-file', source.at(), {
    reason: `${source.displayPath} is a link to ${readlinkSync(path)}, which leads to no file or folder`,
    help: 'mend the link, or remove it',
  });
}

/** Each file once, however many links lead to it, and by its own path if that is under `root`. */
function filesUnder(root: string, report: Report): string[] {
  const seen = new Set<string>();
  const files: string[] = [];
  const links: [path: string, holder: string][] = [];
  const visit = (path: string): void => {
    const real = realpathSync(path);
    if (seen.has(real)) return;
    seen.add(real);
    const stats = statSync(path);
    if (stats.isFile()) files.push(path);
    if (!stats.isDirectory() || (path !== root && existsSync(join(path, MANIFEST)))) return;
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
      if (entry.isSymbolicLink()) links.push([join(path, entry.name), real]);
      else visit(join(path, entry.name));
    }
  };
  visit(root);
  for (const [path, holder] of links) {
    if (!existsSync(path)) reportBrokenLink(path, report);
    // A link to a folder above itself is a loop, and would take in all else that is there.
    else if (!isWithin(realpathSync(path), holder)) visit(path);
  }
  return files;
}

/** A misspelt `(omcp.mapping)` counts, so that it gets a diagnostic and is not passed over. */
function isAnnotated(path: string): boolean {
  const text = readFileSync(path, 'utf8');
  if (!/omcp/i.test(text)) return false;
  const { optionNames, imports } = new ProtoIndex(new Source(path, text));
  return optionNames.some((name) => resemblesMapping(name, imports.has(ANNOTATIONS_FILE)));
}

function isMapping(path: string): boolean {
  if (isProto(path)) return isAnnotated(path);
  if (!isYaml(path)) return false;
  // A file that is not UTF-8 is taken, so that it gets a diagnostic and is not passed over.
  const text = readFileSync(path, 'utf8');
  return MAPPING_KEY.test(text) || text.includes('\0') || /mapping\.ya?ml$/i.test(path);
}

/** The mappings under a folder, YAML first. Other YAML, such as buf.yaml, and plain protos are left alone. */
export function discoverMappings(folder: string, report: Report): string[] {
  const found = filesUnder(folder, report).filter(isMapping).sort();
  return [...found.filter((path) => !isProto(path)), ...found.filter(isProto)];
}
