import {
  cancelledId,
  failureKind,
  isRequest,
  LISTEN,
  memberAt,
  otherSide,
  type Message,
  type Side,
} from '../mcp/message.js';
import { InFlight } from '../transport/in-flight.js';
import type { Call, ProxyOptions } from './types.js';

const LONGEST_NAME = 200;

/** A server that ends a subscription cancels it, and may then answer it too. This is how long it gets. */
export const TEARDOWN_MS = 500;

function nameOf({ params }: Message): string | undefined {
  const name = memberAt(params, 'name') ?? memberAt(params, 'uri');
  // A URI can hold a password, a signed query, or a whole file.
  const bare =
    typeof name === 'string'
      ? name
          .slice(0, 4 * LONGEST_NAME)
          .replace(/^data:.*|[?#].*/s, '')
          .replace(/\/\/[^/]*@/, '//')
      : undefined;
  return bare?.slice(0, LONGEST_NAME);
}

function outcomeOf({ error, result }: Message): Call['outcome'] {
  if (error === undefined) return memberAt(result, 'isError') === true ? 'tool-error' : 'result';
  return failureKind(error) === undefined ? 'error' : 'failed';
}

interface Logged {
  method: string;
  name: string | undefined;
  start: number;
}

/** The requests in flight on one client's connection. It reports each as it ends, and each message as it passes. */
export class CallLog {
  readonly connection: number;
  private readonly options: ProxyOptions;
  /** By sender. */
  readonly inFlight: Record<Side, InFlight<Logged>> = { client: new InFlight(), server: new InFlight() };

  constructor(connection: number, options: ProxyOptions) {
    this.connection = connection;
    this.options = options;
  }

  note(from: Side, message: Message): void {
    this.options.onmessage?.(from, message, this.connection);
    if (isRequest(message))
      this.inFlight[from].set(message.id, {
        method: message.method,
        name: nameOf(message),
        start: performance.now(),
      });
    else if (message.method === undefined)
      this.end(otherSide(from), message.id, outcomeOf(message), memberAt(message.error, 'code'));
    else this.cancel(from, cancelledId(message));
  }

  /** The client has gone. */
  close(): void {
    for (const id of this.inFlight.client.keys()) this.end('client', id, 'cancelled');
  }

  warn = (error: Error): void => this.options.onerror?.(error, this.connection);

  private cancel(from: Side, id: unknown): void {
    const open = this.inFlight.client.get(id);
    if (from === 'client' || open?.method !== LISTEN) return this.end(from, id, 'cancelled');
    setTimeout(
      () => this.inFlight.client.get(id) === open && this.end('client', id, 'cancelled'),
      TEARDOWN_MS,
    ).unref();
  }

  private end(from: Side, id: unknown, outcome: Call['outcome'], code?: unknown): void {
    const open = this.inFlight[from].take(id);
    if (!open) return;
    const ms = Math.round(10 * (performance.now() - open.start)) / 10;
    const method = open.method.slice(0, LONGEST_NAME);
    this.options.oncall?.({
      connection: this.connection,
      from,
      method,
      name: open.name,
      ms,
      outcome,
      code: typeof code === 'number' ? code : undefined,
    });
  }
}
