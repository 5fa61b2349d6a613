import { cancelledId, LISTEN, type Message } from '../mcp/message.js';
import { within } from './within.js';

/**
 * The requests of one sender that have no answer yet, by id. Each layer that must remember something of a request
 * keeps it in one of these, as an `Entry`.
 */
export class InFlight<Entry extends { method: string } = { method: string }> extends Map<unknown, Entry> {
  private onSettled: (() => void) | undefined;
  private settled: Promise<void> | undefined;

  /** The request that a message from the other side answers. It stays in the table. */
  answeredBy(message: Message): Entry | undefined {
    return message.method === undefined ? this.get(message.id) : undefined;
  }

  /** Ends a request, and returns what was kept of it. */
  take(id: unknown): Entry | undefined {
    const entry = this.get(id);
    if (entry && this.delete(id) && this.onSettled && !this.awaitsAnswers()) this.stopWaiting();
    return entry;
  }

  /** Ends the request that a message from the other side answers. */
  takeAnswered(message: Message): Entry | undefined {
    return message.method === undefined ? this.take(message.id) : undefined;
  }

  /** Ends the request that a message from its own sender cancels. */
  takeCancelled(message: Message): Entry | undefined {
    return this.take(cancelledId(message));
  }

  /** Resolves when every request but the subscriptions has ended, or after `ms`. */
  async settle(ms: number): Promise<void> {
    if (!this.awaitsAnswers()) return;
    await within(ms, (this.settled ??= new Promise((resolve) => (this.onSettled = resolve))));
  }

  /** Lets `settle` resolve now, as when the connection is lost. */
  stopWaiting(): void {
    this.onSettled?.();
    this.onSettled = this.settled = undefined;
  }

  /** A subscription is answered only when it ends, so nobody waits for that. */
  private awaitsAnswers(): boolean {
    for (const { method } of this.values()) if (method !== LISTEN) return true;
    return false;
  }
}
