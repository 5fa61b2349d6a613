import { identifyJson } from '../../codec/json.js';
import { toTransportError, TransportError } from '../../errors.js';
import { closedError, failureResponse, type Message } from '../../message.js';
import { within } from '../../transport/base.js';
import { CONNECT_TIMEOUT_MS } from '../../transport/client.js';
import type { Transport } from '../../transport/types.js';
import { hasType, HttpClientEnd, statusError, type HttpClientOptions } from './client-end.js';

/** A client of the deprecated HTTP+SSE: one event stream from the server, and a POST for each message to it. */
class SseClient extends HttpClientEnd {
  private endpoint: URL | undefined;
  private earlier: Promise<unknown> = Promise.resolve();

  override async start(): Promise<void> {
    const opened = this.open();
    if (!(await within(CONNECT_TIMEOUT_MS, opened)))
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
    // Some servers finish a request's POST only with its answer, so only other messages hold up the next.
    if (message.id === undefined) this.earlier = posted.catch(() => {});
    return posted;
  }

  async close(): Promise<void> {
    this.isClosed = this.isStarted = true;
    this.finish();
    await this.agent.destroy();
  }

  private async open(): Promise<void> {
    const response = await this.request('GET', { accept: 'text/event-stream' });
    if (response.statusCode !== 200 || !hasType(response, 'text/event-stream')) throw statusError(response);
    return new Promise((resolve, reject) => {
      const reading = this.readEvents(response, ({ event = 'message', data }) => {
        if (event === 'message') return this.receive(data);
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

  private receive(data: string): void {
    const bytes = Buffer.from(data);
    try {
      for (const message of this.decode(bytes)) this.deliver(message);
    } catch (error) {
      this.report(error as Error);
      const { id, kind } = identifyJson(bytes, bytes);
      if (id !== undefined && kind !== 'request') this.deliver(failureResponse(id, error as TransportError));
    }
  }
}

export function sseClientTransport(url: string, options: HttpClientOptions = {}): Transport {
  return new SseClient(url, options);
}
