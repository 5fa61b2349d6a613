import { defineCodec, type Context } from '../../codec/codec.js';
import { jsonEncoding } from '../../codec/json.js';
import { TransportError } from '../../errors.js';
import { failureResponse, isId, isResponse, memberAt, type Message } from '../../message.js';
import { BaseTransport, contextFor } from '../../transport/base.js';
import type { Accepted } from '../../transport/connections.js';
import type { AuthInfo, CommonOptions } from '../../transport/types.js';

export const httpCodec = defineCodec(jsonEncoding);

export interface HttpServerOptions extends CommonOptions {
  /** Says that each caller's credential goes upstream, so that its being turned away there is a 401 here. */
  forwardsCredential?: boolean;
}

/** What a session and a lone request share, as a server's transport. */
export abstract class HttpServerEnd extends BaseTransport implements Accepted {
  readonly authInfo: AuthInfo | undefined;
  readonly ended: Promise<void>;
  onshutdown?: () => Promise<void>;
  protected isOver = false;
  private readonly context: Context;
  private readonly forwardsCredential: boolean;
  private markEnded!: () => void;

  constructor(options: HttpServerOptions, authInfo: AuthInfo | undefined) {
    super();
    this.authInfo = authInfo;
    this.extra = authInfo && { authInfo };
    this.forwardsCredential = options.forwardsCredential === true;
    this.context = contextFor('server', options);
    this.ended = new Promise((resolve) => (this.markEnded = resolve));
  }

  abstract settle(ms: number): Promise<void>;
  abstract abort(error: TransportError): void;

  async close(): Promise<void> {
    this.abort(new TransportError('closed', 'the server closed the connection'));
  }

  /** An answer that cannot be sent is replaced by the reason. */
  protected encode(message: Message): Uint8Array {
    try {
      return httpCodec.encode(message, this.context);
    } catch (error) {
      if (!isResponse(message) || !isId(message.id)) throw error;
      this.report(error as Error);
      return httpCodec.encode(failureResponse(message.id, error as TransportError), { from: 'server' });
    }
  }

  /** The status of an answer, where the wire's failure decides it. */
  protected statusOf({ error }: Message): number | undefined {
    return this.forwardsCredential && memberAt(error, 'data', 'transportError') === 'unauthenticated'
      ? 401
      : undefined;
  }

  protected end(): void {
    this.isOver = true;
    this.finish();
    this.markEnded();
  }
}

export function statusForFailure({ kind }: TransportError): number {
  return kind === 'overloaded' ? 503 : 200;
}
