// The values that every plan states alike. The runtime imports the same ones, so a plan and its codec cannot disagree.

import type { FrameErrors } from './plan.js';

// Limits

/** The size of one frame, unless both ends are given another `maxMessageBytes`. */
export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

/** The levels of objects and arrays in a message, which is itself level 1. */
export const MAX_DEPTH = 256;

/** How long a closing end waits for answers in flight. */
export const DRAIN_MS = 10_000;

/** The characters of one metadata value. A longer value is left out, since it could stall the connection. */
export const MAX_METADATA_LENGTH = 2048;

/**
 * The bytes of the trailer that holds an exact error. Once encoded, it and the status message stay under the 8 KB at
 * which gRPC libraries give up on trailers.
 */
export const MAX_TRAILER_BYTES = 3584;

/** The characters of a gRPC status message. */
export const MAX_DETAILS_LENGTH = 256;

export const LIMITS = {
  messageBytes: MAX_MESSAGE_BYTES,
  depth: MAX_DEPTH,
  metadataLength: MAX_METADATA_LENGTH,
  statusLength: MAX_DETAILS_LENGTH,
  trailerBytes: MAX_TRAILER_BYTES,
};

// The metadata keys of a call

export const METHOD_KEY = 'mcp-method';
export const REVISION_KEY = 'mcp-protocol-version';
/** The name of the tool or prompt, or a resource's URI. It must be absent if the RPC mirrors no member under it. */
export const NAME_KEY = 'mcp-name';

export const METADATA_KEYS = { method: METHOD_KEY, revision: REVISION_KEY, name: NAME_KEY };

// The reasons that `onLoss` gives for losses whose reason the author of the mapping does not write

export const STATUS_LOSS = 'the error travels as a gRPC status';
export const UNKNOWN_FIELD = 'the schema does not know the field';
export const DEPLOYER_FIELD = 'the field number is in the range that belongs to deployers';
export const OVERRULED = 'the same response has an error';
export const UNREADABLE = 'the notification is malformed, and the same response has the answer';
export const REPLACED = 'a later part of the result replaces it';

/** The reasons that a plan publishes under `reasons`. */
export const REASONS = {
  zero: 'the field cannot tell zero from absent',
  supply: 'it is not on the wire, and is supplied',
  empty: 'an empty object cannot be told from none',
  rounded: 'the field keeps fewer digits',
  unknownField: UNKNOWN_FIELD,
  deployerField: DEPLOYER_FIELD,
  status: STATUS_LOSS,
  overruled: OVERRULED,
  unreadable: UNREADABLE,
  replaced: REPLACED,
};

// These two are published in the nodes that they apply to.
export const NO_MEMBER_HERE = 'MCP has no member for it here';
export const UNKNOWN_ENUM_VALUE = 'the schema does not know the enum value';

// Error codes

export const FRAME_ERRORS: FrameErrors = {
  refusedMethod: -32601,
  request: -32600,
  unidentified: -32700,
  answer: -32603,
  metadataMismatch: -32020,
};
