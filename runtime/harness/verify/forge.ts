import type { ReceivedFrame } from '../../codec/codec.js';
import { printJsonBytes } from '../../codec/json/text.js';
import { withMember, type Message } from '../../mcp/message.js';
import type { RawClient } from './raw/client.js';

// Frames that no encoder of ours would write. Each is made by encoding a placeholder and writing over it with as many
// bytes, so the lengths around it stay right in any mapping. Each function gives undefined where a mapping has no such frame.

/** A member that MCP lets any request have, and that every server must ignore. */
const SPARE_MEMBER = ['params', '_meta', 'omcp-mapgen/verify'];

export type Forge = (client: RawClient, request: Message) => ReceivedFrame | undefined;

/** Text stands for its bytes one to one, so that `\xff` is a byte that UTF-8 does not have. */
export function bytesOf(...parts: (string | Uint8Array | number[])[]): Buffer {
  return Buffer.concat(
    parts.map((part) => (typeof part === 'string' ? Buffer.from(part, 'latin1') : Buffer.from(part))),
  );
}

export function textOf(message: unknown): string {
  return Buffer.from(printJsonBytes(message)).toString('latin1');
}

export function withSpare(request: Message, value: unknown): Message {
  return withMember(request, SPARE_MEMBER, value);
}

export function replacing(
  frame: ReceivedFrame | undefined,
  old: string,
  replacement: string,
): ReceivedFrame | undefined {
  const at = frame ? Buffer.from(frame.bytes).indexOf(old, 0, 'latin1') : -1;
  if (!frame || at === -1) return undefined;
  return {
    ...frame,
    bytes: bytesOf(frame.bytes.subarray(0, at), replacement, frame.bytes.subarray(at + old.length)),
  };
}

/** The frame that would carry `request`, with `text` as the JSON text of its whole message. */
export function withText(client: RawClient, request: Message, text: string): ReceivedFrame | undefined {
  if (client.target.plan.encoding.kind === 'json') return { bytes: bytesOf(text) };
  // No typed case takes another `jsonrpc`, and CBOR cannot hold half a surrogate pair.
  const placeholder = { ...request, jsonrpc: '\ud800'.padEnd(text.length) };
  const old = textOf(placeholder);
  return replacing(client.encode(placeholder), old, text.padEnd(old.length));
}

/** The frame of `request` with a spare member that is `text`, if that member travels as JSON text. */
export function withSpareText(client: RawClient, request: Message, text: string): ReceivedFrame | undefined {
  const placeholder = 'placeholder'.padEnd(text.length, '.');
  const old = textOf(placeholder);
  return replacing(client.encode(withSpare(request, placeholder)), old, text.padEnd(old.length));
}

/** The CBOR frame of `request` with a spare member that is the item `bytes`. */
export function withSpareItem(client: RawClient, request: Message, bytes: string): ReceivedFrame | undefined {
  if (client.target.plan.encoding.kind !== 'cbor') return undefined;
  return replacing(client.encode(withSpare(request, 'placeholder')), '\x6bplaceholder', bytes);
}

/** The request's own frame with its bytes changed, in the encodings named. */
export function changed(encodings: string[], change: (bytes: Uint8Array) => Uint8Array | undefined): Forge {
  return (client, request) => {
    const frame = encodings.includes(client.target.plan.encoding.kind) ? client.encode(request) : undefined;
    const bytes = frame && change(frame.bytes);
    return bytes && Buffer.compare(bytes, frame.bytes) !== 0 ? { ...frame, bytes } : undefined;
  };
}
