/** With this many sends waiting for a slow reader, their source is paused. */
const MOST_UNSENT = 32;

/** Pauses a source while too much of what it gave has not been taken. */
export class Valve {
  private unsent = 0;
  private check: NodeJS.Immediate | undefined;
  /** Set while the valve is shut. */
  private stall: NodeJS.Timeout | undefined;
  private readonly source: () => { pause(): void; resume(): void } | undefined;
  private readonly stallMs: number;
  private readonly onStall: () => void;

  /** A paused source cannot be seen to have gone, so `onStall` is called if nothing is taken for `stallMs`. */
  constructor(source: Valve['source'], stallMs: number, onStall: () => void) {
    this.source = source;
    this.stallMs = stallMs;
    this.onStall = onStall;
  }

  pass(sending: Promise<void>, onFailure: (error: unknown) => void): void {
    sending.then(this.taken, (error: unknown) => {
      this.taken();
      onFailure(error);
    });
    if (++this.unsent > MOST_UNSENT) return this.shut();
    // A send that is still waiting a turn later has met a full buffer, and its message may be a large one.
    this.check ??= setImmediate(() => {
      this.check = undefined;
      if (this.unsent > 0) this.shut();
    });
  }

  private readonly taken = (): void => {
    if (--this.unsent > 0 || !this.stall) return void this.stall?.refresh();
    clearTimeout(this.stall);
    this.stall = undefined;
    this.source()?.resume();
  };

  private shut(): void {
    this.stall ??= setTimeout(this.onStall, this.stallMs).unref();
    this.source()?.pause();
  }
}
