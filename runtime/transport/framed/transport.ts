import { nextTurn } from '#platform';
import type { Codec, Context } from '../../codec/codec.js';
import { toTransportError, TransportError } from '../../errors.js';
import { DRAIN_MS } from '../../limits.js';
import {
  cancelledId,
  closedError,
  ErrorCode,
  failureResponse,
  identityOf,
  isId,
  isRequest,
  isResponse,
  LISTEN,
  otherSide,
  type Identity,
  type Message,
  type RequestId,
  type Side,
} from '../../mcp/message.js';
import { frameOfFailure, isRounded, rejection, roundedIdError, shutdownAnswer } from '../failures.js';
import { BaseTransport, contextFor } from '../base.js';
import { Conversation } from '../conversation.js';
import type { AuthInfo, Channel, CommonOptions, Receiver, SendOptions, Wire } from '../types.js';
import { within } from '../within.js';
import { Numbering } from './numbering.js';

/** With this much unsent, a server takes no more requests from a client that is not reading. */
const BACKLOG_PAUSE_BYTES = 16 * 1024 * 1024;

/** With this much unsent, notifications are refused: nothing else holds back a sender that does not wait. */
const BACKLOG_LIMIT_BYTES = 64 * 1024 * 1024;

/** Stands for the id of a request that is over, and equals no real one. */
const ENDED_REQUEST = 'omcp-mapgen:ended';

/** MCP over a channel of frames: encoding, correlation, backpressure and shutdown for every framed binding. */
export abstract class FramedTransport extends BaseTransport {
  protected channel: Channel | undefined;
  protected readonly conversation = new Conversation();
  /** Set once nothing more can be sent. */
  protected failure: TransportError | undefined;
  /** Set while the last answers go out. */
  private isDraining = false;
  private peerHasEnded = false;
  private backlog = 0;
  private isReading = true;
  private closing: Promise<void> | undefined;
  private readonly side: Side;
  private readonly peer: Side;
  private readonly codec: Codec;
  private readonly numbering: Numbering | undefined;
  private readonly sending: Context;
  private readonly receiving: Context;
  /** The id of the request that the frame being read says it is about, on a wire with a field for that. */
  private relatedId: RequestId | undefined;
  /** Whether the frame being read is a batch of which the codec has refused an item, so that it may be left empty. */
  private hasRefusedItem = false;

  constructor(side: Side, wire: Wire, options: CommonOptions, authInfo?: AuthInfo) {
    super(authInfo);
    this.side = side;
    this.peer = otherSide(side);
    this.codec = wire.codec;
    this.numbering = wire.numbersIds ? new Numbering() : undefined;
    this.sending = contextFor(side, options);
    this.receiving = contextFor(this.peer, options);
    this.receiving.onRelatedId = (id) => (this.relatedId = id);
    this.receiving.methodAnswered = (message) => this.conversation.answered(message, this.peer);
    this.receiving.onRefusedItem = (item, error) => {
      this.hasRefusedItem = true;
      this.fail(error, identityOf(item));
    };
  }

  readonly receiver: Receiver = {
    receive: (frame) => this.receive(frame),
    reject: (error, head, tail) => this.reject(toTransportError(error, 'malformed'), head, tail),
    end: (graceMs) => void this.endOfInput(graceMs),
    close: (error) => this.lose(error && toTransportError(error, 'connection', 'the connection was lost')),
  };

  setProtocolVersion = (revision: string): void => {
    this.conversation.revision = revision;
  };

  async send(original: Message, options?: SendOptions): Promise<void> {
    if (this.failure) throw this.failure;
    if (!this.channel) throw new TransportError('closed', 'the transport has not been started');
    if (this.peerHasEnded && isRequest(original))
      throw new TransportError('closed', 'the peer can no longer answer');
    if (this.backlog > BACKLOG_LIMIT_BYTES && original.id === undefined) {
      throw new TransportError(
        'overloaded',
        `over ${BACKLOG_LIMIT_BYTES} bytes are waiting for the peer to read them`,
      );
    }
    const message =
      this.numbering && !this.endsSubscription(original) ? this.numbering.outbound(original) : original;
    if (!message) return;
    this.sending.method = this.conversation.answered(message, this.side);
    this.sending.revision = this.conversation.revision;
    this.sending.relatedId = options?.relatedRequestId;
    let bytes: Uint8Array | undefined;
    try {
      bytes = this.codec.toFrame(message, this.sending)?.bytes;
    } catch (error) {
      // The peer is waiting for this answer, so it gets the reason instead.
      if (isResponse(message) && isId(message.id))
        this.sendFailure(failureResponse(message.id, error as TransportError));
      else this.numbering?.forget(message.id);
      throw error;
    }
    this.conversation.observe(message, this.side);
    const pending = bytes && this.write(bytes);
    if (pending) await pending;
  }

  close(): Promise<void> {
    return this.shut(undefined);
  }

  protected shut(reason: TransportError | undefined): Promise<void> {
    if (this.closing) return this.closing;
    this.failure ??= reason ?? closedError();
    this.closing = this.release(reason);
    this.isStarted = true;
    this.finish(true);
    return this.closing;
  }

  /** Turns new requests away, and waits until those in flight are answered. */
  async settle(ms: number): Promise<void> {
    this.isDraining = true;
    if (!this.failure) await this.conversation.inFlight[this.peer].settle(ms);
  }

  protected override regulate(): void {
    const isSwamped = this.side === 'server' && this.backlog > BACKLOG_PAUSE_BYTES;
    const wanted = this.failure !== undefined || (this.isStarted && !this.isFull && !isSwamped);
    if (wanted === this.isReading || !this.channel) return;
    this.isReading = wanted;
    if (wanted) this.channel.resume?.();
    else this.channel.pause?.();
  }

