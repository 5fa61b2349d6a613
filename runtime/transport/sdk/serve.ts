import { toTransportError } from '../../errors.js';
import type { Era } from '../../mcp/era.js';
import type { Message } from '../../mcp/message.js';
import type { ListenFunction } from '../listener.js';
import { checkOptions } from '../options.js';
import { addShortcut } from './shortcut.js';
import type { AuthInfo, Listener, ListenOptions, ServerTransport, Transport } from '../types.js';

/** An `McpServer` or `Server` of SDK v2, as far as it is needed here. */
export interface SdkServer {
  connect(transport: never): Promise<void>;
  close(): Promise<void>;
}

/** Makes a server for one connection or, on a stateless wire, for one call. */
export type ServerFactory = (context: { era: Era; authInfo?: AuthInfo }) => SdkServer | Promise<SdkServer>;

export interface RunningServer extends Listener {
  /** Tells every client that wants to know. A server made for one call has no other way to reach them. */
  notify: {
    toolsChanged(): void;
    promptsChanged(): void;
    resourcesChanged(): void;
    /** Reaches subscriptions of the 2026 era. In the 2025 era, each connection's server keeps its own. */
    resourceUpdated(uri: string): void;
  };
}

export type ServeFunction<Address, Options> = (
  address: Address,
  factory: ServerFactory,
  options?: ListenOptions & Options,
) => Promise<RunningServer>;

async function loadSdk(): Promise<typeof import('@modelcontextprotocol/server/stdio')> {
  try {
    return await import('@modelcontextprotocol/server/stdio');
  } catch (error) {
    throw toTransportError(
      error,
      'configuration',
      '`serve` needs @modelcontextprotocol/server installed (`listen` does not)',
    );
  }
}

/** The `serve` of a binding: its `listen`, with the SDK's entry for both eras on each connection. */
export function serveOver<Address, Options>(
  listen: ListenFunction<Address, Options>,
  isStateless = false,
): ServeFunction<Address, Options> {
  return async (address, factory, given = {} as ListenOptions & Options) => {
    const options = checkOptions(given);
    const { serveStdio } = await loadSdk();
    const live = new Map<Transport, Era>();

    async function instanceFor(transport: ServerTransport, era: Era): Promise<SdkServer> {
      const { authInfo } = transport;
      const instance = await factory(authInfo ? { era, authInfo } : { era });
      const connect = instance.connect.bind(instance) as (channel: Transport) => Promise<void>;
      instance.connect = async (channel: Transport) => {
        await connect(channel);
        const { onclose } = channel;
        live.set(channel, era);
        channel.onclose = () => {
          live.delete(channel);
          onclose?.();
        };
        addShortcut(transport, channel);
      };
      return instance;
    }

    const onTransport = (transport: ServerTransport): void => {
      const entry = serveStdio(({ era }) => instanceFor(transport, era) as never, {
        transport,
        onerror: options.onerror,
      });
      transport.onshutdown = () => entry.close();
    };
    const broadcast = (message: Message, era?: 'modern'): void => {
      for (const [channel, its] of live) {
        if (!era || its === era)
          channel.send({ jsonrpc: '2.0', ...message }).catch((error: Error) => options.onerror?.(error));
      }
    };
    // The SDK answers without a handshake, which on a stateless wire would be paid for on every call.
    const listener = await listen(address, onTransport, { handshake: !isStateless, ...options });
    const changed =
      (feature: string): (() => void) =>
      (): void =>
        broadcast({ method: `notifications/${feature}/list_changed` });
    const notify: RunningServer['notify'] = {
      toolsChanged: changed('tools'),
      promptsChanged: changed('prompts'),
      resourcesChanged: changed('resources'),
      resourceUpdated: (uri) =>
        broadcast({ method: 'notifications/resources/updated', params: { uri } }, 'modern'),
    };
    return { ...listener, notify };
  };
}
