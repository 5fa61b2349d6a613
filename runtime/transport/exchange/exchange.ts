import type { Loss } from '../../codec/codec.js';
import { isObject, without, type JsonObject } from '../../json-value.js';
import {
  cancelledId,
  isRequest,
  isResponse,
  memberAt,
  otherSide,
  PROGRESS,
  PROGRESS_TOKEN,
  withMember,
  type Message,
  type Request,
  type RequestId,
  type Side,
} from '../../mcp/message.js';
import {
  paramsFromWire,
  paramsToWire,
  withoutRelated,
  withoutToken,
  withRelated,
  withStructuredAsText,
} from './members.js';
import { OpenRequests, type OpenRequest } from './open-requests.js';
import { rulesFor, UNATTRIBUTED, type ExchangeRules } from '../../../spec/wire/exchange.js';
import { nextNumber } from '../renamer.js';

export interface Outbound {
  message: Message;
  /** The request that a notification is about. */
  relatedId?: RequestId;
  /** For a request that the wire never answers: the answer to give its sender. */
  answer?: Message;
}

const UNANSWERED_ID = 'omcp-mapgen:unanswered:';

/**
 * Applies a mapping's exchange rules to the messages of one connection. An end calls `toWire` for its own messages
 * and `fromWire` for its peer's. A converter of recordings calls one of them for both sides.
 */
export class Exchange {
  private readonly rules: ExchangeRules;
  private readonly onLoss: ((loss: Loss) => void) | undefined;
  /** By sender. */
  private readonly open: Record<Side, OpenRequests> = {
    client: new OpenRequests(),
    server: new OpenRequests(),
  };
  private lastNumber = 0;

  constructor(rules: ExchangeRules, onLoss?: (loss: Loss) => void) {
    this.rules = rules;
    this.onLoss = onLoss;
  }

  /** Undefined for a message that does not travel. */
  toWire(original: Message, from: Side): Outbound | undefined {
    if (isResponse(original)) {
      const request = this.conclude(original, from);
      const rules = rulesFor(this.rules, request?.method);
      if (rules?.unanswered) return undefined;
      if (rules?.structuredAsText) original = withStructuredAsText(original);
      return {
        message: rules?.fromRequest ? withoutRelated(original, request!.params, rules.fromRequest) : original,
      };
    }
    const rules = rulesFor(this.rules, original.method);
    const message = rules ? paramsToWire(original, rules, this.onLoss) : original;
    if (isRequest(message)) return this.requestToWire(message, from);
    this.forget(cancelledId(message), from);
    return this.isProgress(message) ? this.progressToWire(message, from) : { message };
  }

  /** Undefined for a message that cannot be delivered. `relatedId` is what the wire says that it is about. */
  fromWire(received: Message, from: Side, relatedId?: RequestId): Message | undefined {
    if (isResponse(received)) {
      const request = this.conclude(received, from);
      const related = rulesFor(this.rules, request?.method)?.fromRequest;
      return related ? withRelated(received, request!.params, related) : received;
    }
    const rules = rulesFor(this.rules, received.method);
    let message = rules ? paramsFromWire(received, rules) : received;
    if (rules?.unanswered && message.id === undefined)
      message = { ...message, id: UNANSWERED_ID + this.newNumber() };
    if (isRequest(message)) return this.requestFromWire(message, from);
    this.forget(cancelledId(message), from);
    return this.isProgress(message) ? this.progressFromWire(message, from, relatedId) : message;
  }

  /** Lets go of a request of `sender`'s that will get no answer. */
  forget(id: unknown, sender: Side): void {
    this.open[sender].abandon(id);
  }

  private newNumber(): number {
    return (this.lastNumber = nextNumber(this.lastNumber));
  }

  private isProgress({ method, params }: Message): boolean {
    return method === PROGRESS && this.rules.progressTokens !== undefined && isObject(params);
  }

  private remember({ id, method, params }: Request, from: Side, token: unknown, wireToken: unknown): void {
    const isNeeded = rulesFor(this.rules, method)?.fromRequest !== undefined;
    this.open[from].add({ id, method, params: isNeeded ? params : undefined, token, wireToken });
  }

  private conclude({ id, result }: Message, from: Side): OpenRequest | undefined {
    const requests = this.open[otherSide(from)];
    const request = requests.withId(id);
    requests.close(id, memberAt(result, 'task') !== undefined);
    return request;
  }

  private requestToWire(request: Request, from: Side): Outbound {
    const { progressTokens } = this.rules;
    const token = progressTokens && memberAt(request, ...PROGRESS_TOKEN);
    const wireToken = token !== undefined && progressTokens === 'numbered' ? this.newNumber() : undefined;
    const message =
      token === undefined
        ? request
        : wireToken
          ? withMember(request, PROGRESS_TOKEN, wireToken)
          : withoutToken(request);
    this.remember(request, from, token, wireToken);
    if (!rulesFor(this.rules, request.method)?.unanswered) return { message };
    return {
      message: without(message as JsonObject, 'id'),
      answer: { jsonrpc: '2.0', id: request.id, result: {} },
    };
  }

  private requestFromWire(request: Request, from: Side): Message {
    const wireToken = memberAt(request, ...PROGRESS_TOKEN);
    const getsToken =
      wireToken === undefined && rulesFor(this.rules, request.method)?.getsToken && isObject(request.params);
    this.remember(request, from, getsToken ? request.id : wireToken, wireToken);
    return getsToken ? withMember(request, PROGRESS_TOKEN, request.id) : request;
  }

  private progressToWire(message: Message, from: Side): Outbound | undefined {
    const request = this.open[otherSide(from)].withToken(memberAt(message.params, 'progressToken'));
    if (!request) return this.unattributed();
    const params = without(message.params as JsonObject, 'progressToken');
    const { wireToken: progressToken, id: relatedId } = request;
    return {
      message: { ...message, params: progressToken === undefined ? params : { progressToken, ...params } },
      relatedId,
    };
  }

  private progressFromWire(
    message: Message,
    from: Side,
    relatedId: RequestId | undefined,
  ): Message | undefined {
    const requests = this.open[otherSide(from)];
    const wireToken = memberAt(message.params, 'progressToken');
    const isNamed = wireToken !== undefined && this.rules.progressTokens === 'numbered';
    const request =
      relatedId !== undefined
        ? requests.withId(relatedId)
        : isNamed
          ? requests.withWireToken(wireToken)
          : requests.sole();
    return request?.token === undefined
      ? this.unattributed()
      : withMember(message, ['params', 'progressToken'], request.token);
  }

  private unattributed(): undefined {
    this.onLoss?.({ path: '$', steps: [], reason: UNATTRIBUTED });
    return undefined;
  }
}
