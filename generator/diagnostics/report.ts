import { DIAGNOSTICS, type Code, type Details, type Wording } from './catalogue.js';
import { Source, type Place } from './source.js';

export interface Location {
  file: string;
  line: number;
  column: number;
  length: number;
  /** The text of the line. */
  excerpt: string;
}

export type Diagnostic = {
  [C in Code]: Location & {
    code: C;
    severity: 'error' | 'warning';
    message: string;
    help: string;
    /** The other place, where two disagree. */
    related?: Location;
    details: Details<C>;
  };
}[Code];

function locate({ source, offset, length }: Place): Location {
  const { line, column } = source.locate(offset);
  const excerpt = source.lineText(line);
  const shown = Math.max(1, Math.min(length, excerpt.length - column + 1));
  return { file: source.displayPath, line, column, length: shown, excerpt };
}

/** Gathers the diagnostics of one run, each once. */
export class Report {
  private readonly found = new Map<string, Diagnostic>();
  private readonly tolerated: Code[];
  errorCount = 0;

  /** Errors with one of the codes `tolerated` count as warnings. */
  constructor(tolerated: Code[] = []) {
    this.tolerated = tolerated;
  }

  add<C extends Code>(code: C, place: Place, details: Details<C>, related?: Place): void {
    const { message, help, ...wording } = (DIAGNOSTICS[code] as (details: unknown) => Wording)(details);
    const severity = wording.severity ?? (this.tolerated.includes(code) ? 'warning' : 'error');
    if (severity === 'error') this.errorCount++;
    const diagnostic = {
      code,
      severity,
      message,
      help,
      ...locate(place),
      related: related && locate(related),
      details,
    };
    this.found.set(`${place.source.path}:${place.offset}:${message}`, diagnostic as Diagnostic);
  }

  /** Adds an `invalid-value`. */
  invalid(place: Place, problem: string, help: string): void {
    this.add('invalid-value', place, { problem, help });
  }

  /** Adds an `unreadable-file`. `problem` follows the file's path, as "is a folder" does. */
  unreadable(path: string, problem: string, help: string, namedAt?: Place): void {
    const source = new Source(path, '');
    this.add('unreadable-file', namedAt ?? source.at(), { reason: `${source.displayPath} ${problem}`, help });
  }

  /** In the order of their places. */
  get diagnostics(): Diagnostic[] {
    const byPlace = (a: Diagnostic, b: Diagnostic): number =>
      a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1;
    return [...this.found.values()].sort(byPlace);
  }
}
