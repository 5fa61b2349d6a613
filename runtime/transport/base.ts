import { nextTurn } from '#platform';
import type { Context } from '../codec/codec.js';
import { toTransportError } from '../errors.js';
import type { Message, RequestId, Side } from '../mcp/message.js';
import type { AuthInfo, CommonOptions, MessageExtra, SendOptions, Transport } from './types.js';

/** What a codec is told about the messages that `from` sends. Every member is set, so that all contexts have one shape for V8. */
export function contextFor(from: Side, options: CommonOptions): Context {
  const { maxMessageBytes, onLoss, verbatim } = options;
  const plainNumbers = !options.exactIntegers;
  return {
    from,
    method: undefined,
    id: undefined,
    revision: undefined,
    relatedId: undefined,
    onRelatedId: undefined,
    plainNumbers,
    maxMessageBytes,
    verbatim,
    onLoss,
  };
}

/**
 * How many messages are delivered in one turn of the event loop. The first answers then leave while the rest
 * are worked on, so that both ends are busy at once, and no connection starves the others.
 */
const BURST = 16;

/** With more messages than this read and not yet delivered, reading pauses. */
const MOST_WAITING = 256;

/** The receiving half that every transport shares: messages in order, held until wanted, and one `onclose` last. */
export abstract class BaseTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onerror?: Transport['onerror'];
  onclose?: Transport['onclose'];
  /** At a server's end: who the peer is, and what to call when the listener shuts down. */
  readonly authInfo: AuthInfo | undefined;
  onshutdown?: () => Promise<void>;
  /** Resolves when the connection is over, whoever ended it. */
  readonly ended: Promise<void>;
  protected isStarted = false;
  private isPaused = false;
  /** More has been read than has been delivered. */
  private isBehind = false;
  private readonly extra: MessageExtra | undefined;
  private markEnded!: () => void;
  private inbox: Message[] = [];
  private relatedIds: WeakMap<Message, RequestId> | undefined;
  private delivered = 0;
  private thisTurn = 0;
  private isFlushing = false;
  private notifiedThisTurn = false;
  private ending: 'no' | 'soon' | 'done' = 'no';

  constructor(authInfo?: AuthInfo) {
    this.authInfo = authInfo;
    this.extra = authInfo && { authInfo };
    this.ended = new Promise((resolve) => (this.markEnded = resolve));
  }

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

  /** Whether reading should wait. */
  protected get isFull(): boolean {
    return this.isPaused || this.isBehind;
  }

  /** Called when `isFull` may have changed. A subclass pauses or resumes its reading here. */
  protected regulate(): void {}

  protected deliver(message: Message, relatedId?: RequestId): void {
    if (this.ending !== 'no') return;
    if (relatedId !== undefined) (this.relatedIds ??= new WeakMap()).set(message, relatedId);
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
    if (now) this.inbox.length = this.delivered;
    this.flush();
    this.markEnded();
  }

  private flush(): void {
    if (this.isFlushing || !this.isStarted) return;
    this.isFlushing = true;
    while (this.delivered < this.inbox.length && !(this.isPaused && this.ending === 'no')) {
      const message = this.inbox[this.delivered]!;
      // The SDK handles a response at once and a notification later, and would lose progress that came just before.
      if (this.thisTurn === BURST || (message.method === undefined && this.notifiedThisTurn)) break;
      if (this.thisTurn++ === 0) nextTurn(this.newTurn);
      if (message.id === undefined) this.notifiedThisTurn = true;
      this.delivered++;
      try {
        const relatedRequestId = this.relatedIds?.get(message);
        this.onmessage?.(
          message,
          relatedRequestId === undefined ? this.extra : { ...this.extra, relatedRequestId },
        );
      } catch (error) {
        this.report(toTransportError(error, 'malformed', 'a message could not be handled'));
      }
    }
    this.isFlushing = false;
    if (2 * this.delivered >= this.inbox.length) {
      this.inbox = this.inbox.slice(this.delivered);
      this.delivered = 0;
    }
    const isBehind = this.inbox.length - this.delivered > MOST_WAITING;
    if (isBehind !== this.isBehind) {
      this.isBehind = isBehind;
      this.regulate();
    }
    if (this.ending !== 'soon' || this.inbox.length > 0) return;
    this.ending = 'done';
    this.onclose?.();
  }

  private readonly newTurn = (): void => {
    this.thisTurn = 0;
    this.notifiedThisTurn = false;
    this.flush();
  };
}
