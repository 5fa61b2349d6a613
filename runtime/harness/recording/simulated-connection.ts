import { isObject } from '../../json-value.js';
import { carriesNotification, NO_STREAM } from '../../codec/protobuf/calls.js';
import { replaceAt } from '../mutate.js';
import {
  cancelledId,
  isRequest,
  LOG,
  memberAt,
  otherSide,
  PROGRESS,
  type Message,
  type Side,
} from '../../mcp/message.js';
import { rulesFor } from '../../../spec/wire/exchange.js';
import { hideCapabilities } from '../../transport/lifecycle/capabilities.js';
import { MOST_IN_FLIGHT, Replay } from './replay.js';
import type { Plan } from '../../../generator/ir/plan.js';
import { isModern, withModernMeta } from '../../mcp/era.js';
import { refused, type Crossing, type Judgement } from './crossing.js';
import { OpenCalls } from './open-calls.js';

const LOCAL: Judgement = { fate: 'answered locally' };
const DROPPED: Judgement = { fate: 'dropped' };
const ANSWER_TO_REFUSED = refused('it answers a request that is refused');
const HIDDEN = 'the wire cannot carry what the capability offers';

/** Decides for each message of one recorded connection what the mapping's two ends would do with it. */
export class SimulatedConnection {
  private readonly plan: Plan;
  private readonly crossing: Crossing;
  private readonly replay: Replay;
  /** Only on a wire with a call per request. */
  private readonly calls: OpenCalls | undefined;
  /** By sender and id: the fate of the answer to a request that did not reach the peer, or was cancelled. */
  private readonly decided: Partial<Record<Side, Map<unknown, Judgement>>> = {};
  /** Set once a 2025 client has opened on a wire that knows only the 2026 era. */
  private legacyClient: unknown;

  constructor(plan: Plan, crossing: Crossing) {
    this.plan = plan;
    this.crossing = crossing;
    this.replay = new Replay(plan, crossing.onLoss);
    this.calls = plan.binding.kind === 'grpc-calls' ? new OpenCalls() : undefined;
  }

  get inFlight(): number {
    return this.replay.inFlight + (this.decided.client?.size ?? 0) + (this.decided.server?.size ?? 0);
  }

  send(message: Message, from: Side): Judgement {
    if (Array.isArray(message)) return this.sendBatch(message, from);
    if (message.method === undefined) return this.sendAnswer(message, from);
    const judgement = this.beforeCodec(message, from) ?? this.cross(message, from);
    if (!isRequest(message)) return judgement;
    this.decided[from]?.delete(message.id);
    if (judgement.fate === 'refused') this.decide(message.id, from, ANSWER_TO_REFUSED);
    else if (this.calls && from === 'client') {
      this.calls.open(message);
      if (this.calls.size > MOST_IN_FLIGHT) this.calls.closeOldest(MOST_IN_FLIGHT / 2);
    }
    return judgement;
  }

  private decide(id: unknown, sender: Side, fateOfAnswer: Judgement): void {
    const decided = (this.decided[sender] ??= new Map());
    if (decided.size >= MOST_IN_FLIGHT) decided.clear();
    decided.set(id, fateOfAnswer);
  }

  private sendBatch(items: unknown[], from: Side): Judgement {
    const isMalformed = items.length === 0 || !items.every(isObject);
    const judgement = this.calls
      ? refused('a call holds one message, and no batch')
      : isMalformed
        ? refused('a batch holds one or more objects')
        : this.cross(items as Message, from);
    if (judgement.fate !== 'refused') return judgement;
    for (const item of items)
      if (isObject(item) && isRequest(item)) this.decide(item.id, from, ANSWER_TO_REFUSED);
    return judgement;
  }

  private sendAnswer(answer: Message, from: Side): Judgement {
    const waiting = this.decided[otherSide(from)];
    const decided = waiting?.get(answer.id);
    if (decided) {
      waiting!.delete(answer.id);
      this.replay.pass(answer, from);
      return decided;
    }
    if (!this.calls) return this.cross(answer, from);
    if (from === 'client') return refused('a stateless wire carries no answers to the server');
    return this.calls.close(answer.id)
      ? this.cross(answer, from)
      : refused('no call is open for this answer');
  }

