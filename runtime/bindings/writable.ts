import type { EventEmitter } from 'node:events';
import type { Writable } from 'node:stream';
import { TransportError } from '../errors.js';

const waits = new WeakMap<EventEmitter, Promise<void>>();

/** Resolves when a full stream has room again, and rejects if it closes first. Its writers share one wait. */
export function drained(stream: EventEmitter & { destroyed: boolean }, ...endings: string[]): Promise<void> {
  const lost = (): TransportError =>
    new TransportError('connection', 'the connection closed before the message was sent');
  if (stream.destroyed) return Promise.reject(lost());
  let wait = waits.get(stream);
  if (wait) return wait;
  wait = new Promise((resolve, reject) => {
    const outcomes = new Map<string, () => void>();
    const on = (event: string, outcome: () => void): void => {
      outcomes.set(event, () => {
        waits.delete(stream);
        outcomes.forEach((listener, each) => stream.off(each, listener));
        outcome();
      });
      stream.on(event, outcomes.get(event)!);
    };
    for (const event of ['drain', 'finish']) on(event, resolve);
    for (const event of ['close', ...endings]) on(event, () => reject(lost()));
  });
  waits.set(stream, wait);
  return wait;
}

/** Holds writes until the work in hand is done, so that many small messages leave in one system call. */
export function corkForTick(stream: Writable): void {
  if (stream.writableCorked > 0) return;
  stream.cork();
  process.nextTick(() => stream.uncork());
}
