import type { Context, Loss } from '../../runtime/codec/codec.js';
import { isObject } from '../../runtime/codec/json-value.js';
import { TransportError } from '../../runtime/errors.js';
import {
  claimedRevision,
  isRequest,
  isResponse,
  otherSide,
  type Message,
  type RequestId,
  type Side,
} from '../../runtime/message.js';
import { Conversation } from '../../runtime/transport/conversation.js';
import { Exchange } from '../../runtime/transport/exchange/exchange.js';
import { LAST_LEGACY_REVISION } from '../../runtime/transport/lifecycle.js';
import { Numbering } from '../../runtime/transport/numbering.js';
import type { Plan } from '../plan/plan.js';
import { count } from './count.js';
import type { Line } from './lines.js';

/** A recording can hold any number of requests that are never answered. */
const MOST_IN_FLIGHT = 100_000;
const MOST_KINDS_OF_LOSS = 200;

export function messageOf({ message }: Line): Message {
  if (isObject(message) || Array.isArray(message)) return message as Message;
  throw new TransportError('malformed', 'the line has no "message" object');
}

/** Gives each message of a recording what the two ends of a live connection would know about it. */
export class Replay {
  private readonly plan: Plan;
  private readonly conversation = new Conversation();
  private readonly numberings: Record<Side, Numbering> | undefined;
  private readonly exchange: Exchange | undefined;
  /** The request that the message last given to `outbound` is about, by its id on the wire. */
  relatedId: RequestId | undefined;
  private readonly losses = new Map<string, number>();

  constructor(plan: Plan) {
    this.plan = plan;
    this.exchange = plan.exchange && new Exchange(plan.exchange, (loss) => this.noteLoss(loss));
    this.numberings =
      plan.ids === 'numbered' ? { client: new Numbering(), server: new Numbering() } : undefined;
  }

  readonly noteLoss = ({ path, reason }: Loss): void => {
    const key = `${path.replace(/\[\d+\]/g, '[*]')}: ${reason}`;
    const kept = this.losses.has(key) || this.losses.size < MOST_KINDS_OF_LOSS ? key : 'elsewhere';
    this.losses.set(kept, (this.losses.get(kept) ?? 0) + 1);
  };

  lossReport(): string[] {
    return [...this.losses].map(([key, times]) => `declared loss, ${count(times, 'time')}, at ${key}`);
  }

  /** The message with the ids and tokens that the wire would give it. Undefined if it would never reach the wire. */
  outbound(original: Message, from: Side): Message | undefined {
    const method = original.method ?? this.conversation.answered(original, from);
    if (this.plan.lifecycle?.local.includes(method as string)) {
      this.observe(original, from);
      return undefined;
    }
    const { message, relatedId } = this.exchange
      ? (this.exchange.toWire(original, from) ?? {})
      : { message: original };
    const theirs = this.numberings?.[otherSide(from)];
    this.relatedId = relatedId !== undefined && theirs ? theirs.numberOf(relatedId) : relatedId;
    if (!message || !theirs) return message;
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
      onLoss: this.noteLoss,
    };
  }

  observe(message: Message, from: Side): void {
    this.conversation.observe(message, from);
    const inFlight = this.conversation.inFlight[from];
    if (!isRequest(message) || inFlight.size <= MOST_IN_FLIGHT) return;
    for (const id of [...inFlight.keys()].slice(0, MOST_IN_FLIGHT / 2)) {
      inFlight.delete(id);
      this.exchange?.forget(this.numberings?.[from].original(id) ?? id, from);
      this.numberings?.[from].forget(id);
    }
  }
}
