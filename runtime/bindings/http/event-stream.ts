import { setTimeout } from 'node:timers/promises';
import type { EventSourceMessage } from 'eventsource-parser';
import { toTransportError, TransportError } from '../../errors.js';
import { IDLE_MS, LONGEST_TIMER_MS } from '../../limits.js';
import { statusError } from './codec.js';
import { hasType, type HttpResponse } from './connector.js';

export const EVENT_STREAM = 'text/event-stream';

const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;

/** How often in a row a stream may fail to open again. */
const MOST_FAILURES = 3;

export interface EventSource {
  /** Opens a GET stream, after the event with this id. */
  get(lastEventId: string | undefined): Promise<HttpResponse>;
  /** Reads a stream to its end. `onRetry` hears how long the server wants us to wait before opening it again. */
  read(
    response: HttpResponse,
    onEvent: (event: EventSourceMessage) => void,
    onRetry: (ms: number) => void,
  ): Promise<void>;
}

export function isEventStream(response: HttpResponse): boolean {
  return response.statusCode === 200 && hasType(response, EVENT_STREAM);
}

function isTemporary({ statusCode }: HttpResponse): boolean {
  return [408, 409, 429, 500, 502, 503, 504].includes(statusCode);
}

/** The frames of one event stream, across the connections that it may take. */
export class EventStream {
  /** The response that is being read. */
  current: HttpResponse | undefined;
  private lastEventId: string | undefined;
  private retryMs: number | undefined;
  private readonly source: EventSource;
  private readonly take: (bytes: Uint8Array) => void;
  private readonly signal: AbortSignal;
  /** How many attempts in a row have opened no stream. */
  private failures = 0;
  /** How many in a row have not even reached the server. */
  private unreached = 0;
  private hasOpened = false;

  constructor(source: EventSource, take: (bytes: Uint8Array) => void, signal: AbortSignal) {
    this.source = source;
    this.take = take;
    this.signal = signal;
  }

  /** Reads a request's stream until `isAnswered`, and takes it up again if the server has said from where. */
  async follow(first: HttpResponse, isAnswered: () => boolean, canResume: boolean): Promise<void> {
    let problem = await this.read(first);
    let last = { id: this.lastEventId, at: Date.now(), polls: 0 };
    while (!isAnswered() && canResume && last.id !== undefined && this.failures <= MOST_FAILURES) {
      // A server that has said when to come back is having us poll. Any other that has nothing new has lost the request.
      const isLost =
        this.retryMs === undefined ? last.polls >= MOST_FAILURES : Date.now() - last.at > IDLE_MS;
      if (isLost) break;
      await this.wait(last.polls++ > 0, true);
      const outcome = await this.reopen();
      if (typeof outcome === 'number') break;
      problem = outcome;
      if (this.lastEventId !== last.id) last = { id: this.lastEventId, at: Date.now(), polls: 0 };
    }
    if (!isAnswered())
      throw problem ?? new TransportError('connection', 'the stream ended before the answer');
  }

  /** Keeps the GET stream open, for as long as the server offers one. Rejects if the server or the session is gone. */
  async keepOpen(hasSession: boolean, report: (error: TransportError) => void): Promise<void> {
    for (; ; await this.wait(true, false)) {
      const outcome = await this.reopen().catch((error: TransportError) => report(error));
      if (outcome === 404 && hasSession && this.hasOpened)
        throw new TransportError('connection', 'the server has ended the session');
      if (typeof outcome === 'number') return;
      if (outcome && this.unreached > MOST_FAILURES) throw outcome;
      if (outcome && this.failures === 1) report(outcome);
    }
  }

  /** Resolves to the status if the server offers no stream, and otherwise to what cut this attempt short, if anything. */
  private async reopen(): Promise<TransportError | number | undefined> {
    this.failures++;
    const response = await this.source.get(this.lastEventId).catch((error: TransportError) => error);
    this.unreached = response instanceof TransportError ? this.unreached + 1 : 0;
    if (response instanceof TransportError) return response;
    if (isEventStream(response)) return this.read(response);
    await response.body.dump();
    return isTemporary(response) ? statusError(response.statusCode) : response.statusCode;
  }

  /** Resolves to the error if the connection broke. What is wrong with the events themselves, it throws. */
  private read(response: HttpResponse): Promise<TransportError | undefined> {
    this.failures = 0;
    this.hasOpened = true;
    this.current = response;
    const onEvent = ({ id, event = 'message', data }: EventSourceMessage): void => {
      this.lastEventId = id ?? this.lastEventId;
      if (event === 'message' && data !== '') this.take(Buffer.from(data));
    };
    return this.source
      .read(response, onEvent, (ms) => (this.retryMs = ms))
      .then(
        () => undefined,
        (error: unknown) => {
          if (error instanceof TransportError) throw error;
          return toTransportError(error, 'connection', 'the stream broke before the answer');
        },
      );
  }

  /** With `isAwaited`, the wait keeps the process alive. */
  private wait(isIdle: boolean, isAwaited: boolean): Promise<void> {
    const backOff = this.failures > 0 ? Math.min(LONGEST_RETRY_MS, RETRY_MS * 2 ** (this.failures - 1)) : 0;
    const ms = Math.max(backOff, this.retryMs ?? (isIdle ? RETRY_MS : 0));
    return setTimeout(Math.min(ms, LONGEST_TIMER_MS), undefined, { signal: this.signal, ref: isAwaited });
  }
}
