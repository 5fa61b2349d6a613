import type { Listener } from '../transport/types.js';
import { CallLog } from './call-log.js';
import { Pipe } from './pipe.js';
import { SharedUpstreams } from './shared-upstream.js';
import type { ProxyOptions } from './types.js';
import { Upstreams } from './upstreams.js';

/** Relays MCP from one transport to another. Closing it drains the listener, and then stops every upstream. */
export async function startProxy(options: ProxyOptions): Promise<Listener> {
  const upstreams = new Upstreams(options);
  const shared = new SharedUpstreams(upstreams, options);
  let connections = 0;
  const listener = await options.listen((client) => {
    const log = new CallLog(++connections, options);
    client.onerror = log.warn;
    if (client.isCall) shared.serve(client, log);
    else new Pipe(client, upstreams, log, options);
    return client.start();
  });
  return { url: listener.url, close: () => listener.close().finally(() => upstreams.close()) };
}
