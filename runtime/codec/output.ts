import { allocate, part } from '#platform';

const SLAB_BYTES = 32 * 1024;
const LEAST_ROOM = 2048;

/** The scratch buffer is kept between messages up to this size. */
const KEPT_BYTES = 4 * 1024 * 1024;

interface Memory {
  buf: Uint8Array;
  words: DataView;
}

export function wordsOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** A buffer for work in hand, which grows as needed and is used again. */
export class Scratch implements Memory {
  buf = allocate(0);
  words = wordsOf(this.buf);

  /** Makes it at least `size` long. What it held may be lost. */
  need(size: number): this {
    if (size > this.buf.length)
      this.words = wordsOf((this.buf = allocate(Math.max(2 * this.buf.length, size + SLAB_BYTES))));
    return this;
  }

  /** Between messages, lets go of what a large one has made it grow to. */
  trim(): void {
    if (this.buf.length > KEPT_BYTES) this.words = wordsOf((this.buf = allocate(0)));
  }
}

/**
 * Where frames are put together. Small ones follow each other in a slab, as Node's own small buffers do, and
 * are never copied. One that outgrows the slab moves to the scratch buffer, with its offsets unchanged.
 */
export class Output implements Memory {
  buf!: Uint8Array;
  words!: DataView;
  pos = 0;
  private start = 0;
  private memory!: ArrayBuffer;
  private slab!: Memory;
  private readonly scratch = new Scratch();

  constructor() {
    this.newSlab();
  }

  /** Makes room for `count` more bytes. */
  reserve(count: number): Uint8Array {
    if (this.pos + count > this.buf.length) this.outgrow(this.pos + count);
    return this.buf;
  }

  /** Hands over what was written, and starts anew. */
  take(): Uint8Array {
    const { start, pos } = this;
    const isInSlab = this.buf === this.slab.buf;
    const bytes = isInSlab ? part(this.memory, start, pos - start) : this.copyOut();
    this.pos = this.start = isInSlab ? (pos + 7) & ~7 : start;
    if (this.pos + LEAST_ROOM > SLAB_BYTES) this.newSlab();
    return bytes;
  }

  private copyOut(): Uint8Array {
    const bytes = allocate(this.pos - this.start);
    bytes.set(this.buf.subarray(this.start, this.pos));
    this.use(this.slab);
    this.scratch.trim();
    return bytes;
  }

  private outgrow(size: number): void {
    const written = this.buf.subarray(this.start, this.pos);
    this.use(this.scratch.need(size));
    this.buf.set(written, this.start);
  }

  private newSlab(): void {
    this.memory = new ArrayBuffer(SLAB_BYTES);
    this.use((this.slab = { buf: part(this.memory, 0, SLAB_BYTES), words: new DataView(this.memory) }));
    this.pos = this.start = 0;
  }

  private use({ buf, words }: Memory): void {
    this.buf = buf;
    this.words = words;
  }
}
