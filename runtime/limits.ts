import { DRAIN_MS, MAX_DEPTH, MAX_MESSAGE_BYTES } from '../generator/ir/constants.js';
import { TransportError } from './errors.js';

export { DRAIN_MS, MAX_DEPTH, MAX_MESSAGE_BYTES };

/** How long a session or an upstream is kept while nothing happens on it. */
export const IDLE_MS = 600_000;

export function tooLarge(size: number | undefined, limit: number): TransportError {
  const subject = size === undefined ? 'the message is' : `the message is ${size} bytes,`;
  return new TransportError('too-large', `${subject} over the limit of ${limit} bytes (maxMessageBytes)`);
}

export function tooDeep(): TransportError {
  return new TransportError('too-large', `the message is nested more than ${MAX_DEPTH} levels deep`);
}

/**
 * The limit for a library that ends the whole connection at an oversized frame. It is above ours,
 * so that a message somewhat over the limit fails alone.
 */
export function hardLimit(maxMessageBytes = MAX_MESSAGE_BYTES): number {
  return Math.min(2 * Math.max(maxMessageBytes, MAX_MESSAGE_BYTES), 2 ** 31 - 1);
}

/** A timer that is set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
