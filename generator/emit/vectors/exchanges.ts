import type { Codec, Context, Frame } from '../../../runtime/codec/codec.js';
import { isObject, type JsonObject } from '../../../runtime/codec/json-value.js';
import { keysFrom } from '../../../runtime/codec/protobuf/metadata.js';
import { TransportError } from '../../../runtime/errors.js';
import { catalogueFor } from '../../../runtime/harness/corpus.js';
import { travels } from '../../../runtime/harness/declared.js';
import { replaceAt } from '../../../runtime/harness/mutate.js';
import { methodSamples, plainestRevision, SMALLEST } from '../../../runtime/harness/samples.js';
import { MAX_MESSAGE_BYTES } from '../../../runtime/limits.js';
import {
  LOG,
  memberAt,
  otherSide,
  PROGRESS,
  PROGRESS_TOKEN,
  withMember,
  type Message,
  type RequestId,
  type Side,
} from '../../../runtime/message.js';
import { Exchange } from '../../../runtime/transport/exchange/exchange.js';
import { pageId, Pages } from '../../../runtime/transport/exchange/pages.js';
import { rulesFor, type ExchangeRules } from '../../../runtime/transport/exchange/rules.js';
import type { Plan, RpcPlan } from '../../plan/plan.js';
import { onWire, type SpeltFrame } from './on-wire.js';

// Vectors for the rules that no single message shows.

interface Step extends Partial<SpeltFrame> {
  from: Side;
  /** What the sender's end was given. Absent for a frame that only other implementations write. */
  message?: Message;
  /** What the receiver's end delivers. */
  delivered: Message[];
  /** What the sender's end answers by itself. */
  answered?: Message;
}

const NO_RULES: ExchangeRules = { methods: {} };

/** Both ends of one request, in memory. The request has the id 1, which no wire renames. */
class Script {
  readonly steps: Step[] = [];
  private readonly codec: Codec;
  private readonly context: Omit<Context, 'from'>;
  private readonly ends: Record<Side, Exchange>;

  constructor(plan: Plan, codec: Codec, method: string, revision: string) {
    this.codec = codec;
    this.context = { method, id: 1, revision };
    this.ends = {
      client: new Exchange(plan.exchange ?? NO_RULES),
      server: new Exchange(plan.exchange ?? NO_RULES),
    };
  }

  /** Returns what is delivered. */
  send(from: Side, message: Message): Message[] {
    const outbound = this.ends[from].toWire(message, from);
    const frame = outbound && this.frameOf(from, outbound.message, outbound.relatedId);
    if (frame) this.receive(from, frame, { message, answered: outbound.answer });
    return frame ? this.steps.at(-1)!.delivered : [];
  }

  frameOf(from: Side, message: Message, relatedId?: RequestId): Frame | undefined {
    return this.codec.toFrame(message, { ...this.context, from, relatedId });
  }

  receive(from: Side, frame: Frame, step: Partial<Step> = {}): void {
    let relatedId: RequestId | undefined = frame.rpc === undefined ? undefined : 1;
    const decoded = this.codec.fromFrame(frame, {
      ...this.context,
      from,
      onRelatedId: (id) => (relatedId = Number(id)),
    });
    const delivered = [decoded]
      .flat()
      .flatMap((each) => this.ends[otherSide(from)].fromWire(each, from, relatedId) ?? []);
    this.steps.push({ from, ...step, ...onWire(frame), delivered });
  }
}

class Scenarios {
  readonly vectors: object[] = [];
  private readonly plan: Plan;
  private readonly codec: Codec;
  private readonly revision: string;
  private readonly samples: ReturnType<typeof methodSamples>;

  constructor(plan: Plan, codec: Codec) {
    this.plan = plan;
    this.codec = codec;
    this.revision = plainestRevision(plan.revisions);
    this.samples = methodSamples(catalogueFor(this.revision, plan), [SMALLEST]);
  }

  /** Adds a vector, unless the mapping refuses one of its messages. */
  add(name: string, method: string, play: (script: Script, request: Message, result: Message) => void): void {
    const { calls, results } = this.samples.find((each) => each.method.name === method) ?? {};
    if (!calls || !travels(this.plan.methods.find((each) => each.name === method))) return;
    const script = new Script(this.plan, this.codec, method, this.revision);
    try {
      play(script, calls[0]!.message, results![0]!.message);
      this.vectors.push({ name, expect: 'exchange', revision: this.revision, steps: script.steps });
    } catch (error) {
      if (!(error instanceof TransportError && error.kind === 'refused')) throw error;
    }
  }

