import { toBase64 } from '#platform';
import type { Join } from '../../../generator/ir/calls.js';
import { REPLACED } from '../../../generator/ir/constants.js';
import { TransportError } from '../../errors.js';
import { MAX_MESSAGE_BYTES, tooLarge } from '../../limits.js';
import type { Message } from '../../mcp/message.js';
import { fromBase64 } from '../base64.js';
import { lossAt, type Context } from '../codec.js';
import { difference, isObject, ownMember, setMember, type JsonObject } from '../../json-value.js';
import { concatBytes } from './partition.js';

/** The member in which `next` goes on where `earlier` stopped: both are text, or both blobs, of one kind and source. */
export function continuedMember(earlier: unknown, next: unknown): 'text' | 'blob' | undefined {
  if (!isObject(earlier) || !isObject(next)) return undefined;
  const member = (['text', 'blob'] as const).find(
    (key) => typeof earlier[key] === 'string' && typeof next[key] === 'string',
  );
  // A later chunk may leave out what the first has said.
  const agrees = (key: string): boolean =>
    key === member || next[key] === '' || !difference(earlier[key], next[key]);
  return member && Object.keys(next).every(agrees) ? member : undefined;
}

/** Puts one result together from the messages of a response stream. */
export class ResultParts {
  private whole: JsonObject | undefined;
  private response: Message | undefined;
  private size = 0;
  /** Base64 cannot be joined as text, so the chunks of a blob wait here until the end. */
  private readonly blobs = new Map<JsonObject, Uint8Array[]>();
  private readonly join: Join;
  private readonly blank: JsonObject;
  private readonly context: Context;

  /** `blank` is what a message with no field set reads as. A part that has the same for a member has not set it. */
  constructor(join: Join, blank: unknown, context: Context) {
    this.join = join;
    this.blank = isObject(blank) ? blank : {};
    this.context = context;
  }

  /** Takes the message that one part of `size` bytes decoded to. Its result becomes ours to change. */
  add(response: Message, size: number): void {
    const limit = this.context.maxMessageBytes ?? MAX_MESSAGE_BYTES;
    this.size = this.join === 'last' ? size : this.size + size;
    if (this.size > limit) throw tooLarge(undefined, limit);
    const { result } = response;
    if (!isObject(result)) throw new TransportError('malformed', 'a part of a result is not an object');
    this.response = response;
    if (this.whole && this.join !== 'last') return this.merge(this.whole, result, this.blank, ['result']);
    if (this.whole) this.context.onLoss?.({ path: '$.result', steps: ['result'], reason: REPLACED });
    this.whole = result;
  }

  /** Undefined if there was no part. */
  finish(): Message | undefined {
    for (const [item, chunks] of this.blobs) item.blob = toBase64(concatBytes(chunks));
    return this.response && { ...this.response, result: this.whole };
  }

  private merge(whole: JsonObject, part: JsonObject, blank: JsonObject, path: string[]): void {
    for (const [key, value] of Object.entries(part)) {
      const [earlier, unset] = [ownMember(whole, key), ownMember(blank, key)];
      // Where a flag says that a call went well, a part without it may be a failure or only an early part.
      if (key === 'isError' && unset === true) whole.isError = value;
      else if (earlier !== undefined && unset !== undefined && !difference(value, unset)) continue;
      else if (earlier === undefined || (unset !== undefined && !difference(earlier, unset)))
        setMember(whole, key, value);
      else if (Array.isArray(earlier) && Array.isArray(value)) this.append(earlier, value);
      else if (isObject(earlier) && isObject(value))
        this.merge(earlier, value, isObject(unset) ? unset : {}, [...path, key]);
      // A failure that one part has reported stays one.
      else if (difference(earlier, value) && !(key === 'isError' && earlier === true)) {
        this.context.onLoss?.(lossAt([...path, key], REPLACED, value));
        setMember(whole, key, value);
      }
    }
  }

  private append(list: unknown[], items: unknown[]): void {
    const [last, first] = [list.at(-1) as JsonObject, items[0] as JsonObject];
    const member = this.join === 'concat' ? continuedMember(last, first) : undefined;
    if (member === 'text') last.text = (last.text as string) + (first.text as string);
    if (member === 'blob') {
      if (!this.blobs.has(last)) this.blobs.set(last, [this.bytesOf(last)]);
      this.blobs.get(last)!.push(this.bytesOf(first));
    }
    for (const item of member ? items.slice(1) : items) list.push(item);
  }

  private bytesOf({ blob }: JsonObject): Uint8Array {
    const bytes = fromBase64(blob as string);
    if (!bytes) throw new TransportError('malformed', 'a chunk of a blob is not base64');
    return bytes;
  }
}
