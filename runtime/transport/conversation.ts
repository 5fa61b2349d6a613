import { claimedRevision, openingRevision } from '../mcp/era.js';
import { isRequest, otherSide, type Message, type Side } from '../mcp/message.js';
import { InFlight } from './in-flight.js';

/** Follows the messages of one connection: which requests are in flight, and which revision is in use. */
export class Conversation {
  /** By sender. */
  readonly inFlight: Record<Side, InFlight> = { client: new InFlight(), server: new InFlight() };
  revision: string | undefined;

  /** The method that a message from `from` answers. */
  answered(message: Message, from: Side): string | undefined {
    return this.inFlight[otherSide(from)].answeredBy(message)?.method;
  }

  observe(message: Message, from: Side): void {
    if (isRequest(message)) {
      const { id, method, params } = message;
      this.inFlight[from].set(id, { method });
      this.revision = claimedRevision(message) ?? openingRevision(method, params) ?? this.revision;
    } else if (message.method !== undefined) {
      this.inFlight[from].takeCancelled(message);
    } else {
      const request = this.inFlight[otherSide(from)].take(message.id);
      this.revision = openingRevision(request?.method, message.result) ?? this.revision;
    }
  }
}
