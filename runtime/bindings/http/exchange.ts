import type { TransportError } from '../../errors.js';
import {
  cancellation,
  closedError,
  ErrorCode,
  failureResponse,
  isRequest,
  isResponse,
  memberAt,
  type Message,
} from '../../message.js';
import { within } from '../../transport/base.js';
import type { AuthInfo, CommonOptions } from '../../transport/types.js';
import type { Reply } from './reply.js';
import { HttpServerEnd, statusForFailure } from './server-end.js';

const STATUS_BY_CODE = new Map<unknown, number>([
  [ErrorCode.methodNotFound, 404],
  ...[ErrorCode.headerMismatch, ErrorCode.missingCapability, ErrorCode.unsupportedVersion].map(
    (code) => [code, 400] as const,
  ),
  ...[ErrorCode.parse, ErrorCode.invalidRequest].map((code) => [code, 400] as const),
]);

type Sink = Pick<Reply, 'answer' | 'event' | 'canStream' | 'ongone'>;

/** One request of the 2026 era, or one notification, as a transport that ends with it. */
export class Exchange extends HttpServerEnd {
  readonly isCall = true;
  /** Hears the answer. */
  onanswer: ((answer: Message) => void) | undefined;
  private readonly request: Message;
  private readonly reply: Sink | undefined;

  constructor(
    request: Message,
    reply: Sink | undefined,
    options: CommonOptions,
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
    if (isResponse(message)) this.answer(message, STATUS_BY_CODE.get(memberAt(message.error, 'code')));
    else if (this.reply?.canStream) await this.reply.event(this.encode(message));
  }

  abort(error: TransportError): void {
    if (!this.isOver) this.answer(failureResponse(this.request.id as number, error), statusForFailure(error));
  }

  async settle(ms: number): Promise<void> {
    if (this.request.method !== 'subscriptions/listen') await within(ms, this.ended);
  }

  private answer(response: Message, status: number | undefined): void {
    this.onanswer?.(response);
    this.reply?.answer(this.encode(response), status);
    this.end();
  }
}
