import { toTransportError, TransportError } from '../errors.js';
import { IDLE_MS } from '../limits.js';
import {
  ErrorCode,
  failureResponse,
  isId,
  isRequest,
  isResponse,
  isWellFormed,
  type Message,
  type RequestId,
} from '../mcp/message.js';
import { rejection, unsentAnswer } from '../transport/failures.js';
import type { ServerTransport } from '../transport/types.js';
import type { CallLog } from './call-log.js';
import type { ProxyOptions } from './types.js';
import { MAX_IN_FLIGHT, tooManyInFlight, type Upstream, type Upstreams } from './upstreams.js';
import { Valve } from './valve.js';

/** One client's connection, and an upstream of its own. Messages pass as they are. */
export class Pipe {
  private upstream: Upstream | undefined;
  private readonly client: ServerTransport;
  private readonly upstreams: Upstreams;
  private readonly log: CallLog;
  private readonly maxInFlight: number;
  private readonly up: Valve;
  private readonly down: Valve;

  constructor(client: ServerTransport, upstreams: Upstreams, log: CallLog, options: ProxyOptions) {
    const { maxInFlight = MAX_IN_FLIGHT, idleMs = IDLE_MS } = options;
    this.client = client;
    this.upstreams = upstreams;
    this.log = log;
    this.maxInFlight = maxInFlight;
    const stalled =
      (reader: string): (() => void) =>
      (): void => {
        const error = new TransportError(
          'timeout',
          `the ${reader} has read nothing for ${idleMs} ms (--idle-timeout)`,
        );
        log.warn(error);
        this.lose(error);
      };
    this.up = new Valve(() => client, idleMs, stalled('upstream'));
    this.down = new Valve(() => this.upstream, idleMs, stalled('client'));
    client.onmessage = (message) => this.fromClient(message);
    client.onclose = () => {
      log.close();
      void this.upstream?.close();
    };
  }

  private fromClient(message: Message): void {
    if (!isWellFormed(message)) {
      const error = new TransportError('malformed', 'this is not a JSON-RPC message');
      return this.toClient(
        failureResponse(isId(message.id) ? message.id : undefined, error, ErrorCode.invalidRequest),
      );
    }
    if (isRequest(message) && this.log.inFlight.client.has(message.id)) {
      // The error has no id, or the client would take it for the answer to its first request.
      const error = new TransportError('malformed', `a request with the id ${message.id} is in flight`);
      return this.toClient(failureResponse(undefined, error, ErrorCode.invalidRequest));
    }
    this.log.note('client', message);
    if (isRequest(message) && this.log.inFlight.client.size > this.maxInFlight)
      return this.fail(message.id, tooManyInFlight(this.maxInFlight));
    // Connecting waits for the first message, so that a failure can be sent as the answer to it.
    this.upstream ??= this.upstreams.add(this.client.authInfo, {
      onmessage: (each) => this.fromUpstream(each),
      onerror: this.log.warn,
      onlost: (error) => this.lose(error),
    });
    this.up.pass(this.upstream.send(message), (error) => {
      if (isRequest(message)) this.fail(message.id, toTransportError(error, 'connection'));
      else this.log.warn(error as Error);
    });
  }

  private fromUpstream(message: Message): void {
    // A second answer, or one to a cancelled request, would find no one waiting.
    if (!isResponse(message) || !isId(message.id) || this.log.inFlight.client.has(message.id))
      this.toClient(message);
  }

  private toClient(message: Message): void {
    this.log.note('server', message);
    this.down.pass(this.client.send(message), (error) => {
      this.log.warn(error as Error);
      if (!isRequest(message)) return;
      const answer = rejection(message.id, toTransportError(error, 'connection'));
      this.log.note('client', answer);
      this.upstream?.send(answer).catch(this.log.warn);
    });
  }

  private fail(id: RequestId, error: TransportError): void {
    if (this.log.inFlight.client.has(id)) this.toClient(unsentAnswer(id, error));
  }

  private lose(error: TransportError): void {
    for (const id of [...this.log.inFlight.client.keys()]) this.fail(id as RequestId, error);
    void this.client.close();
  }
}
