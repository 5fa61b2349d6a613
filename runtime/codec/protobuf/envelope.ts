import { isId, type Identity, type Message, type RequestId, type Side } from '../../message.js';
import type { Context, Encoding, Frame } from '../codec.js';
import { checkDepth, locateNumber } from '../json-text.js';
import type { JsonPath } from '../json-value.js';
import { identifyJson } from '../json.js';
import { seek, type CaseTable } from './cases.js';
import type { FieldTable } from './field-names.js';
import { partition } from './partition.js';
import { Reader, type Read } from './reader.js';
import { Writer, type Write } from './writer.js';

/** A field that holds the id of the request that a message is about. */
export interface RelatedField {
  number: number;
  write: Write;
  read: Read;
  /** In requests and answers, the field holds their own id. */
  isOnlyInNotifications?: boolean;
}

/** How one protobuf message type carries a whole JSON-RPC message. */
export interface Envelope {
  write: Write;
  read: Read;
  related?: RelatedField;
  /** The full name of the type, and the names of all fields, for errors. */
  type?: string;
  fields?: FieldTable;
  // The rest serves only to identify a frame that does not decode.
  cases?: CaseTable;
  ids?: [path: number[], read: Read][];
  embedded?: number;
}

// Taken while in use, so that a call from inside an observer or a `toJSON` gets its own.
let idleWriter: Writer | undefined;
let idleReader: Reader | undefined;

/** The path of each declared loss is added to `lost`. */
export function writeEnvelope(
  envelope: Envelope,
  message: Message,
  context: Context,
  revision: string,
  lost?: JsonPath[],
): Frame {
  const w = idleWriter ?? new Writer();
  idleWriter = undefined;
  w.context = context;
  w.newestRevision = revision;
  w.root = message;
  w.lost = lost;
  w.route = 'typed';
  w.mayBeTooDeep = false;
  try {
    if (!envelope.write(w, message)) throw w.lastMisfit();
  } catch (error) {
    throw locateNumber(error, message);
  }
  if (w.mayBeTooDeep) checkDepth(message);
  const { related } = envelope;
  if (related && context.relatedId !== undefined) {
    const isFree =
      !related.isOnlyInNotifications ||
      (message.id === undefined && message.method !== undefined && w.route === 'typed');
    // The id only helps a reader, so one that does not fit the field is left out.
    if (isFree) related.write(w, context.relatedId);
  }
  const frame = { route: w.route, bytes: w.take() };
  w.conclude();
  idleWriter = w;
  return frame;
}

/** The frame without its related id, of which the context is told. */
function takeRelatedId({ related, cases }: Envelope, bytes: Uint8Array, context: Context): Uint8Array {
  if (!related || !seek(bytes, [related.number])) return bytes;
  if (related.isOnlyInNotifications && cases?.select(bytes)?.kind !== 'notification') return bytes;
  const [taken, left] = partition(bytes, [[related.number]]);
  const r = new Reader().load(taken);
  r.tag();
  const id = related.read(r) as RequestId;
  if (r.more()) r.fail(`field ${related.number} comes twice`);
  if (id) context.onRelatedId?.(id);
  return left;
}

export function readEnvelope(
  envelope: Envelope,
  frame: Uint8Array,
  context: Context,
  revision: string,
): unknown {
  const r = (idleReader ?? new Reader()).load(takeRelatedId(envelope, frame, context));
  idleReader = undefined;
  r.context = context;
  r.newestRevision = revision;
  r.fields = envelope.fields;
  r.frameType = envelope.type ?? '';
  let message: unknown;
  try {
    message = envelope.read(r);
  } catch (error) {
    // protobufjs says only that an index is out of range.
    if (error instanceof RangeError && error.message.startsWith('index'))
      r.fail('a field runs past the end of its message');
    throw error;
  }
  if (r.mayBeTooDeep) checkDepth(message);
  idleReader = r.load();
  return message;
}

function attempt<T>(find: () => T): T | undefined {
  try {
    return find();
  } catch {
    return undefined;
  }
}

export function identifyEnvelope(envelope: Envelope, head: Uint8Array, tail: Uint8Array): Identity {
  const text = envelope.embedded && attempt(() => seek(head, [envelope.embedded!]));
  if (text) {
    text.raw.size();
    return identifyJson(head.subarray(text.raw.pos), tail);
  }
  const ids = (envelope.ids ?? []).map(([path, read]) =>
    attempt(() => read(new Reader().load(head.subarray(seek(head, path)!.raw.pos)))),
  );
  return { id: ids.find(isId), kind: attempt(() => envelope.cases?.select(head)?.kind) };
}

/** The protobuf encoding of a wire on which each side sends one message type. */
export function protobufEncoding(envelopes: Record<Side, Envelope>, newestRevision: string): Encoding {
  const sentBy = (from: Side): Envelope => (from === 'server' ? envelopes.server : envelopes.client);
  return {
    write: (message, context) => writeEnvelope(sentBy(context.from), message, context, newestRevision),
    read: (frame, context) => readEnvelope(sentBy(context.from), frame.bytes, context, newestRevision),
    identify: (head, tail, { from }) => identifyEnvelope(sentBy(from), head, tail),
  };
}
