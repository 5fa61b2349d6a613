import type { RelatedField } from '../../../generator/ir/nodes.js';
import { unlessThrown } from '../../errors.js';
import {
  CANCELLED,
  cancelledId,
  withMember,
  isId,
  type Identity,
  type Message,
  type RequestId,
  type Side,
} from '../../mcp/message.js';
import {
  admitted,
  refusedAt,
  relocated,
  type Context,
  type Encoding,
  type Frame,
  type Loss,
} from '../codec.js';
import { checkDepth, locateNumber } from '../json/text.js';
import { difference, formatPath, isObject, type JsonPath } from '../../json-value.js';
import { identifyJson } from '../json/encoding.js';
import { seek, type CaseTable } from './cases.js';
import type { FieldTable } from './field-names.js';
import { originalPaths, type MemberRules } from './member-rules.js';
import { partition } from './partition.js';
import { Reader, type Read } from './reader.js';
import { Writer, type Write } from './writer.js';

/** A field that holds the id of the request that a message is about. */
export interface RelatedIdCodec extends Omit<RelatedField, 'field' | 'item'> {
  number: number;
  wireType: number;
  write: Write;
  read: Read;
}

/** How one protobuf message type carries a whole JSON-RPC message. */
export interface Envelope {
  write: Write;
  read: Read;
  related?: RelatedIdCodec;
  rules?: MemberRules;
  /** The revision assumed where the context names none. The encoding sets it, when it is made. */
  newestRevision?: string;
  /** The full name of the type, and the names of all fields, for errors. */
  type?: string;
  fields?: FieldTable;
  // These three serve only to find the kind and id of a frame that does not decode, so that it can be answered.
  cases?: CaseTable;
  ids?: [path: number[], read: Read][];
  /** The number of the field that holds the whole message as JSON text. */
  embedded?: number;
}

const CANCELLED_ID = ['params', 'requestId'];

// One writer and one reader are reused. Each is taken while in use, so that a call from inside `onLoss` or `toJSON` gets its own.
let idleWriter: Writer | undefined;
let idleReader: Reader | undefined;

/** Corrects the reported loss of a cancellation's `params`: its `requestId` has a field of its own, and still arrives. */
function keepingCancelledId(context: Context, original: Message): Context {
  const onLoss = (loss: Loss): void => {
    if (loss.path !== '$.params') return context.onLoss?.(loss);
    const becomes = withMember(loss.becomes, ['requestId'], cancelledId(original));
    if (difference(original.params, becomes)) context.onLoss?.({ ...loss, becomes });
  };
  return { ...context, onLoss };
}

/** The path of each declared loss is added to `lost`. */
export function writeEnvelope(
  envelope: Envelope,
  original: Message,
  given: Context,
  lost?: JsonPath[],
): Frame {
  const cancelled = envelope.related?.namesCancelled ? cancelledId(original) : undefined;
  const context = cancelled === undefined ? given : keepingCancelledId(given, original);
  const whole = cancelled === undefined ? original : withMember(original, CANCELLED_ID, undefined);
  if (!envelope.rules) return writeFields(envelope, whole, cancelled, context, lost);
  const write = (message: Message, inner: Context): Frame => writeFields(envelope, message, cancelled, inner);
  return writeWithRules(envelope, whole, context, write, lost);
}

/** Applies the rules to a message, and passes what is left to `write`. Losses and errors get their paths in the original. */
export function writeWithRules(
  { rules, newestRevision }: Envelope,
  whole: Message,
  context: Context,
  write: (message: Message, context: Context) => Frame,
  lost?: JsonPath[],
): Frame {
  const { message, losses } = rules!(whole, context, newestRevision!, true);
  const locate = originalPaths(losses);
  const byPath = new Map(losses.map((loss) => [loss.path, loss]));
  const onLoss = (loss: Loss): void => {
    const steps = locate(loss.steps);
    const path = formatPath(steps);
    byPath.set(path, { ...loss, steps, path, reason: byPath.get(path)?.reason ?? loss.reason });
  };
  let frame: Frame;
  try {
    frame = write(message, { ...context, onLoss });
  } catch (error) {
    throw relocated(error, locate);
  }
  for (const loss of byPath.values()) {
    lost?.push(loss.steps);
    context.onLoss?.(loss);
  }
  return frame;
}

