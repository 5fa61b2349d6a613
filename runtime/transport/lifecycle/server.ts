import type { LifecycleFacts } from '../../../generator/ir/lifecycle.js';
import type { Message } from '../../mcp/message.js';
import { Adapter } from '../adapter.js';
import { InFlight } from '../in-flight.js';
import { hideCapabilities } from './capabilities.js';
import { Handshaker } from './handshaker.js';
import type { SendOptions, ServerTransport } from '../types.js';

/** Gives a server the handshake and the pongs that the wire lacks, and hides the capabilities that it cannot carry. */
class ServerAdapter extends Adapter {
  private readonly facts: LifecycleFacts;
  private handshaker: Handshaker | undefined;
  /** Only `initialize` and `server/discover`, whose answers have capabilities to hide. */
  private readonly openings = new InFlight();

  constructor(inner: ServerTransport, facts: LifecycleFacts, handshake: boolean) {
    super(inner);
    this.facts = facts;
    if (!handshake || !(inner.isCall || facts.local.includes('initialize'))) return;
    const toClient = (message: Message): void =>
      void this.send(message).catch((error: Error) => this.onerror?.(error));
    this.handshaker = new Handshaker(facts, (message) => this.toServer(message), toClient);
  }

  override async send(message: Message, options?: SendOptions): Promise<void> {
    const { local } = this.facts;
    if (this.handshaker?.fromServer(message)) return;
    if (message.method === 'ping' && (this.isCall || local.includes('ping'))) {
      return queueMicrotask(() => this.toServer({ jsonrpc: '2.0', id: message.id, result: {} }));
    }
    const answered = this.openings.takeAnswered(message)?.method;
    await super.send(hideCapabilities(message, answered, this.facts), options);
    if (
      answered === 'initialize' &&
      message.result &&
      !this.isCall &&
      local.includes('notifications/initialized')
    ) {
      this.toServer({ jsonrpc: '2.0', method: 'notifications/initialized' });
    }
  }

  protected override receive(message: Message): void {
    const { method } = message;
    if (method === 'initialize' || method === 'server/discover') this.openings.set(message.id, { method });
    // A client that brings its own handshake needs none of ours.
    if (method === 'initialize') this.handshaker = undefined;
    if (this.handshaker) this.handshaker.fromClient(message, this.namedRevision);
    else this.toServer(hideCapabilities(message, method, this.facts));
  }

  private toServer(message: Message): void {
    super.receive(message, this.authInfo && { authInfo: this.authInfo });
  }
}

/** Lets a stock server of either era answer over a wire that lacks part of the lifecycle. */
export function adaptServer(
  transport: ServerTransport,
  facts: LifecycleFacts | undefined,
  handshake = true,
): ServerTransport {
  return facts ? new ServerAdapter(transport, facts, handshake) : transport;
}
