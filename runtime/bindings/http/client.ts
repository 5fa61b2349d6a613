import type { EventSourceMessage } from 'eventsource-parser';
import { toTransportError, TransportError } from '../../errors.js';
import { isModernMessage, MODERN_REVISION } from '../../mcp/era.js';
import {
  cancelledId,
  closedError,
  ErrorCode,
  failureResponse,
  isRequest,
  isResponse,
  memberAt,
  type Message,
  type Request,
} from '../../mcp/message.js';
import type { Transport } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import { readBody } from './body.js';
import {
  hasType,
  HttpClientEnd,
  statusError,
  type HttpClientOptions,
  type HttpResponse,
} from './client-end.js';
import { EVENT_STREAM, EventStream, isEventStream, type EventSource } from './event-stream.js';
import { SESSION_HEADER, ToolHeaders, VERSION_HEADER } from './headers.js';

const ACCEPT = `application/json, ${EVENT_STREAM}`;
const DELETE_MS = 2000;
const LINGER_MS = 1000;

/** A client of Streamable HTTP. Each message is sent as its own era has it. */
class HttpClient extends HttpClientEnd {
  private readonly inFlight = new Map<unknown, { stop: AbortController; isModern: boolean }>();
  private readonly tools = new ToolHeaders();
  private readonly closed = new AbortController();
  private session: string | undefined;
  private revision: string | undefined;
  /** What came before must have arrived first: a request may not overtake `initialized`. */
  private earlier: Promise<unknown> = Promise.resolve();

  async send(message: Message): Promise<void> {
    if (this.isClosed) throw closedError();
    const body = this.encode(message);
    if (isRequest(message)) {
      const stop = new AbortController();
      this.inFlight.set(message.id, { stop, isModern: isModernMessage(message) });
      const answered = this.earlier.then(() => this.call(message, body, stop));
      if (message.method === 'initialize') this.earlier = answered;
      return;
    }
    // The server may be waiting for this before it answers `initialize`.
    if (isResponse(message) && !this.revision) return this.notify(message, body);
    const cancelled = this.inFlight.get(cancelledId(message));
    this.inFlight.delete(cancelledId(message));
    cancelled?.stop.abort();
    // In the 2026 era, closing the stream is the cancellation.
    if (cancelled ? cancelled.isModern : cancelledId(message) !== undefined && !this.revision) return;
    const posted = this.earlier.then(() => this.notify(message, body));
    this.earlier = posted.catch(() => {});
    return posted;
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = this.isStarted = true;
    this.finish(true);
    this.closed.abort();
    const farewell = async (): Promise<unknown> =>
      (await this.request('DELETE', this.sessionHeaders())).body.dump();
    await within(DELETE_MS, this.earlier);
    if (this.session) await within(DELETE_MS, farewell());
    for (const { stop } of this.inFlight.values()) stop.abort();
    await this.agent.destroy();
  }

  private sessionHeaders(): Record<string, string> {
    return {
      ...(this.session && { [SESSION_HEADER]: this.session }),
      ...(this.revision && { [VERSION_HEADER]: this.revision }),
    };
  }

  private post(message: Message, body: Uint8Array, signal?: AbortSignal): Promise<HttpResponse> {
    const isModern =
      isModernMessage(message) || (!isRequest(message) && !this.revision && message.method !== undefined);
    const headers = isModern
      ? { [VERSION_HEADER]: MODERN_REVISION, ...this.tools.headersFor(message) }
      : this.sessionHeaders();
    return this.request('POST', { accept: ACCEPT, ...headers }, body, signal);
  }

  private async notify(message: Message, body: Uint8Array): Promise<void> {
    const response = await this.post(message, body);
    await response.body.dump();
    this.checkSession(response);
    if (response.statusCode >= 300) throw statusError(response);
    if (message.method === 'notifications/initialized') this.listen();
  }

