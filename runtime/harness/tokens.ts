import { without, type JsonObject } from '../json-value.js';
import { isRequest, memberAt, PROGRESS, PROGRESS_TOKEN, withMember, type Message } from '../mcp/message.js';
import { withoutToken } from '../transport/exchange/members.js';
import type { ExchangeRules } from '../../spec/wire/exchange.js';

const OWN_TOKEN = ['params', 'progressToken'];

/** What a session expects of a mapping whose progress tokens do not travel as they are. */
export class RenamedTokens {
  private readonly mode: NonNullable<ExchangeRules['progressTokens']>;
  /** The token of the last tool call, as the client sent it and as the server got it. */
  private sent: unknown;
  private received: unknown;

  constructor(mode: NonNullable<ExchangeRules['progressTokens']>) {
    this.mode = mode;
  }

  noteCall(sent: Message, received: Message): void {
    if (sent.method !== 'tools/call') return;
    [this.sent, this.received] = [sent, received].map((each) => memberAt(each, ...PROGRESS_TOKEN));
  }

  /** The message as the codec gets it. */
  onWire(message: Message): Message {
    const path = message.method === PROGRESS ? OWN_TOKEN : PROGRESS_TOKEN;
    if (memberAt(message, ...path) === undefined) return message;
    if (this.mode === 'numbered') return withMember(message, path, 1);
    return path === OWN_TOKEN
      ? { ...message, params: without(message.params as JsonObject, 'progressToken') }
      : withoutToken(message);
  }

  /** Puts the tokens back into what the codec carried of `original`. Undefined for progress that is about no call. */
  restore(
    original: Message,
    message: Message,
    expected: Message,
  ): [message: Message, expected: Message] | undefined {
    if (original.method === PROGRESS) {
      if (this.sent === undefined || this.received === undefined) return undefined;
      return [withMember(message, OWN_TOKEN, this.received), withMember(expected, OWN_TOKEN, this.sent)];
    }
    const token = memberAt(original, ...PROGRESS_TOKEN);
    const isKept =
      token !== undefined && (this.mode === 'implied' || memberAt(message, ...PROGRESS_TOKEN) !== undefined);
    return [isKept ? withMember(message, PROGRESS_TOKEN, token) : message, expected];
  }

  /** A receiver may see any token. Progress shows whether it was the right one. */
  comparable(message: Message): Message {
    return isRequest(message) ? withoutToken(withMember(message, PROGRESS_TOKEN, 1)) : message;
  }
}
