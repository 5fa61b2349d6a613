import type { Binding } from '../binding.js';
import { clientWith } from '../client.js';
import { listenWith } from '../listener.js';
import { serveOver } from '../sdk/serve.js';
import type { Wire } from '../types.js';
import { CallsClient } from './client.js';
import type { CallsDefinition } from './types.js';

/** Ties a codec to a wire with a call per request. */
export function callsBinding<Connect, Listen, Address>(
  wire: Wire,
  definition: CallsDefinition<Connect, Listen, Address>,
): Binding<Connect, Listen, string, Address> {
  const listen = listenWith(wire, definition.listen);
  return {
    clientTransport: clientWith<Connect, string>(
      wire,
      (target, options) =>
        new CallsClient(wire.codec, options, (receiver) => definition.connect(target, receiver, options)),
    ),
    listen,
    serve: serveOver(listen, true),
  };
}
