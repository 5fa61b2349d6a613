import { nextTurn } from '#platform';
import type { Context } from '../codec/codec.js';
import { toTransportError } from '../errors.js';
import type { Message, Side } from '../message.js';
import type { CommonOptions, MessageExtra, SendOptions, Transport } from './types.js';

export function contextFor(from: Side, options: CommonOptions): Context {
  const { maxMessageBytes, onLoss, verbatim } = options;
  const plainNumbers = !options.exactIntegers;
  return {
    from,
    method: undefined,
    id: undefined,
    revision: undefined,
    plainNumbers,
    maxMessageBytes,
    verbatim,
    onLoss,
  };
}

/** Waits for `promise`, but no longer than `ms`. Tells whether it settled. */
export async function within(ms: number, promise: Promise<unknown> | void): Promise<boolean> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, ms, false)));
  const settled = (): boolean => true;
  const result = await Promise.race([Promise.resolve(promise).then(settled, settled), late]);
  clearTimeout(timer);
  return result;
}

/** The receiving half that every transport shares: messages in order, held until wanted, and one `onclose` last. */
export abstract class BaseTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onerror?: Transport['onerror'];
  onclose?: Transport['onclose'];
  protected extra: MessageExtra | undefined;
  protected isStarted = false;
  protected isPaused = false;
  private inbox: Message[] = [];
  private isFlushing = false;
  private notifiedThisTurn = false;
  private ending: 'no' | 'soon' | 'done' = 'no';

  abstract send(message: Message, options?: SendOptions): Promise<void>;
  abstract close(): Promise<void>;

  async start(): Promise<void> {
    this.isStarted = true;
    this.flush();
    this.regulate();
  }

  pause(): void {
    this.isPaused = true;
    this.regulate();
  }

  resume(): void {
    this.isPaused = false;
    this.flush();
    this.regulate();
  }

  /** Tells the source to stop or go on, after a change in whether messages are wanted. */
  protected regulate(): void {}

  protected deliver(message: Message): void {
    if (this.ending !== 'no') return;
    this.inbox.push(message);
    this.flush();
  }

  protected report(error: Error): void {
    this.onerror?.(error);
  }

  /** Calls `onclose`, once, after what was delivered before. With `now`, what is still waiting is dropped. */
  protected finish(now = false): void {
    if (this.ending === 'done') return;
    this.ending = 'soon';
    if (now) this.inbox = [];
    this.flush();
  }

  private flush(): void {
    if (this.isFlushing || !this.isStarted) return;
    this.isFlushing = true;
    let count = 0;
    for (let message; (message = this.inbox[count]) && !(this.isPaused && this.ending === 'no'); count++) {
      // The SDK handles a response at once and a notification later, and would lose progress that came just before.
      if (message.method === undefined && this.notifiedThisTurn) break;
      if (message.id === undefined && !this.notifiedThisTurn) this.holdAnswersForOneTurn();
      try {
        this.onmessage?.(message, this.extra);
      } catch (error) {
        this.report(toTransportError(error, 'malformed', 'a message could not be handled'));
      }
    }
    if (count >= this.inbox.length) this.inbox = [];
    else this.inbox.splice(0, count);
    this.isFlushing = false;
    if (this.ending !== 'soon' || this.inbox.length > 0) return;
    this.ending = 'done';
    this.onclose?.();
  }

  private holdAnswersForOneTurn(): void {
    this.notifiedThisTurn = true;
    nextTurn(() => {
      this.notifiedThisTurn = false;
      this.flush();
    });
  }
}
