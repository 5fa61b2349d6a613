import { toTransportError, TransportError } from '../errors.js';
import { IDLE_MS } from '../limits.js';
import { claimedRevision, isModernMessage, MODERN_REVISION } from '../mcp/era.js';
import {
  cancellation,
  cancelledId,
  ErrorCode,
  errorResponse,
  failureResponse,
  isRequest,
  isResponse,
  memberAt,
  Meta,
  type Message,
  type Request,
} from '../mcp/message.js';
import { unsentAnswer } from '../transport/failures.js';
import { Handshaker } from '../transport/lifecycle/handshaker.js';
import { Renamer } from '../transport/renamer.js';
import type { AuthInfo, ServerTransport } from '../transport/types.js';
import { TEARDOWN_MS, type CallLog } from './call-log.js';
import type { ProxyOptions } from './types.js';
import { MAX_IN_FLIGHT, tooManyInFlight, type Upstream, type Upstreams } from './upstreams.js';

/** A shared upstream cannot wait for one client, so a client that is this many messages behind loses its call. */
const MOST_UNSENT = 1024;

interface Caller {
  client: ServerTransport;
  log: CallLog;
  unsent: number;
}

/** An upstream for requests that belong to no session. Ids and tokens are renamed, so that those of two clients never meet. */
class SharedUpstream {
  private readonly renamer = new Renamer<Caller>(true);
  private readonly inFlight = this.renamer.inFlight;
  private readonly upstream: Upstream;
  private readonly handshaker: Handshaker | undefined;
  private readonly idle: NodeJS.Timeout;
  private readonly options: ProxyOptions;
  /** Set for an upstream that serves one request only. All that it sends is then about that request. */
  private readonly isPrivate: boolean;
  private readonly forget: () => void;

  constructor(
    upstreams: Upstreams,
    caller: AuthInfo | undefined,
    options: ProxyOptions,
    isPrivate: boolean,
    forget: () => void,
  ) {
    this.options = options;
    this.isPrivate = isPrivate;
    this.forget = forget;
    this.handshaker =
      options.lifecycle &&
      new Handshaker(
        options.lifecycle,
        (message) => this.transmit(message),
        (message) => this.route(message),
      );
    this.idle = setTimeout(
      () => (this.inFlight.size > 0 ? this.idle.refresh() : this.close()),
      options.idleMs ?? IDLE_MS,
    ).unref();
    this.upstream = upstreams.add(caller, {
      onmessage: (message) => void (this.handshaker?.fromServer(message) || this.route(message)),
      onerror: (error) => options.onerror?.(error),
      onlost: (error) => {
        this.close();
        for (const number of [...this.inFlight.keys()]) this.route(failureResponse(number as number, error));
      },
    });
  }

  /** Returns what cancels the request. */
  call(request: Request, client: ServerTransport, log: CallLog): () => void {
    const { maxInFlight = MAX_IN_FLIGHT } = this.options;
    const renamed = this.renamer.rename(request, { client, log, unsent: 0 });
    const number = renamed.id;
    if (this.inFlight.size > maxInFlight) this.route(failureResponse(number, tooManyInFlight(maxInFlight)));
    else this.send(renamed);
    return () => this.cancel(number, 'the client has gone');
  }

  send(message: Message): void {
    if (this.handshaker) this.handshaker.fromClient(message);
    else this.transmit(message);
  }

  private transmit(message: Message): void {
    this.upstream.send(message).catch((error: unknown) => {
      const failure = toTransportError(error, 'connection');
      if (!isRequest(message)) return this.options.onerror?.(failure);
      const answer = unsentAnswer(message.id, failure);
      if (!this.handshaker?.fromServer(answer)) this.route(answer);
    });
  }

  private cancel(number: number, reason: string): void {
    if (!this.inFlight.has(number)) return;
    this.send(cancellation(number, reason));
    this.conclude(number);
  }

