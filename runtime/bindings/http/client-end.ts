import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { Agent, type Dispatcher } from 'undici';
import type { Context } from '../../codec/codec.js';
import { toTransportError, TransportError, type TransportErrorKind } from '../../errors.js';
import { MAX_MESSAGE_BYTES, tooLarge } from '../../limits.js';
import { failureResponse, type Message } from '../../mcp/message.js';
import { rejection } from '../../transport/answers.js';
import { BaseTransport, contextFor } from '../../transport/base.js';
import { CONNECT_TIMEOUT_MS } from '../../transport/framed/client.js';
import { checkOptions } from '../../transport/options.js';
import type { ClientOptions } from '../../transport/types.js';
import { checkClient, parseAddress } from '../address.js';
import { clientTls } from '../server.js';
import { httpCodec } from './server-end.js';

export interface HttpClientOptions extends ClientOptions {
  headers?: Record<string, string>;
}

export type HttpResponse = Dispatcher.ResponseData;

export function hasType({ headers }: HttpResponse, type: string): boolean {
  return String(headers['content-type']).toLowerCase().startsWith(type);
}

const KINDS: Record<number, TransportErrorKind> = {
  401: 'unauthenticated',
  403: 'unauthenticated',
  413: 'too-large',
  429: 'overloaded',
};

export function statusError({ statusCode }: HttpResponse): TransportError {
  const kind = KINDS[statusCode] ?? 'connection';
  return new TransportError(kind, `the server answered with the HTTP status ${statusCode}`);
}

/** What the clients for Streamable HTTP and for HTTP+SSE share. Redirects are not followed, so a credential stays put. */
export abstract class HttpClientEnd extends BaseTransport {
  protected readonly url: URL;
  protected readonly limit: number;
  protected readonly connectTimeoutMs: number;
  protected readonly agent: Agent;
  protected isClosed = false;
  private readonly headers: Record<string, string>;
  private readonly sending: Context;
  private readonly receiving: Context;
  private readonly streams = new Set<HttpResponse['body']>();

  constructor(target: string, given: HttpClientOptions) {
    super();
    const options = checkOptions(given);
    const address = parseAddress(target, 'http', 'https', [80, 443]);
    checkClient(address, options);
    this.url = address.url;
    this.connectTimeoutMs = options.connectTimeoutMs ?? CONNECT_TIMEOUT_MS;
    this.limit = options.maxMessageBytes ?? MAX_MESSAGE_BYTES;
    this.sending = contextFor('client', options);
    this.receiving = contextFor('server', options);
    const headers = Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
    this.headers = {
      ...Object.fromEntries(headers),
      ...(options.token !== undefined && { authorization: `Bearer ${options.token}` }),
    };
    // A tool may take any time, and a stream may be quiet for any time.
    const connect = { ...clientTls(options.tls), timeout: this.connectTimeoutMs };
    this.agent = new Agent({ headersTimeout: 0, bodyTimeout: 0, connect });
  }

  protected override regulate(): void {
    for (const stream of this.streams) stream[this.isPaused || this.isBehind ? 'pause' : 'resume']();
  }

  protected encode(message: Message): Uint8Array {
    return httpCodec.encode(message, this.sending);
  }

  protected decode(bytes: Uint8Array): Message[] {
    return [httpCodec.decode(bytes, this.receiving)]
      .flat()
      .filter((message) => typeof message === 'object' && message !== null);
  }

  /** The messages of one event. For an answer that does not decode, that is its failure; a request is turned away. */
  protected messagesOf(data: string): Message[] {
    const bytes = Buffer.from(data);
    try {
      return this.decode(bytes);
    } catch (thrown) {
      const error = thrown as TransportError;
      this.report(error);
      const { id, kind } = httpCodec.identify(bytes, bytes, this.receiving);
      if (kind === 'request') this.send(rejection(id, error)).catch(() => {});
      return kind !== 'request' && (id ?? kind) !== undefined ? [failureResponse(id, error)] : [];
    }
  }

  protected request(
    method: string,
    headers: Record<string, string>,
    body?: Uint8Array,
    signal?: AbortSignal,
    url = this.url,
  ): Promise<HttpResponse> {
    const all = { ...this.headers, ...(body && { 'content-type': 'application/json' }), ...headers };
    return this.agent
      .request({ origin: url.origin, path: url.pathname + url.search, method, headers: all, body, signal })
      .catch((error: unknown) =>
        Promise.reject(toTransportError(error, 'connection', `no answer from ${url.origin}`)),
      );
  }

  /** Resolves at the stream's end. Rejects if it breaks, or an event is over the limit. */
  protected readEvents(
    { body }: HttpResponse,
    onEvent: (event: EventSourceMessage) => void,
    onRetry?: (ms: number) => void,
  ): Promise<void> {
    const utf8 = new TextDecoder('utf-8', { fatal: true });
    let pending = 0;
    const parser = createParser({
      onEvent(event) {
        pending = 0;
        onEvent(event);
      },
      onComment: () => void (pending = 0),
      onRetry,
    });
    this.streams.add(body);
    body.on('data', (chunk: Buffer) => {
      try {
        parser.feed(utf8.decode(chunk, { stream: true }));
        if ((pending += chunk.length) > this.limit + 2 * chunk.length) throw tooLarge(undefined, this.limit);
      } catch (error) {
        body.destroy(toTransportError(error, 'malformed'));
      }
    });
    this.regulate();
    return new Promise<void>((resolve, reject) => body.on('end', resolve).on('error', reject)).finally(() =>
      this.streams.delete(body),
    );
  }
}
