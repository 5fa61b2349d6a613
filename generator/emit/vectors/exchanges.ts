import type { ReceivedFrame } from '../../../runtime/codec/codec.js';
import { formatPath, isObject, type JsonPath } from '../../../runtime/json-value.js';
import { catalogueFor } from '../../../runtime/harness/corpus.js';
import { expectSame, valueAt } from '../../../runtime/harness/expect.js';
import { receive, send } from '../../../runtime/harness/interpreter/index.js';
import { Rejection } from '../../../runtime/harness/interpreter/verdict.js';
import { replaceAt } from '../../../runtime/harness/mutate.js';
import { methodSamples, plainestRevision, SMALLEST } from '../../../runtime/harness/samples.js';
import { Script, type Coder } from '../../../runtime/harness/script.js';
import { spelt, type VectorStep, type Vector } from '../../../runtime/harness/vectors.js';
import {
  LOG,
  memberAt,
  PROGRESS,
  PROGRESS_TOKEN,
  withMember,
  type Message,
  type RequestId,
  type Side,
} from '../../../runtime/mcp/message.js';
import type { RpcPlan } from '../../ir/calls.js';
import { rulesFor, type ExchangeRules } from '../../../spec/wire/exchange.js';
import { keysFrom } from '../../../spec/wire/metadata.js';
import { travels, type Plan } from '../../ir/plan.js';

// Vectors for the rules that no single message shows.

const NO_RULES: ExchangeRules = { methods: {} };

function notification(method: string, params: object): Message {
  return { jsonrpc: '2.0', method, params };
}

/** The interpreter in the place of a codec. It throws a `Rejection` for what the mapping does not carry. */
function interpreterOf(plan: Plan): Coder {
  return {
    toFrame(message, context) {
      const sent = send(plan, message, context);
      if (sent.outcome === 'refused') throw sent.refusal;
      return sent.outcome === 'carried' ? sent.frame : undefined;
    },
    fromFrame(frame, context) {
      const received = receive(plan, frame, context);
      if (received.outcome === 'rejected') throw received.rejection;
      if (received.relatedId) context.onRelatedId?.(received.relatedId as RequestId);
      return received.message as Message;
    },
  };
}

/** A script that writes down its steps. */
class Recorder extends Script {
  readonly steps: VectorStep[] = [];

  /** Returns what is delivered. */
  send(from: Side, message: Message): Message[] {
    const { frame, answered } = this.toWire(from, message);
    if (frame) this.receive(from, frame, { message, answered });
    return frame ? this.steps.at(-1)!.delivered : [];
  }

  receive(from: Side, frame: ReceivedFrame, step: Partial<VectorStep> = {}): void {
    this.steps.push({ from, ...step, ...spelt(frame), delivered: this.fromWire(from, frame) });
  }

  /** States what the rule is for: the value at `path` in what was last delivered. A mapping may drop that member. */
  delivers(path: JsonPath, value: unknown): void {
    const found = valueAt(this.steps.at(-1)!.delivered.at(-1), path);
    if (found === undefined) throw new Rejection('refused', 'the member is not carried');
    expectSame(`${formatPath(path)} in the vector of an exchange`, value, found);
  }
}

/** Plays one exchange, given the smallest request of a method and its smallest result. */
type Play = (script: Recorder, request: Message, result: Message) => void;

class Scenarios {
  readonly vectors: Vector[] = [];
  private readonly plan: Plan;
  private readonly revision: string;
  private readonly samples: ReturnType<typeof methodSamples>;

  constructor(plan: Plan) {
    this.plan = plan;
    this.revision = plainestRevision(plan.revisions);
    this.samples = methodSamples(catalogueFor(this.revision, plan), [SMALLEST]);
  }

