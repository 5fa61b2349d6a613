import type { Listener } from '../transport/types.js';
import { Ledger } from './ledger.js';
import { Pipe } from './pipe.js';
import { SharedUpstreams } from './shared.js';
import type { ProxyOptions } from './types.js';
import { Upstreams } from './upstreams.js';

/** Relays MCP from one transport to another. Closing it drains the listener, and then stops every upstream. */
export async function startProxy(options: ProxyOptions): Promise<Listener> {
  const upstreams = new Upstreams(options);
  const shared = new SharedUpstreams(upstreams, options);
  let connections = 0;
  const listener = await options.listen((client) => {
    const ledger = new Ledger(++connections, options);
    client.onerror = ledger.warn;
    if (client.isCall) shared.serve(client, ledger);
    else new Pipe(client, upstreams, ledger, options);
    return client.start();
  });
  return { url: listener.url, close: () => listener.close().finally(() => upstreams.close()) };
}
