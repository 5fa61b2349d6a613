import type { LifecycleFacts } from '../../../generator/ir/lifecycle.js';
import { handshakeRevision, isModernMessage, withModernMeta } from '../../mcp/era.js';
import { isRequest, type Message } from '../../mcp/message.js';

const OWN_ID = 'omcp-mapgen:open';

/** Does the handshake with a server, of either era, for clients whose wire has none. Their messages wait until it is done. */
export class Handshaker {
  private state: 'new' | 'discovering' | 'initializing' | 'open' = 'new';
  private waiting: Message[] = [];
  /** The server refused `initialize`, so it is of the 2026 era alone. */
  private needsModernMeta = false;
  /** The server's answer to our `initialize`. A client that sends its own gets this one. */
  private greeting: Message | undefined;
  private readonly facts: LifecycleFacts;
  private readonly toServer: (message: Message) => void;
  private readonly toClient: (message: Message) => void;

  constructor(
    facts: LifecycleFacts,
    toServer: (message: Message) => void,
    toClient: (message: Message) => void,
  ) {
    this.facts = facts;
    this.toServer = toServer;
    this.toClient = toClient;
  }

  /** `revision` is the one that the client names outside its message. */
  fromClient(message: Message, revision?: string): void {
    if (this.state === 'open') return this.forward(message);
    this.waiting.push(message);
    if (this.state !== 'new') return;
    if (!isModernMessage(message)) return this.initialize(revision);
    // A client that can send `server/discover` checks the server's era itself. For any other, we do.
    if (!this.facts.local.includes('server/discover')) return this.open();
    this.state = 'discovering';
    this.toServer(
      withModernMeta({ jsonrpc: '2.0', id: OWN_ID, method: 'server/discover' }, this.facts.clientInfo),
    );
  }

  /** True if the message was for the handshaker, and goes no further. */
  fromServer(message: Message): boolean {
    if (message.id !== OWN_ID || message.method !== undefined || this.state === 'open') return false;
    const failed = message.error !== undefined;
    if (this.state === 'discovering' && failed) {
      this.initialize();
      return true;
    }
    if (this.state === 'initializing') {
      this.greeting = message;
      this.needsModernMeta = failed;
      if (!failed) this.toServer({ jsonrpc: '2.0', method: 'notifications/initialized' });
    }
    // Not at once: this runs inside the server's `send`, and it must not get a request from there.
    queueMicrotask(() => this.open());
    return true;
  }

  private initialize(asked?: string): void {
    const { revisions, clientInfo } = this.facts;
    const protocolVersion = handshakeRevision(revisions, asked);
    this.state = 'initializing';
    this.toServer({
      jsonrpc: '2.0',
      id: OWN_ID,
      method: 'initialize',
      params: { protocolVersion, capabilities: {}, clientInfo },
    });
  }

  private open(): void {
    this.state = 'open';
    for (const message of this.waiting.splice(0)) this.forward(message);
  }

  private forward(message: Message): void {
    if (this.greeting && message.method === 'initialize')
      return this.toClient({ ...this.greeting, id: message.id });
    if (this.greeting && message.method === 'notifications/initialized') return;
    const isBare = this.needsModernMeta && isRequest(message) && !isModernMessage(message);
    this.toServer(isBare ? withModernMeta(message, this.facts.clientInfo) : message);
  }
}
