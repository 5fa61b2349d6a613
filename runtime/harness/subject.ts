import type { Plan } from '../../generator/ir/plan.js';
import type { Codec } from '../codec/codec.js';
import type { Binding } from '../transport/binding.js';
import type { Tap } from './tap.js';

/** The `Transport` of any MCP SDK. */
export interface AnyTransport {
  start(): Promise<void>;
  send(message: never, options?: never): Promise<void>;
  close(): Promise<void>;
  onmessage?: unknown;
  onerror?: unknown;
  onclose?: unknown;
  readonly hasPerRequestStream?: boolean | undefined;
  setProtocolVersion?: ((revision: string) => void) | undefined;
}

export interface Setup {
  /** Hands over a server's end that is not yet started: once, or for each call of a stateless wire. */
  accept(server: AnyTransport): void;
  /** Route the bytes through this, and the checks on framing, stalls and dying peers can run. */
  tap: Pick<Tap, 'url' | 'pipes'>;
  /** Set for the check on oversized messages, if the subject says that it takes a limit. */
  maxMessageBytes?: number;
}

export interface Connection {
  /** Not yet started. */
  client: AnyTransport;
  /** In place of calling `accept`. */
  server?: AnyTransport;
  /** Stops whatever `connect` started. */
  close?(): unknown;
}

/** A transport to certify. */
export interface Subject {
  /** Makes a new connection for each check. */
  connect(setup: Setup): Connection | Promise<Connection>;
  /** The mapping's by default, or else all five. */
  revisions?: string[];
  /** With it, a message is expected to have the fate that the mapping declares. Without, to arrive as sent. */
  mapping?: Plan;
  /** With it and `mapping`, `certify` checks the codec too. */
  codec?: Codec;
  /** The text of `vectors.jsonl`, which `certify` runs on the codec. */
  vectors?: string;
  /** Whether `connect` applies `setup.maxMessageBytes`. */
  takesLimit?: boolean;
  /** How long anything may take. 5 seconds by default. */
  timeoutMs?: number;
  /** Decides the generated values. 1 by default. */
  seed?: number;
  /** How long a connection is left idle. 5.2 seconds by default. */
  idleMs?: number;
  /** How long one connection is given to carry 66,000 messages, or 68 MiB, each way. 20 seconds by default. */
  enduranceMs?: number;
  /** How many levels a message may have, itself included. 256 by default. */
  maxDepth?: number;
  /**
   * Whether each request has a stream of its own, so that no order holds between them. By default that is so if the
   * client sets `hasPerRequestStream`, or the tap sees an HTTP POST.
   */
  streamPerRequest?: boolean;
}

/** What a generated `index.ts` exports. */
export type Generated = Pick<Binding, 'clientTransport' | 'listen'> & { codec: Codec };

/** A generated transport as a subject. `address` is where it listens, such as `grpc://127.0.0.1:0`. */
export function generatedSubject(generated: Generated, mapping: Plan, address: string): Subject {
  return {
    codec: generated.codec,
    mapping,
    takesLimit: true,
    // These keep a generated test quick. Its timers and counters are the runtime's, and the same for every mapping.
    idleMs: 1600,
    enduranceMs: 500,
    async connect({ accept, tap, maxMessageBytes }) {
      const listener = await generated.listen(address, accept, {
        maxMessageBytes,
        handshake: false,
        drainMs: 10,
      });
      const hasPort = URL.canParse(listener.url) && new URL(listener.url).port !== '';
      const client = generated.clientTransport(hasPort ? await tap.url(listener.url) : listener.url, {
        maxMessageBytes,
      });
      const close = (): Promise<void> | undefined => {
        const closing = listener.close().catch(() => {});
        // A gRPC listener takes 200 ms to close. On a port that the system chose, the next check need not wait for that.
        return URL.canParse(address) && new URL(address).port === '0' ? undefined : closing;
      };
      return { client, close };
    },
  };
}
