import type { CallsBinding } from '../../../generator/ir/calls.js';
import type { Plan } from '../../../generator/ir/plan.js';
import type { Context, ReceivedFrame } from '../../codec/codec.js';
import { MODERN_REVISION } from '../../mcp/era.js';
import { Meta, withMember, type Message } from '../../mcp/message.js';
import { contextOf, type Carried } from '../fates.js';
import { NOTHING } from '../interpreter/fields.js';
import { send } from '../interpreter/index.js';
import { base64Of } from '../interpreter/json.js';
import type { Probe } from './probe.js';

// What a wire with a call per request has beside its messages: RPCs, metadata, statuses and response streams.

const STATUSES = Array.from({ length: 17 }, (_, index) => index + 1);

function* metadataProbes(plan: Plan, { rpcs }: CallsBinding, { sample, frame }: Carried): Generator<Probe> {
  const { name, message } = sample;
  const context = contextOf(sample);
  const { metadata, otherMetadata = {} } = rpcs.find((each) => each.name === frame.rpc)!;
  const paths = [
    ...Object.values(metadata),
    ...Object.values(otherMetadata).flatMap((each) => ('members' in each ? each.members : [])),
  ];
  const { metadataLength } = plan.limits;
  const values = [
    'é',
    ' x',
    '=?base64?eA==?=',
    '',
    7,
    undefined,
    'x'.repeat(metadataLength),
    'x'.repeat(metadataLength + 1),
  ];
  for (const path of paths)
    for (const value of values)
      yield {
        name: `${name}, with another ${path.join('.')}`,
        context,
        message: withMember(message, ['params', ...path], value),
      };
  const modern = send(
    plan,
    withMember(message, ['params', '_meta', Meta.protocolVersion], MODERN_REVISION),
    context,
  );
  for (const each of modern.outcome === 'carried' ? [frame, modern.frame] : [frame]) {
    for (const key of new Set([
      ...Object.keys(each.metadata!),
      plan.metadataKeys.name,
      ...Object.keys(otherMetadata),
    ])) {
      const { [key]: own = '', ...others } = each.metadata!;
      yield { name: `${name}, without the metadata ${key}`, context, frame: { ...each, metadata: others } };
      for (const value of ['other', `=?base64?${base64Of(Buffer.from(own))}?=`])
        yield {
          name: `${name}, with ${value} as ${key}`,
          context,
          frame: { ...each, metadata: { ...others, [key]: value } },
        };
    }
  }
}

function* statusProbes(plan: Plan, { errors, rpcs }: CallsBinding): Generator<Probe> {
  const { statusLength, trailerBytes } = plan.limits;
  const codes = [
    ...Object.keys(errors.toStatus).map(Number).filter(Number.isInteger),
    ...Object.values(errors.fromStatus),
    7,
    0.5,
  ];
  const all = [
    ...codes.map((code) => ({ code, message: 'no' })),
    { code: -32602, message: 'Not found' },
    { code: -32602, message: '', data: { uri: 'mem:1' } },
    { code: 1, message: 'x'.repeat(statusLength + 1) },
    { code: 1, message: 'no', data: 'x'.repeat(trailerBytes) },
    'no',
  ];
  for (const [index, { methods }] of rpcs.entries()) {
    const context: Context = { from: 'server', method: methods[0], id: 1 };
    for (const error of index === 0 || methods[0] === 'resources/read' ? all : all.slice(0, 1))
      yield {
        name: `an error for ${methods[0]}`,
        context,
        message: { jsonrpc: '2.0', id: 1, error } as Message,
      };
  }
  const { trailer = 'some-trailer', codeTrailer = 'some-code' } = errors;
  const trailers = [
    {},
    { [codeTrailer]: '-7' },
    ...['{"code":5,"message":"exact"}', '[]', '{'].map((text) => ({
      [trailer]: base64Of(Buffer.from(text)),
    })),
  ];
  for (const revision of plan.revisions) {
    for (const code of STATUSES) {
      for (const metadata of code === 1 ? trailers : [undefined]) {
        const frame = { bytes: NOTHING, status: { code, details: 'no' }, metadata };
        yield {
          name: `the status ${code}`,
          context: { from: 'server', method: rpcs[0]?.methods[0], id: 1, revision },
          frame,
        };
      }
    }
  }
}

/** A response stream with its answer twice, with none, with blank messages, and after notifications. */
function* streamProbes(plan: Plan, answer: Carried, notifications: Carried[]): Generator<Probe> {
  const { sample, frame } = answer;
  const context = contextOf(sample);
  const once = frame.parts ?? [frame.bytes];
  const during = notifications.flatMap((each) => {
    const sent = send(plan, each.sample.message, context);
    return sent.outcome === 'carried' && sent.frame.rpc === frame.rpc ? [sent.frame.bytes] : [];
  });
  const streams = [
    [],
    once,
    [...once, ...once],
    [NOTHING],
    [NOTHING, ...once],
    [...once, NOTHING],
    during,
    [...during, ...once],
    [...once, ...during],
  ];
  for (const parts of streams)
    yield {
      name: `${sample.name}, in a stream of ${parts.length}`,
      context,
      frame: { rpc: frame.rpc, bytes: NOTHING, parts },
    };
  for (const bytes of during.flatMap((each) => once.map((last) => Buffer.concat([each, last]))))
    yield {
      name: `${sample.name}, in one message with a notification`,
      context,
      frame: { rpc: frame.rpc, bytes },
    };
}

/** `smallest` has a message of each method and of its result. */
export function* callProbes(plan: Plan, calls: CallsBinding, smallest: Carried[]): Generator<Probe> {
  const requests = smallest.filter(({ sample }) => sample.from === 'client');
  const fromServer = smallest.filter(({ sample }) => sample.from === 'server');
  const notifications = fromServer.filter(({ sample }) => sample.message.id === undefined);
  const answers = fromServer.filter(({ sample }) => sample.message.result !== undefined);
  for (const request of requests) yield* metadataProbes(plan, calls, request);
  yield* statusProbes(plan, calls);
  for (const answer of answers) yield* streamProbes(plan, answer, notifications);
  const names = [...calls.rpcs.map(({ name }) => name), calls.notifications?.name, 'NoSuchRpc'];
  for (const { sample, frame } of smallest) {
    const at = names.indexOf(frame.rpc);
    for (const rpc of [undefined, names[at + 1], names[at - 1]]) {
      const moved: ReceivedFrame = { rpc, bytes: frame.bytes };
      yield {
        name: `${sample.name}, in the RPC ${rpc}`,
        context: { ...contextOf(sample), method: sample.method },
        frame: moved,
      };
    }
  }
  for (const { sample } of notifications)
    for (const method of calls.rpcs.flatMap(({ methods }) => methods))
      yield {
        name: `${sample.name}, during ${method}`,
        context: { ...contextOf(sample), method, id: 1 },
        message: sample.message,
      };
}
