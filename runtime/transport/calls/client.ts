import { nextTurn } from '#platform';
import type { Codec, Context, Frame } from '../../codec/codec.js';
import { toTransportError, TransportError } from '../../errors.js';
import { isObject } from '../../json-value.js';
import { claimedRevision, LAST_LEGACY_REVISION, openingRevision } from '../../mcp/era.js';
import {
  cancelledId,
  closedError,
  failureResponse,
  isRequest,
  isResponse,
  LISTEN,
  type Identity,
  type Message,
  type Request,
  type RequestId,
  type Side,
} from '../../mcp/message.js';
import { rejection } from '../failures.js';
import { BaseTransport, contextFor } from '../base.js';
import { InFlight } from '../in-flight.js';
import { withRequestId } from '../renamer.js';
import type { ClientOptions, SendOptions } from '../types.js';
import type { Ask, CallChannel, CallReceiver, OutgoingCall } from './types.js';

/** A call that this client has made. */
interface PendingCall {
  method: string;
  /** The id of the sender's request. A call that the channel makes in `review` is kept under that id too. */
  id: RequestId;
  request: Request;
  call: OutgoingCall;
  state: 'open' | 'answered' | 'cancelled';
  onAnswer(answer: Message): void;
}

/** A client's end of every wire with a call per request: encoding, correlation, cancellation and shutdown. */
export class CallsClient extends BaseTransport {
  readonly hasPerRequestStream: boolean | undefined;
  private readonly codec: Codec;
  private readonly options: ClientOptions;
  private readonly channel: CallChannel;
  private readonly inFlight = new InFlight<PendingCall>();
  private revision: string = LAST_LEGACY_REVISION;
  private closing: Promise<void> | undefined;

  constructor(codec: Codec, options: ClientOptions, connect: (receiver: CallReceiver) => CallChannel) {
    super();
    this.codec = codec;
    this.options = options;
    this.channel = connect({
      revision: () => this.revision,
      receive: (frame) => {
        const context = this.context('server', {});
        this.receive(frame.bytes, () => codec.fromFrame(frame, context), context);
      },
      report: (error) => this.report(error),
      lose: (error) => void (this.closing ?? this.shut(error)),
    });
    this.hasPerRequestStream = this.channel.isStateless;
  }

  setProtocolVersion = (revision: string): void => {
    this.revision = revision;
  };

  override async start(): Promise<void> {
    await this.channel.open?.();
    await super.start();
  }

  async send(message: Message, options?: SendOptions): Promise<void> {
    if (this.closing) throw closedError();
    const cancelled = this.inFlight.get(cancelledId(message));
    if (cancelled) this.cancel(cancelled);
    if (this.channel.isStateless && cancelledId(message) !== undefined) return;
    if (this.channel.isStateless && message.method === undefined)
      throw new TransportError('refused', 'a stateless wire carries no answers to the server', { path: '$' });
    const frame = this.encode(message);
    if (!frame) return;
    if (!isRequest(message)) return this.channel.post(frame, message, cancelled?.request);
    if (!options?.requestSignal?.aborted) await this.request(message, frame, options).admitted;
  }

  close(): Promise<void> {
    return this.closing ?? this.shut(undefined);
  }

  protected override regulate(): void {
    this.channel.setPaused(this.isFull);
  }

  protected override report(error: Error): void {
    if (!this.closing) super.report(error);
  }

  /** After a loss, what had arrived is still delivered. After `close`, it is not. */
  private shut(loss: TransportError | undefined): Promise<void> {
    for (const pending of this.inFlight.values()) {
      // The channel needs the answer to `initialize` to end the session that it opens.
      if (pending.method === 'initialize') continue;
      pending.state = 'cancelled';
      this.inFlight.take(pending.id);
    }
    this.closing = Promise.resolve(this.channel.close());
    if (loss) super.report(loss);
    this.isStarted = true;
    this.finish(!loss);
    return this.closing;
  }

  private context(from: Side, message: Message): Context {
    const context = contextFor(from, this.options);
    context.method = message.method as string | undefined;
    context.id = message.id as RequestId | undefined;
    context.revision =
      claimedRevision(message) ?? openingRevision(message.method, message.params) ?? this.revision;
    return context;
  }

  private encode(message: Message): Frame | undefined {
    return this.codec.toFrame(message, this.context('client', message));
  }

