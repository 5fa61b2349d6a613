import type { ErrorTables } from './calls.js';

// gRPC's statuses, and what they mean for every plan.

export const STATUS_NAMES = (
  'OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED ' +
  'RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED'
).split(' ');

/** By name, the statuses that mean that the wire failed, and so are not the server's answer, with the kind of failure. */
export const WIRE_FAILURES: Record<string, 'connection' | 'timeout' | 'unauthenticated' | 'overloaded'> = {
  CANCELLED: 'connection',
  DEADLINE_EXCEEDED: 'timeout',
  PERMISSION_DENIED: 'unauthenticated',
  RESOURCE_EXHAUSTED: 'overloaded',
  UNAVAILABLE: 'connection',
  UNAUTHENTICATED: 'unauthenticated',
};

export const [UNKNOWN, NOT_FOUND] = [2, 5];

export const DEFAULT_ERRORS: ErrorTables = {
  toStatus: {
    '-32700': 3,
    '-32600': 3,
    '-32601': 12,
    '-32602': 3,
    '-32603': 13,
    '-32002': 5,
    '-32020': 3,
    '-32021': 9,
    '-32022': 9,
  },
  fromStatus: { 3: -32602, 5: -32002, 12: -32601 },
  trailer: 'mcp-error-bin',
};

/** Whether the tables take NOT_FOUND for a missing resource. */
export function knowsMissingResources({ fromStatus }: ErrorTables): boolean {
  return fromStatus[NOT_FOUND] === DEFAULT_ERRORS.fromStatus[NOT_FOUND];
}
