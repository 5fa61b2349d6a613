import {
  cancelledId,
  isId,
  isRequest,
  isResponse,
  memberAt,
  subscriptionPath,
  withMember,
} from '../mcp/message.js';
import type { Message, RequestId } from '../mcp/message.js';

/** Numbers one end's requests from 1, and gives the answers their own ids back. Quoted ids follow. */
export class Numbering {
  private last = 0;
  private readonly numbers = new Map<RequestId, number>();
  private readonly ids = new Map<unknown, RequestId>();

  /** Undefined for the cancellation of a request that is no longer in flight, whose id could now mean another. */
  outbound(message: Message): Message | undefined {
    if (isRequest(message)) {
      this.last = (this.last % 0x7fffffff) + 1;
      this.numbers.set(message.id, this.last);
      this.ids.set(this.last, message.id);
      return { ...message, id: this.last };
    }
    const cancelled = cancelledId(message);
    if (cancelled === undefined) return message;
    const number = this.numbers.get(cancelled);
    this.forget(number);
    return number === undefined ? undefined : withMember(message, ['params', 'requestId'], number);
  }

  /** Undefined for the answer to a request that is no longer in flight. */
  inbound(message: Message): Message | undefined {
    const path = subscriptionPath(message);
    const subscription = this.ids.get(memberAt(message, ...path));
    const restored = subscription === undefined ? message : withMember(message, path, subscription);
    if (!isResponse(message) || !isId(message.id)) return restored;
    const id = this.ids.get(message.id);
    this.forget(message.id);
    return id === undefined ? undefined : { ...restored, id };
  }

  /** The answer as the peer would write it, given one with the original id, as a recording has. */
  renumberAnswer(response: Message): Message {
    const number = this.numbers.get(response.id as RequestId);
    this.forget(number);
    return number === undefined ? response : { ...response, id: number };
  }

  numberOf(id: RequestId): number | undefined {
    return this.numbers.get(id);
  }

  original(number: unknown): RequestId | undefined {
    return this.ids.get(number);
  }

  forget(number: unknown): void {
    const id = this.ids.get(number);
    if (id !== undefined && this.numbers.get(id) === number) this.numbers.delete(id);
    this.ids.delete(number);
  }
}
