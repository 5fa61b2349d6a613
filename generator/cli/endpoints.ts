import { shown } from '../../runtime/bindings/address.js';
import type { Command } from '../../runtime/bindings/socket/child.js';
import { UsageError } from '../../runtime/errors.js';
import type { Binding } from '../../runtime/transport/binding.js';
import type { Wire } from '../../runtime/transport/types.js';
import { loadMapping } from '../pipeline/load.js';

const MAPPINGS_BY_SCHEME: [scheme: RegExp, mapping: string][] = [
  [/^grpcs?:/, 'grpc'],
  [/^wss?:/, 'websocket'],
  [/^(stdio$|tcp:|tls:|unix:|ssh:)/, 'socket'],
  [/^nats:/, 'nats'],
];

/** A transport that takes any address, and any options: each binding reads those that it knows. */
export type AnyBinding = Pick<Binding<object, object, never, string>, 'clientTransport' | 'listen'> & {
  wire?: Wire;
};

/** The transport for an endpoint: that of `mapping`, or else the default for its scheme. */
export async function bindingFor(
  endpoint: string | Command,
  mapping: string | undefined,
  include?: string[],
): Promise<AnyBinding> {
  const address = typeof endpoint === 'string' ? endpoint : 'stdio';
  const http = mapping === undefined ? /^(sse\+)?https?:/.exec(address) : null;
  if (http) {
    const { httpBinding, sseClientTransport } = await import('../../runtime/bindings/http/binding.js');
    if (!http[1]) return httpBinding;
    return {
      clientTransport: (url: string, options) => sseClientTransport(url.slice('sse+'.length), options),
      listen: () => Promise.reject(new UsageError('HTTP+SSE is deprecated, and is for connecting only')),
    };
  }
  const name = mapping ?? MAPPINGS_BY_SCHEME.find(([scheme]) => scheme.test(address))?.[1];
  if (name === undefined) {
    throw new UsageError(
      `"${shown(address)}" is no endpoint: use stdio, http(s)://, grpc(s)://, ws(s)://, tcp://, tls://, unix:, ssh:// or nats://, or name a mapping`,
    );
  }
  const loaded = await loadMapping(name, include);
  const scheme = MAPPINGS_BY_SCHEME.find(
    ([, each]) => mapping !== undefined && loaded.plan.binding.kind.startsWith(each),
  )?.[0];
  if (scheme && !scheme.test(address))
    throw new UsageError(
      `the mapping ${name} has the binding ${loaded.plan.binding.kind}, which does not take ${shown(address)}`,
    );
  return loaded.transport();
}
