import { IDENTIFY_BYTES } from '../../codec/json/encoding.js';
import { TransportError } from '../../errors.js';
import { tooLarge } from '../../limits.js';
import type { Receiver } from '../../transport/types.js';

export type Framing = 'lines' | 'length-prefix';

export type FrameSink = Pick<Receiver, 'receive' | 'reject'>;

/** Cuts a byte stream into frames, the same however it arrives. */
export interface Splitter {
  push(chunk: Buffer): void;
  /** The stream is over. A frame that was cut off is an error. */
  end(): void;
}

const EMPTY = Buffer.alloc(0);
const NEWLINE = 0x0a;
const PREFIX_BYTES = 4;

/** A frame that spans chunks. Past the limit, only its first and last bytes are kept, in which its id may be found. */
class Unfinished {
  size = 0;
  private buffer = EMPTY;
  private tail = EMPTY;
  private readonly limit: number;

  constructor(limit: number) {
    this.limit = limit;
  }

  add(piece: Buffer): void {
    const size = this.size + piece.length;
    if (size > this.limit) {
      const kept = this.buffer.subarray(0, this.size);
      const before = this.size > this.limit ? this.tail : kept;
      this.tail = Buffer.concat([before.subarray(-IDENTIFY_BYTES), piece.subarray(-IDENTIFY_BYTES)]).subarray(
        -IDENTIFY_BYTES,
      );
      this.buffer = Buffer.concat([kept, piece], Math.min(size, IDENTIFY_BYTES));
    } else {
      // Doubling keeps the time linear, and memory follows what has arrived and not what was declared.
      if (size > this.buffer.length) {
        const grown = Buffer.allocUnsafe(Math.min(this.limit, size * 2));
        this.buffer.copy(grown, 0, 0, this.size);
        this.buffer = grown;
      }
      piece.copy(this.buffer, this.size);
    }
    this.size = size;
  }

  take(): { bytes: Buffer; tail: Buffer } {
    const bytes = this.buffer.subarray(0, this.size);
    const taken = { bytes, tail: this.size > this.limit ? this.tail : bytes };
    this.size = 0;
    this.buffer = this.tail = EMPTY;
    return taken;
  }
}

function isBlank(line: Buffer): boolean {
  return line.every((byte) => byte === 0x20 || byte === 0x09 || byte === 0x0d);
}

export class LineSplitter implements Splitter {
  /** The number of the line last seen, blank ones included. */
  line = 0;
  private readonly partial: Unfinished;
  private readonly sink: FrameSink;
  private readonly limit: number;

  constructor(sink: FrameSink, limit: number) {
    this.sink = sink;
    this.limit = limit;
    // Room for a byte order mark and a carriage return, which are not part of the message.
    this.partial = new Unfinished(limit + 4);
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; start = end + 1, end = chunk.indexOf(NEWLINE, start)) {
      const piece = chunk.subarray(start, end);
      if (this.partial.size === 0) this.emit(piece, piece, piece.length);
      else this.complete(piece);
    }
    if (start < chunk.length) this.partial.add(chunk.subarray(start));
  }

  end(): void {
    const { bytes, tail } = this.partial.take();
    if (!isBlank(bytes))
      this.sink.reject(
        new TransportError('malformed', 'the stream ended in the middle of a line'),
        bytes,
        tail,
      );
  }

  private complete(piece: Buffer): void {
    this.partial.add(piece);
    const { size } = this.partial;
    const { bytes, tail } = this.partial.take();
    this.emit(bytes, tail, size);
  }

  private emit(line: Buffer, tail: Buffer, size: number): void {
    const start = ++this.line === 1 && line[0] === 0xef && line[1] === 0xbb && line[2] === 0xbf ? 3 : 0;
    const length = size - start - (tail[tail.length - 1] === 0x0d ? 1 : 0);
    if (length > this.limit)
      return this.sink.reject(tooLarge(length, this.limit), line.subarray(start), tail);
    const message = length === size ? line : line.subarray(start, start + length);
    if (message[0] === 0x7b || !isBlank(message)) this.sink.receive(message);
  }
}

/** How long the start of an oversized frame is waited for, to find its id, before it is refused without. */
const HEAD_MS = 250;

class PrefixSplitter implements Splitter {
  private readonly prefix = new Unfinished(PREFIX_BYTES);
  private readonly body: Unfinished;
  private readonly sink: FrameSink;
  private readonly limit: number;
  /** The length of the frame being read, once its prefix is whole. */
  private length: number | undefined;
  private missing = 0;
  private refusal: NodeJS.Timeout | undefined;

  constructor(sink: FrameSink, limit: number) {
    this.sink = sink;
    this.limit = limit;
    this.body = new Unfinished(Math.max(limit, IDENTIFY_BYTES));
  }

  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      if (this.length === undefined) at = this.readPrefix(chunk, at);
      if (this.length !== undefined) at = this.readBody(chunk, at, this.length);
    }
  }

  end(): void {
    if (this.length !== undefined && this.length > this.limit) return this.refuse();
    if (this.length === undefined && this.prefix.size === 0) return;
    this.sink.reject(
      new TransportError('malformed', 'the stream ended in the middle of a frame'),
      this.body.take().bytes,
      EMPTY,
    );
  }

  private readPrefix(chunk: Buffer, at: number): number {
    const end = Math.min(chunk.length, at + PREFIX_BYTES - this.prefix.size);
    const isWhole = end - at === PREFIX_BYTES;
    if (!isWhole) this.prefix.add(chunk.subarray(at, end));
    if (!isWhole && this.prefix.size < PREFIX_BYTES) return end;
    this.missing = this.length = isWhole ? chunk.readUInt32BE(at) : this.prefix.take().bytes.readUInt32BE();
    if (this.length > this.limit) this.refusal = setTimeout(() => this.refuse(), HEAD_MS).unref();
    return end;
  }

  private readBody(chunk: Buffer, at: number, length: number): number {
    const piece = chunk.subarray(at, at + this.missing);
    this.missing -= piece.length;
    if (length > this.limit) {
      if (this.refusal) this.body.add(piece.subarray(0, IDENTIFY_BYTES - this.body.size));
      if (this.missing === 0 || this.body.size === IDENTIFY_BYTES) this.refuse();
    } else if (piece.length === length) this.sink.receive(piece);
    else {
      this.body.add(piece);
      if (this.missing === 0) this.sink.receive(this.body.take().bytes);
    }
    if (this.missing === 0) this.length = undefined;
    return at + piece.length;
  }

  private refuse(): void {
    if (!this.refusal) return;
    clearTimeout(this.refusal);
    this.refusal = undefined;
    this.sink.reject(tooLarge(this.length, this.limit), this.body.take().bytes, EMPTY);
  }
}

export function createSplitter(framing: Framing, sink: FrameSink, limit: number): Splitter {
  return framing === 'lines' ? new LineSplitter(sink, limit) : new PrefixSplitter(sink, limit);
}

const LINE_END = Buffer.from([NEWLINE]);

/** The pieces that carry one frame. */
export function framePieces(framing: Framing, frame: Uint8Array): [Uint8Array, Uint8Array] {
  if (framing === 'lines') return [frame, LINE_END];
  const prefix = Buffer.allocUnsafe(PREFIX_BYTES);
  prefix.writeUInt32BE(frame.length);
  return [prefix, frame];
}
