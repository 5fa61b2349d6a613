import type { Plan } from '../../../generator/ir/plan.js';
import type { Context } from '../../codec/codec.js';
import { CANCELLED, otherSide, type Message } from '../../mcp/message.js';
import { contextOf, type Carried } from '../fates.js';
import { send } from '../interpreter/index.js';
import { ODD_IDS } from '../oddities.js';
import type { Sample } from '../samples.js';
import { nested } from '../values.js';
import type { Probe } from './probe.js';

// What concerns a whole message: its id, its method, batches, what the codec is told of it, and the limits.

/** The plan of a sender that has no rules, whose frames a receiver must hold to its own. */
export function withoutRules(plan: Plan): Plan {
  const { encoding } = plan;
  if (encoding.kind !== 'protobuf') return { ...plan, methodRules: {} };
  return { ...plan, methodRules: {}, encoding: { ...encoding, ruleTables: undefined } };
}

/** A message, and the frame that a sender without rules makes of it. */
function* messageAndFrame(plan: Plan, name: string, message: Message, context: Context): Generator<Probe> {
  yield { name, context, message };
  const sent = send(withoutRules(plan), message, context);
  if (sent.outcome === 'carried')
    yield { name: `${name}, from a sender that ignores the rules`, context, frame: sent.frame };
}

/** Each sample as it is, and in the forms that take it off the typed route. */
export function* routeProbes(plan: Plan, samples: Sample[]): Generator<Probe> {
  for (const sample of samples) {
    const { name, message } = sample;
    const context = contextOf(sample);
    const forms = {
      'with a member that JSON-RPC lacks': { ...message, other: 1 },
      'in a batch': [{ jsonrpc: '2.0', id: 2, method: 'ping' }, message],
    };
    for (const [form, each] of Object.entries(forms))
      yield* messageAndFrame(plan, `${name}, ${form}`, each as Message, context);
    if (message.result !== undefined)
      yield* messageAndFrame(plan, `${name}, as the result of a task`, message, {
        ...context,
        method: 'tasks/result',
      });
    if (message.method === undefined)
      yield {
        name: `${name}, whose method is not known`,
        context: { ...context, method: undefined },
        message,
      };
  }
}

export function* methodProbes(plan: Plan): Generator<Probe> {
  for (const method of new Set([
    ...plan.methods.map(({ name }) => name),
    'example/other',
    'toString',
    '*',
    '',
  ])) {
    for (const from of ['client', 'server'] as const) {
      for (const id of [1, undefined]) {
        const name = `${method} as a ${id ? 'request' : 'notification'} of the ${from}`;
        yield* messageAndFrame(plan, name, { jsonrpc: '2.0', id, method }, { from, id });
      }
    }
  }
}

/** `smallest` has a message of each method and of its result. */
export function* contextProbes(smallest: Carried[]): Generator<Probe> {
  for (const { sample, frame } of smallest) {
    const { name, message } = sample;
    const context = contextOf(sample);
    yield { name: `${name}, with no revision given`, context: { ...context, revision: undefined }, message };
    for (const relatedId of [7, 'seven', 0])
      yield { name: `${name}, about the request ${relatedId}`, context: { ...context, relatedId }, message };
    yield { name: `${name}, with no id given`, context: { ...context, id: undefined }, frame };
    yield {
      name: `${name}, from the other side`,
      context: { ...context, from: otherSide(sample.from) },
      frame,
    };
  }
  for (const requestId of [7, 'seven', 0]) {
    for (const others of [{}, { reason: 'late' }, { _meta: { a: 1 } }]) {
      const message = { jsonrpc: '2.0', method: CANCELLED, params: { requestId, ...others } };
      yield { name: `a cancellation of ${requestId}`, context: { from: 'client' }, message };
    }
  }
  const ofEachKind = new Map(
    smallest.map((each) => [`${each.sample.from} ${Object.keys(each.sample.message)}`, each.sample]),
  );
  for (const sample of [...ofEachKind.values()].filter(({ message }) => message.id !== undefined)) {
    for (const id of [...ODD_IDS, 2n ** 63n, 0.5, null]) {
      const message = { ...sample.message, id } as Message;
      yield {
        name: `${sample.name}, with the id ${id}`,
        context: contextOf({ ...sample, message }),
        message,
      };
    }
  }
}

export function* limitProbes(plan: Plan, smallest: Carried[]): Generator<Probe> {
  const lenient = { ...plan, limits: { ...plan.limits, depth: Infinity } };
  for (const levels of [plan.limits.depth, plan.limits.depth + 1]) {
    for (const by of ['objects', 'lists'] as const) {
      const name = `${levels} levels of ${by}`;
      const params = { name: 'probe', arguments: { value: nested(levels - 3, by) } };
      const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
      const context: Context = { from: 'client', id: 1 };
      yield { name, context, message };
      const sent = send(lenient, message, context);
      if (sent.outcome === 'carried') yield { name, context, frame: sent.frame };
    }
  }
  for (const { sample, frame } of smallest.slice(0, 4)) {
    const size = Buffer.concat(frame.parts ?? [frame.bytes]).length;
    for (const maxMessageBytes of [size, size - 1]) {
      const name = `${sample.name}, with a limit of ${maxMessageBytes} bytes`;
      const context = { ...contextOf(sample), maxMessageBytes };
      yield { name, context, message: sample.message };
      yield { name, context, frame };
    }
  }
}