  notifications(): void {
    const { exchange = NO_RULES, binding } = this.plan;
    const hasSides = binding.kind === 'grpc-calls' && binding.rpcs.some(({ sideFields }) => sideFields);
    const isSpecial = (method: string): boolean => hasSides || rulesFor(exchange, method) !== undefined;
    for (const progressToken of exchange.progressTokens || isSpecial(PROGRESS) ? ['7', 7] : []) {
      this.add(
        `progress for a token that is a ${typeof progressToken}`,
        'tools/call',
        (script, request, result) => {
          const [received] = script.send('client', withMember(request, PROGRESS_TOKEN, progressToken));
          const params = { progressToken: memberAt(received, ...PROGRESS_TOKEN), progress: 1 };
          const nulls = (rulesFor(exchange, PROGRESS)?.nullIsAbsent ?? []).map((name) => [name, null]);
          script.send('server', { jsonrpc: '2.0', method: PROGRESS, params });
          const withNulls =
            nulls.length > 0 &&
            script.frameOf('server', {
              jsonrpc: '2.0',
              method: PROGRESS,
              params: { progress: 2, ...Object.fromEntries(nulls) },
            });
          if (withNulls) script.receive('server', withNulls);
          script.send('server', result);
        },
      );
    }
    if (!isSpecial(LOG)) return;
    this.add('a log entry during a call', 'tools/call', (script, request, result) => {
      script.send('client', request);
      script.send('server', { jsonrpc: '2.0', method: LOG, params: { level: 'info', data: 'started' } });
      script.send('server', result);
    });
  }

  methods(): void {
    for (const [method, { fromRequest, unanswered, gather, structuredAsText }] of Object.entries(
      this.plan.exchange?.methods ?? {},
    )) {
      if (unanswered)
        this.add(`${method}, which is never answered`, method, (script, request) =>
          script.send('client', request),
        );
      if (structuredAsText)
        this.add(`${method} with nothing but structured content`, method, (script, request) => {
          script.send('client', request);
          script.send('server', {
            jsonrpc: '2.0',
            id: 1,
            result: { content: [], structuredContent: { n: 1 } },
          });
        });
      if (gather) this.gathering(method, gather.list);
      for (const { path } of fromRequest ?? []) {
        this.add(`${method} with ${path.join('.')} from its request`, method, (script, request, result) => {
          script.send('client', request);
          const steps = ['result', ...path.map((step) => (step === '*' ? 0 : step))];
          const isLeftOut = !fromRequest!.find((each) => each.path === path)!.hasField;
          script.receive(
            'server',
            script.frameOf('server', replaceAt(result, steps, isLeftOut ? undefined : ''))!,
          );
        });
      }
    }
  }

  stream({ methods: [method], join }: RpcPlan): void {
    if (!join) return;
    this.add(`${method} with a result in two parts`, method!, (script, request, result) => {
      script.send('client', request);
      const frame = script.frameOf('server', result)!;
      const once = frame.parts ?? [frame.bytes];
      script.receive('server', { ...frame, bytes: new Uint8Array(), parts: [...once, ...once] });
    });
  }

  issued(rpc: RpcPlan): void {
    const issued = Object.fromEntries(keysFrom(rpc, 'server').map((key) => [key, 'from-the-server']));
    if (Object.keys(issued).length === 0) return;
    this.add(
      `${rpc.methods[0]} after the server has issued metadata`,
      rpc.methods[0]!,
      (script, request, result) => {
        script.send('client', request);
        script.receive(
          'server',
          { ...script.frameOf('server', result)!, metadata: issued },
          { message: result },
        );
        const frame = script.frameOf('client', request)!;
        script.receive(
          'client',
          { ...frame, metadata: { ...frame.metadata, ...issued } },
          { message: request },
        );
      },
    );
  }

  private gathering(method: string, list: string): void {
    const { calls, results } = this.samples.find((each) => each.method.name === method) ?? {};
    const last = results?.[0]?.message.result;
    if (!calls || !isObject(last)) return;
    const pages: JsonObject[] = [{ ...last, nextCursor: 'next' }, last];
    const gatherer = new Pages(this.plan.exchange!, MAX_MESSAGE_BYTES, () => {});
    gatherer.fromClient(calls[0]!.message);
    const [, message] = pages.map((result, index) =>
      gatherer.fromServer({ jsonrpc: '2.0', id: index === 0 ? 1 : pageId(index), result }),
    );
    this.vectors.push({
      name: `${list} from two pages`,
      expect: 'gather',
      revision: this.revision,
      method,
      pages,
      message,
    });
  }
}

export function exchangeVectors(plan: Plan, codec: Codec): object[] {
  const rpcs = plan.binding.kind === 'grpc-calls' ? plan.binding.rpcs : [];
  if (!plan.exchange && !rpcs.some((rpc) => rpc.sideFields ?? rpc.join ?? rpc.otherMetadata)) return [];
  const scenarios = new Scenarios(plan, codec);
  scenarios.notifications();
  scenarios.methods();
  for (const rpc of rpcs) scenarios.stream(rpc);
  if (rpcs[0]) scenarios.issued(rpcs.find((rpc) => keysFrom(rpc, 'server').length > 0) ?? rpcs[0]);
  return scenarios.vectors;
}
