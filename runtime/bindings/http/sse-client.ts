import { toTransportError, TransportError } from '../../errors.js';
import { closedError, failureResponse, isRequest, type Message } from '../../mcp/message.js';
import type { Transport } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import { HttpClientEnd, statusError, type HttpClientOptions } from './client-end.js';
import { EVENT_STREAM, isEventStream } from './event-stream.js';

/** A client of the deprecated HTTP+SSE: one event stream from the server, and a POST for each message to it. */
class SseClient extends HttpClientEnd {
  private endpoint: URL | undefined;
  private earlier: Promise<unknown> = Promise.resolve();

  override async start(): Promise<void> {
    const opened = this.open();
    if (!(await within(this.connectTimeoutMs, opened)))
      throw new TransportError('timeout', 'the server named no endpoint');
    await opened;
    await super.start();
  }

  async send(message: Message): Promise<void> {
    if (this.isClosed) throw closedError();
    const body = this.encode(message);
    const posted = this.earlier.then(async () => {
      const response = await this.request('POST', {}, body, undefined, this.endpoint);
      await response.body.dump();
      if (response.statusCode >= 300) throw statusError(response);
    });
    if (message.id === undefined) this.earlier = posted.catch(() => {});
    if (!isRequest(message)) return posted;
    // Some servers finish a request's POST only with its answer, so nothing may wait for it.
    posted.catch((error: unknown) => {
      if (this.isClosed) return;
      const failure = toTransportError(error, 'connection');
      this.report(failure);
      this.deliver(failureResponse(message.id, failure));
    });
  }

  async close(): Promise<void> {
    this.isClosed = this.isStarted = true;
    this.finish();
    await this.agent.destroy();
  }

  private async open(): Promise<void> {
    const response = await this.request('GET', { accept: EVENT_STREAM });
    if (!isEventStream(response)) throw statusError(response);
    return new Promise((resolve, reject) => {
      const reading = this.readEvents(response, ({ event = 'message', data }) => {
        if (event === 'message') return this.messagesOf(data).forEach((message) => this.deliver(message));
        if (event !== 'endpoint') return;
        this.endpoint = new URL(data, this.url);
        // Our credential goes with each POST.
        if (this.endpoint.origin !== this.url.origin)
          throw new TransportError('malformed', 'the server named an endpoint at another origin');
        resolve();
      });
      void reading
        .then(
          () => new TransportError('connection', 'the event stream ended'),
          (error: unknown) => toTransportError(error, 'connection'),
        )
        .then((error) => {
          reject(error);
          if (!this.isClosed) this.report(error);
          return this.close();
        });
    });
  }
}

export function sseClientTransport(url: string, options: HttpClientOptions = {}): Transport {
  return new SseClient(url, options);
}
