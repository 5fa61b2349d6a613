import type { LifecycleFacts } from '../../generator/ir/lifecycle.js';
import type { Message, Side } from '../mcp/message.js';
import type { AuthInfo, Listener, OnTransport, Transport } from '../transport/types.js';

/** One request that has ended. It holds no payload. */
export interface Call {
  connection: number;
  from: Side;
  method: string;
  /** The tool or prompt, or a resource's URI without its query. */
  name?: string;
  ms: number;
  /** `error` is the peer's own; `failed` is the wire's. */
  outcome: 'result' | 'tool-error' | 'error' | 'cancelled' | 'failed';
  code?: unknown;
}

export interface ProxyOptions {
  /** Starts the listener. Give it `exactIntegers`, and for a stateless wire `handshake: false`. */
  listen(onTransport: OnTransport): Promise<Listener>;
  /** Makes an upstream transport, not yet started, for this caller. */
  connect(caller: AuthInfo | undefined): Transport;
  /** Whether the upstream depends on the caller, who then shares it with no other. */
  perCaller?: boolean;
  /** The `wire.lifecycle` of a stateless listener, from which the handshake toward the upstream is opened. */
  lifecycle?: LifecycleFacts;
  /** 64 by default. */
  maxUpstreams?: number;
  /** On one upstream. 1024 by default. */
  maxInFlight?: number;
  /** How long a shared upstream is kept without a request, and a peer that reads nothing. 10 minutes by default. */
  idleMs?: number;
  oncall?(call: Call): void;
  /** Every message, as the client sends or receives it. */
  onmessage?(from: Side, message: Message, connection: number): void;
  onerror?(error: Error, connection?: number): void;
}
