import { defineCodec, type Context } from '../../codec/codec.js';
import { jsonEncoding } from '../../codec/json/encoding.js';
import { TransportError } from '../../errors.js';
import { failureKind, failureResponse, isId, isResponse, type Message } from '../../mcp/message.js';
import { AcceptedEnd } from '../../transport/calls/accepted-end.js';
import { contextFor } from '../../transport/base.js';
import type { AuthInfo, CommonOptions } from '../../transport/types.js';

export const httpCodec = defineCodec(jsonEncoding);

export interface HttpServerOptions extends CommonOptions {
  /** Says that each caller's credential goes upstream, so that its being turned away there is a 401 here. */
  forwardsCredential?: boolean;
}

/** What a session and a lone request share, as a server's transport. */
export abstract class HttpServerEnd extends AcceptedEnd {
  private readonly context: Context;
  private readonly forwardsCredential: boolean;

  constructor(options: HttpServerOptions, authInfo: AuthInfo | undefined) {
    super(authInfo);
    this.forwardsCredential = options.forwardsCredential === true;
    this.context = contextFor('server', options);
  }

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
    return this.forwardsCredential && failureKind(error) === 'unauthenticated' ? 401 : undefined;
  }
}

export function statusForFailure({ kind }: TransportError): number {
  return kind === 'overloaded' ? 503 : 200;
}
