// The part of a plan for the lifecycle adapter, which answers the handshake where the wire cannot carry it.

/** The methods that the adapter answers itself if the wire does not carry them. */
export const ADAPTED_METHODS = ['initialize', 'notifications/initialized', 'server/discover', 'ping'];

export interface LifecycleFacts {
  revisions: string[];
  /** The methods that never reach the wire. */
  local: string[];
  /** Capabilities that the wire cannot carry, as paths. `client` and `server` are for the 2025 era. */
  hide: { client: string[]; server: string[]; modernServer: string[] };
  serverInfo: Record<string, unknown>;
  clientInfo: Record<string, unknown>;
  capabilities: Record<string, unknown>;
  instructions?: string;
}
