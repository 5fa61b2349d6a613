import type { Codec } from '../../runtime/codec/codec.js';
import { catalogueFor } from '../../runtime/harness/corpus.js';
import { roundTrip } from '../../runtime/harness/fates.js';
import { methodSamples, plainestRevision, SMALLEST, type Sample } from '../../runtime/harness/samples.js';
import type { Plan } from '../plan/plan.js';

/** What the SDKs make of a tool with one described argument. */
const ORDINARY_TOOL = {
  name: 'forecast',
  description: 'Tells the weather',
  inputSchema: {
    type: 'object',
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    properties: { city: { type: 'string', description: 'Its name' } },
    required: ['city'],
  },
};

function ordinary(sample: Sample): Sample {
  if (sample.method !== 'tools/list') return sample;
  const result = { ...(sample.message.result as object), tools: [ORDINARY_TOOL] };
  return { ...sample, message: { ...sample.message, result } };
}

/** By method, why even its plainest request or result is refused, though the wire has a place for it. */
export function obstacles(plan: Plan, codec: Codec): Map<string, string> {
  const typed = new Map(plan.methods.filter(({ fate }) => fate === 'typed').map((each) => [each.name, each]));
  const found = new Map<string, string>();
  for (const { method, calls, results } of methodSamples(
    catalogueFor(plainestRevision(plan.revisions), plan),
    [SMALLEST],
  )) {
    const [call] = calls;
    if (!typed.has(method.name) || typed.get(method.name)!.unsupportedFrom?.includes(call!.from)) continue;
    const trips = [call!, ...results.slice(0, 1).map(ordinary)].map((sample) =>
      roundTrip(codec, plan, sample),
    );
    const refusal = trips.find((trip) => trip.outcome === 'refused');
    if (refusal) found.set(method.name, refusal.error.message);
  }
  return found;
}
