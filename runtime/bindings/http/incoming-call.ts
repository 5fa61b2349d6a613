import type { Frame } from '../../codec/codec.js';
import { printJsonBytes } from '../../codec/json/text.js';
import { TransportError } from '../../errors.js';
import {
  ErrorCode,
  failureKind,
  failureResponse,
  LISTEN,
  memberAt,
  Meta,
  type Message,
  type Request,
} from '../../mcp/message.js';
import type { IncomingCall } from '../../transport/calls/types.js';
import type { Reply } from './reply.js';
import { abortStatus, serverClosedError, upstreamStatus, type HttpServerOptions } from './codec.js';
import type { ToolHeaders } from './headers.js';

const STATUS_BY_CODE = new Map<unknown, number>([
  [ErrorCode.methodNotFound, 404],
  ...[ErrorCode.headerMismatch, ErrorCode.missingCapability, ErrorCode.unsupportedVersion].map(
    (code) => [code, 400] as const,
  ),
  ...[ErrorCode.parse, ErrorCode.invalidRequest].map((code) => [code, 400] as const),
]);

/** Nothing holds back a server that others share, so a client that is this far behind loses its call. */
const MOST_UNSENT_BYTES = 64 * 1024 * 1024;

/** One request of the 2026 era, and its response. */
export class HttpIncomingCall implements IncomingCall {
  readonly reportsUnsentAnswer = true;
  private readonly request: Request;
  private readonly reply: Reply;
  private readonly tools: ToolHeaders;
  private readonly options: HttpServerOptions;

  /** `tools` learns from the answer, if that is a list of tools. */
  constructor(request: Request, reply: Reply, tools: ToolHeaders, options: HttpServerOptions) {
    this.request = request;
    this.reply = reply;
    this.tools = tools;
    this.options = options;
  }

  takes(): boolean {
    return this.reply.canStream;
  }

  write({ bytes }: Frame): Promise<void> | undefined {
    if (this.reply.backlog <= MOST_UNSENT_BYTES) return this.reply.event(bytes);
    this.reply.abandon();
    throw new TransportError('overloaded', 'the client does not read');
  }

  end(frame: Frame | undefined, answer: Message): void {
    const { method } = this.request;
    const { result, error } = answer;
    if (method === 'tools/list') this.tools.learn(result);
    // This status is what tells a client to try the handshake of the 2025 era.
    const isOlder = method === 'server/discover' && error !== undefined && !failureKind(error);
    const status = upstreamStatus(answer, this.options) ?? STATUS_BY_CODE.get(memberAt(error, 'code'));
    this.reply.answer(frame?.bytes ?? printJsonBytes(answer), status ?? (isOlder ? 400 : 200));
  }

  abort(error = serverClosedError()): void {
    const { id, method } = this.request;
    // A subscription that its server ends on purpose is answered with a result.
    const answer =
      method === LISTEN && error.kind === 'closed'
        ? { jsonrpc: '2.0', id, result: { resultType: 'complete', _meta: { [Meta.subscriptionId]: id } } }
        : failureResponse(id, error);
    this.reply.answer(printJsonBytes(answer), abortStatus(error));
  }
}
