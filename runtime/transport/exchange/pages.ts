import { printJsonBytes } from '../../codec/json/text.js';
import { without, type JsonObject } from '../../json-value.js';
import { TransportError } from '../../errors.js';
import { tooLarge } from '../../limits.js';
import {
  cancelledId,
  failureResponse,
  isRequest,
  isResponse,
  memberAt,
  withMember,
  type Message,
  type Request,
} from '../../mcp/message.js';
import { rulesFor, type ExchangeRules } from '../../../spec/wire/exchange.js';
import { InFlight } from '../in-flight.js';
import { CANCELLED_ID } from '../renamer.js';

interface Gathering {
  method: string;
  request: Request;
  list: string;
  maxPages: number;
  /** The results so far, and their size as JSON. */
  pages: JsonObject[];
  bytes: number;
  /** The id under which the server has the request for the next page. */
  asked: unknown;
}

/** The id of the nth request that an end makes for a further page. */
export function pageId(count: number): string {
  return `omcp-mapgen:page:${count}`;
}

/** The list is as fresh, and as public, as the least of its pages. */
function wholeResult({ pages, list }: Gathering): JsonObject {
  const result: JsonObject = {
    ...without(pages[0]!, 'nextCursor'),
    [list]: pages.flatMap((page) => page[list]),
  };
  for (const { ttlMs, cacheScope } of pages) {
    if (typeof ttlMs === 'number' && ttlMs < (result.ttlMs as number)) result.ttlMs = ttlMs;
    if (cacheScope === 'private') result.cacheScope = cacheScope;
  }
  return result;
}

/** At a server's end of a wire without cursors: asks the server for every page of a list, and makes one result of them. */
export class Pages {
  private readonly rules: ExchangeRules;
  private readonly maxBytes: number;
  private readonly toServer: (request: Message) => void;
  private readonly byClientId = new InFlight<Gathering>();
  private readonly byServerId = new InFlight<Gathering>();
  private lastId = 0;

  constructor(rules: ExchangeRules, maxBytes: number, toServer: (request: Message) => void) {
    this.rules = rules;
    this.maxBytes = maxBytes;
    this.toServer = toServer;
  }

  /** The message as the server is to get it. */
  fromClient(message: Message): Message {
    const gather = rulesFor(this.rules, message.method)?.gather;
    if (gather && isRequest(message)) {
      const { id, method } = message;
      const gathering = { ...gather, method, request: message, pages: [], bytes: 0, asked: id };
      this.byClientId.set(id, gathering);
      this.byServerId.set(id, gathering);
    }
    const cancelled = this.byClientId.get(cancelledId(message));
    if (!cancelled) return message;
    this.end(cancelled);
    return withMember(message, CANCELLED_ID, cancelled.asked);
  }

  /** The message as the client is to get it. Undefined for a page that is not the last. */
  fromServer(message: Message): Message | undefined {
    const gathering = isResponse(message) && this.byServerId.answeredBy(message);
    if (!gathering) return message;
    const { request, list, maxPages, pages } = gathering;
    const cursor = memberAt(message.result, 'nextCursor');
    this.end(gathering);
    const isPage = Array.isArray(memberAt(message.result, list));
    if (!isPage || (cursor === undefined && pages.length === 0)) return { ...message, id: request.id };
    pages.push(message.result as JsonObject);
    gathering.bytes += printJsonBytes(message.result, { plainNumbers: true }).length;
    if (gathering.bytes > this.maxBytes)
      return failureResponse(request.id, tooLarge(undefined, this.maxBytes));
    // Some servers mark the last page with null or an empty cursor.
    if (typeof cursor !== 'string' || cursor === '')
      return { ...message, id: request.id, result: wholeResult(gathering) };
    if (pages.length >= maxPages) {
      const problem = `${request.method} has more than ${maxPages} pages (maxPages), and the wire has no cursor`;
      return failureResponse(request.id, new TransportError('too-large', problem));
    }
    this.askFor(gathering, cursor);
    return undefined;
  }

  private askFor(gathering: Gathering, cursor: string): void {
    const { request } = gathering;
    const id = (gathering.asked = pageId(++this.lastId));
    this.byClientId.set(request.id, gathering);
    this.byServerId.set(id, gathering);
    // Not at once: this runs inside the server's `send`, and it must not get a request from there.
    queueMicrotask(
      () =>
        this.byServerId.has(id) &&
        this.toServer({ ...withMember(request, ['params', 'cursor'], cursor), id }),
    );
  }

  private end({ request, asked }: Gathering): void {
    this.byClientId.take(request.id);
    this.byServerId.take(asked);
  }
}
