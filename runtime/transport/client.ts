import { toTransportError, TransportError } from '../errors.js';
import { ErrorCode, errorResponse, isResponse, type Message, type RequestId } from '../message.js';
import { within } from './base.js';
import { FramedTransport } from './framed.js';
import { adaptClient } from './lifecycle.js';
import type { Channel, ChannelDefinition, ClientOptions, Receiver, Transport, Wire } from './types.js';

export const CONNECT_TIMEOUT_MS = 10_000;
const DISCOVER_TIMEOUT_MS = 5000;

class FramedClient extends FramedTransport {
  private readonly open: (receiver: Receiver) => Promise<Channel>;
  private readonly options: ClientOptions;
  private opening: Promise<void> | undefined;
  private hasBeenAnswered = false;
  /** Requests that were answered in the server's place, and whose real answer would be a second one. */
  private readonly givenUp = new Set<unknown>();

  constructor(wire: Wire, options: ClientOptions, open: (receiver: Receiver) => Promise<Channel>) {
    super('client', wire, options);
    this.open = open;
    this.options = options;
  }

  override start(): Promise<void> {
    return (this.opening ??= this.connect());
  }

  override send(message: Message): Promise<void> {
    if (!this.channel && this.opening && !this.failure) return this.opening.then(() => this.send(message));
    const sent = super.send(message);
    if (message.method === 'server/discover' && !this.hasBeenAnswered) this.watchDiscovery();
    return sent;
  }

  protected override accept(message: Message): void {
    if (!this.hasBeenAnswered) this.hasBeenAnswered = isResponse(message);
    if (this.givenUp.size === 0 || message.method !== undefined || !this.givenUp.delete(message.id))
      super.accept(message);
  }

  private async connect(): Promise<void> {
    if (this.failure) throw this.failure;
    const ms = this.options.connectTimeoutMs ?? CONNECT_TIMEOUT_MS;
    const opened = (async () => this.open(this.receiver))();
    try {
      if (!(await within(ms, opened)))
        throw new TransportError('timeout', `no connection within ${ms} ms (connectTimeoutMs)`);
      this.channel = await opened;
      if (this.failure) throw this.failure;
    } catch (error) {
      opened.then((channel) => channel.close(true)).catch(() => {});
      throw (this.failure = toTransportError(error, 'connection', 'could not connect'));
    }
    await super.start();
  }

  /** Some 2025 servers ignore what they do not know. The SDK would wait for them, and then give up. */
  private watchDiscovery(): void {
    const [id, method] = [...this.conversation.inFlight.client].at(-1) ?? [];
    const giveUp = (): void => {
      if (
        this.hasBeenAnswered ||
        this.conversation.inFlight.client.get(id as RequestId) !== 'server/discover'
      )
        return;
      super.accept(errorResponse(id, ErrorCode.methodNotFound, 'the server does not answer server/discover'));
      this.givenUp.add(id);
    };
    if (method === 'server/discover')
      setTimeout(giveUp, this.options.discoverTimeoutMs ?? DISCOVER_TIMEOUT_MS).unref?.();
  }
}

export type ClientFactory<Target, Options> = (target: Target, options?: ClientOptions & Options) => Transport;

/** The `clientTransport` of a framed binding. */
export function framedClient<Options, Target>(
  wire: Wire,
  open: ChannelDefinition<Options, object, Target>['open'],
) {
  const clientTransport: ClientFactory<Target, Options> = (target, options = {} as ClientOptions & Options) =>
    adaptClient(
      new FramedClient(wire, options, (receiver) => open(target, receiver, options)),
      wire.lifecycle,
    );
  return clientTransport;
}
