export type TransportErrorKind =
  /** The peer could not be reached, or the connection was lost. */
  | 'connection'
  /** The transport was already closed. */
  | 'closed'
  /** The peer did not accept our credential, or we did not accept theirs. */
  | 'unauthenticated'
  /** A message is past the limit of size or nesting. */
  | 'too-large'
  /** What arrived is not a message, or could be read in two ways. */
  | 'malformed'
  /** The mapping cannot carry this message. */
  | 'refused'
  /** Too much is already waiting. */
  | 'overloaded'
  | 'timeout'
  /** An address or an option is wrong or unsafe. */
  | 'configuration';

/** A failure of the wire, as opposed to a JSON-RPC error from the peer. */
export class TransportError extends Error {
  override readonly name = 'TransportError';
  readonly kind: TransportErrorKind;
  /** The JSON path of the value at fault, such as `$.result.tools[0].icons`. */
  readonly path: string | undefined;

  constructor(kind: TransportErrorKind, message: string, options: { path?: string; cause?: unknown } = {}) {
    super(options.path ? `${options.path}: ${message}` : message, options);
    this.kind = kind;
    this.path = options.path;
  }
}

export function describeError(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return describeError(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

export function toTransportError(error: unknown, kind: TransportErrorKind, context?: string): TransportError {
  if (error instanceof TransportError) return error;
  const prefix = context ? `${context}: ` : '';
  return new TransportError(kind, prefix + describeError(error), { cause: error });
}

/** What `find` returns, or undefined if it throws. */
export function unlessThrown<T>(find: () => T): T | undefined {
  try {
    return find();
  } catch {
    return undefined;
  }
}

/** A command was called wrongly. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}
