import type { LifecycleFacts } from '../../../generator/ir/lifecycle.js';
import {
  handshakeRevision,
  inModernForm,
  isLegacy,
  isModern,
  isModernMessage,
  openingRevision,
  withModernMeta,
} from '../../mcp/era.js';
import {
  ErrorCode,
  errorResponse,
  isRequest,
  memberAt,
  Meta,
  type Message,
  type Request,
} from '../../mcp/message.js';
import { Adapter } from '../adapter.js';
import { InFlight } from '../in-flight.js';
import { hideCapabilities } from './capabilities.js';
import type { MessageExtra, SendOptions, Transport } from '../types.js';

/** Answers the lifecycle methods that the wire lacks, and hides the capabilities that it cannot carry. */
class ClientAdapter extends Adapter {
  private readonly facts: LifecycleFacts;
  private readonly inFlight = new InFlight<{ method: string; isModern: boolean }>();
  /** The `clientInfo` of a 2025 client, if the wire knows only the 2026 era. Each request then gets it in `_meta`. */
  private legacyClient: unknown;

  constructor(inner: Transport, facts: LifecycleFacts) {
    super(inner);
    this.facts = facts;
  }

  override async send(message: Message, options?: SendOptions): Promise<void> {
    const isLocal = this.facts.local.includes(message.method as string);
    if (!isRequest(message)) {
      this.inFlight.takeCancelled(message);
      return isLocal ? undefined : super.send(message, options);
    }
    const { id, method } = message;
    this.inFlight.set(id, { method, isModern: isModernMessage(message) });
    if (isLocal) return queueMicrotask(() => this.receive(this.answer(message)));
    options?.requestSignal?.addEventListener('abort', () => this.inFlight.take(id), { once: true });
    const request = this.legacyClient ? withModernMeta(message, this.legacyClient) : message;
    await super.send(hideCapabilities(request, method, this.facts), options).catch((error: unknown) => {
      this.inFlight.take(id);
      throw error;
    });
  }

  protected override receive(message: Message, extra?: MessageExtra): void {
    const request = this.inFlight.takeAnswered(message);
    if (!request) return super.receive(message, extra);
    const answer = hideCapabilities(message, request.method, this.facts);
    // The server may lack what 2026 demands: we answered `server/discover` for it, or it is a plain gRPC server with no SDK.
    const mayBePlain = this.facts.local.includes('server/discover') || this.hasPerRequestStream;
    super.receive(request.isModern && mayBePlain ? inModernForm(answer, request.method) : answer);
  }

  private answer({ id, method, params }: Request): Message {
    const { revisions, capabilities, serverInfo, instructions, clientInfo } = this.facts;
    const told = instructions === undefined ? { capabilities } : { capabilities, instructions };
    const supportedVersions = revisions.filter(isModern);
    if (method === 'ping') return { jsonrpc: '2.0', id, result: {} };
    if (method === 'initialize') {
      const protocolVersion = handshakeRevision(revisions, openingRevision(method, params));
      if (!revisions.some(isLegacy)) this.legacyClient = memberAt(params, 'clientInfo') ?? clientInfo;
      this.setProtocolVersion(protocolVersion);
      return { jsonrpc: '2.0', id, result: { protocolVersion, serverInfo, ...told } };
    }
    if (supportedVersions.length === 0)
      return errorResponse(id, ErrorCode.methodNotFound, 'this wire carries the 2025 era only');
    const _meta = { [Meta.serverInfo]: serverInfo };
    return {
      jsonrpc: '2.0',
      id,
      result: { resultType: 'complete', supportedVersions, ...told, ttlMs: 0, cacheScope: 'private', _meta },
    };
  }
}

/** Lets a stock client of either era use a wire that lacks part of the lifecycle. */
export function adaptClient(transport: Transport, facts: LifecycleFacts | undefined): Transport {
  return facts ? new ClientAdapter(transport, facts) : transport;
}
