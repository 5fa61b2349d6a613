import { toTransportError, TransportError } from '../errors.js';
import { failureResponse, isId, isWellFormed, type Message } from '../mcp/message.js';
import type { AuthInfo, Transport } from '../transport/types.js';
import type { ProxyOptions } from './types.js';

const MAX_UPSTREAMS = 64;
export const MAX_IN_FLIGHT = 1024;

export function tooManyInFlight(limit: number): TransportError {
  return new TransportError(
    'overloaded',
    `the proxy has its limit of ${limit} requests in flight (--max-in-flight)`,
  );
}

export interface UpstreamEvents {
  onmessage(message: Message): void;
  onerror(error: Error): void;
  /** Called once, unless the proxy itself closed it. */
  onlost(error: TransportError): void;
}

/** A connection to the server, which takes messages from the moment that it is asked for. */
export class Upstream {
  private transport: Transport | undefined;
  private starting: Promise<void> | undefined;
  private lastError: Error | undefined;
  private closing: Promise<void> | undefined;
  private readonly events: UpstreamEvents;
  private readonly release: () => void;

  constructor(connect: () => Transport, events: UpstreamEvents, release: () => void) {
    this.events = events;
    this.release = release;
    this.starting = this.start(connect).then(
      () => void (this.starting = undefined),
      (error: unknown) => {
        const failure = toTransportError(error, 'connection');
        events.onerror(failure);
        this.lose(failure);
        throw failure;
      },
    );
    this.starting.catch(() => {});
  }

  send(message: Message): Promise<void> {
    return this.starting
      ? this.starting.then(() => this.transport!.send(message))
      : this.transport!.send(message);
  }

  pause(): void {
    this.transport?.pause();
  }

  resume(): void {
    this.transport?.resume();
  }

  /** What was sent before goes out first. The upstream counts against the limit until it has closed. */
  close(): Promise<void> {
    return (this.closing ??= (async () => {
      await this.starting?.catch(() => {});
      await this.transport?.close().catch(this.events.onerror);
      this.release();
    })());
  }

  private async start(connect: () => Transport): Promise<void> {
    const transport = (this.transport = connect());
    transport.onmessage = (message) => this.receive(message);
    transport.onerror = (error) => this.events.onerror((this.lastError = error));
    transport.onclose = () => {
      const isCause =
        this.lastError instanceof TransportError &&
        ['connection', 'unauthenticated', 'timeout'].includes(this.lastError.kind);
      this.lose(
        isCause
          ? (this.lastError as TransportError)
          : new TransportError('connection', 'the upstream closed the connection'),
      );
    };
    await transport.start();
  }

  private receive(message: Message): void {
    const { jsonrpc, id, method } = message;
    if (isWellFormed(message)) {
      if (method === undefined && !isId(id))
        this.events.onerror(
          new TransportError('malformed', 'the upstream sent an answer that names no request'),
        );
      return this.events.onmessage(message);
    }
    // Answering noise, such as a log line in JSON, could start a loop.
    const isEmptyAnswer = jsonrpc !== undefined && method === undefined && isId(id);
    const what = isEmptyAnswer
      ? 'an answer with neither result nor error'
      : 'JSON that is no JSON-RPC message';
    const error = new TransportError('malformed', `the upstream wrote ${what}`);
    this.events.onerror(error);
    if (isEmptyAnswer) this.events.onmessage(failureResponse(id, error));
  }

  private lose(error: TransportError): void {
    if (this.closing) return;
    void this.close();
    this.events.onlost(error);
  }
}

/** All the upstreams of one proxy, up to their limit. */
export class Upstreams {
  private readonly open = new Set<Upstream>();
  private readonly options: ProxyOptions;

  constructor(options: ProxyOptions) {
    this.options = options;
  }

  /** Past the limit, the upstream is one that fails to start. */
  add(caller: AuthInfo | undefined, events: UpstreamEvents): Upstream {
    const { maxUpstreams = MAX_UPSTREAMS, connect } = this.options;
    const isFull = this.open.size >= maxUpstreams;
    const make = (): Transport => {
      if (isFull)
        throw new TransportError(
          'overloaded',
          `the proxy has its limit of ${maxUpstreams} upstreams (--max-upstreams)`,
        );
      return connect(caller);
    };
    const upstream: Upstream = new Upstream(make, events, () => this.open.delete(upstream));
    if (!isFull) this.open.add(upstream);
    return upstream;
  }

  async close(): Promise<void> {
    await Promise.all([...this.open].map((upstream) => upstream.close()));
  }
}
