import type { TransportError } from '../../../errors.js';

/** How a connection ended. */
export interface Ending {
  /** Such as "the status INTERNAL". */
  how: string;
  /** Whether that is the binding's way to end in good order. */
  isOrderly: boolean;
  /** The gRPC status, or the WebSocket close code. */
  code?: number;
  /** Set if the server could not be reached, or did not let us in. */
  denial?: TransportError;
}

export interface RawLinkEvents {
  onFrame(bytes: Uint8Array): void;
  /** The server broke a rule of the framing. */
  onFault(problem: string): void;
  onEnd(ending: Ending): void;
}

/** One connection that carries frames, and neither checks nor repairs them. */
export interface RawLink {
  send(frame: Uint8Array): void;
  /** Ends this side as the binding says, and goes on reading where the binding can. */
  end(): void;
  /** Goes away without a farewell. */
  drop(): void;
  /** On a byte stream: writes bytes with no framing. */
  write?(bytes: Uint8Array): void;
  /** On a WebSocket: sends text where the mapping has binary messages, or the reverse. */
  sendOtherType?(frame: Uint8Array): void;
}
