import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import type { Report } from '../diagnostics/report.js';
import { Source, type Place } from '../diagnostics/source.js';

const PROBLEMS: Record<string, [reason: string, help: string]> = {
  ENOENT: ['does not exist', 'check the path'],
  EISDIR: ['is a folder', 'name a file'],
  EACCES: ['may not be read', 'check its permissions'],
  ERR_ENCODING_INVALID_ENCODED_DATA: ['is not UTF-8', 'save it as UTF-8'],
};

/** In each generated folder: the files that the build wrote there, and so may replace or remove. */
export const MANIFEST = '.omcp-mapgen.json';

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function isProto(path: string): boolean {
  return /\.proto$/i.test(path);
}

export function isDescriptorSet(path: string): boolean {
  return /\.(binpb|pb|bin|desc|protoset|fds)$/i.test(path);
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(join(folder, sep));
}

/** The folder of a file and, if a link leads to it, the folder where it really is. Its relative paths may be from either. */
export function homesOf(path: string): string[] {
  return [...new Set([dirname(path), dirname(existsSync(path) ? realpathSync(path) : path)])];
}

/** From the nearest to the root. */
export function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}

/** Reads the author's files, and remembers which were asked for, so that they can be watched. */
export class Files {
  readonly paths = new Set<string>();
  private readonly printed = new Map<string, Source>();
  private readonly report: Report;

  constructor(report: Report) {
    this.report = report;
  }

  /** Has `source` read in place of any file at its path. */
  provide(source: Source): void {
    this.printed.set(source.path, source);
  }

  exists(path: string): boolean {
    return this.printed.has(path) || existsSync(path);
  }

  /** In sorted order. Hidden folders, `node_modules` and the output of a build are left out. */
  under(folder: string): string[] {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (!entry.isDirectory()) return [path];
        return existsSync(join(path, MANIFEST)) ? [] : this.under(path);
      })
      .sort();
  }

  /** As much of a file as can be read, with no diagnostic: it may turn out not to be needed. */
  skim(path: string): Source {
    if (this.printed.has(path)) return this.printed.get(path)!;
    this.paths.add(path);
    try {
      return new Source(path, readFileSync(path, 'utf8'));
    } catch {
      return new Source(path, '');
    }
  }

  read(path: string, namedAt?: Place): Source | undefined {
    const toSource = (bytes: Buffer): Source => new Source(path, utf8.decode(bytes).replace(/\r\n?/g, '\n'));
    return this.printed.get(path) ?? this.readAs(toSource, path, namedAt);
  }

  readAs<T>(decode: (bytes: Buffer) => T, path: string, namedAt?: Place): T | undefined {
    this.paths.add(path);
    try {
      return decode(readFileSync(path));
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException;
      const [problem, help] = PROBLEMS[code] ?? [`cannot be read: ${message}`, 'check the path'];
      this.report.unreadable(path, problem, help, namedAt);
      return undefined;
    }
  }
}

/** A relative path as it is written in a file, whatever the system. */
export function portablePath(from: string, to: string): string {
  return relative(from, to).split(sep).join('/');
}
