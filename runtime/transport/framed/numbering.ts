import {
  CANCELLED,
  cancelledId,
  isId,
  isRequest,
  isResponse,
  LISTEN,
  withMember,
  type Message,
  type RequestId,
} from '../../mcp/message.js';
import { CANCELLED_ID, Renamer } from '../renamer.js';

/** Renames the requests of one end of a wire that has `ids: numbered`. */
export class Numbering {
  private readonly renamer = new Renamer<undefined>(false);
  private readonly numbers = new Map<unknown, number>();

  /** Undefined for the cancellation of a request that is no longer in flight, whose id could now mean another. */
  outbound(message: Message): Message | undefined {
    if (isRequest(message)) {
      const renamed = this.renamer.rename(message, undefined);
      this.numbers.set(message.id, renamed.id);
      return renamed;
    }
    if (cancelledId(message) === undefined) return message;
    const number = this.numberOf(cancelledId(message));
    this.forget(number);
    return number === undefined ? undefined : withMember(message, CANCELLED_ID, number);
  }

  /** Undefined for the answer to a request that is no longer in flight. */
  inbound(message: Message): Message | undefined {
    const number = this.renamer.numberIn(message);
    const request = this.renamer.inFlight.get(number);
    if (!request) return isResponse(message) && isId(message.id) ? undefined : message;
    // A peer cancels requests of its own, whose numbers may equal ours. Of ours, it can end only a subscription.
    if (message.method === CANCELLED && request.method !== LISTEN) return message;
    const restored = this.renamer.restore(message, number);
    if (isResponse(message)) this.forget(number);
    return restored;
  }

  /** The answer as the peer would write it, given one with the original id, as a recording has. */
  renumberAnswer(response: Message): Message {
    const number = this.numberOf(response.id);
    this.forget(number);
    return number === undefined ? response : { ...response, id: number };
  }

  numberOf(id: unknown): number | undefined {
    return this.numbers.get(id);
  }

  original(number: unknown): RequestId | undefined {
    return this.renamer.inFlight.get(number)?.id;
  }

  forget(number: unknown): void {
    const id = this.renamer.inFlight.take(number)?.id;
    if (this.numbers.get(id) === number) this.numbers.delete(id);
  }
}
