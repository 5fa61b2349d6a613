import type { Plan, ProtobufPlan } from '../../../generator/ir/plan.js';
import type { MethodExclusion } from '../../../generator/ir/rules.js';
import type { Context, ReceivedFrame } from '../../codec/codec.js';
import { findPath, isObject } from '../../json-value.js';
import type { Message } from '../../mcp/message.js';
import { afterLosses } from '../mutate.js';
import { readCall, rpcForFrame, writeCall } from './calls.js';
import { readCbor, writeCbor } from './cbor.js';
import { readEnvelope, writeEnvelope, type EnvelopeReading, type WrittenEnvelope } from './envelope.js';
import { checkNesting, parse, print, textOf } from './json.js';
import type { Scene, Tracer } from './scene.js';
import { lossAt, malformed, refuse, Rejection, type Received, type Sent } from './verdict.js';

// A second implementation of every mapping, which reads only mapping.json. It is slow and plain, and shares no
// encoding, decoding or decision with the codecs, so that it can say what they should do.

function sceneFor(plan: Plan, context: Context, tracer: Tracer | undefined): Scene {
  const encoding = plan.encoding as ProtobufPlan;
  const revision = context.revision ?? plan.revisions.at(-1)!;
  return { plan, encoding, enums: encoding.enums, levels: plan.limits.depth, context, revision, tracer };
}

function ruleFor({ methodRules }: Plan, message: unknown): MethodExclusion | undefined {
  if (!isObject(message) || typeof message.method !== 'string') return undefined;
  return methodRules[Object.hasOwn(methodRules, message.method) ? message.method : '*'] ?? undefined;
}

function checkMethods(plan: Plan, message: unknown): void {
  for (const [index, item] of (Array.isArray(message) ? message : [message]).entries()) {
    const rule = ruleFor(plan, item);
    if (rule) refuse(Array.isArray(message) ? [index, 'method'] : ['method'], Object.values(rule)[0]!);
  }
}

function checkSize(
  { limits }: Plan,
  { bytes, parts = [bytes] }: ReceivedFrame,
  { maxMessageBytes }: Context,
): void {
  if (parts.reduce((sum, { length }) => sum + length, 0) > (maxMessageBytes ?? limits.messageBytes))
    throw new Rejection('too-large', 'the frame is over the limit');
}

function write(plan: Plan, message: Message, context: Context, tracer: Tracer | undefined): WrittenEnvelope {
  const { encoding } = plan;
  if (encoding.kind === 'json')
    return { frame: { route: 'typed', bytes: Buffer.from(print(message)) }, losses: [] };
  if (encoding.kind === 'cbor') return { frame: writeCbor(message, encoding.binary), losses: [] };
  const scene = sceneFor(plan, context, tracer);
  return encoding.envelopes
    ? writeEnvelope(encoding.envelopes[context.from], message, scene)
    : writeCall(message, scene);
}

function read(
  plan: Plan,
  frame: ReceivedFrame,
  context: Context,
  tracer: Tracer | undefined,
): EnvelopeReading {
  const { encoding, limits } = plan;
  if (encoding.kind === 'json')
    return { message: parse(textOf(frame.bytes), limits.depth) as Message, losses: [] };
  if (encoding.kind === 'cbor')
    return { message: readCbor(frame.bytes, limits.depth).message as Message, losses: [] };
  const scene = sceneFor(plan, context, tracer);
  return encoding.envelopes
    ? readEnvelope(encoding.envelopes[context.from], frame.bytes, scene)
    : readCall(frame, scene);
}

/** The fate, route, bytes and losses of a message. Its integers are taken as exact. */
export function send(plan: Plan, message: Message, context: Context, tracer?: Tracer): Sent {
  try {
    if (typeof message !== 'object' || message === null)
      throw new Rejection('refused', 'it is not an object', [[]]);
    const rule = ruleFor(plan, message);
    if (rule && 'drop' in rule && message.id === undefined)
      return { outcome: 'dropped', losses: [lossAt([], rule.drop)] };
    checkMethods(plan, message);
    const notJson = findPath(message, (value) => typeof value === 'number' && !Number.isFinite(value));
    if (notJson) throw new Rejection('refused', 'JSON has no such number', [notJson]);
    const written = write(plan, message, context, tracer);
    checkNesting(afterLosses(message, written.losses), plan.limits.depth);
    checkSize(plan, written.frame, context);
    return { outcome: 'carried', ...written };
  } catch (error) {
    if (error instanceof Rejection) return { outcome: 'refused', refusal: error };
    throw error;
  }
}

export function receive(plan: Plan, frame: ReceivedFrame, context: Context, tracer?: Tracer): Received {
  try {
    checkSize(plan, frame, context);
    const { message, losses, relatedId } = read(plan, frame, context, tracer);
    if (typeof message !== 'object' || message === null) malformed('it is neither an object nor an array');
    checkNesting(message, plan.limits.depth);
    checkMethods(plan, message);
    return { outcome: 'read', message, losses, relatedId };
  } catch (error) {
    if (error instanceof Rejection) return { outcome: 'rejected', rejection: error };
    throw error;
  }
}

/** The name of the node that reads a frame of a protobuf mapping. */
export function rootNode(plan: Plan, frame: ReceivedFrame, context: Context): string | undefined {
  if (plan.encoding.kind !== 'protobuf') return undefined;
  return (
    plan.encoding.envelopes?.[context.from] ??
    rpcForFrame(plan, frame, context)?.[context.from === 'client' ? 'request' : 'response']
  );
}
