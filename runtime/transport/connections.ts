import { toTransportError, TransportError } from '../errors.js';
import { DRAIN_MS } from '../limits.js';
import { serverExchange } from './exchange/adapter.js';
import { adaptServer } from './lifecycle/server.js';
import type {
  ChannelListener,
  Listener,
  ListenOptions,
  OnTransport,
  ServerTransport,
  Wire,
} from './types.js';
import { within } from './within.js';

const MAX_CONNECTIONS = 10_000;

/** A server's transport as its listener sees it. */
export interface AcceptedTransport extends ServerTransport {
  /** Resolves when the connection is over, whoever ended it. */
  readonly ended: Promise<void>;
  /** Resolves when the answers in flight are out, or after `ms`. */
  settle(ms: number): Promise<void>;
  /** Ends the connection, and gives the requests in flight this reason. */
  abort(error: TransportError): void;
}

/** The open connections of one listener. */
export class Connections {
  private readonly open = new Set<AcceptedTransport>();
  private readonly wire: Wire;
  private readonly onTransport: OnTransport;
  private readonly options: ListenOptions;
  private closing: Promise<void> | undefined;

  constructor(wire: Wire, onTransport: OnTransport, options: ListenOptions) {
    this.wire = wire;
    this.onTransport = onTransport;
    this.options = options;
  }

  add(transport: AcceptedTransport): void {
    const { maxConnections = MAX_CONNECTIONS, handshake, onerror } = this.options;
    const turnAway = (error: TransportError): void => {
      onerror?.(error);
      transport.abort(error);
    };
    // A custom channel may never call `authenticate`. Its peers are turned away, and not let in unchecked.
    if (this.options.authenticate && !transport.authInfo) {
      return turnAway(new TransportError('unauthenticated', 'this channel does not call `authenticate`'));
    }
    if (this.open.size >= maxConnections) {
      return turnAway(
        new TransportError(
          'overloaded',
          `the server has its limit of ${maxConnections} connections (maxConnections)`,
        ),
      );
    }
    this.open.add(transport);
    void transport.ended.then(() => this.open.delete(transport));
    const unserved = 'the connection could not be served';
    const { exchange, lifecycle } = this.wire;
    (async () =>
      this.onTransport(
        adaptServer(serverExchange(transport, exchange, this.options), lifecycle, handshake),
      ))().catch((error: unknown) => {
      onerror?.(toTransportError(error, 'connection', unserved));
      // What the handler threw is not the peer's to know.
      transport.abort(new TransportError('connection', unserved));
    });
  }

  listener(source: ChannelListener): Listener {
    return { url: source.url, close: () => (this.closing ??= this.shutDown(source)) };
  }

  private async shutDown(source: ChannelListener): Promise<void> {
    await source.stop?.();
    const deadline = Date.now() + (this.options.drainMs ?? DRAIN_MS);
    const finish = async (transport: AcceptedTransport): Promise<void> => {
      await transport.settle(Math.max(0, deadline - Date.now()));
      await within(1000, transport.onshutdown?.());
      await transport.close();
      this.open.delete(transport);
    };
    // A peer that was still being authenticated may be added meanwhile, so look again.
    while (this.open.size > 0) await Promise.all([...this.open].map(finish));
    await source.close();
  }
}
