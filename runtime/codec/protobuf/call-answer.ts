import { TransportError } from '../../errors.js';
import { isResponse, type Message } from '../../mcp/message.js';
import type { Context } from '../codec.js';
import type { Responses } from './responses.js';
import { ResultParts } from './result-parts.js';

/** Some writers send a field that was set to zero, as a tag and one zero byte. */
function isAllZero(bytes: Uint8Array): boolean {
  let at = 0;
  while (at < bytes.length) {
    while (bytes[at]! >= 0x80) at++;
    if (bytes[at + 1] !== 0) return false;
    at += 2;
  }
  return true;
}

/** Finds the one answer in the response messages of a call. It is not known until the call has ended. */
export class CallAnswer {
  private sole: Message | undefined;
  /** What the last message read as, if it had no field of the result. It is the answer if nothing follows it. */
  private empty: Message | undefined;
  private parts: ResultParts | undefined;
  private hasMessages = false;
  private readonly rpc: Responses & { name: string };
  private readonly read: (bytes: Uint8Array) => Message | Message[];
  private readonly context: Context;

  constructor(
    rpc: Responses & { name: string },
    read: (bytes: Uint8Array) => Message | Message[],
    context: Context,
  ) {
    this.rpc = rpc;
    this.read = read;
    this.context = context;
  }

  /** Takes one response message, and returns what it holds other than the answer. */
  add(bytes: Uint8Array): Message[] {
    this.hasMessages = true;
    this.empty = undefined;
    const decoded = this.read(bytes);
    const others: Message[] = [];
    for (const message of Array.isArray(decoded) ? decoded : [decoded]) {
      if (typeof message !== 'object' || message === null)
        throw new TransportError('malformed', 'a message is a JSON object');
      if (isResponse(message)) this.take(message, bytes);
      else others.push(message);
    }
    return others;
  }

  /** The answer of a call that has ended well. Undefined if it had none. */
  finish(): Message | undefined {
    const { join, each } = this.rpc;
    const answer = this.sole ?? this.parts?.finish() ?? this.empty;
    const mayBeEmpty = each !== undefined || (join !== undefined && this.hasMessages);
    return answer ?? (mayBeEmpty ? this.blank() : undefined);
  }

  private take(message: Message, bytes: Uint8Array): void {
    const { name, streaming, holdsResult, join } = this.rpc;
    const isResult = message.error === undefined;
    // A message with nothing but zeros may be a part that says `success: false`.
    const isBlankPart = join !== undefined && join !== 'last' && isAllZero(bytes);
    if (isResult && streaming && !isBlankPart && holdsResult?.(bytes) === false) this.empty = message;
    else if (this.sole) {
      const remedy = join ? '' : '. If these are parts of one result, declare `join` for the method';
      throw new TransportError(
        'malformed',
        `the server sent a second answer on ${name}, and MCP has one${remedy}`,
      );
    } else if (isResult && join)
      (this.parts ??= new ResultParts(join, this.blank()?.result, this.context)).add(message, bytes.length);
    else this.sole = message;
  }

  private blank(): Message | undefined {
    try {
      return this.read(new Uint8Array()) as Message;
    } catch {
      // An envelope with no field set is no message.
      const { each } = this.rpc;
      return each === undefined ? undefined : { jsonrpc: '2.0', id: this.context.id, result: { [each]: [] } };
    }
  }
}
