import {
  CANCELLED,
  cancelledId,
  isResponse,
  memberAt,
  PROGRESS_TOKEN,
  subscriptionPath,
  withMember,
  type Message,
  type Request,
  type RequestId,
} from '../mcp/message.js';
import { InFlight } from './in-flight.js';

// Where ids change on the way. A request's id is quoted in three places: in its answer, in each notification of its
// subscription, and in a cancellation.

export const CANCELLED_ID = ['params', 'requestId'];
const REPORTED_TOKEN = ['params', 'progressToken'];

/** The numbers stay within a protobuf `int32`. */
export function nextNumber(last: number): number {
  return (last % 0x7fffffff) + 1;
}

function quotePaths(message: Message): (readonly string[])[] {
  return message.method === CANCELLED
    ? [subscriptionPath(message), CANCELLED_ID]
    : [subscriptionPath(message)];
}

/** A message about one request, with that request's `id` in an answer and in place of each quoted id that `isWireId`. */
export function withRequestId(
  message: Message,
  id: RequestId,
  isWireId: (quoted: unknown) => boolean,
): Message {
  let renamed = isResponse(message) && message.id !== id ? { ...message, id } : message;
  for (const path of quotePaths(message)) {
    const quoted = memberAt(message, ...path);
    if (quoted !== undefined && quoted !== id && isWireId(quoted)) renamed = withMember(renamed, path, id);
  }
  return renamed;
}

interface Renamed<Owner> {
  method: string;
  /** The id and the progress token that its sender gave it. */
  id: RequestId;
  token: unknown;
  owner: Owner;
}

/** Gives requests the ids 1, 2, 3 and so on, and gives what comes back the ids that their senders know. */
export class Renamer<Owner> {
  /** By number. */
  readonly inFlight = new InFlight<Renamed<Owner>>();
  private readonly renamesTokens: boolean;
  private last = 0;

  /** With `renamesTokens`, a request's number is its progress token too, so that those of two senders never meet. */
  constructor(renamesTokens: boolean) {
    this.renamesTokens = renamesTokens;
  }

  rename(request: Request, owner: Owner): Request & { id: number } {
    const number = (this.last = nextNumber(this.last));
    const token = this.renamesTokens ? memberAt(request, ...PROGRESS_TOKEN) : undefined;
    this.inFlight.set(number, { method: request.method, id: request.id, token, owner });
    return { ...(token === undefined ? request : withMember(request, PROGRESS_TOKEN, number)), id: number };
  }

  /** The number of the request that a message from the peer is about, if it names one. */
  numberIn(message: Message): unknown {
    if (isResponse(message)) return message.id;
    const token = this.renamesTokens ? memberAt(message, ...REPORTED_TOKEN) : undefined;
    return memberAt(message, ...subscriptionPath(message)) ?? token ?? cancelledId(message);
  }

  /** A message about the request with this number, which must be in flight, as that request's sender is to get it. */
  restore(message: Message, number: unknown): Message {
    const { id, token } = this.inFlight.get(number)!;
    const restored = withRequestId(message, id, (quoted) => quoted === number);
    const hasToken = this.renamesTokens && memberAt(message, ...REPORTED_TOKEN) === number;
    return hasToken ? withMember(restored, REPORTED_TOKEN, token) : restored;
  }
}
