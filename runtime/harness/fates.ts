import type { Plan } from '../../generator/ir/plan.js';
import type { Context, Frame, Loss, Route } from '../codec/codec.js';
import type { JsonPath } from '../json-value.js';
import type { Message, RequestId } from '../mcp/message.js';
import { valueAt } from './expect.js';
import { send } from './interpreter/index.js';
import type { Sent } from './interpreter/verdict.js';
import { afterLosses, replaceAt } from './mutate.js';
import type { Sample } from './samples.js';

// What the plan says becomes of a message. No codec is asked.

export function contextOf({ from, method, revision, message }: Sample): Context {
  // A notification's own method is not that of a call.
  return {
    from,
    method: message.method === method ? undefined : method,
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
 * The sample and its fate, then the same without the part that is refused or keeps it from its fields, and so on for as
 * long as there is such a part.
 */
export function* cutDown(plan: Plan, whole: Sample): Generator<[Sample, Sent]> {
  for (let cuts = 0, sample = whole; cuts < MOST_CUTS; cuts++) {
    const sent = send(plan, sample.message, contextOf(sample));
    yield [sample, sent];
    if (sent.outcome === 'dropped' || (sent.outcome === 'carried' && sent.frame.route === 'typed')) return;
    let path = deepestOf(sent.outcome === 'refused' ? sent.refusal.paths : (sent.misfits ?? []));
    while (path.length > 0 && valueAt(sample.message, path) === undefined) path = path.slice(0, -1);
    if (path.length < 2) return;
    sample = { ...sample, message: replaceAt(sample.message, path, undefined) };
  }
}

/** As much of the sample as the mapping carries, or carries by the route given. */
export function carriedPart(plan: Plan, whole: Sample, route?: Route): Carried | undefined {
  for (const [sample, sent] of cutDown(plan, whole)) {
    if (sent.outcome !== 'carried' || (route && route !== sent.frame.route)) continue;
    return {
      sample,
      frame: sent.frame,
      losses: sent.losses,
      arrives: afterLosses(sample.message, sent.losses),
    };
  }
  return undefined;
}
