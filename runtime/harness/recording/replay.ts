import type { Context, Loss } from '../../codec/codec.js';
import { isObject } from '../../json-value.js';
import { TransportError } from '../../errors.js';
import {
  cancelledId,
  isId,
  isRequest,
  isResponse,
  LISTEN,
  otherSide,
  withMember,
  type Message,
  type RequestId,
  type Side,
} from '../../mcp/message.js';
import { Conversation } from '../../transport/conversation.js';
import { Exchange } from '../../transport/exchange/exchange.js';
import type { Plan } from '../../../generator/ir/plan.js';
import { claimedRevision, LAST_LEGACY_REVISION } from '../../mcp/era.js';
import { Numbering } from '../../transport/framed/numbering.js';
import { CANCELLED_ID } from '../../transport/renamer.js';
import type { Line } from './lines.js';

/** A recording can hold any number of requests that are never answered. */
export const MOST_IN_FLIGHT = 100_000;

export function messageOf({ message }: Line): Message {
  if (isObject(message) || Array.isArray(message)) return message as Message;
  throw new TransportError('malformed', 'the line has no "message" object');
}

/** The message with an id that no request on the wire has, where ids may have been renumbered. */
function keptLocal(message: Message): Message {
  const { id } = message;
  return isId(id) ? { ...message, id: `omcp-mapgen:local:${typeof id}:${id}` } : message;
}

/** Gives each message of a recording what the two ends of a live connection would know about it. */
export class Replay {
  private readonly plan: Plan;
  private readonly conversation = new Conversation();
  private readonly numberings: Record<Side, Numbering> | undefined;
  private readonly exchange: Exchange | undefined;
  /** The request that the message last given to `outbound` is about, by its id on the wire. */
  relatedId: RequestId | undefined;
  private readonly onLoss: ((loss: Loss) => void) | undefined;

  constructor(plan: Plan, onLoss?: (loss: Loss) => void) {
    this.plan = plan;
    this.onLoss = onLoss;
    this.exchange = plan.exchange && new Exchange(plan.exchange, onLoss);
    this.numberings =
      plan.ids === 'numbered' ? { client: new Numbering(), server: new Numbering() } : undefined;
  }

  /** How many requests are waiting for their answer. */
  get inFlight(): number {
    const { client, server } = this.conversation.inFlight;
    return client.size + server.size;
  }

  /** A message's own method, or that of the request which it answers. It takes the ids of the recording. */
  methodOf(original: Message, from: Side): unknown {
    if (original.method !== undefined) return original.method;
    const local = this.plan.lifecycle?.local.length
      ? this.conversation.answered(keptLocal(original), from)
      : undefined;
    const id = this.numberings
      ? this.numberings[otherSide(from)].numberOf(original.id as RequestId)
      : original.id;
    return local ?? this.conversation.answered({ id }, from);
  }

  /** Takes note of a message that does not travel, so that its request is no longer in flight. */
  pass(original: Message, from: Side): void {
    const message = this.outbound(original, from);
    if (message) this.observe(message, from);
  }

  /** The message with the ids and tokens that the wire would give it. Undefined if it would never reach the wire. */
  outbound(original: Message, from: Side): Message | undefined {
    if (this.plan.lifecycle?.local.includes(this.methodOf(original, from) as string)) {
      this.observe(keptLocal(original), from);
      return undefined;
    }
    const { message, relatedId } = this.exchange
      ? (this.exchange.toWire(original, from) ?? {})
      : { message: original };
    const theirs = this.numberings?.[otherSide(from)];
    this.relatedId = relatedId !== undefined && theirs ? theirs.numberOf(relatedId) : relatedId;
    if (!message || !theirs) return message;
    const ended = theirs.numberOf(cancelledId(message));
    if (this.conversation.inFlight[otherSide(from)].get(ended)?.method === LISTEN)
      return withMember(message, CANCELLED_ID, ended);
    return isResponse(message) ? theirs.renumberAnswer(message) : this.numberings![from].outbound(message);
  }

  /** A decoded message as its receiver would be given it. Undefined if it would be given none. */
  inbound(message: Message, from: Side, relatedId: RequestId | undefined): Message | undefined {
    this.observe(message, from);
    return this.exchange ? this.exchange.fromWire(message, from, relatedId) : message;
  }

  context(message: Message, from: Side): Context {
    const assumed = this.plan.binding.kind === 'grpc-calls' ? LAST_LEGACY_REVISION : undefined;
    const revision = claimedRevision(message) ?? this.conversation.revision ?? assumed;
    return {
      from,
      method: this.conversation.answered(message, from),
      id: message.id as RequestId,
      revision,
      relatedId: this.relatedId,
      onLoss: this.onLoss,
    };
  }

  observe(message: Message, from: Side): void {
    // The receiver of a batch takes its items one by one.
    if (Array.isArray(message)) return message.filter(isObject).forEach((item) => this.observe(item, from));
    this.conversation.observe(message, from);
    const inFlight = this.conversation.inFlight[from];
    if (!isRequest(message) || inFlight.size <= MOST_IN_FLIGHT) return;
    for (const id of [...inFlight.keys()].slice(0, MOST_IN_FLIGHT / 2)) {
      inFlight.take(id);
      this.exchange?.forget(this.numberings?.[from].original(id) ?? id, from);
      this.numberings?.[from].forget(id);
    }
  }
}
