import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { Agent, type Dispatcher } from 'undici';
import { toTransportError } from '../../errors.js';
import { MAX_MESSAGE_BYTES, tooLarge } from '../../limits.js';
import type { CallReceiver } from '../../transport/calls/types.js';
import { CONNECT_TIMEOUT_MS } from '../../transport/client.js';
import type { ClientOptions } from '../../transport/types.js';
import { checkClient, parseAddress } from '../address.js';
import { clientTls } from '../server.js';

export interface HttpClientOptions extends ClientOptions {
  headers?: Record<string, string>;
}

export type HttpResponse = Dispatcher.ResponseData;

export function hasType({ headers }: HttpResponse, type: string): boolean {
  return String(headers['content-type']).toLowerCase().startsWith(type);
}

/** Makes the HTTP requests of a client of Streamable HTTP or HTTP+SSE. Redirects are not followed, so a credential stays put. */
export abstract class HttpConnector {
  protected readonly receiver: CallReceiver;
  protected readonly url: URL;
  protected readonly limit: number;
  protected readonly connectTimeoutMs: number;
  protected readonly agent: Agent;
  private readonly headers: Record<string, string>;
  private readonly streams = new Set<HttpResponse['body']>();
  private isPaused = false;

  constructor(target: string, receiver: CallReceiver, options: HttpClientOptions) {
    const address = parseAddress(target, 'http', 'https', [80, 443]);
    checkClient(address, options);
    this.receiver = receiver;
    this.url = address.url;
    this.connectTimeoutMs = options.connectTimeoutMs ?? CONNECT_TIMEOUT_MS;
    this.limit = options.maxMessageBytes ?? MAX_MESSAGE_BYTES;
    const headers = Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
    this.headers = {
      ...Object.fromEntries(headers),
      ...(options.token !== undefined && { authorization: `Bearer ${options.token}` }),
    };
    // A tool may take any time, and a stream may be quiet for any time.
    const connect = { ...clientTls(options.tls), timeout: this.connectTimeoutMs };
    this.agent = new Agent({ headersTimeout: 0, bodyTimeout: 0, connect });
  }

  setPaused(isPaused: boolean): void {
    this.isPaused = isPaused;
    for (const stream of this.streams) stream[isPaused ? 'pause' : 'resume']();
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
    if (this.isPaused) body.pause();
    return new Promise<void>((resolve, reject) => body.on('end', resolve).on('error', reject)).finally(() =>
      this.streams.delete(body),
    );
  }
}
