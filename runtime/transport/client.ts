import { TransportError } from '../errors.js';
import { clientExchange } from './exchange/adapter.js';
import { adaptClient } from './lifecycle/client.js';
import { checkOptions } from './options.js';
import type { ClientOptions, Transport, Wire } from './types.js';

export const CONNECT_TIMEOUT_MS = 10_000;

export function connectTimeout(ms: number): TransportError {
  return new TransportError('timeout', `no connection within ${ms} ms (connectTimeoutMs)`);
}

export type ClientFactory<Target, Options> = (target: Target, options?: ClientOptions & Options) => Transport;

/** The `clientTransport` of a binding: the transport that `create` makes, behind the adapters that the mapping needs. */
export function clientWith<Options, Target>(
  wire: Wire,
  create: (target: Target, options: ClientOptions & Options) => Transport,
): ClientFactory<Target, Options> {
  return (target, given = {} as ClientOptions & Options) => {
    const options = checkOptions(given);
    return adaptClient(clientExchange(create(target, options), wire.exchange, options), wire.lifecycle);
  };
}
