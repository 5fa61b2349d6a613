import { claimedRevision, isRequest, type Message } from '../message.js';
import { Adapter } from './adapter.js';
import { hideCapabilities, LAST_LEGACY_REVISION, withEnvelope, type LifecycleFacts } from './lifecycle.js';
import type { AuthInfo, SendOptions, ServerTransport } from './types.js';

const OWN_ID = 'omcp-mapgen:open';

/** Opens a server, of whichever era, for clients that bring no handshake. */
export class Opener {
  private state: 'new' | 'discovering' | 'initializing' | 'open' = 'new';
  private waiting: Message[] = [];
  /** The server refused `initialize`, so it is of the 2026 era alone. */
  private needsEnvelope = false;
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

  fromClient(message: Message): void {
    if (this.state === 'open') return this.forward(message);
    this.waiting.push(message);
    if (this.state !== 'new') return;
    if (claimedRevision(message) === undefined) return this.initialize();
    // A client that could not ask has only our word that the server is of its era.
    if (!this.facts.local.includes('server/discover')) return this.open();
    this.state = 'discovering';
    this.toServer(
      withEnvelope({ jsonrpc: '2.0', id: OWN_ID, method: 'server/discover' }, this.facts.clientInfo),
    );
  }

  /** True if the message was for the opener, and goes no further. */
  fromServer(message: Message): boolean {
    if (message.id !== OWN_ID || message.method !== undefined || this.state === 'open') return false;
    const failed = message.error !== undefined;
    if (this.state === 'discovering' && failed) {
      this.initialize();
      return true;
    }
    if (this.state === 'initializing') {
      this.greeting = message;
      this.needsEnvelope = failed;
      if (!failed) this.toServer({ jsonrpc: '2.0', method: 'notifications/initialized' });
    }
    // The server may still be inside its `send`.
    queueMicrotask(() => this.open());
    return true;
  }

  private initialize(): void {
    const { revisions, clientInfo } = this.facts;
    const protocolVersion =
      revisions.findLast((revision) => revision <= LAST_LEGACY_REVISION) ?? LAST_LEGACY_REVISION;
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
    const isBare = this.needsEnvelope && isRequest(message) && claimedRevision(message) === undefined;
    this.toServer(isBare ? withEnvelope(message, this.facts.clientInfo) : message);
  }
}

class ServerAdapter extends Adapter<ServerTransport> implements ServerTransport {
  readonly authInfo: AuthInfo | undefined;
  readonly isCall: boolean | undefined;
  onshutdown?: () => Promise<void>;
  private readonly facts: LifecycleFacts;
  private opener: Opener | undefined;
  private readonly openings = new Map<unknown, string>();

  constructor(inner: ServerTransport, facts: LifecycleFacts, handshake: boolean) {
    super(inner);
    this.facts = facts;
    this.authInfo = inner.authInfo;
    this.isCall = inner.isCall;
    inner.onshutdown = async () => this.onshutdown?.();
    if (!handshake || !(inner.isCall || facts.local.includes('initialize'))) return;
    const toClient = (message: Message): void =>
      void this.send(message).catch((error: Error) => this.onerror?.(error));
    this.opener = new Opener(facts, (message) => this.toServer(message), toClient);
  }

  override async send(message: Message, options?: SendOptions): Promise<void> {
    const { local } = this.facts;
    if (this.opener?.fromServer(message)) return;
    if (message.method === 'ping' && (this.isCall || local.includes('ping'))) {
      return queueMicrotask(() => this.toServer({ jsonrpc: '2.0', id: message.id, result: {} }));
    }
    const answered = message.method === undefined ? this.openings.get(message.id) : undefined;
    if (answered) this.openings.delete(message.id);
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
    if (method === 'initialize' || method === 'server/discover') this.openings.set(message.id, method);
    // A client that brings its own handshake needs none of ours.
    if (method === 'initialize') this.opener = undefined;
    if (this.opener) this.opener.fromClient(message);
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
