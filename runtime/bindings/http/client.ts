import { setTimeout } from 'node:timers/promises';
import { toTransportError, TransportError } from '../../errors.js';
import {
  cancelledId,
  claimedRevision,
  closedError,
  ErrorCode,
  failureResponse,
  isRequest,
  isResponse,
  memberAt,
  MODERN_REVISION,
  type Message,
  type Request,
} from '../../message.js';
import { within } from '../../transport/base.js';
import type { Transport } from '../../transport/types.js';
import { readBody } from './body.js';
import {
  hasType,
  HttpClientEnd,
  statusError,
  type HttpClientOptions,
  type HttpResponse,
} from './client-end.js';
import { SESSION_HEADER, ToolHeaders, VERSION_HEADER } from './headers.js';

const ACCEPT = 'application/json, text/event-stream';
const EVENT_STREAM = 'text/event-stream';
const RETRY_MS = 1000;
const MOST_RETRIES = 3;
const DELETE_MS = 2000;

/** Where a stream has got to, so that it can be taken up again. */
interface Cursor {
  lastEventId?: string;
  retryMs?: number;
}

/** A client of Streamable HTTP. Each message is sent as its own era has it. */
class HttpClient extends HttpClientEnd {
  private readonly inFlight = new Map<unknown, { stop: AbortController; isModern: boolean }>();
  private readonly tools = new ToolHeaders();
  private session: string | undefined;
  private revision: string | undefined;
  /** What came before must have arrived first: a request may not overtake `initialized`. */
  private earlier: Promise<unknown> = Promise.resolve();

  async send(message: Message): Promise<void> {
    if (this.isClosed) throw closedError();
    const body = this.encode(message);
    if (isRequest(message)) {
      const stop = new AbortController();
      this.inFlight.set(message.id, { stop, isModern: claimedRevision(message) !== undefined });
      const answered = this.earlier.then(() => this.call(message, body, stop));
      if (message.method === 'initialize') this.earlier = answered;
      return;
    }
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
    const farewell = async (): Promise<unknown> =>
      (await this.request('DELETE', this.sessionHeaders())).body.dump();
    await within(DELETE_MS, this.earlier);
    if (this.session) await within(DELETE_MS, farewell());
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
      claimedRevision(message) !== undefined ||
      (!isRequest(message) && !this.revision && message.method !== undefined);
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
    if (message.method === 'notifications/initialized') void this.listen();
  }

  private async call(request: Request, body: Uint8Array, stop: AbortController): Promise<void> {
    const { id, method } = request;
    let answer: Message;
    try {
      answer = await this.ask(request, body, stop.signal);
      // The server has turned the call away unrun, for want of headers that only its list of tools can tell.
      if (method === 'tools/call' && memberAt(answer.error, 'code') === ErrorCode.headerMismatch) {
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
    if (statusCode === 200 && hasType(response, EVENT_STREAM)) return this.follow(response, request, signal);
    const bytes = await readBody(response.body, headers['content-length'], this.limit).finally(() =>
      response.body.destroy().on('error', () => {}),
    );
    if (claimedRevision(request) === undefined) this.checkSession(response);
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

  /** Reads a request's stream up to its answer, and takes it up again if the server has said from where. */
  private follow(first: HttpResponse, { id }: Request, signal: AbortSignal): Promise<Message> {
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      const take = (message: Message): void => {
        if (!isResponse(message) || (message.id !== id && message.id !== null && message.id !== undefined))
          return this.deliver(message);
        isAnswered = true;
        resolve(message);
      };
      const read = async (): Promise<void> => {
        const cursor: Cursor = {};
        await this.readMessages(first, cursor, take);
        for (
          let tries = 0;
          !isAnswered && cursor.lastEventId !== undefined && tries < MOST_RETRIES;
          tries++
        ) {
          const before = cursor.lastEventId;
          await setTimeout(cursor.retryMs ?? 0, undefined, { signal });
          if (!(await this.get(cursor, take, signal))) break;
          if (cursor.lastEventId !== before) tries = -1;
        }
        throw new TransportError('connection', 'the stream ended before the answer');
      };
      read().catch(reject);
    });
  }

  private readMessages(
    response: HttpResponse,
    cursor: Cursor,
    take: (message: Message) => void,
  ): Promise<void> {
    const onEvent: Parameters<HttpClientEnd['readEvents']>[1] = ({ id, event = 'message', data }) => {
      cursor.lastEventId = id ?? cursor.lastEventId;
      try {
        if (event === 'message' && data !== '') this.decode(Buffer.from(data)).forEach(take);
      } catch (error) {
        this.report(error as Error);
      }
    };
    return this.readEvents(response, onEvent, (ms) => (cursor.retryMs = ms));
  }

  /** Reads a GET stream to its end. False if the server offers none. */
  private async get(
    cursor: Cursor,
    take: (message: Message) => void,
    signal?: AbortSignal,
  ): Promise<boolean> {
    const from = cursor.lastEventId === undefined ? undefined : { 'last-event-id': cursor.lastEventId };
    const response = await this.request(
      'GET',
      { accept: EVENT_STREAM, ...this.sessionHeaders(), ...from },
      undefined,
      signal,
    );
    const isStream = response.statusCode === 200 && hasType(response, EVENT_STREAM);
    await (isStream ? this.readMessages(response, cursor, take) : response.body.dump());
    return isStream;
  }

  private async listen(): Promise<void> {
    const cursor: Cursor = {};
    for (
      let failures = 0;
      !this.isClosed;
      await setTimeout(cursor.retryMs ?? RETRY_MS, undefined, { ref: false })
    ) {
      try {
        if (!(await this.get(cursor, (message) => this.deliver(message)))) return;
        failures = 0;
      } catch (error) {
        if (!this.isClosed && ++failures > MOST_RETRIES)
          return this.lose(toTransportError(error, 'connection'));
      }
    }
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
