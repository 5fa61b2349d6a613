import type { Identity } from '../../mcp/message.js';
import type { Encoding } from '../codec.js';
import { identifyJsonText } from './identify.js';
import { parseJsonBytes, printJsonBytes } from './text.js';

/** How much of each end of a frame is searched for its id. */
export const IDENTIFY_BYTES = 4096;

const lenient = new TextDecoder();

export function identifyJson(head: Uint8Array, tail: Uint8Array): Identity {
  return identifyJsonText(
    lenient.decode(head.subarray(0, IDENTIFY_BYTES)),
    lenient.decode(tail.subarray(-IDENTIFY_BYTES)),
  );
}

/** Not enumerable, so that a changed copy of the message does not inherit it. */
const SOURCE = Symbol('source');

/** The identity mapping: a frame is the message's JSON text, on one line. */
export const jsonEncoding: Encoding = {
  write(message, context) {
    const source = context.verbatim ? (message as { [SOURCE]?: Uint8Array })[SOURCE] : undefined;
    return { route: 'typed', bytes: source ?? printJsonBytes(message, context) };
  },
  read({ bytes }, context) {
    const message = parseJsonBytes(bytes, context);
    if (context.verbatim && typeof message === 'object' && message !== null) {
      const isOneLine = !bytes.includes(0x0a) && !bytes.includes(0x0d);
      if (isOneLine) Object.defineProperty(message, SOURCE, { value: bytes });
    }
    return message;
  },
  identify: identifyJson,
};