  /** What a transport decides about a request or a notification before its codec sees it. */
  private beforeCodec(message: Message, from: Side): Judgement | undefined {
    const { method } = message;
    if (this.plan.lifecycle?.local.includes(method as string)) return undefined;
    const onCalls = this.calls && (from === 'client' ? this.fromCaller(message) : this.fromCallee(message));
    if (onCalls) return onCalls;
    const planned = this.plan.methods.find(
      (each) => each.unsupportedFrom?.includes(from) && each.name === method,
    );
    return planned && planned.fate !== 'drop'
      ? refused(`the wire has no place for ${planned.name} from the ${from}`)
      : undefined;
  }

  private fromCaller(message: Message): Judgement | undefined {
    const cancelled = cancelledId(message);
    if (cancelled === undefined) return undefined;
    if (this.calls!.close(cancelled)) this.decide(cancelled, 'client', DROPPED);
    this.replay.pass(message, 'client');
    return LOCAL;
  }

  private fromCallee(message: Message): Judgement | undefined {
    const { binding, methods, otherMethods } = this.plan;
    const { id, method } = message;
    if (id !== undefined && method === 'ping') {
      this.decide(id, 'server', LOCAL);
      return LOCAL;
    }
    if (id !== undefined) return refused(`a stateless wire cannot carry ${String(method)} to the client`);
    if (binding.kind !== 'grpc-calls' || binding.notifications) return undefined;
    const call = this.calls!.about(message);
    if (method === PROGRESS || method === LOG) {
      const name = methods.find((each) => each.name === call)?.rpc;
      const rpc = binding.rpcs.find((each) => (name ? each.name === name : each.methods.includes('*')));
      if (call !== undefined && !carriesNotification(rpc, method)) {
        this.crossing.onLoss({ path: '$', steps: [], reason: NO_STREAM });
        return DROPPED;
      }
    }
    const isDropped = (methods.find(({ name }) => name === method) ?? otherMethods).fate === 'drop';
    return call !== undefined || isDropped
      ? undefined
      : refused(`no call is open for ${String(method)}, and the wire has no stream of notifications`);
  }

  private cross(original: Message, from: Side): Judgement {
    const { replay } = this;
    const method = replay.methodOf(original, from);
    const message = replay.outbound(this.adapted(original, method, from), from);
    // An answer stays behind only if the asker's own end has given one.
    const isLocal = original.method === undefined || this.plan.lifecycle?.local.includes(method as string);
    if (!message) return isLocal ? LOCAL : DROPPED;
    const context = replay.context(message, from);
    if (this.calls && from === 'server' && original.method !== undefined)
      context.method = this.calls.about(original);
    replay.observe(message, from);
    return this.crossing.judge(message, context);
  }

  /** The message after the lifecycle adapter, and after the server's end has gathered the pages of a list. */
  private adapted(message: Message, method: unknown, from: Side): Message {
    const { lifecycle, exchange, revisions } = this.plan;
    if (
      exchange &&
      rulesFor(exchange, method)?.gather &&
      memberAt(message.result, 'nextCursor') !== undefined
    )
      return replaceAt(message, ['result', 'nextCursor'], undefined);
    if (!lifecycle) return message;
    if (lifecycle.local.includes(method as string)) {
      if (message.method === 'initialize' && revisions.every(isModern))
        this.legacyClient = memberAt(message.params, 'clientInfo') ?? lifecycle.clientInfo;
      return message;
    }
    if (this.legacyClient && from === 'client' && isRequest(message))
      return withModernMeta(message, this.legacyClient);
    const shown = hideCapabilities(message, method, lifecycle);
    const steps = [message.method === undefined ? 'result' : 'params', 'capabilities'];
    if (shown !== message) this.crossing.onLoss({ path: `$.${steps.join('.')}`, steps, reason: HIDDEN });
    return shown;
  }
}
