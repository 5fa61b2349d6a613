import type { Frame } from '../../codec/codec.js';
import { toTransportError, TransportError } from '../../errors.js';
import type { Message, Request } from '../../mcp/message.js';
import type { CallChannel, CallEvents, OutgoingCall } from '../../transport/calls/types.js';
import { within } from '../../transport/within.js';
import { statusError } from './codec.js';
import { HttpConnector } from './connector.js';
import { EVENT_STREAM, isEventStream } from './event-stream.js';

/** A client's side of the deprecated HTTP+SSE: a POST for each message, and one event stream that has all the answers. */
export class SseCallChannel extends HttpConnector implements CallChannel {
  private endpoint: URL | undefined;
  private earlier: Promise<unknown> = Promise.resolve();

  async open(): Promise<void> {
    const opened = this.openStream();
    if (!(await within(this.connectTimeoutMs, opened)))
      throw new TransportError('timeout', 'the server named no endpoint');
    await opened;
  }

  call(frame: Frame, request: Request, events: CallEvents): OutgoingCall {
    // Some servers finish a request's POST only with its answer, so nothing may wait for it.
    this.post(frame, request).catch((error: unknown) => events.end(toTransportError(error, 'connection')));
    return { cancel() {} };
  }

  post({ bytes }: Frame, message: Message): Promise<void> {
    const posted = this.earlier.then(async () => {
      const { body, statusCode } = await this.request('POST', {}, bytes, undefined, this.endpoint);
      await body.dump();
      if (statusCode >= 300) throw statusError(statusCode);
    });
    if (message.id === undefined) this.earlier = posted.catch(() => {});
    return posted;
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }

  private async openStream(): Promise<void> {
    const response = await this.request('GET', { accept: EVENT_STREAM });
    if (!isEventStream(response)) throw statusError(response.statusCode);
    return new Promise((resolve, reject) => {
      const reading = this.readEvents(response, ({ event = 'message', data }) => {
        if (event === 'message') return this.receiver.receive({ bytes: Buffer.from(data) });
        if (event !== 'endpoint') return;
        this.endpoint = new URL(data, this.url);
        // Our credential goes with each POST.
        if (this.endpoint.origin !== this.url.origin)
          throw new TransportError('malformed', 'the server named an endpoint at another origin');
        resolve();
      });
      const lose = (cause: unknown = new TransportError('connection', 'the event stream ended')): void => {
        const error = toTransportError(cause, 'connection');
        reject(error);
        this.receiver.lose(error);
      };
      reading.then(lose, lose);
    });
  }
}
