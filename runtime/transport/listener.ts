import { toTransportError, TransportError } from '../errors.js';
import { DRAIN_MS } from '../limits.js';
import { within } from './base.js';
import { FramedTransport } from './framed.js';
import { adaptServer } from './opener.js';
import type {
  Accept,
  AuthInfo,
  Channel,
  ChannelDefinition,
  ChannelListener,
  Listener,
  ListenOptions,
  OnTransport,
  ServerTransport,
  Wire,
} from './types.js';

const MAX_CONNECTIONS = 10_000;

/** A server's transport as its listener sees it. */
export interface Accepted extends ServerTransport {
  /** Resolves when the connection is over, whoever ended it. */
  readonly ended: Promise<void>;
  /** Resolves when the answers in flight are out, or after `ms`. */
  settle(ms: number): Promise<void>;
  /** Ends the connection, and gives the requests in flight this reason. */
  abort(error: TransportError): void;
}

/** The open connections of one listener. */
export class Connections {
  private readonly open = new Set<Accepted>();
  private readonly wire: Wire;
  private readonly onTransport: OnTransport;
  private readonly options: ListenOptions;
  private closing: Promise<void> | undefined;

  constructor(wire: Wire, onTransport: OnTransport, options: ListenOptions) {
    this.wire = wire;
    this.onTransport = onTransport;
    this.options = options;
  }

  add(transport: Accepted): void {
    const { maxConnections = MAX_CONNECTIONS, handshake, onerror } = this.options;
    const turnAway = (error: TransportError): void => {
      onerror?.(error);
      transport.abort(error);
    };
    // A channel that knows nothing of `authenticate` must not leave the door open in silence.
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
    (async () => this.onTransport(adaptServer(transport, this.wire.lifecycle, handshake)))().catch(
      (error: unknown) => {
        onerror?.(toTransportError(error, 'connection', unserved));
        // What the handler threw is not the peer's to know.
        transport.abort(new TransportError('connection', unserved));
      },
    );
  }

  listener(source: ChannelListener): Listener {
    return { url: source.url, close: () => (this.closing ??= this.shutDown(source)) };
  }

  private async shutDown(source: ChannelListener): Promise<void> {
    const deadline = Date.now() + (this.options.drainMs ?? DRAIN_MS);
    await source.stop?.();
    const finish = async (transport: Accepted): Promise<void> => {
      await transport.settle(Math.max(0, deadline - Date.now()));
      await within(1000, transport.onshutdown?.());
      await transport.close();
      this.open.delete(transport);
    };
    // One that was being authenticated may still arrive.
    while (this.open.size > 0) await Promise.all([...this.open].map(finish));
    await source.close();
  }
}

class FramedServer extends FramedTransport implements Accepted {
  readonly authInfo: AuthInfo | undefined;
  readonly ended: Promise<void>;
  onshutdown?: () => Promise<void>;
  private markEnded!: () => void;

  constructor(wire: Wire, options: ListenOptions, channel: Channel, authInfo: AuthInfo | undefined) {
    super('server', wire, options);
    this.channel = channel;
    this.authInfo = authInfo;
    this.extra = authInfo && { authInfo };
    this.ended = new Promise((resolve) => (this.markEnded = resolve));
    this.regulate();
  }

  settle(ms: number): Promise<void> {
    return this.drain(ms);
  }

  abort(error: TransportError): void {
    void this.shut(error);
  }

  protected override finish(now?: boolean): void {
    super.finish(now);
    this.markEnded();
  }
}

export type ListenFunction<Address, Options> = (
  address: Address,
  onTransport: OnTransport,
  options?: ListenOptions & Options,
) => Promise<Listener>;

/** The `listen` of a framed binding. */
export function framedListen<Options, Address>(
  wire: Wire,
  listen: ChannelDefinition<object, Options, string, Address>['listen'],
) {
  const start: ListenFunction<Address, Options> = async (
    address,
    onTransport,
    options = {} as ListenOptions & Options,
  ) => {
    const connections = new Connections(wire, onTransport, options);
    const accept: Accept = (channel, authInfo) => {
      const transport = new FramedServer(wire, options, channel, authInfo);
      connections.add(transport);
      return transport.receiver;
    };
    try {
      return connections.listener(await listen(address, accept, options));
    } catch (error) {
      throw toTransportError(error, 'connection', 'could not listen');
    }
  };
  return start;
}