  private tearDown(number: unknown): void {
    const caller = this.inFlight.get(number)?.owner;
    if (!caller) return;
    this.conclude(number);
    void caller.client.close();
  }

  private conclude(number: unknown): void {
    this.inFlight.take(number);
    if (this.isPrivate) this.close();
    else this.idle.refresh();
  }

  private close(): void {
    clearTimeout(this.idle);
    this.forget();
    void this.upstream.close();
  }

  private route(message: Message): void {
    if (isRequest(message)) {
      const refusal = errorResponse(
        message.id,
        ErrorCode.methodNotFound,
        'a request without a session cannot be asked anything',
      );
      return this.transmit(
        message.method === 'ping' ? { jsonrpc: '2.0', id: message.id, result: {} } : refusal,
      );
    }
    // What names no request could be about anyone's, and reaches no one.
    const [sole] = this.isPrivate && !isResponse(message) ? this.inFlight.keys() : [];
    const number = this.renamer.numberIn(message) ?? sole;
    const request = this.inFlight.get(number);
    if (!request) return;
    const caller = request.owner;
    const restored = this.renamer.restore(message, number);
    if (isResponse(message)) this.conclude(number);
    this.toClient(caller, restored);
    if (cancelledId(message) !== undefined) setTimeout(() => this.tearDown(number), TEARDOWN_MS).unref();
    if (caller.unsent <= MOST_UNSENT || isResponse(message)) return;
    this.cancel(number as number, 'the client does not read');
    this.toClient(
      caller,
      failureResponse(request.id, new TransportError('overloaded', 'the call was ended before its answer')),
    );
  }

  private toClient(caller: Caller, message: Message): void {
    caller.log.note('server', message);
    caller.unsent++;
    caller.client.send(message).then(() => caller.unsent--, caller.log.warn);
  }
}

/** The upstreams that sessionless requests share: one for each era, as a stdio server keeps to the first that it sees. */
export class SharedUpstreams {
  private readonly byKey = new Map<string, SharedUpstream>();
  private readonly upstreams: Upstreams;
  private readonly options: ProxyOptions;

  constructor(upstreams: Upstreams, options: ProxyOptions) {
    this.upstreams = upstreams;
    this.options = options;
  }

  serve(client: ServerTransport, log: CallLog): void {
    let cancel: (() => void) | undefined;
    client.onclose = () => {
      cancel?.();
      log.close();
    };
    client.onmessage = (message) => {
      log.note('client', message);
      if (isRequest(message)) cancel = this.upstreamFor(message, client.authInfo).call(message, client, log);
      // On its own, a notification that names a request could be naming another client's.
      else if (cancelledId(message) !== undefined) cancel?.();
      else if (!/^notifications\/(progress|cancelled|initialized)$/.test(String(message.method)))
        this.upstreamFor(message, client.authInfo).send(message);
    };
  }

  private upstreamFor(message: Message, caller: AuthInfo | undefined): SharedUpstream {
    const { upstreams, options, byKey } = this;
    // A log entry does not say which request it is about, so a request that wants logs cannot share an upstream.
    const wantsLogs = isRequest(message) && memberAt(message.params, '_meta', Meta.logLevel) !== undefined;
    // A stdio server checks the revision of its first request only, so on a shared one a wrong revision would pass.
    const isOtherRevision =
      (claimedRevision(message) ?? MODERN_REVISION) !== MODERN_REVISION && isRequest(message);
    if (wantsLogs || isOtherRevision) return new SharedUpstream(upstreams, caller, options, true, () => {});
    const isLegacy = options.lifecycle !== undefined && !isModernMessage(message);
    const key = `${isLegacy} ${options.perCaller ? JSON.stringify([caller?.clientId, caller?.token]) : ''}`;
    let shared = byKey.get(key);
    if (!shared)
      byKey.set(
        key,
        (shared = new SharedUpstream(
          upstreams,
          caller,
          options,
          false,
          () => byKey.get(key) === shared && byKey.delete(key),
        )),
      );
    return shared;
  }
}
