import type { Plan } from '../../generator/plan/plan.js';
import type { Context, Frame, Loss, Route } from '../codec/codec.js';
import type { JsonPath } from '../codec/json-value.js';
import type { Message, RequestId } from '../message.js';
import { valueAt } from './expect.js';
import { send } from './interpreter/index.js';
import { replaceAt } from './mutate.js';
import type { Sample } from './samples.js';

// What the plan says becomes of a message. No codec is asked.

/** The message as it arrives after its declared losses. */
export function afterLosses(message: Message, losses: Loss[]): Message {
  // The deepest and last go first, as taking an item out moves those after it.
  const depthFirst = ({ steps: a }: Loss, { steps: b }: Loss): number =>
    b.length - a.length || Number(b.at(-1)) - Number(a.at(-1)) || 0;
  return losses
    .toSorted(depthFirst)
    .reduce((changed, { steps, becomes }) => replaceAt(changed, steps, becomes), message);
}

export function contextOf({ from, method, revision, message }: Sample): Context {
  // A notification's own method is not that of a call.
  return {
    from,
    method: message.method === undefined ? method : undefined,
    revision,
    id: message.id as RequestId | undefined,
  };
}

export interface Carried {
  sample: Sample;
  frame: Frame;
  arrives: Message;
  losses: Loss[];
}

const MOST_CUTS = 60;

/** Of the places at which a message did not fit, the one that says most. */
export function deepestOf(places: JsonPath[]): JsonPath {
  return places.reduce((deepest, each) => (each.length >= deepest.length ? each : deepest), []);
}

/**
 * The sample without the parts that the mapping refuses, if what is left is carried. With `route`, the parts that keep
 * it from that route are cut out too.
 */
export function carriedPart(plan: Plan, whole: Sample, route?: Route): Carried | undefined {
  for (let cuts = 0, sample = whole; cuts < MOST_CUTS; cuts++) {
    const sent = send(plan, sample.message, contextOf(sample));
    if (sent.outcome === 'dropped') return undefined;
    if (sent.outcome === 'carried' && (route ?? sent.frame.route) === sent.frame.route)
      return {
        sample,
        frame: sent.frame,
        losses: sent.losses,
        arrives: afterLosses(sample.message, sent.losses),
      };
    let path = deepestOf(sent.outcome === 'refused' ? sent.refusal.paths : (sent.misfits ?? []));
    while (path.length > 0 && valueAt(sample.message, path) === undefined) path = path.slice(0, -1);
    if (path.length < 2) return undefined;
    sample = { ...sample, message: replaceAt(sample.message, path, undefined) };
  }
  return undefined;
}
