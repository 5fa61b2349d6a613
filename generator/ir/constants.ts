// What every plan states alike. The runtime enforces the same values, so a plan and its codec cannot disagree.

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

/** Objects and arrays count, the message itself being level 1. */
export const MAX_DEPTH = 256;

/** How long a closing end waits for answers in flight. */
export const DRAIN_MS = 10_000;

export const METHOD_KEY = 'mcp-method';

export const NAME_KEY = 'mcp-name';

export const REVISION_KEY = 'mcp-protocol-version';

/** A longer value is left out of the metadata, where it could stall the connection. */
export const MAX_METADATA_LENGTH = 2048;

// With base64 and percent-encoding, the two stay under the 8 KB at which gRPC libraries give up on trailers.
export const MAX_TRAILER_BYTES = 3584;

export const MAX_DETAILS_LENGTH = 256;

export const STATUS_LOSS = 'the error travels as a gRPC status';

export const UNKNOWN_FIELD = 'the schema does not know the field';

export const DEPLOYER_FIELD = 'the field number is in the range that belongs to deployers';

export const OVERRULED = 'the same response has an error';

export const UNREADABLE = 'the notification is malformed, and the same response has the answer';

export const REPLACED = 'a later part of the result replaces it';

/** The JSON-RPC code with which a receiver fails a frame that it cannot take. */
export interface FrameErrors {
  refusedMethod: number;
  /** Any other request whose id could be read. */
  request: number;
  /** A malformed frame in which no id was found. */
  unidentified: number;
  /** An answer, whose request is failed in its place. */
  answer: number;
  metadataMismatch: number;
}

export const FRAME_ERRORS: FrameErrors = {
  refusedMethod: -32601,
  request: -32600,
  unidentified: -32700,
  answer: -32603,
  metadataMismatch: -32020,
};
