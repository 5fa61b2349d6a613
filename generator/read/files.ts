import { readFileSync } from 'node:fs';
import { relative, sep } from 'node:path';
import type { Report } from '../diagnostics/report.js';
import { Source, type Place } from '../diagnostics/source.js';

const PROBLEMS: Record<string, [reason: string, help: string]> = {
  ENOENT: ['does not exist', 'check the path'],
  EISDIR: ['is a folder', 'name a file'],
  EACCES: ['may not be read', 'check its permissions'],
  ERR_ENCODING_INVALID_ENCODED_DATA: ['is not UTF-8', 'save it as UTF-8'],
};

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function isProto(path: string): boolean {
  return /\.proto$/i.test(path);
}

/** Reads the author's files, and remembers which were asked for, so that they can be watched. */
export class Files {
  readonly paths = new Set<string>();
  private readonly report: Report;

  constructor(report: Report) {
    this.report = report;
  }

  read(path: string, namedAt?: Place): Source | undefined {
    this.paths.add(path);
    try {
      const text = utf8.decode(readFileSync(path));
      return new Source(path, text.replace(/\r\n?/g, '\n'));
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException;
      const [problem, help] = PROBLEMS[code] ?? [`cannot be read: ${message}`, 'check the path'];
      const source = new Source(path, '');
      this.report.add('unreadable-file', namedAt ?? source.at(), {
        reason: `${source.displayPath} ${problem}`,
        help,
      });
      return undefined;
    }
  }
}

/** A relative path as it is written in a file, whatever the system. */
export function portablePath(from: string, to: string): string {
  return relative(from, to).split(sep).join('/');
}
