import { toTransportError } from '../errors.js';
import { Connections } from './connections.js';
import { checkOptions } from './options.js';
import type { ChannelListener, Listener, ListenOptions, OnTransport, Wire } from './types.js';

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
  return async (address, onTransport, given = {} as ListenOptions & Options) => {
    const options = checkOptions(given);
    const connections = new Connections(wire, onTransport, options);
    try {
      return connections.listener(await open(address, connections, options));
    } catch (error) {
      throw toTransportError(error, 'connection', 'could not listen');
    }
  };
}
