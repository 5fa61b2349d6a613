import type { Codec, Loss } from '../codec/codec.js';
import type { TransportError } from '../errors.js';
import type { Message, RequestId } from '../mcp/message.js';
import type { ExchangeRules } from '../../spec/wire/exchange.js';
import type { LifecycleFacts } from '../../generator/ir/lifecycle.js';

/** As the MCP SDK has it. */
export interface AuthInfo {
  token: string;
  clientId: string;
  scopes: string[];
  expiresAt?: number;
  extra?: Record<string, unknown>;
}

export interface MessageExtra {
  authInfo?: AuthInfo;
  /** The request of this end's that the message is about, where the wire says so. */
  relatedRequestId?: RequestId;
}

export interface SendOptions {
  relatedRequestId?: RequestId | undefined;
  requestSignal?: AbortSignal | undefined;
  onRequestStreamEnd?: (() => void) | undefined;
}

/** Fits the `Transport` of MCP SDK v1 and v2, and needs neither. */
export interface Transport {
  start(): Promise<void>;
  /** Resolves once the wire can take more. Rejects with a `TransportError`. */
  send(message: Message, options?: SendOptions): Promise<void>;
  close(): Promise<void>;
  onmessage?: (message: Message, extra?: MessageExtra) => void;
  onerror?: (error: Error) => void;
  onclose?: () => void;
  setProtocolVersion?: (revision: string) => void;
  readonly hasPerRequestStream?: boolean;
  /** Stops delivering, and then reading, which in time holds the peer back. */
  pause(): void;
  resume(): void;
}

/** A server's end of a connection. */
export interface ServerTransport extends Transport {
  readonly authInfo?: AuthInfo;
  /** Set if this transport serves one call and ends with it, as on `grpc-calls` and 2026 HTTP. */
  readonly isCall?: boolean;
  /** For a call: the revision that its metadata names. */
  readonly namedRevision?: string;
  /** Called when the listener shuts down, after the answers in flight and before the connection ends. */
  onshutdown?: () => Promise<void>;
}

/** What a generated transport tells its binding. */
export interface Wire {
  name: string;
  codec: Codec;
  /** Each end numbers its requests from 1. */
  numbersIds?: boolean;
  lifecycle?: LifecycleFacts;
  exchange?: ExchangeRules;
}

export interface TlsOptions {
  /** PEM. For a client: who may sign the server's certificate. For a listener: who must have signed a client's. */
  ca?: string | Uint8Array;
  cert?: string | Uint8Array;
  key?: string | Uint8Array;
}

export interface CommonOptions {
  /** 32 MiB by default. */
  maxMessageBytes?: number;
  /** Delivers integers past 2^53 as `bigint`. The SDK cannot take those, so by default they are numbers. */
  exactIntegers?: boolean;
  /** Promises that delivered messages are never changed, so that JSON can be sent on as the same text. */
  verbatim?: boolean;
  /** Hears of each declared loss as it happens. */
  onLoss?: (loss: Loss) => void;
  /** A bearer credential: the one to send, or the one to demand. */
  token?: string;
  tls?: TlsOptions;
  /** Allows, off loopback, a listener without TLS and a credential, or a token sent in the clear. */
  insecure?: boolean;
}

export interface ClientOptions extends CommonOptions {
  /** 10 seconds by default. */
  connectTimeoutMs?: number;
  /** How long a silent server gets to answer `server/discover` before it is taken for a 2025 one. 5 seconds by default. */
  discoverTimeoutMs?: number;
}

/** What is known of a peer before its first message. */
export interface Peer {
  /** Its bearer credential. */
  token?: string;
  /** HTTP headers or gRPC metadata, in lower case. */
  headers: Record<string, string | undefined>;
  address?: string;
  /** Its verified TLS certificate. */
  certificate?: {
    subject: Record<string, string | string[] | undefined>;
    fingerprint256: string;
    raw: Uint8Array;
  };
}

export interface ListenOptions extends CommonOptions {
  /** Returns who the peer is. Anything falsy, or a throw, turns it away. */
  authenticate?: (
    peer: Peer,
  ) => AuthInfo | false | undefined | null | Promise<AuthInfo | false | undefined | null>;
  /** 10,000 by default. */
  maxConnections?: number;
  /** How long `close` waits for answers in flight. 10 seconds by default. */
  drainMs?: number;
  /** On a wire with no handshake, whether to open one toward the server. True by default. */
  handshake?: boolean;
  /** Hears of failures that belong to no transport, such as a peer that was turned away. */
  onerror?: (error: Error) => void;
}

export type OnTransport = (transport: ServerTransport) => unknown;

export interface Listener {
  /** With the port that was bound. */
  readonly url: string;
  /** Takes no more connections or requests, lets the answers in flight go out, and ends every connection. */
  close(): Promise<void>;
}

/** One open connection that carries whole frames, in order. */
export interface Channel {
  /** Returns a promise if the sender should wait before it sends more. */
  send(frame: Uint8Array): void | Promise<void>;
  /**
   * Ends the connection after what has been sent. With `abandon`, answers are still owed to this end. `reason` is
   * given where a server turns its peer away, to pass on if the wire can.
   */
  close(abandon: boolean, reason?: TransportError): void | Promise<void>;
  pause?(): void;
  resume?(): void;
  /** Set if the channel can be open before its server is running, as with a child process. */
  readonly mayBeStarting?: boolean;
}

/** Where a channel reports what happens. */
export interface Receiver {
  receive(frame: Uint8Array): void;
  /** Reports a frame that was skipped. Pass its first and last bytes, so that the transport can find its id and send an error. */
  reject(error: Error, head?: Uint8Array, tail?: Uint8Array): void;
  /** The peer will send no more, but may still be reading for up to `graceMs`. */
  end(graceMs?: number): void;
  /** The connection is over: cleanly, or for this reason. */
  close(error?: Error): void;
}

/** Makes a connection of a channel. Call it once for each peer. */
export type Accept = (channel: Channel, authInfo?: AuthInfo) => Receiver;

export interface ChannelListener {
  url: string;
  /** Takes no more connections. */
  stop?(): void | Promise<void>;
  /** Lets go of everything. The connections have been closed by now. */
  close(): void | Promise<void>;
}

/** All that a framed binding has to provide. */
export interface ChannelDefinition<Connect = object, Listen = object, Target = string, Address = string> {
  open(target: Target, receiver: Receiver, options: ClientOptions & Connect): Promise<Channel>;
  listen(address: Address, accept: Accept, options: ListenOptions & Listen): Promise<ChannelListener>;
}