  private async call(request: Request, body: Uint8Array, stop: AbortController): Promise<void> {
    const { id, method } = request;
    let answer: Message;
    try {
      answer = await this.ask(request, body, stop.signal);
      // The server has turned the call away unrun, for want of headers that only its list of tools can tell.
      // Before 2026, the code is the server's to use as it likes, and the tool may have run.
      const mayLackHeaders = method === 'tools/call' && isModernMessage(request);
      if (mayLackHeaders && memberAt(answer.error, 'code') === ErrorCode.headerMismatch) {
        await this.tools.refresh(request, (list) =>
          this.ask(list as Request, this.encode(list), stop.signal),
        );
        answer = await this.ask(request, body, stop.signal);
      }
    } catch (error) {
      const failure = toTransportError(error, 'connection', 'the stream broke before the answer');
      if (!stop.signal.aborted && !this.isClosed) this.report(failure);
      answer = failureResponse(id, failure);
    }
    if (this.inFlight.get(id)?.stop !== stop) return;
    this.inFlight.delete(id);
    if (method === 'tools/list') this.tools.learn(answer.result);
    const agreed = method === 'initialize' ? memberAt(answer.result, 'protocolVersion') : undefined;
    if (typeof agreed === 'string') this.revision = agreed;
    this.deliver(answer.id === id ? answer : { ...answer, id });
  }

  private async ask(request: Request, body: Uint8Array, signal: AbortSignal): Promise<Message> {
    const response = await this.post(request, body, signal);
    const { statusCode, headers } = response;
    if (request.method === 'initialize' && statusCode < 300)
      this.session = headers[SESSION_HEADER] as string | undefined;
    if (isEventStream(response)) return this.follow(response, request, signal);
    const bytes = await readBody(response.body, headers['content-length'], this.limit).finally(() =>
      response.body.destroy().on('error', () => {}),
    );
    if (!isModernMessage(request)) this.checkSession(response);
    const isTurnedAway = statusCode === 401 || statusCode === 403;
    const answer =
      hasType(response, 'application/json') && !isTurnedAway
        ? this.decode(bytes).find(isResponse)
        : undefined;
    if (answer && (statusCode < 300 || typeof memberAt(answer.error, 'code') === 'number')) return answer;
    // A 2025 server has no other way to say that it does not know the 2026 era.
    if (request.method === 'server/discover' && [400, 404, 405].includes(statusCode)) {
      return failureResponse(request.id, statusError(response), ErrorCode.methodNotFound);
    }
    throw statusCode < 300
      ? new TransportError('malformed', 'the server sent no answer')
      : statusError(response);
  }

  /** Reads a request's stream up to its answer. */
  private follow(first: HttpResponse, request: Request, signal: AbortSignal): Promise<Message> {
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      let current = first;
      const take = (message: Message): void => {
        if (!isResponse(message) || (message.id ?? request.id) !== request.id) return this.deliver(message);
        isAnswered = true;
        resolve(message);
        // A server need not end the stream after the answer.
        const { body } = current;
        const timer = setTimeout(() => body.destroy(), LINGER_MS).unref();
        body.once('close', () => clearTimeout(timer));
      };
      const source = this.eventSource(signal, (response) => (current = response));
      const canResume = !isModernMessage(request);
      new EventStream(source, take, signal).follow(first, () => isAnswered, canResume).catch(reject);
    });
  }

  private listen(): void {
    const { signal } = this.closed;
    const report = (error: TransportError): void => void (this.isClosed || this.report(error));
    new EventStream(this.eventSource(signal), (message) => this.deliver(message), signal)
      .stand(this.session !== undefined, report)
      .catch((error: TransportError) => this.isClosed || this.lose(error));
  }

  private eventSource(signal: AbortSignal, onStream?: (response: HttpResponse) => void): EventSource {
    return {
      get: (lastEventId) => {
        const from = lastEventId === undefined ? undefined : { 'last-event-id': lastEventId };
        return this.request(
          'GET',
          { accept: EVENT_STREAM, ...this.sessionHeaders(), ...from },
          undefined,
          signal,
        );
      },
      read: (response, cursor, take) => {
        onStream?.(response);
        const onEvent = ({ id, event = 'message', data }: EventSourceMessage): void => {
          cursor.lastEventId = id ?? cursor.lastEventId;
          if (event === 'message' && data !== '') this.messagesOf(data).forEach(take);
        };
        return this.readEvents(response, onEvent, (ms) => (cursor.retryMs = ms));
      },
    };
  }

  private checkSession({ statusCode }: HttpResponse): void {
    if (statusCode === 404 && this.session)
      this.lose(new TransportError('connection', 'the server has ended the session'));
  }

  private lose(error: TransportError): void {
    this.session = undefined;
    this.report(error);
    void this.close();
  }
}

export function httpClientTransport(url: string, options: HttpClientOptions = {}): Transport {
  return new HttpClient(url, options);
}
