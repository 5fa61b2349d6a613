import type { MethodExclusion, MethodRules } from '../../generator/ir/rules.js';
import { toTransportError, TransportError, unlessThrown } from '../errors.js';
import { MAX_MESSAGE_BYTES, tooLarge } from '../limits.js';
import type { Identity, Message, RequestId, Side } from '../mcp/message.js';
import type { JsonOptions } from './json/text.js';
import { formatPath, parsePath, type JsonPath } from '../json-value.js';

export type Route = 'typed' | 'embedded';

/** A change that the mapping declares, as it happens to one message. */
export interface Loss {
  /** As text, such as `$.result.tools[0].icons`. */
  path: string;
  steps: JsonPath;
  reason: string;
  /** What the receiver sees there; undefined if nothing. */
  becomes?: unknown;
}

export interface Context extends JsonOptions {
  from: Side;
  /** For a response, the method that it answers. On a wire with a call per request, the call's method. */
  method?: string;
  /** In place of `method`, for a reader, which learns the id only from the frame. The rules for a result need it. */
  methodAnswered?: (message: Message) => string | undefined;
  /** The call's id, where the wire implies ids. */
  id?: RequestId;
  /** The revision in use, which decides what is supplied. The mapping's newest by default. */
  revision?: string;
  /** The id of the request that the message is about, for a wire that has a field for it. */
  relatedId?: RequestId;
  /** Hears what a reader finds in that field. */
  onRelatedId?: (id: RequestId) => void;
  maxMessageBytes?: number;
  /** Lets the JSON encoding send on the very bytes that a message was decoded from. */
  verbatim?: boolean;
  onLoss?: (loss: Loss) => void;
  /** Hears of each item of a batch that a rule refuses, which a reader then leaves out. Without it, the whole batch is refused. */
  onRefusedItem?: (item: Message, error: TransportError) => void;
}

/** Everything that one message puts on the wire. */
export interface Frame {
  route: Route;
  bytes: Uint8Array;
  /** In place of `bytes`, for a result that is sent in parts: each message of the response stream. */
  parts?: Uint8Array[];
  /** The RPC that carries it, on a wire with a call per request. */
  rpc?: string;
  metadata?: Record<string, string>;
  /** An error that travels as the end of its call. */
  status?: { code: number; details: string };
}

export type ReceivedFrame = Omit<Frame, 'route'>;

/** `Decoded` is the type that a generated codec gives its messages. Nothing checks that they have it. */
export interface Codec<Decoded extends Message = Message> {
  /** Throws a `TransportError` that names the JSON path if the mapping cannot carry the message. */
  encode(message: object, context: Context): Uint8Array;
  /** Any bytes give a message or a `TransportError`. */
  decode(bytes: Uint8Array, context: Context): Decoded;
  /** As `encode`, with the route and what else is on the wire. Undefined for a message declared as dropped. */
  toFrame(message: object, context: Context): Frame | undefined;
  fromFrame(frame: ReceivedFrame, context: Context): Decoded;
  /** Finds what it can in the first and last bytes of a frame that does not decode. Never throws. */
  identify(head: Uint8Array, tail: Uint8Array, context: Context): Identity;
}

/** The part of a codec that differs from one encoding to the next. */
export interface Encoding {
  write(message: Message, context: Context): Frame;
  read(frame: ReceivedFrame, context: Context): unknown;
  identify: Codec['identify'];
}

function checkSize({ bytes, parts }: ReceivedFrame, context: Context): void {
  const limit = context.maxMessageBytes ?? MAX_MESSAGE_BYTES;
  const size = parts ? parts.reduce((sum, { length }) => sum + length, 0) : bytes.length;
  if (size > limit) throw tooLarge(size, limit);
}

export function lossAt(steps: JsonPath, reason: string, becomes?: unknown): Loss {
  return { path: formatPath(steps), steps, reason, becomes };
}

/** The error for a value that the mapping cannot carry, at `path` in its message. */
export function refusedAt(path: JsonPath, reason: string): TransportError {
  return new TransportError('refused', reason, { path: formatPath(path) });
}

/** An error that names a path, with that path changed. Any other is returned as it is. */
export function relocated(error: unknown, move: (steps: JsonPath) => JsonPath): unknown {
  if (!(error instanceof TransportError) || !error.path) return error;
  const reason = error.message.slice(`${error.path}: `.length);
  return new TransportError(error.kind, reason, { path: formatPath(move(parsePath(error.path))) });
}

/** The items of a batch, each as `admit` gives it. One that it refuses fails alone, if anyone listens for that. */
export function admitted(
  batch: Message[],
  { onRefusedItem }: Context,
  admit: (item: Message) => Message,
): Message[] {
  return batch.flatMap((item, index) => {
    try {
      return [admit(item)];
    } catch (error) {
      if (!onRefusedItem) throw relocated(error, (steps) => [index, ...steps]);
      onRefusedItem(item, error as TransportError);
      return [];
    }
  });
}

function refusal(method: unknown, rule: MethodExclusion): TransportError {
  const reason = 'refuse' in rule ? rule.refuse : rule.drop;
  return refusedAt(['method'], `${String(method)} is not carried: ${reason}`);
}

/** Wraps an encoding in the rules that every mapping shares: limits, refused methods and one error type. */
export function defineCodec<Decoded extends Message = Message>(
  encoding: Encoding,
  methodRules: MethodRules = {},
): Codec<Decoded> {
  const rules = new Map(Object.entries(methodRules));
  const ruleFor = (method: unknown): MethodExclusion | null | undefined => {
    if (rules.size === 0 || typeof method !== 'string') return undefined;
    return rules.get(rules.has(method) ? method : '*');
  };

  function admit(message: Message): Message {
    const rule = ruleFor(message?.method);
    if (rule) throw refusal(message.method, rule);
    return message;
  }

  function toFrame(message: Message, context: Context): Frame | undefined {
    if (typeof message !== 'object' || message === null) throw refusedAt([], 'a message is a JSON object');
    const rule = ruleFor(message.method);
    if (rule) {
      // Dropping a request would leave it unanswered.
      if ('refuse' in rule || message.id !== undefined) throw refusal(message.method, rule);
      context.onLoss?.({ path: '$', steps: [], reason: rule.drop });
      return undefined;
    }
    if (Array.isArray(message)) admitted(message, { from: context.from }, admit);
    try {
      const frame = encoding.write(message, context);
      checkSize(frame, context);
      return frame;
    } catch (error) {
      throw toTransportError(error, 'refused');
    }
  }

  function fromFrame(frame: ReceivedFrame, context: Context): Decoded {
    checkSize(frame, context);
    try {
      const message = encoding.read(frame, context) as Decoded | null;
      if (typeof message !== 'object' || message === null) throw new Error('a message is a JSON object');
      if (rules.size === 0) return message;
      return (Array.isArray(message) ? admitted(message, context, admit) : admit(message)) as Decoded;
    } catch (error) {
      throw toTransportError(error, 'malformed');
    }
  }

  return {
    toFrame,
    fromFrame,
    encode(message: Message, context) {
      const frame = toFrame(message, context);
      if (!frame) throw refusal(message.method, ruleFor(message.method)!);
      if (!frame.status && !frame.parts) return frame.bytes;
      const form = frame.status ? 'error travels as a status' : 'result travels in parts';
      throw new TransportError('refused', `this ${form}, not as one frame of bytes: use toFrame`);
    },
    decode: (bytes, context) => fromFrame({ bytes }, context),
    identify: (head, tail, context) => unlessThrown(() => encoding.identify(head, tail, context)) ?? {},
  };
}