  protected accept(message: Message, relatedId?: RequestId): void {
    this.conversation.observe(message, this.peer);
    const restored = this.numbering ? this.numbering.inbound(message) : message;
    if (restored) this.deliver(restored, relatedId);
  }

  /** Our request that the frame just read is about, by its original id. A `string` field gives the id 7 as "7", so both are tried. */
  private relatedRequest(): RequestId | undefined {
    const { relatedId } = this;
    if (relatedId === undefined) return undefined;
    const inFlight = this.conversation.inFlight[this.side];
    const id = [relatedId, Number(relatedId)].find((each) => inFlight.has(each));
    return id === undefined ? ENDED_REQUEST : (this.numbering?.original(id) ?? id);
  }

  /** A server ends a subscription by cancelling the client's request, so that id is not ours to rename. */
  private endsSubscription(message: Message): boolean {
    return this.conversation.inFlight[this.peer].get(cancelledId(message))?.method === LISTEN;
  }

  private write(bytes: Uint8Array): Promise<void> | undefined {
    const failed = (error: unknown): TransportError =>
      toTransportError(error, 'connection', 'the message was not sent');
    let pending: void | Promise<void>;
    try {
      pending = this.channel!.send(bytes);
    } catch (error) {
      pending = Promise.reject(error);
    }
    if (!pending) return undefined;
    this.backlog += bytes.length;
    this.regulate();
    return pending
      .catch((error: unknown) => Promise.reject(failed(error)))
      .finally(() => {
        this.backlog -= bytes.length;
        this.regulate();
      });
  }

  private sendFailure(response: Message): void {
    const frame = frameOfFailure(this.codec, response, this.sending);
    this.conversation.observe(response, this.side);
    if (frame && !this.failure) this.write(frame.bytes)?.catch((error: Error) => this.report(error));
    // On a wire with no place for an error, only the end of the connection can fail the request.
    else if (response.id !== undefined)
      this.lose(new TransportError('refused', 'a request failed, and the wire cannot carry an error'));
  }

  private receive(bytes: Uint8Array): void {
    if (this.failure) return;
    let decoded: Message | Message[];
    try {
      this.receiving.revision = this.conversation.revision;
      this.relatedId = undefined;
      this.hasRefusedItem = false;
      decoded = this.codec.decode(bytes, this.receiving);
    } catch (error) {
      return this.reject(error as TransportError, bytes, bytes);
    }
    if (!Array.isArray(decoded)) return this.admit(decoded, bytes);
    // A batch, as 2025-03-26 allows. Its answers go out one by one.
    if (decoded.length === 0 && !this.hasRefusedItem)
      this.reject(new TransportError('malformed', 'the batch is empty'));
    for (const item of decoded) {
      if (typeof item === 'object' && item !== null && !Array.isArray(item)) this.admit(item, bytes);
      else this.reject(new TransportError('malformed', 'a message is a JSON object'));
    }
  }

  private admit(message: Message, bytes: Uint8Array): void {
    if (isRequest(message) && this.receiving.plainNumbers && isRounded(message.id)) {
      this.reject(roundedIdError(), bytes, bytes);
    } else if (isRequest(message) && this.isDraining) {
      this.sendFailure(shutdownAnswer(message.id));
    } else this.accept(message, this.relatedRequest());
  }

  private reject(error: TransportError, head: Uint8Array = new Uint8Array(), tail = head): void {
    this.fail(error, this.codec.identify(head, tail, this.receiving));
  }

  /** Fails one message, and tells whoever is waiting for it. */
  private fail(error: TransportError, { kind, id }: Identity): void {
    this.report(error);
    const isOurs = id !== undefined && this.conversation.inFlight[this.side].has(id);
    // If the frame does not show its kind, one from a client is most likely a request, and one from a server an answer.
    const role = kind ?? (this.side === 'client' ? 'response' : 'request');
    if (role === 'response' && isOurs) this.accept(failureResponse(id, error));
    // A client does not answer a frame without an id. The server might answer that answer, and so on for ever.
    else if (role === 'request' && (id !== undefined || this.side === 'server'))
      this.sendFailure(rejection(id, error));
  }

  private failInFlight(error: TransportError): void {
    for (const id of [...this.conversation.inFlight[this.side].keys()] as RequestId[]) {
      this.accept(failureResponse(id, error, ErrorCode.connectionClosed));
    }
  }

  /** Why nothing more can be sent, once the peer has closed in good order. */
  protected closedByPeer(): TransportError {
    return new TransportError('closed', 'the peer closed the connection');
  }

  private async endOfInput(graceMs = DRAIN_MS): Promise<void> {
    if (this.peerHasEnded || this.failure) return;
    if (this.side === 'client') return this.lose(undefined);
    this.peerHasEnded = true;
    this.failInFlight(this.closedByPeer());
    await this.settle(graceMs);
    this.lose(undefined);
  }

  private lose(error: TransportError | undefined): void {
    if (this.failure) return;
    const failure = (this.failure = error ?? this.closedByPeer());
    this.closing ??= this.release();
    // A `send` that is waiting fails first, as it has the better error to give.
    nextTurn(() => {
      if (error) this.report(error);
      this.failInFlight(failure);
      this.finish();
    });
  }

  private async release(reason?: TransportError): Promise<void> {
    this.conversation.inFlight[this.peer].stopWaiting();
    this.regulate();
    try {
      await within(DRAIN_MS, this.channel?.close(this.conversation.inFlight[this.side].size > 0, reason));
    } catch (error) {
      this.report(toTransportError(error, 'connection', 'the channel did not close'));
    }
  }
}
