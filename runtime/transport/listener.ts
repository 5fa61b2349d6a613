import { toTransportError, TransportError } from '../errors.js';
import { Connections, type Accepted } from './connections.js';
import { FramedTransport } from './framed/transport.js';
import { checkOptions } from './options.js';
import type {
  Accept,
  AuthInfo,
  Channel,
  ChannelDefinition,
  ChannelListener,
  Listener,
  ListenOptions,
  OnTransport,
  Wire,
} from './types.js';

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

/** The `listen` of a binding. `open` starts the wire's own listener, and adds each peer to `connections`. */
export function listenWith<Options, Address>(
  wire: Wire,
  open: (
    address: Address,
    connections: Connections,
    options: ListenOptions & Options,
  ) => Promise<ChannelListener>,
): ListenFunction<Address, Options> {
  const start: ListenFunction<Address, Options> = async (
    address,
    onTransport,
    given = {} as ListenOptions & Options,
  ) => {
    const options = checkOptions(given);
    const connections = new Connections(wire, onTransport, options);
    try {
      return connections.listener(await open(address, connections, options));
    } catch (error) {
      throw toTransportError(error, 'connection', 'could not listen');
    }
  };
  return start;
}

/** The `listen` of a framed binding. */
export function framedListen<Options, Address>(
  wire: Wire,
  listen: ChannelDefinition<object, Options, string, Address>['listen'],
): ListenFunction<Address, Options> {
  return listenWith(wire, (address, connections, options) => {
    const accept: Accept = (channel, authInfo) => {
      const transport = new FramedServer(wire, options, channel, authInfo);
      connections.add(transport);
      return transport.receiver;
    };
    return listen(address, accept, options);
  });
}
