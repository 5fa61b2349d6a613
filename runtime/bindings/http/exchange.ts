import { TransportError } from '../../errors.js';
import {
  cancellation,
  closedError,
  ErrorCode,
  failureKind,
  failureResponse,
  isRequest,
  isResponse,
  LISTEN,
  memberAt,
  Meta,
  type Message,
  type Request,
} from '../../mcp/message.js';
import type { AuthInfo } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import type { Reply } from './reply.js';
import { HttpServerEnd, statusForFailure, type HttpServerOptions } from './server-end.js';

const STATUS_BY_CODE = new Map<unknown, number>([
  [ErrorCode.methodNotFound, 404],
  ...[ErrorCode.headerMismatch, ErrorCode.missingCapability, ErrorCode.unsupportedVersion].map(
    (code) => [code, 400] as const,
  ),
  ...[ErrorCode.parse, ErrorCode.invalidRequest].map((code) => [code, 400] as const),
]);

/** Nothing holds back a server that others share, so a client that is this far behind loses its call. */
const MOST_UNSENT_BYTES = 64 * 1024 * 1024;

/** One request of the 2026 era, or one notification, as a transport that ends with it. */
export class Exchange extends HttpServerEnd {
  readonly isCall = true;
  /** Hears the answer. */
  onanswer: ((answer: Message) => void) | undefined;
  private readonly request: Message;
  private readonly reply: Reply | undefined;

  constructor(
    request: Message,
    reply: Reply | undefined,
    options: HttpServerOptions,
    authInfo: AuthInfo | undefined,
  ) {
    super(options, authInfo);
    this.request = request;
    this.reply = reply;
    this.deliver(request);
    if (!isRequest(request)) this.end();
    else if (reply) {
      reply.ongone = () => {
        this.deliver(cancellation(request.id, 'the client closed the stream'));
        this.end();
      };
    }
  }

  async send(message: Message): Promise<void> {
    if (this.isOver) throw closedError();
    if (isResponse(message)) return this.answer(message, this.statusOf(message));
    if (!this.reply?.canStream) return;
    if (this.reply.backlog <= MOST_UNSENT_BYTES) return this.reply.event(this.encode(message));
    this.reply.abandon();
    throw new TransportError('overloaded', 'the client does not read');
  }

  abort(error: TransportError): void {
    if (this.isOver) return;
    const { id, method } = this.request as Request;
    if (method !== LISTEN || error.kind !== 'closed')
      return this.answer(failureResponse(id, error), statusForFailure(error));
    // A subscription that its server ends on purpose is answered with a result.
    this.answer(
      { jsonrpc: '2.0', id, result: { resultType: 'complete', _meta: { [Meta.subscriptionId]: id } } },
      200,
    );
  }

  async settle(ms: number): Promise<void> {
    if (this.request.method !== LISTEN) await within(ms, this.ended);
  }

  protected override statusOf(response: Message): number | undefined {
    const { error } = response;
    // This status is what tells a client to try the handshake of the 2025 era.
    const isOlder = this.request.method === 'server/discover' && error !== undefined && !failureKind(error);
    return (
      super.statusOf(response) ?? STATUS_BY_CODE.get(memberAt(error, 'code')) ?? (isOlder ? 400 : undefined)
    );
  }

  private answer(response: Message, status: number | undefined): void {
    this.onanswer?.(response);
    this.reply?.answer(this.encode(response), status);
    this.end();
  }
}
