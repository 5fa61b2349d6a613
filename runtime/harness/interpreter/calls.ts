import type { CallsBinding, RpcPlan } from '../../../generator/ir/calls.js';
import type { Plan } from '../../../generator/ir/plan.js';
import type { Context, ReceivedFrame } from '../../codec/codec.js';
import { isObject } from '../../json-value.js';
import { isResponse, type Message } from '../../mcp/message.js';
import { readEnvelope, writeEnvelope, type EnvelopeReading, type WrittenEnvelope } from './envelope.js';
import { passes, split } from './fields.js';
import { checkMetadata, writeMetadata } from './metadata.js';
import { readParts, writeItems } from './parts.js';
import { readResponse } from './responses.js';
import { Ruling } from './rules.js';
import type { Scene } from './scene.js';
import { readStatus, writeStatus } from './status.js';
import { malformed, Rejection } from './verdict.js';

// A wire with a call per request: which RPC a message travels in, and in what form.

/** The RPCs, with the stream of notifications last if there is one. It has no request. */
function rpcsOf(plan: Plan): RpcPlan[] {
  const { rpcs, notifications } = plan.binding as CallsBinding;
  const stream = {
    methods: [],
    streaming: true,
    request: '',
    carriesErrors: false,
    notifications: ['*'],
    metadata: {},
  };
  return notifications ? [...rpcs, { ...stream, ...notifications }] : rpcs;
}

function rpcForMethod(plan: Plan, method: unknown): RpcPlan | undefined {
  const having = (name: unknown): RpcPlan | undefined =>
    rpcsOf(plan).find(({ methods }) => methods.some((each) => each === name));
  return having(method) ?? having('*');
}

export function rpcForMessage(plan: Plan, message: Message, { from, method }: Context): RpcPlan | undefined {
  if (from === 'client') return rpcForMethod(plan, message.method);
  const call = rpcForMethod(plan, method);
  if (isResponse(message)) return call;
  const kind = message.id === undefined ? message.method : '*';
  // Outside any call, an RPC that has a field for the notification goes before one that would embed it.
  const anywhere = method === undefined ? rpcsOf(plan) : [];
  const typed = anywhere.filter(
    ({ notifications }) => kind !== '*' && notifications.some((each) => each === kind),
  );
  const stream = rpcsOf(plan).find(({ request }) => !request);
  return [...typed, call, stream, ...anywhere].find((rpc) =>
    rpc?.notifications.some((each) => each === '*' || each === kind),
  );
}

export function rpcForFrame(plan: Plan, { rpc }: ReceivedFrame, { method }: Context): RpcPlan | undefined {
  return rpc === undefined ? rpcForMethod(plan, method) : rpcsOf(plan).find(({ name }) => name === rpc);
}

/** An error goes in the response's own fields only if it arrives there exactly. */
function writeError(rpc: RpcPlan, message: Message, scene: Scene): WrittenEnvelope {
  const side = rpc.sideFields?.find(
    ({ carries, isStatus, isToolText }) => carries === 'error' && !isStatus && !isToolText,
  );
  try {
    const written = side && writeEnvelope(side.node, message, scene);
    if (written?.losses.length === 0 && passes(side!.test, split(written.frame.bytes))) return written;
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
  }
  return writeStatus(message, scene);
}

function writeResponse(rpc: RpcPlan, message: Message, scene: Scene): WrittenEnvelope {
  if (message.error !== undefined && !rpc.carriesErrors) {
    const ruling = new Ruling(scene, true);
    const { frame, losses } = writeError(rpc, ruling.table(rpc.response, message, []) as Message, scene);
    return { frame, losses: [...ruling.losses, ...losses] };
  }
  if (rpc.each !== undefined && message.result !== undefined) return writeItems(rpc, message, scene);
  const side = rpc.sideFields?.find(({ carries }) => carries === message.method);
  return writeEnvelope(side?.node ?? rpc.response!, message, scene);
}

export function writeCall(message: Message, scene: Scene): WrittenEnvelope {
  const rpc = rpcForMessage(scene.plan, message, scene.context);
  const isRequest = scene.context.from === 'client';
  if (!rpc || Array.isArray(message) || (!isRequest && !rpc.response))
    throw new Rejection('refused', 'no RPC carries it', [[]]);
  const { frame, losses, misfits } = isRequest
    ? writeEnvelope(rpc.request, message, scene)
    : writeResponse(rpc, message, scene);
  if (isRequest) frame.metadata = writeMetadata(rpc, message, losses, scene);
  return { frame: { ...frame, rpc: rpc.name }, losses, misfits };
}

export function readCall(frame: ReceivedFrame, scene: Scene): EnvelopeReading {
  const { plan, context } = scene;
  const rpc = rpcForFrame(plan, frame, context);
  if (frame.status) {
    const ruling = new Ruling(scene, false);
    return {
      message: ruling.table(rpc?.response, readStatus(frame, scene), []) as Message,
      losses: ruling.losses,
    };
  }
  if (!rpc?.[context.from === 'client' ? 'request' : 'response']) malformed('no RPC is known for the frame');
  if (context.from === 'server')
    return frame.parts ? readParts(rpc, frame.parts, scene) : readResponse(rpc, frame.bytes, scene);
  const read = readEnvelope(rpc.request, frame.bytes, scene);
  const { message } = read;
  if (!isObject(message) || rpcForMethod(plan, message.method) !== rpc)
    malformed('the RPC does not carry the message');
  if (frame.metadata) checkMetadata(rpc, message, frame.metadata, scene);
  return read;
}
