import { fstatSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { LineSplitter } from '../../bindings/socket/framing.js';
import { isObject, type JsonObject } from '../../json-value.js';
import { parseJsonBytes } from '../../codec/json/text.js';
import { TransportError } from '../../errors.js';
import { MAX_MESSAGE_BYTES } from '../../limits.js';
import type { Side } from '../../mcp/message.js';

/** Base64 and escapes make a line longer than its message. */
const MAX_LINE_BYTES = 2 * MAX_MESSAGE_BYTES;
const PROGRESS_MS = 250;
const MOST_PROBLEMS_SHOWN = 100;
const NEWLINE = Buffer.from('\n');

export type Line = JsonObject & { from: Side };

export interface Finding {
  /** Absent for a problem of the whole input. */
  line?: number;
  message: string;
}

/** Reads JSON Lines in bounded memory, reports each bad line with its place, and shows progress on a terminal. */
export class LineReader {
  problems = 0;
  /** The problems that were shown. */
  readonly findings: Finding[] = [];
  private isShowingProgress = false;

  problem(name: string, message: string, line?: number): void {
    this.clearProgress();
    if (++this.problems <= MOST_PROBLEMS_SHOWN) {
      this.findings.push({ line, message });
      console.error(`${name}${line === undefined ? '' : `:${line}`}: ${message}`);
    } else if (this.problems === MOST_PROBLEMS_SHOWN + 1)
      console.error('more problems follow, and are only counted');
  }

  /** `flush` runs after each chunk, and holds the input back until it resolves. */
  async read(
    input: Readable & { fd?: number },
    name: string,
    handle: (line: Line) => void,
    flush?: () => Promise<void>,
  ): Promise<void> {
    const fail = (error: Error): void => this.problem(name, error.message, splitter.line);
    const receive = (bytes: Uint8Array): void => {
      try {
        const line = parseJsonBytes(bytes, undefined, 1);
        if (!isObject(line) || (line.from !== 'client' && line.from !== 'server')) {
          throw new TransportError('malformed', 'a line is an object whose "from" is "client" or "server"');
        }
        handle(line as Line);
      } catch (error) {
        if (!(error instanceof TransportError)) throw error;
        fail(error);
      }
    };
    const splitter: LineSplitter = new LineSplitter({ receive, reject: fail }, MAX_LINE_BYTES);
    let [bytes, shownAt] = [0, Date.now()];
    for await (const chunk of input as AsyncIterable<Buffer>) {
      if (bytes === 0 && /^(fffe|feff)/.test(chunk.toString('hex', 0, 2)))
        return this.problem(name, 'this is UTF-16: save it as UTF-8');
      splitter.push(chunk);
      await flush?.();
      bytes += chunk.length;
      if (!process.stderr.isTTY || Date.now() - shownAt < PROGRESS_MS) continue;
      const total = typeof input.fd === 'number' ? fstatSync(input.fd).size : 0;
      process.stderr.write(
        `\r\x1b[K${name}: ${splitter.line} lines, ${Math.round(bytes / 2 ** 20)} MiB${total >= bytes ? `, ${Math.floor((100 * bytes) / total)}%` : ''}`,
      );
      [shownAt, this.isShowingProgress] = [Date.now(), true];
    }
    splitter.push(NEWLINE);
    await flush?.();
    this.clearProgress();
  }

  private clearProgress(): void {
    if (this.isShowingProgress) process.stderr.write('\r\x1b[K');
    this.isShowingProgress = false;
  }
}
