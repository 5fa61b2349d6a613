import { RequestError, type Msg, type NatsConnection, type Subscription } from '@nats-io/transport-node';
import {
  MAX_MESSAGE_BYTES,
  tooLarge,
  TransportError,
  type Channel,
  type CommonOptions,
  type Receiver,
} from 'omcp-mapgen/runtime';

const Kind = { piece: 0, lastPiece: 1, ack: 2, ping: 3, close: 4 } as const;

const WINDOW_BYTES = 4 * 1024 * 1024;
const ACK_BYTES = 1024 * 1024;
const PING_MS = 500;

/** Whether a request failed because nobody subscribes to its subject. */
export function hasNoResponders(error: unknown): boolean {
  return error instanceof RequestError && error.isNoResponders();
}

/**
 * A connection between two inboxes. Core NATS limits a message's size, drops what a slow reader cannot take
 * and does not say when a peer is gone, so this adds pieces, a window and pings.
 */
export class Link implements Channel {
  receiver: Receiver | undefined;
  readonly inbox: string;
  private readonly nats: NatsConnection;
  private readonly subscription: Subscription;
  private readonly limit: number;
  private readonly release: () => void | Promise<void>;
  private peer = '';
  private pings: NodeJS.Timeout | undefined;
  private readonly outbox: { kind: number; bytes: Uint8Array; sent?: (error?: Error) => void }[] = [];
  private unacknowledged = 0;
  private pieces: Uint8Array[] = [];
  private size = 0;
  private consumed = 0;
  private isPaused = false;
  private isPeerGone = false;
  private onLost: (() => void) | undefined;

  constructor(
    nats: NatsConnection,
    inbox: string,
    options: CommonOptions,
    release: () => void | Promise<void>,
  ) {
    this.nats = nats;
    this.inbox = inbox;
    this.limit = options.maxMessageBytes ?? MAX_MESSAGE_BYTES;
    this.release = release;
    this.subscription = nats.subscribe(inbox, {
      callback: (error, message) => (error ? this.lose(error) : this.take(message)),
    });
  }

  start(peer: string): void {
    this.peer = peer;
    const check = (error: unknown): void => {
      if (hasNoResponders(error)) this.lose(new TransportError('connection', 'the peer is gone'));
    };
    this.pings = setInterval(
      () => this.nats.request(peer, Uint8Array.of(Kind.ping)).catch(check),
      PING_MS,
    ).unref();
  }

  send(frame: Uint8Array): Promise<void> | undefined {
    const step = this.nats.info!.max_payload - 1;
    for (let at = 0; at === 0 || at < frame.length; at += step) {
      this.outbox.push({
        kind: at + step < frame.length ? Kind.piece : Kind.lastPiece,
        bytes: frame.subarray(at, at + step),
      });
    }
    this.pump();
    const last = this.outbox.at(-1);
    return (
      last && new Promise((resolve, reject) => (last.sent = (error) => (error ? reject(error) : resolve())))
    );
  }

  async close(): Promise<void> {
    if (!this.isPeerGone && !this.nats.isClosed()) {
      await new Promise((sent) => {
        this.outbox.push({ kind: Kind.close, bytes: new Uint8Array(), sent });
        this.pump();
      });
      // A flush never settles if the broker goes away meanwhile.
      await new Promise<void>((done) => {
        this.onLost = done;
        this.nats.flush().then(done, done);
      });
    }
    this.lose();
    this.subscription.unsubscribe();
    await this.release();
  }

  pause(): void {
    this.isPaused = true;
  }

  resume(): void {
    this.isPaused = false;
    this.acknowledge();
  }

  private publish(kind: number, bytes: Uint8Array): void {
    if (!this.nats.isClosed()) this.nats.publish(this.peer, Buffer.concat([Uint8Array.of(kind), bytes]));
  }

  private pump(): void {
    while (this.outbox.length > 0 && this.unacknowledged < WINDOW_BYTES) {
      const { kind, bytes, sent } = this.outbox.shift()!;
      this.unacknowledged += bytes.length;
      this.publish(kind, bytes);
      sent?.();
    }
  }

  private acknowledge(): void {
    if (this.isPaused || this.consumed < ACK_BYTES) return;
    this.publish(Kind.ack, Buffer.from(String(this.consumed)));
    this.consumed = 0;
  }

  private take(message: Msg): void {
    const [kind, bytes] = [message.data[0], message.data.subarray(1)];
    if (kind === Kind.ping) message.respond();
    else if (kind === Kind.close) this.lose();
    else if (kind === Kind.ack) {
      this.unacknowledged -= Number(Buffer.from(bytes).toString()) || 0;
      this.pump();
    } else this.takePiece(bytes, kind === Kind.lastPiece);
  }

  private takePiece(bytes: Uint8Array, isLast: boolean): void {
    this.consumed += bytes.length;
    this.size += bytes.length;
    // Of a frame that is too large, the start is kept so that it can be answered.
    if (this.size <= this.limit || this.pieces.length === 0) this.pieces.push(bytes);
    this.acknowledge();
    if (!isLast) return;
    const { pieces, size } = this;
    [this.pieces, this.size] = [[], 0];
    if (size <= this.limit)
      return this.receiver?.receive(pieces.length === 1 ? bytes : Buffer.concat(pieces));
    this.receiver?.reject(tooLarge(size, this.limit), pieces[0], bytes);
  }

  /** Ends the connection without a word to the peer. */
  lose(error?: Error): void {
    this.isPeerGone = true;
    this.onLost?.();
    clearInterval(this.pings);
    for (const { sent } of this.outbox.splice(0))
      sent?.(new TransportError('connection', 'the connection closed before the message was sent'));
    this.receiver?.close(error);
  }
}
