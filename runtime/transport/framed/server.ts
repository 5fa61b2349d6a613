import type { TransportError } from '../../errors.js';
import type { AcceptedTransport } from '../connections.js';
import { listenWith, type ListenFunction } from '../listener.js';
import type { Accept, AuthInfo, Channel, ChannelDefinition, ListenOptions, Wire } from '../types.js';
import { FramedTransport } from './transport.js';

/** The server's end of one connection. */
class FramedServer extends FramedTransport implements AcceptedTransport {
  constructor(wire: Wire, options: ListenOptions, channel: Channel, authInfo: AuthInfo | undefined) {
    super('server', wire, options, authInfo);
    this.channel = channel;
    this.regulate();
  }

  abort(error: TransportError): void {
    void this.shut(error);
  }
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
