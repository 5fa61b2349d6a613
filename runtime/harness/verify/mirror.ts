import { parseJson, printJson } from '../../codec/json/text.js';
import { claimedRevision, MODERN_REVISION } from '../../mcp/era.js';
import {
  ErrorCode,
  errorResponse,
  isRequest,
  memberAt,
  type Message,
  type Request,
} from '../../mcp/message.js';

export const MIRROR_TOOL = 'omcp-mirror';

/** Only the last few are ever asked for, and the checks before may have sent large ones. */
const MOST_HEARD = 4;

/** The arguments of the mirror's tool. Messages are JSON text, which every mapping carries unchanged. */
export interface MirrorOrders {
  /** To be sent now, before the tool's result. */
  send?: string;
  /** To be the answer to the next request, under that request's id. */
  answer?: string;
  /** Leaves this call unanswered, to stand for a slow tool. */
  hold?: boolean;
}

/**
 * An MCP server that says what it is told to, and tells what it has heard. Behind someone's proxy, it lets
 * `verify --connect` see both sides of the translation.
 */
export class Mirror {
  private heard: Message[] = [];
  private answer: Message | undefined;

  /** What to send in reply. */
  receive(message: Message): Message[] {
    if (isRequest(message) && memberAt(message.params, 'name') === MIRROR_TOOL) return this.obey(message);
    if (this.heard.push(message) > MOST_HEARD) this.heard.shift();
    if (!isRequest(message)) return [];
    const answer = this.answer ?? this.ordinaryAnswer(message);
    this.answer = undefined;
    return [{ ...answer, id: message.id }];
  }

  private obey({ id, params }: Request): Message[] {
    const { send, answer, hold } = (memberAt(params, 'arguments') ?? {}) as MirrorOrders;
    if (hold) return [];
    const text = this.heard
      .splice(0)
      .map((message) => printJson(message))
      .join('\n');
    this.answer = answer === undefined ? undefined : (parseJson(answer) as Message);
    const result = { resultType: 'complete', content: [{ type: 'text', text: `heard\n${text}` }] };
    return [...(send === undefined ? [] : [parseJson(send) as Message]), { jsonrpc: '2.0', id, result }];
  }

  private ordinaryAnswer(request: Request): Message {
    const { id, method, params } = request;
    const capabilities = { tools: {} };
    const cacheable = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
    const results: Record<string, object> = {
      initialize: {
        protocolVersion: memberAt(params, 'protocolVersion'),
        capabilities,
        serverInfo: { name: MIRROR_TOOL, version: '1' },
      },
      'server/discover': { ...cacheable, supportedVersions: [MODERN_REVISION], capabilities },
      ping: {},
      'tools/list': {
        ...(claimedRevision(request) && cacheable),
        tools: [{ name: MIRROR_TOOL, inputSchema: { type: 'object' } }],
      },
    };
    if (!Object.hasOwn(results, method))
      return errorResponse(id, ErrorCode.methodNotFound, 'Method not found');
    return { jsonrpc: '2.0', id, result: results[method] };
  }
}