  private request(request: Request, frame: Frame, options: SendOptions | undefined): OutgoingCall {
    const { id, method } = request;
    const isCurrent = (): boolean => this.inFlight.get(id) === pending;
    const conclude = (answer: Message): void => {
      if (!isCurrent()) return;
      this.inFlight.take(id);
      this.revision = openingRevision(method, answer.result) ?? this.revision;
      this.deliver(withRequestId(answer, id, () => method === LISTEN));
    };
    // If the request is cancelled or fails meanwhile, this never resolves.
    const ask: Ask = (next) =>
      new Promise((resolve) => {
        if (isCurrent()) pending = this.call(id, next, this.encode(next)!, resolve);
      });
    const onAnswer = (answer: Message): void => {
      const better = this.channel.review?.(pending.request, answer, ask);
      if (better) better.then(conclude, (error: unknown) => this.fail(pending, error));
      else conclude(answer);
    };
    let pending = this.call(
      id,
      request,
      frame,
      onAnswer,
      this.hasPerRequestStream ? options?.onRequestStreamEnd : undefined,
    );
    options?.requestSignal?.addEventListener('abort', () => isCurrent() && this.cancel(pending), {
      once: true,
    });
    return pending.call;
  }

  private call(
    id: RequestId,
    request: Request,
    frame: Frame,
    onAnswer: (answer: Message) => void,
    onEnd?: () => void,
  ): PendingCall {
    const context = this.context('server', request);
    const read = (bytes: Uint8Array): Message => this.codec.fromFrame({ bytes, rpc: frame.rpc }, context);
    const parts = this.channel.gather?.(frame, read, context);
    const call = this.channel.call(frame, request, {
      isOver: () => pending.state !== 'open',
      receive: (bytes) => {
        if (pending.state !== 'cancelled')
          this.receive(bytes, () => parts?.add(bytes) ?? read(bytes), context, pending);
      },
      end: (outcome) => {
        if (pending.state !== 'open') return;
        try {
          if (outcome instanceof TransportError) throw outcome;
          const answer = outcome ? this.codec.fromFrame(outcome, context) : parts?.finish();
          if (!answer) throw new TransportError('connection', 'the call ended without an answer');
          this.answer(pending, answer);
        } catch (error) {
          this.fail(pending, error);
        }
        // It must not overtake the failure that `fail` has put off.
        if (onEnd) nextTurn(() => this.closing ?? onEnd());
      },
    });
    const { method } = request;
    // The params may be large, and only a channel that reviews answers needs them again.
    const kept = this.channel.review ? request : { id: request.id, method };
    const pending: PendingCall = { method, id, request: kept, call, state: 'open', onAnswer };
    this.inFlight.set(id, pending);
    return pending;
  }

  /** Takes a frame that came on the call `on`, or else on a stream that belongs to no call. */
  private receive(
    bytes: Uint8Array,
    decode: () => Message | Message[],
    context: Context,
    on?: PendingCall,
  ): void {
    try {
      const decoded = decode();
      for (const message of Array.isArray(decoded) ? decoded.filter(isObject) : [decoded])
        this.route(message, on);
    } catch (error) {
      this.reject(toTransportError(error, 'malformed'), this.codec.identify(bytes, bytes, context), on);
    }
  }

  private route(message: Message, on: PendingCall | undefined): void {
    const answered = isResponse(message) && this.awaiting(message.id, on);
    if (answered) return this.answer(answered, message);
    if (!on || isResponse(message)) return this.deliver(message);
    if (this.channel.isStateless && message.id !== undefined)
      throw new TransportError(
        'malformed',
        'the server sent a request, which a stateless wire cannot answer',
      );
    this.deliver(
      withRequestId(message, on.id, () => on.method === LISTEN),
      on.id,
    );
  }

  /** The call that awaits an answer with this id. An answer with none belongs to the call that it came on. */
  private awaiting(id: unknown, on: PendingCall | undefined): PendingCall | undefined {
    return on && (id ?? on.request.id) === on.request.id ? on : this.inFlight.get(id);
  }

  /** Fails a frame that does not decode, and tells whoever is waiting for it. */
  private reject(error: TransportError, { kind, id }: Identity, on: PendingCall | undefined): void {
    const { isStateless } = this.channel;
    // In a session, a stream may hold anything. On a stateless wire, what is no notification can only be the answer.
    const isAnswer = isStateless ? kind !== 'notification' : kind ? kind === 'response' : id !== undefined;
    const answered = isAnswer && (isStateless ? on : this.awaiting(id, on));
    if (answered && answered.state === 'open') return this.fail(answered, error);
    this.report(error);
    if (kind === 'request' && !isStateless) this.send(rejection(id, error)).catch(() => {});
  }

  private answer(pending: PendingCall, answer: Message): void {
    if (pending.state !== 'open') return;
    pending.state = 'answered';
    pending.onAnswer(answer);
  }

  private fail(pending: PendingCall, cause: unknown): void {
    if (this.inFlight.get(pending.id) !== pending) return;
    const error = toTransportError(cause, 'malformed');
    this.cancel(pending);
    this.report(error);
    const answer = (): void => this.deliver(failureResponse(pending.id, error));
    // A `send` that is waiting fails first, as it has the better error to give.
    if (pending.call.admitted) nextTurn(answer);
    else answer();
  }

  private cancel(pending: PendingCall): void {
    this.inFlight.take(pending.id);
    pending.state = 'cancelled';
    pending.call.cancel();
  }
}
