import { claimedRevision } from '../mcp/era.js';
import {
  cancelledId,
  isId,
  isRequest,
  memberAt,
  otherSide,
  type Message,
  type RequestId,
  type Side,
} from '../mcp/message.js';

/** Follows the messages of one connection: which requests are in flight, and which revision is in use. */
export class Conversation {
  /** By sender: the method of each request that has no answer yet. */
  readonly inFlight: Record<Side, Map<RequestId, string>> = { client: new Map(), server: new Map() };
  revision: string | undefined;

  /** The method that a message from `from` answers. */
  answered(message: Message, from: Side): string | undefined {
    return message.method === undefined
      ? this.inFlight[otherSide(from)].get(message.id as RequestId)
      : undefined;
  }

  observe(message: Message, from: Side): void {
    if (isRequest(message)) {
      this.inFlight[from].set(message.id, message.method);
      const opening =
        message.method === 'initialize' ? memberAt(message.params, 'protocolVersion') : undefined;
      this.revision = claimedRevision(message) ?? (typeof opening === 'string' ? opening : this.revision);
    } else if (message.method !== undefined) {
      this.inFlight[from].delete(cancelledId(message)!);
    } else if (isId(message.id)) {
      const agreed =
        this.answered(message, from) === 'initialize' && memberAt(message.result, 'protocolVersion');
      if (typeof agreed === 'string') this.revision = agreed;
      this.inFlight[otherSide(from)].delete(message.id);
    }
  }
}