/** `cancelled` is the id that was taken out of a cancellation, to go in the related field. */
function writeFields(
  envelope: Envelope,
  message: Message,
  cancelled: RequestId | undefined,
  context: Context,
  lost?: JsonPath[],
): Frame {
  const { related } = envelope;
  const w = idleWriter ?? new Writer();
  idleWriter = undefined;
  w.start(message, context, envelope.newestRevision!, lost);
  try {
    if (!envelope.write(w, message)) throw w.misfitError();
  } catch (error) {
    throw locateNumber(error, message);
  }
  if (w.mayBeTooDeep) checkDepth(message);
  if (cancelled !== undefined) {
    if (!cancelled || !related!.write(w, cancelled))
      throw refusedAt(CANCELLED_ID, 'the field for the id cannot hold it');
  } else if (
    related &&
    context.relatedId !== undefined &&
    !(related.namesCancelled && message.method === CANCELLED)
  ) {
    const isFree =
      !related.isOnlyInNotifications ||
      (message.id === undefined && message.method !== undefined && w.route === 'typed');
    // The id only helps a reader, so one that does not fit the field is left out.
    if (isFree) related.write(w, context.relatedId);
  }
  const frame = w.finish();
  idleWriter = w;
  return frame;
}

/** The frame's related id and the frame without it, if it has that field. */
function takeRelatedId(
  { related, cases }: Envelope,
  bytes: Uint8Array,
): { id: RequestId; left: Uint8Array } | undefined {
  if (!related || !seek(bytes, [related.number])) return undefined;
  if (related.isOnlyInNotifications && cases?.select(bytes)?.kind !== 'notification') return undefined;
  const [taken, left] = partition(bytes, [[related.number]]);
  const r = new Reader().load(taken);
  if ((r.tag() & 7) !== related.wireType) r.fail(`field ${related.number} has the wrong wire type`);
  const id = related.read(r) as RequestId;
  if (r.more()) r.fail(`field ${related.number} comes twice`);
  return { id, left };
}

/** Applies the rules to a message, or to each item of a batch, that has been read. */
export function applyRulesOnRead(
  { rules, newestRevision }: Envelope,
  arrived: Message,
  context: Context,
): unknown {
  const apply = (each: Message): Message => {
    const method = context.method ?? (isObject(each) ? context.methodAnswered?.(each) : undefined);
    const { message, losses } = rules!(each, { ...context, method }, newestRevision!, false);
    for (const loss of losses) context.onLoss?.(loss);
    return message;
  };
  return Array.isArray(arrived) ? admitted(arrived, context, apply) : apply(arrived);
}

export function readEnvelope(envelope: Envelope, frame: Uint8Array, context: Context): unknown {
  const taken = takeRelatedId(envelope, frame);
  const r = (idleReader ?? new Reader()).load(taken?.left ?? frame);
  idleReader = undefined;
  r.context = context;
  r.newestRevision = envelope.newestRevision!;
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
  if (envelope.rules) message = applyRulesOnRead(envelope, message as Message, context);
  if (!taken?.id) return message;
  if (envelope.related!.namesCancelled && (message as Message).method === CANCELLED)
    return withMember(message as Message, CANCELLED_ID, taken.id);
  context.onRelatedId?.(taken.id);
  return message;
}

export function identifyEnvelope(envelope: Envelope, head: Uint8Array, tail: Uint8Array): Identity {
  const text = envelope.embedded && unlessThrown(() => seek(head, [envelope.embedded!]));
  if (text) {
    text.raw.size();
    return identifyJson(head.subarray(text.raw.pos), tail);
  }
  const ids = (envelope.ids ?? []).map(([path, read]) =>
    unlessThrown(() => read(new Reader().load(head.subarray(seek(head, path)!.raw.pos)))),
  );
  return { id: ids.find(isId), kind: unlessThrown(() => envelope.cases?.select(head)?.kind) };
}

/** The protobuf encoding of a wire on which each side sends one message type. */
export function protobufEncoding(envelopes: Record<Side, Envelope>, newestRevision: string): Encoding {
  envelopes.client.newestRevision = envelopes.server.newestRevision = newestRevision;
  const sentBy = (from: Side): Envelope => (from === 'server' ? envelopes.server : envelopes.client);
  return {
    write: (message, context) => writeEnvelope(sentBy(context.from), message, context),
    read: (frame, context) => readEnvelope(sentBy(context.from), frame.bytes, context),
    identify: (head, tail, { from }) => identifyEnvelope(sentBy(from), head, tail),
  };
}
