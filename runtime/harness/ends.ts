import { describeError } from '../errors.js';
import type { Message, Side } from '../message.js';
import type { SendOptions } from '../transport/types.js';
import { within } from '../transport/within.js';
import { Violation } from './expect.js';
import type { AnyTransport, Connection, Subject } from './subject.js';
import { Tap } from './tap.js';

export interface Arrival {
  message: Message;
  via: AnyTransport;
}

/** Both ends of one connection, and everything that happens at them. */
export class Ends {
  readonly tap = new Tap();
  readonly inbox: Record<Side, Arrival[]> = { client: [], server: [] };
  readonly errors: Error[] = [];
  /** How often `onclose` was called. */
  readonly closes = new Map<AnyTransport, number>();
  readonly servers: AnyTransport[] = [];
  readonly timeoutMs: number;
  client!: AnyTransport;
  private connection: Connection | undefined;
  private wake: (() => void) | undefined;

  constructor(timeoutMs = 5000) {
    this.timeoutMs = timeoutMs;
  }

  async connect(subject: Subject, maxMessageBytes?: number): Promise<void> {
    const accept = (server: AnyTransport): void => {
      this.servers.push(this.watch(server, 'server'));
      server.start().catch((error: Error) => this.errors.push(error));
    };
    this.connection = await subject.connect({ accept, tap: this.tap, maxMessageBytes });
    if (this.connection.server) accept(this.connection.server);
    this.client = this.watch(this.connection.client, 'client');
    await this.finishes('start()', this.client.start());
  }

  /** Starts a send. Some transports finish one only when the answer comes, so it is not waited for here. */
  post(via: AnyTransport, message: Message, options?: SendOptions): Promise<Error | undefined> {
    const sent = (async () => via.send(message as never, options as never))().then(
      () => undefined,
      (error: unknown) => (error instanceof Error ? error : new Error(String(error))),
    );
    void sent.then((error) => error && this.note(() => this.errors.push(error)));
    return sent;
  }

  /** Waits until `find` gives something. */
  async until<T>(
    subject: string,
    failure: string,
    find: () => T | undefined | false,
    ms = this.timeoutMs,
  ): Promise<T> {
    const deadline = Date.now() + ms;
    for (let found = find(); ; found = find()) {
      if (found !== undefined && found !== false) return found;
      if (Date.now() >= deadline) {
        const last = this.errors.at(-1);
        throw new Violation(
          subject,
          failure + (last ? ` (the last error was: ${describeError(last).slice(0, 200)})` : ''),
        );
      }
      await within(deadline - Date.now(), new Promise<void>((resolve) => (this.wake = resolve)));
    }
  }

  async finishes(subject: string, promise: Promise<unknown>): Promise<void> {
    if (!(await within(this.timeoutMs, promise)))
      throw new Violation(subject, `it did not finish in ${this.timeoutMs} ms`);
    await promise.catch((error: unknown) => Promise.reject(new Violation(subject, describeError(error))));
  }

  async dispose(): Promise<void> {
    const quietly = (step: () => unknown): Promise<boolean> => within(1000, (async () => step())());
    await quietly(() => this.client?.close());
    await quietly(() =>
      Promise.all(this.servers.filter((server) => !this.closes.has(server)).map((server) => server.close())),
    );
    this.tap.sever();
    await quietly(() => this.connection?.close?.());
  }

  private note(change: () => unknown): void {
    change();
    this.wake?.();
  }

  private watch(transport: AnyTransport, side: Side): AnyTransport {
    transport.onmessage = (message: Message) =>
      this.note(() => this.inbox[side].push({ message, via: transport }));
    transport.onerror = (error: Error) => this.note(() => this.errors.push(error));
    transport.onclose = () =>
      this.note(() => this.closes.set(transport, (this.closes.get(transport) ?? 0) + 1));
    return transport;
  }
}
