import { relative } from 'node:path';

export interface Place {
  source: Source;
  offset: number;
  length: number;
}

/** A file that the author wrote. */
export class Source {
  readonly path: string;
  readonly text: string;
  private lineStarts: number[] | undefined;

  constructor(path: string, text: string) {
    this.path = path;
    this.text = text;
  }

  get displayPath(): string {
    const near = relative(process.cwd(), this.path);
    return near.startsWith('..') || near === '' ? this.path : near;
  }

  at(offset = 0, length = 1): Place {
    return { source: this, offset, length };
  }

  lineText(line: number): string {
    return this.text.slice(this.starts()[line - 1] ?? this.text.length, this.starts()[line]).trimEnd();
  }

  locate(offset: number): { line: number; column: number } {
    const starts = this.starts();
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (starts[middle]! <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - starts[low]! + 1 };
  }

  private starts(): number[] {
    return (this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), (match) => match.index + 1)]);
  }
}
