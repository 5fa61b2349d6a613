import type { ClientFactory } from './client.js';
import { framedClient } from './framed/client.js';
import { framedListen } from './framed/server.js';
import type { ListenFunction } from './listener.js';
import { serveOver, type ServeFunction } from './sdk/serve.js';
import type { ChannelDefinition, Wire } from './types.js';

/** What a generated transport exports. */
export interface Binding<Connect = object, Listen = object, Target = string, Address = string> {
  /** A transport for a client of SDK v1 or v2. It connects on `start`. */
  clientTransport: ClientFactory<Target, Connect>;
  /** Calls `onTransport` for each connection. It needs no SDK. */
  listen: ListenFunction<Address, Listen>;
  /** Serves both eras with servers of SDK v2, one for each connection. */
  serve: ServeFunction<Address, Listen>;
}

/** Ties a codec to a channel that carries frames. */
export function framedBinding<Connect, Listen, Target, Address>(
  wire: Wire,
  channel: ChannelDefinition<Connect, Listen, Target, Address>,
): Binding<Connect, Listen, Target, Address> {
  const listen = framedListen<Listen, Address>(wire, (...args) => channel.listen(...args));
  return {
    clientTransport: framedClient<Connect, Target>(wire, (...args) => channel.open(...args)),
    listen,
    serve: serveOver(listen),
  };
}
