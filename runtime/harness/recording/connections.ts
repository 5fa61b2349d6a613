import { printJson } from '../../codec/json/text.js';
import type { Line } from './lines.js';
import { MOST_IN_FLIGHT } from './replay.js';

/** A recording does not say when a connection ends, and a stateless listener records each call as one. */
const MOST_CONNECTIONS = 10_000;

/** The state of each connection of a recording, in bounded memory. */
export class RecordedConnections<State extends { readonly inFlight: number }> {
  /** The one unused for longest is first. */
  private readonly states = new Map<unknown, State>();
  private readonly create: () => State;
  private current: State | undefined;
  private currentKey: unknown;
  /** The requests in flight on all but the current connection. */
  private othersInFlight = 0;

  constructor(create: () => State) {
    this.create = create;
  }

  /** Lines without `connection` are one connection. */
  of({ connection }: Line): State {
    const key =
      connection === undefined || typeof connection === 'number' ? connection : printJson(connection);
    if (this.current && key === this.currentKey) return this.current;
    const state = this.states.get(key) ?? this.create();
    this.othersInFlight += (this.current?.inFlight ?? 0) - state.inFlight;
    this.states.delete(key);
    this.makeRoom();
    this.states.set(key, state);
    this.currentKey = key;
    return (this.current = state);
  }

  /** Forgets many at a time, as each pass over a map starts by skipping what was deleted from it. */
  private makeRoom(): void {
    if (this.states.size < MOST_CONNECTIONS && this.othersInFlight <= 2 * MOST_IN_FLIGHT) return;
    // A connection that waits for no answer has the least to lose.
    for (const [key, { inFlight }] of this.states)
      if (inFlight === 0 && this.states.size > MOST_CONNECTIONS / 2) this.states.delete(key);
    for (const [key, { inFlight }] of this.states) {
      if (this.states.size <= 0.9 * MOST_CONNECTIONS && this.othersInFlight <= MOST_IN_FLIGHT) return;
      this.states.delete(key);
      this.othersInFlight -= inFlight;
    }
  }
}
