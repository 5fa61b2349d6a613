import type { CasesNode, RelatedField } from '../../../generator/ir/nodes.js';
import type { Frame, Loss } from '../../codec/codec.js';
import { difference, type JsonPath } from '../../json-value.js';
import { CANCELLED, cancelledId, withMember, type Message } from '../../mcp/message.js';
import { caseFor } from './cases.js';
import { readScalar, writeScalar, type Scalar } from './conversions.js';
import { join, split, type EncodedField } from './fields.js';
import { Reading } from './read.js';
import { Ruling } from './rules.js';
import type { Scene } from './scene.js';
import { lossAt, malformed, Rejection, type PlannedLoss } from './verdict.js';
import { Writing, type Fit } from './write.js';

// One JSON-RPC message as one protobuf message: its rules, its nodes, and the id of a related request.

const CANCELLED_ID = ['params', 'requestId'];

export interface WrittenEnvelope {
  frame: Frame;
  losses: Loss[];
  misfits?: JsonPath[];
}

export interface EnvelopeReading {
  message: Message | Message[];
  losses: Loss[];
  relatedId?: unknown;
}

function relatedField(name: string, { encoding }: Scene): RelatedField | undefined {
  return (encoding.nodes[name] as CasesNode).related;
}

function writeRelated({ field, item }: RelatedField, id: unknown, scene: Scene): EncodedField[] {
  const written = writeScalar(item as Scalar, field.path[0]!, item.as === 'string' ? String(id) : id, scene);
  return Array.isArray(written) ? [] : [written];
}

export function writeEnvelope(name: string, given: Message, scene: Scene): WrittenEnvelope {
  const related = relatedField(name, scene);
  const cancelled = related?.namesCancelled ? cancelledId(given) : undefined;
  const [ruling, writing] = [new Ruling(scene, true), new Writing(scene)];
  const message = ruling.table(
    name,
    cancelled === undefined ? given : withMember(given, CANCELLED_ID, undefined),
    [],
  ) as Message;
  let fields: Fit;
  try {
    fields = writing.node(name, message, []) as Fit;
    if (!fields) throw new Rejection('refused', 'it does not fit', writing.misfits);
  } catch (error) {
    throw error instanceof Rejection ? error.moved(ruling.original) : error;
  }
  const route = writing.isEmbedded ? 'embedded' : 'typed';
  const { relatedId } = scene.context;
  if (cancelled !== undefined) {
    const [id] = cancelled ? writeRelated(related!, cancelled, scene) : [];
    if (!id) throw new Rejection('refused', 'the id does not fit', [CANCELLED_ID]);
    fields.push(id);
  } else if (
    related &&
    relatedId !== undefined &&
    !(related.namesCancelled && message.method === CANCELLED)
  ) {
    const isNotification = route === 'typed' && message.method !== undefined && message.id === undefined;
    if (isNotification || !related.isOnlyInNotifications)
      fields.push(...writeRelated(related, relatedId, scene));
  }
  // A later change at one path replaces an earlier one.
  const losses = new Map<string, PlannedLoss>(ruling.losses.map((loss) => [loss.path, loss]));
  for (const { steps, reason, becomes } of writing.losses) {
    const loss = lossAt(ruling.original(steps), reason, becomes);
    const earlier = losses.get(loss.path);
    losses.set(
      loss.path,
      earlier ? { ...earlier, becomes, orReasons: [...(earlier.orReasons ?? []), reason] } : loss,
    );
  }
  // The cancelled id arrives, whatever becomes of the other params.
  const ofParams = cancelled === undefined ? undefined : losses.get('$.params');
  if (ofParams) ofParams.becomes = { ...(ofParams.becomes as object), requestId: cancelled };
  if (ofParams && !difference(given.params, ofParams.becomes)) losses.delete('$.params');
  return {
    frame: { route, bytes: join(fields) },
    losses: [...losses.values()],
    misfits: writing.misfits.map(ruling.original),
  };
}

function takeRelated(name: string, bytes: Uint8Array, scene: Scene): { id?: unknown; left: Uint8Array } {
  const related = relatedField(name, scene);
  const fields = related ? split(bytes) : [];
  const [found, second] = fields.filter(({ number }) => number === related!.field.path[0]);
  if (!related || !found) return { left: bytes };
  const node = scene.encoding.nodes[name] as CasesNode;
  if (related.isOnlyInNotifications && node.cases[caseFor(node, fields) ?? -1]?.kind !== 'notification')
    return { left: bytes };
  if (second || found.wireType !== related.field.wireType)
    malformed('the related id is set twice, or has another type');
  return {
    id: readScalar(related.item as Scalar, found, scene),
    left: join(fields.filter((field) => field !== found)),
  };
}

export function readEnvelope(name: string, bytes: Uint8Array, scene: Scene): EnvelopeReading {
  const { id, left } = takeRelated(name, bytes, scene);
  const [reading, ruling] = [new Reading(scene), new Ruling(scene, false)];
  const whole = reading.node(name, left);
  if (reading.refusal) throw reading.refusal;
  const apply = (each: unknown): Message => ruling.table(name, each, []) as Message;
  const message = Array.isArray(whole) ? whole.map(apply) : apply(whole);
  const losses = [...reading.losses, ...ruling.losses];
  const namesCancelled =
    relatedField(name, scene)?.namesCancelled && (message as Message | null)?.method === CANCELLED;
  if (!id) return { message, losses };
  return namesCancelled
    ? { message: withMember(message, CANCELLED_ID, id), losses }
    : { message, losses, relatedId: id };
}
