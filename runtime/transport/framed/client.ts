import { toTransportError, TransportError } from '../../errors.js';
import { LONGEST_TIMER_MS } from '../../limits.js';
import {
  ErrorCode,
  errorResponse,
  failureKind,
  isResponse,
  memberAt,
  type Message,
  type RequestId,
} from '../../mcp/message.js';
import { clientWith, CONNECT_TIMEOUT_MS, connectTimeout, type ClientFactory } from '../client.js';
import { FramedTransport } from './transport.js';
import type { Channel, ChannelDefinition, ClientOptions, Receiver, SendOptions, Wire } from '../types.js';
import { within } from '../within.js';

const DISCOVER_TIMEOUT_MS = 5000;

/** A child that answers nothing at all may still be starting, as under a cold `npx`. It gets this many more timeouts. */
const STARTING_PERIODS = 5;

/** The id of the ping that asks a silent child whether it has started. */
const PROBE_ID = 'omcp-mapgen:started';

/** The answer to that ping may overtake the one to `server/discover`, which gets this much longer. */
const OVERTAKEN_MS = 250;

function later(task: () => void, ms: number): void {
  setTimeout(task, Math.min(ms, LONGEST_TIMER_MS)).unref?.();
}

/** The client's end of one connection. */
class FramedClient extends FramedTransport {
  private readonly open: (receiver: Receiver) => Promise<Channel>;
  private readonly options: ClientOptions;
  private opening: Promise<void> | undefined;
  private hasBeenAnswered = false;
  /** Requests that were answered in the server's place, and whose real answer would be a second one. */
  private readonly givenUp = new Set<unknown>();
  private lastError: unknown;
  private giveUp = (): void => {};

  constructor(wire: Wire, options: ClientOptions, open: (receiver: Receiver) => Promise<Channel>) {
    super('client', wire, options);
    this.open = open;
    this.options = options;
  }

  override start(): Promise<void> {
    return (this.opening ??= this.connect());
  }

  override send(message: Message, options?: SendOptions): Promise<void> {
    if (!this.channel && this.opening && !this.failure)
      return this.opening.then(() => this.send(message, options));
    const sent = super.send(message, options);
    if (message.method === 'server/discover' && !this.hasBeenAnswered) this.watchDiscovery(message);
    return sent;
  }

  protected override accept(message: Message, relatedId?: RequestId): void {
    if (!this.hasBeenAnswered) this.hasBeenAnswered = isResponse(message);
    this.lastError = message.error;
    if (this.givenUp.size === 0 || message.method !== undefined || !this.givenUp.delete(message.id))
      super.accept(message, relatedId);
  }

  /** A proxy that closes gives the reason in its last answer. The SDK hides an error for `server/discover`, so the reason is repeated here. */
  protected override closedByPeer(): TransportError {
    const closed = super.closedByPeer();
    if (failureKind(this.lastError) === undefined) return closed;
    return new TransportError('closed', `${closed.message}: ${String(memberAt(this.lastError, 'message'))}`);
  }

  protected override deliver(message: Message, relatedId?: RequestId): void {
    if (message.id === PROBE_ID && message.method === undefined) later(this.giveUp, OVERTAKEN_MS);
    else super.deliver(message, relatedId);
  }

  private async connect(): Promise<void> {
    if (this.failure) throw this.failure;
    const ms = this.options.connectTimeoutMs ?? CONNECT_TIMEOUT_MS;
    const opened = (async () => this.open(this.receiver))();
    try {
      if (!(await within(ms, opened))) throw connectTimeout(ms);
      this.channel = await opened;
      if (this.failure) throw this.failure;
    } catch (error) {
      opened.then((channel) => channel.close(true)).catch(() => {});
      throw (this.failure = toTransportError(error, 'connection', 'could not connect'));
    }
    await super.start();
  }

  /** Some 2025 servers never answer `server/discover`. This answers for them, so that the SDK falls back to `initialize`. */
  private watchDiscovery({ params }: Message): void {
    const inFlight = this.conversation.inFlight.client;
    const [id, request] = [...inFlight].at(-1) ?? [];
    if (request?.method !== 'server/discover') return;
    const isSilent = (): boolean => inFlight.get(id) === request;
    const ms = this.options.discoverTimeoutMs ?? DISCOVER_TIMEOUT_MS;
    this.giveUp = (): void => {
      if (!isSilent()) return;
      super.accept(
        errorResponse(
          id as RequestId,
          ErrorCode.methodNotFound,
          'the server does not answer server/discover',
        ),
      );
      this.givenUp.add(id);
    };
    const judge = (): void => {
      if (this.hasBeenAnswered || !isSilent()) return;
      if (!this.channel?.mayBeStarting) return this.giveUp();
      // A child that has started answers a ping. The ping has the same `_meta`, or a server of both eras would settle on 2025.
      super.send({ jsonrpc: '2.0', id: PROBE_ID, method: 'ping', params }).catch(() => {});
      later(this.giveUp, STARTING_PERIODS * ms);
    };
    later(judge, ms);
  }
}

/** The `clientTransport` of a framed binding. */
export function framedClient<Options, Target>(
  wire: Wire,
  open: ChannelDefinition<Options, object, Target>['open'],
): ClientFactory<Target, Options> {
  return clientWith(
    wire,
    (target, options) => new FramedClient(wire, options, (receiver) => open(target, receiver, options)),
  );
}
