import { setTimeout } from 'node:timers/promises';
import { describeError } from '../errors.js';
import type { Message, Side } from '../mcp/message.js';
import type { SendOptions } from '../transport/types.js';
import { within } from '../transport/within.js';
import { Timeout, Violation } from './expect.js';
import type { AnyTransport, Connection, Subject } from './subject.js';
import { Tap } from './tap.js';

export interface Arrival {
  message: Message;
  via: AnyTransport;
}

/** Time is counted in slices of at most this, so that a process which was kept from running loses little of it. */
const SLICE_MS = 100;

/** Both ends of one connection, and everything that happens at them. */
export class Ends {
  readonly tap = new Tap();
  readonly inbox: Record<Side, Arrival[]> = { client: [], server: [] };
  /** What `onerror` was given, and why sends failed. */
  readonly errors: Error[] = [];
  /** Only what `onerror` was given. */
  readonly reported: Record<Side, Error[]> = { client: [], server: [] };
  /** How often `onclose` was called. */
  readonly closes = new Map<AnyTransport, number>();
  readonly servers: AnyTransport[] = [];
  timeoutMs: number;
  client!: AnyTransport;
  /** How many messages have arrived, and how many sends have neither resolved nor failed. */
  arrivals = 0;
  unfinishedSends = 0;
  /** The first callback that broke the contract. */
  misconduct: Violation | undefined;
  /** Called inside `onmessage`, which returns what this returns. */
  onArrival: ((side: Side, arrival: Arrival) => unknown) | undefined;
  /** Called inside `onclose`. */
  onClosing: ((transport: AnyTransport) => void) | undefined;
  /** Takes the server ends that are handed over from now on, where two connections may share a listener's address. */
  heir: Ends | undefined;
  /** How long a server's end is left without callbacks and unstarted. */
  serverDelayMs = 0;
  /** It has its callbacks during that delay. */
  watchesServerEarly = false;
  private isDisposed = false;
  private connection: Connection | undefined;
  private readonly latestWatch = new WeakMap<AnyTransport, object>();
  private wake: (() => void) | undefined;

  constructor(timeoutMs = 5000) {
    this.timeoutMs = timeoutMs;
  }

  async connect(subject: Subject, maxMessageBytes?: number): Promise<void> {
    await this.prepare(subject, maxMessageBytes);
    await this.startClient();
  }

  /** Makes the connection, and leaves its client unstarted. */
  async prepare(subject: Subject, maxMessageBytes?: number): Promise<void> {
    const accept = (server: AnyTransport): void => void (this.heir ?? this).adopt(server);
    const connecting = (async () => subject.connect({ accept, tap: this.tap, maxMessageBytes }))();
    await this.settles('`connect`', connecting);
    this.connection = await connecting;
    this.client = this.connection.client;
    if (this.connection.server) accept(this.connection.server);
  }

  startClient(): Promise<void> {
    return this.finishes('start()', this.watch(this.client, 'client').start());
  }

  /** Starts a send. Some transports finish one only when the answer comes, so it is not waited for here. */
  async post(via: AnyTransport, message: Message, options?: SendOptions): Promise<Error | undefined> {
    this.unfinishedSends++;
    let sent: Promise<void> | undefined;
    try {
      await (sent = via.send(message as never, options as never));
      return undefined;
    } catch (thrown) {
      if (!sent && this.closes.has(via))
        this.misconduct ??= new Violation(
          'send() after onclose',
          'it threw, where its promise should reject',
        );
      const error = thrown instanceof Error ? thrown : new Error(String(thrown));
      this.errors.push(error);
      return error;
    } finally {
      this.unfinishedSends--;
      this.wake?.();
    }
  }

  /** Waits until `find` gives something. */
  async until<T>(
    subject: string,
    failure: string,
    find: () => T | undefined | false,
    ms = this.timeoutMs,
  ): Promise<T> {
    for (let waited = 0; ;) {
      const found = find();
      if (found !== undefined && found !== false) return found;
      if (waited >= ms) {
        const last = this.errors.at(-1);
        throw new Timeout(
          subject,
          failure + (last ? ` (the last error was: ${describeError(last).slice(0, 200)})` : ''),
        );
      }
      const start = performance.now();
      await within(SLICE_MS, new Promise<void>((resolve) => (this.wake = resolve)));
      waited += Math.min(SLICE_MS, performance.now() - start);
    }
  }

  /** Waits for `onclose` at each end of one side, or at just those given. */
  async untilClosed(cause: string, side: Side, only?: AnyTransport[]): Promise<void> {
    const ends = only ?? (side === 'client' ? [this.client] : this.servers);
    const isClosed = (end: AnyTransport): boolean => this.closes.has(end);
    await this.until(cause, `the ${side}'s onclose was not called`, () => ends.every(isClosed));
  }

  /** Waits until a promise has resolved or failed. */
  async settles(subject: string, promise: Promise<unknown>): Promise<void> {
    let isSettled = false;
    const settle = (): void => this.note(() => (isSettled = true));
    Promise.resolve(promise).then(settle, settle);
    await this.until(subject, `it did not finish in ${this.timeoutMs} ms`, () => isSettled);
  }

  async finishes(subject: string, promise: Promise<unknown>): Promise<void> {
    await this.settles(subject, promise);
    await Promise.resolve(promise).catch((error: unknown) =>
      Promise.reject(new Violation(subject, describeError(error))),
    );
  }

  async dispose(): Promise<void> {
    this.isDisposed = true;
    const quietly = (step: () => unknown): Promise<boolean> => within(1000, (async () => step())());
    const open = (): AnyTransport[] => this.servers.filter((server) => !this.closes.has(server));
    await quietly(() => Promise.all([this.client?.close(), ...open().map((server) => server.close())]));
    this.tap.sever();
    await quietly(() => this.connection?.close?.());
  }

  /** Gives an end new callbacks. It must not call those that it had before. */
  watch(transport: AnyTransport, side: Side): AnyTransport {
    const watch = {};
    const blame = (callback: string, detail: string): void =>
      void (this.isDisposed || (this.misconduct ??= new Violation(`the ${side}'s ${callback}`, detail)));
    const called = (callback: string, change: () => unknown): void => {
      if (this.latestWatch.get(transport) !== watch)
        blame(callback, 'it was called after it had been replaced');
      this.note(change);
    };
    this.latestWatch.set(transport, watch);
    transport.onmessage = (message: Message) => {
      const arrival = { message, via: transport };
      if (this.closes.has(transport)) blame('onmessage', 'it was called after onclose');
      this.arrivals++;
      called('onmessage', () => this.inbox[side].push(arrival));
      return this.onArrival?.(side, arrival);
    };
    transport.onerror = (error: Error) => {
      if (typeof error?.message !== 'string') blame('onerror', 'it was given something other than an Error');
      this.reported[side].push(error);
      called('onerror', () => this.errors.push(error));
    };
    transport.onclose = () => {
      if (this.closes.has(transport)) blame('onclose', 'it was called more than once');
      called('onclose', () => this.closes.set(transport, (this.closes.get(transport) ?? 0) + 1));
      if (this.closes.get(transport) === 1) this.onClosing?.(transport);
    };
    return transport;
  }

  private async adopt(server: AnyTransport): Promise<void> {
    this.note(() => this.servers.push(server));
    if (this.watchesServerEarly) this.watch(server, 'server');
    if (this.serverDelayMs > 0) await setTimeout(this.serverDelayMs);
    try {
      await this.watch(server, 'server').start();
    } catch (error) {
      this.errors.push(error as Error);
    }
  }

  private note(change: () => unknown): void {
    change();
    this.wake?.();
  }
}
