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
  private readonly losses = new Map<string, number>();

  constructor(plan: Plan) {
    this.plan = plan;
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

  /** The message with the ids that the wire would give it. Undefined if it would never reach the wire. */
  outbound(message: Message, from: Side): Message | undefined {
    const method = message.method ?? this.conversation.answered(message, from);
    if (this.plan.lifecycle?.local.includes(method as string)) {
      this.observe(message, from);
      return undefined;
    }
    if (!this.numberings) return message;
    return isResponse(message)
      ? this.numberings[otherSide(from)].renumberAnswer(message)
      : this.numberings[from].outbound(message);
  }

  context(message: Message, from: Side): Context {
    const assumed = this.plan.binding.kind === 'grpc-calls' ? LAST_LEGACY_REVISION : undefined;
    const revision = claimedRevision(message) ?? this.conversation.revision ?? assumed;
    return {
      from,
      method: this.conversation.answered(message, from),
      id: message.id as RequestId,
      revision,
      onLoss: this.noteLoss,
    };
  }

  observe(message: Message, from: Side): void {
    this.conversation.observe(message, from);
    const inFlight = this.conversation.inFlight[from];
    if (!isRequest(message) || inFlight.size <= MOST_IN_FLIGHT) return;
    for (const id of [...inFlight.keys()].slice(0, MOST_IN_FLIGHT / 2)) {
      inFlight.delete(id);
      this.numberings?.[from].forget(id);
    }
  }
}
