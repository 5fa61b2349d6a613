import type { Frame } from '../../codec/codec.js';
import { toTransportError, TransportError } from '../../errors.js';
import { isModernMessage, MODERN_REVISION, openingRevision } from '../../mcp/era.js';
import {
  cancelledId,
  ErrorCode,
  isRequest,
  isResponse,
  memberAt,
  type Message,
  type Request,
} from '../../mcp/message.js';
import type { Ask, CallChannel, CallEvents, OutgoingCall } from '../../transport/calls/types.js';
import { within } from '../../transport/within.js';
import { readBody } from './body.js';
import { statusError } from './codec.js';
import { hasType, HttpConnector, type HttpResponse } from './connector.js';
import { EVENT_STREAM, EventStream, isEventStream, type EventSource } from './event-stream.js';
import { SESSION_HEADER, ToolHeaders, VERSION_HEADER } from './headers.js';

const ACCEPT = `application/json, ${EVENT_STREAM}`;
const DELETE_MS = 2000;
const LINGER_MS = 1000;

/** A client's side of Streamable HTTP. Each message is sent as its own era has it: in a session, or alone. */
export class HttpCallChannel extends HttpConnector implements CallChannel {
  private readonly tools = new ToolHeaders();
  /** One for each call that awaits its answer. */
  private readonly stops = new Set<AbortController>();
  private readonly closed = new AbortController();
  private session: string | undefined;
  /** The revision of the session, once `initialize` has agreed on one. */
  private revision: string | undefined;
  /** What came before must have arrived first: a request may not overtake `initialized`. */
  private earlier: Promise<unknown> = Promise.resolve();

  call({ bytes }: Frame, request: Request, events: CallEvents): OutgoingCall {
    const stop = new AbortController();
    this.stops.add(stop);
    const over = this.earlier
      .then(() => this.ask(request, bytes, events, stop.signal))
      .catch((error: unknown) =>
        events.end(toTransportError(error, 'connection', 'the stream broke before the answer')),
      )
      .then(() => this.stops.delete(stop));
    if (request.method === 'initialize') this.earlier = over;
    return { cancel: () => stop.abort() };
  }

  async post({ bytes }: Frame, message: Message, cancelled: Request | undefined): Promise<void> {
    // The server may be waiting for this before it answers `initialize`.
    if (isResponse(message) && !this.revision) return this.notify(message, bytes);
    // In the 2026 era, closing the stream is the cancellation.
    if (cancelled ? isModernMessage(cancelled) : cancelledId(message) !== undefined && !this.revision) return;
    const posted = this.earlier.then(() => this.notify(message, bytes));
    this.earlier = posted.catch(() => {});
    return posted;
  }

  review(request: Request, answer: Message, ask: Ask): Promise<Message> | undefined {
    const { method } = request;
    if (method === 'tools/list') this.tools.learn(answer.result);
    this.revision = openingRevision(method, answer.result) ?? this.revision;
    // The server has turned the call away unrun, for want of headers that only its list of tools can tell.
    // Before 2026, the code is the server's to use as it likes, and the tool may have run.
    const lacksHeaders =
      method === 'tools/call' && memberAt(answer.error, 'code') === ErrorCode.headerMismatch;
    return lacksHeaders && isModernMessage(request)
      ? this.tools.refresh(request, ask).then(() => ask(request))
      : undefined;
  }

  async close(): Promise<void> {
    this.closed.abort();
    const farewell = async (): Promise<unknown> =>
      (await this.request('DELETE', this.sessionHeaders())).body.dump();
    await within(DELETE_MS, this.earlier);
    if (this.session) await within(DELETE_MS, farewell());
    for (const stop of this.stops) stop.abort();
    await this.agent.destroy();
  }

  private sessionHeaders(): Record<string, string> {
    return {
      ...(this.session && { [SESSION_HEADER]: this.session }),
      ...(this.revision && { [VERSION_HEADER]: this.revision }),
    };
  }

  private send(message: Message, body: Uint8Array, signal?: AbortSignal): Promise<HttpResponse> {
    const isModern =
      isModernMessage(message) || (!isRequest(message) && !this.revision && message.method !== undefined);
    const headers = isModern
      ? { [VERSION_HEADER]: MODERN_REVISION, ...this.tools.headersFor(message) }
      : this.sessionHeaders();
    return this.request('POST', { accept: ACCEPT, ...headers }, body, signal);
  }

  private async notify(message: Message, body: Uint8Array): Promise<void> {
    const response = await this.send(message, body);
    await response.body.dump();
    this.checkSession(response);
    if (response.statusCode >= 300) throw statusError(response.statusCode);
    if (message.method === 'notifications/initialized') this.listen();
  }

  /** Resolves at the answer, though its stream may go on. */
  private async ask(
    request: Request,
    body: Uint8Array,
    events: CallEvents,
    signal: AbortSignal,
  ): Promise<void> {
    const response = await this.send(request, body, signal);
    const { statusCode, headers } = response;
    if (request.method === 'initialize' && statusCode < 300)
      this.session = headers[SESSION_HEADER] as string | undefined;
    if (isEventStream(response)) return this.follow(response, request, events, signal);
    const bytes = await readBody(response.body, headers['content-length'], this.limit).finally(() =>
      response.body.destroy().on('error', () => {}),
    );
    if (!isModernMessage(request)) this.checkSession(response);
    const status = { code: statusCode, details: '' };
    events.end({ bytes: hasType(response, 'application/json') ? bytes : new Uint8Array(), status });
  }

  /** Reads a request's stream up to its answer. */
  private follow(
    first: HttpResponse,
    request: Request,
    events: CallEvents,
    signal: AbortSignal,
  ): Promise<void> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const take = (bytes: Uint8Array): void => {
        events.receive(bytes);
        if (timer || !events.isOver()) return;
        resolve();
        // A server need not end the stream after the answer.
        const { body } = stream.current!;
        timer = setTimeout(() => body.destroy(), LINGER_MS).unref();
        body.once('close', () => clearTimeout(timer));
      };
      const stream = this.eventStream(take, signal);
      stream.follow(first, events.isOver, !isModernMessage(request)).then(resolve, reject);
    });
  }

  /** Opens the GET stream, for what the server says outside any request. */
  private listen(): void {
    const { receiver } = this;
    const { signal } = this.closed;
    this.eventStream((bytes) => receiver.receive({ bytes }), signal)
      .keepOpen(this.session !== undefined, receiver.report)
      .catch((error: TransportError) => signal.aborted || this.lose(error));
  }

  private eventStream(take: (bytes: Uint8Array) => void, signal: AbortSignal): EventStream {
    const get: EventSource['get'] = (lastEventId) => {
      const from = lastEventId === undefined ? undefined : { 'last-event-id': lastEventId };
      return this.request(
        'GET',
        { accept: EVENT_STREAM, ...this.sessionHeaders(), ...from },
        undefined,
        signal,
      );
    };
    return new EventStream({ get, read: (...args) => this.readEvents(...args) }, take, signal);
  }

  private checkSession({ statusCode }: HttpResponse): void {
    if (statusCode === 404 && this.session)
      this.lose(new TransportError('connection', 'the server has ended the session'));
  }

  private lose(error: TransportError): void {
    this.session = undefined;
    this.receiver.lose(error);
  }
}