  /** Adds a vector, unless the mapping refuses one of its messages. */
  add(name: string, method: string, play: Play): void {
    const { calls, results } = this.samples.find((each) => each.method.name === method) ?? {};
    if (!calls || !travels(this.plan.methods.find((each) => each.name === method))) return;
    const script = new Recorder(this.plan, interpreterOf(this.plan), method, this.revision);
    try {
      play(script, calls[0]!.message, results![0]!.message);
      this.vectors.push({ name, expect: 'exchange', revision: this.revision, steps: script.steps });
    } catch (error) {
      if (!(error instanceof Rejection && error.kind === 'refused')) throw error;
    }
  }

  notifications(): void {
    const { exchange = NO_RULES, binding } = this.plan;
    const hasSides = binding.kind === 'grpc-calls' && binding.rpcs.some(({ sideFields }) => sideFields);
    const isSpecial = (method: string): boolean => hasSides || rulesFor(exchange, method) !== undefined;
    for (const progressToken of exchange.progressTokens || isSpecial(PROGRESS) ? ['7', 7] : []) {
      const name = `progress for a token that is a ${typeof progressToken}`;
      this.add(name, 'tools/call', (script, request, result) => {
        const [received] = script.send('client', withMember(request, PROGRESS_TOKEN, progressToken));
        const params = { progressToken: memberAt(received, ...PROGRESS_TOKEN), progress: 1 };
        if (script.send('server', notification(PROGRESS, params)).length > 0)
          script.delivers(['params', 'progressToken'], progressToken);
        const nulls = (rulesFor(exchange, PROGRESS)?.nullIsAbsent ?? []).map((member) => [member, null]);
        const withNulls = notification(PROGRESS, { progress: 2, ...Object.fromEntries(nulls) });
        const frame = nulls.length > 0 && script.frameOf('server', withNulls);
        if (frame) script.receive('server', frame);
        script.send('server', result);
      });
    }
    if (!isSpecial(LOG)) return;
    this.add('a log entry during a call', 'tools/call', (script, request, result) => {
      script.send('client', request);
      script.send('server', notification(LOG, { level: 'info', data: 'started' }));
      script.send('server', result);
    });
  }

  methods(): void {
    const { methods } = this.plan.exchange ?? NO_RULES;
    for (const [method, { fromRequest, unanswered, gather, structuredAsText }] of Object.entries(methods)) {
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
          script.delivers(['result', 'content', 0, 'text'], '{"n":1}');
        });
      if (gather) this.gathering(method, gather.list);
      for (const { path, hasField, source } of fromRequest ?? []) {
        this.add(`${method} with ${path.join('.')} from its request`, method, (script, request, result) => {
          script.send('client', request);
          const steps = ['result', ...path.map((step) => (step === '*' ? 0 : step))];
          const without = replaceAt(result, steps, hasField ? '' : undefined);
          script.receive('server', script.frameOf('server', without)!);
          script.delivers(steps, valueAt(request.params, source));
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
    const method = rpc.methods[0]!;
    this.add(`${method} after the server has issued metadata`, method, (script, request, result) => {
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
    });
  }

  private gathering(method: string, list: string): void {
    const { calls, results } = this.samples.find((each) => each.method.name === method) ?? {};
    const last = results?.[0]?.message.result;
    if (!calls || !isObject(last)) return;
    const items = last[list] as unknown[];
    const pages = [{ ...last, nextCursor: 'next' }, last];
    const message = { jsonrpc: '2.0', id: 1, result: { ...last, [list]: [...items, ...items] } };
    const name = `${list} from two pages`;
    this.vectors.push({ name, expect: 'gather', revision: this.revision, method, pages, message });
  }
}

export function exchangeVectors(plan: Plan): Vector[] {
  const rpcs = plan.binding.kind === 'grpc-calls' ? plan.binding.rpcs : [];
  if (!plan.exchange && !rpcs.some((rpc) => rpc.sideFields ?? rpc.join ?? rpc.otherMetadata)) return [];
  const scenarios = new Scenarios(plan);
  scenarios.notifications();
  scenarios.methods();
  for (const rpc of rpcs) scenarios.stream(rpc);
  if (rpcs[0]) scenarios.issued(rpcs.find((rpc) => keysFrom(rpc, 'server').length > 0) ?? rpcs[0]);
  return scenarios.vectors;
}
