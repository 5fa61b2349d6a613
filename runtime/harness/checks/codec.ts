import type { Codec } from '../../codec/codec.js';
import { TransportError } from '../../errors.js';
import { MAX_DEPTH } from '../../limits.js';
import type { Check } from '../check.js';
import { catalogueFor, catalogueSamples, oddSamples, randomSamples } from '../corpus.js';
import type { DeclaredMapping } from '../declared.js';
import { preview, Violation } from '../expect.js';
import { carriedPart, contextOf, roundTrip } from '../fates.js';
import { damage, mutate } from '../mutate.js';
import { Random } from '../random.js';
import { methodSamples, type Sample } from '../samples.js';

export interface CodecSubject {
  codec: Codec;
  /** The contents of `mapping.json`. */
  mapping: DeclaredMapping;
  seed?: number;
  /** How many messages are drawn at random for each method and revision. 4 by default. */
  rounds?: number;
}

/** Embedding everything would satisfy law 1, so the routes are checked too. */
function checkRoutes(
  { codec, mapping }: CodecSubject,
  fate: string | undefined,
  samples: Sample[],
  isComplete = false,
): void {
  const [first] = samples;
  if (!first || fate === undefined || fate === 'local') return;
  const routes = new Set(samples.map((sample) => carriedPart(codec, mapping, sample)?.frame.route));
  if (fate === 'typed' || fate === 'embedded') {
    // A member that cannot be left out may itself be declared as refused.
    const isAllRefused = routes.size === 1 && routes.has(undefined) && !mapping.embeds;
    // Or it may have no field, or have been cut out to get past its refusal: what is left then goes embedded.
    const isRefused = (sample: Sample): boolean => roundTrip(codec, mapping, sample).outcome === 'refused';
    const isRight =
      routes.has(fate) ||
      routes.has('typed') ||
      (routes.has('embedded') && (!isComplete || samples.every(isRefused)));
    if (!isRight && !isAllRefused)
      throw new Violation(first.name, `the mapping says ${fate}, but no sample went that way`);
  } else if (routes.has('typed') || routes.has('embedded'))
    throw new Violation(first.name, `the mapping says ${fate}, but it was carried`);
}

function checkDamaged({ codec, mapping }: CodecSubject, sample: Sample, random: Random): void {
  const carried = carriedPart(codec, mapping, sample);
  if (!carried || carried.frame.status) return;
  const { bytes, parts } = carried.frame;
  const frame = {
    ...carried.frame,
    metadata: undefined,
    parts: undefined,
    bytes: damage(parts?.at(-1) ?? bytes, random),
  };
  const name = `${sample.name}, damaged to ${Buffer.from(frame.bytes).toString('base64')}`;
  let message: Sample['message'];
  try {
    message = codec.fromFrame(frame, contextOf(sample));
  } catch (error) {
    // A TypeError under the wrapper would be a slip in the decoder, and not a verdict on the bytes.
    if (error instanceof TransportError && !(error.cause instanceof TypeError)) return;
    throw new Violation(name, `decode failed with ${String((error as Error).cause ?? error)}`);
  }
  roundTrip(codec, mapping, { ...sample, name, message });
}

function checkLimits({ codec, mapping }: CodecSubject): void {
  const deep = Array.from({ length: MAX_DEPTH }).reduce<object>((inner) => ({ inner }), {});
  const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'probe', arguments: deep } };
  const sample: Sample = {
    name: 'a message past the nesting limit',
    from: 'client',
    message,
    revision: mapping.revisions.at(-1)!,
  };
  const trip = roundTrip(codec, mapping, sample);
  if (trip.outcome === 'carried' && trip.losses.length === 0)
    throw new Violation(sample.name, 'it was encoded');
}

/** The round trip of SEP-2598 §3.1, held against what the mapping declares. */
export function codecChecks(subject: CodecSubject): Check[] {
  const { codec, mapping, seed = 1, rounds = 4 } = subject;
  const eachRandom = (name: string, step: (sample: Sample, random: Random) => unknown): Check => ({
    name,
    async run(attempt) {
      const random = new Random(seed);
      for (const revision of mapping.revisions) {
        for (const sample of randomSamples(catalogueFor(revision, mapping), random, rounds))
          await attempt(() => step(sample, random));
      }
    },
  });
  return [
    ...mapping.revisions.map((revision): Check => ({
      name: `codec: every message of ${revision} has its declared fate`,
      async run(attempt) {
        const catalogue = catalogueFor(revision, mapping);
        for (const sample of catalogueSamples(catalogue))
          await attempt(() => carriedPart(codec, mapping, sample));
        for (const { method, calls, results } of methodSamples(catalogue)) {
          const declared = mapping.methods.find(({ name }) => name === method.name);
          if ([declared?.unsupportedFrom, declared?.embeddedFrom].flat().includes(calls[0]!.from)) continue;
          await attempt(() => checkRoutes(subject, declared?.fate, calls, declared?.complete));
          await attempt(() => checkRoutes(subject, declared?.resultFate, results, declared?.complete));
        }
      },
    })),
    {
      name: 'codec: unusual messages come back, or are refused with their path',
      async run(attempt) {
        for (const sample of oddSamples(mapping.revisions.at(-1)!))
          await attempt(() => roundTrip(codec, mapping, sample));
        checkLimits(subject);
      },
    },
    eachRandom(
      'codec: random and mutated messages come back, or are refused with their path',
      (sample, random) => {
        let { message } = carriedPart(codec, mapping, sample)?.sample ?? sample;
        for (let count = 0; count < 3; count++) {
          message = mutate(message, random);
          roundTrip(codec, mapping, {
            ...sample,
            name: `${sample.name}, mutated to ${preview(message)}`,
            message,
          });
        }
      },
    ),
    eachRandom('codec: a damaged frame gives a message or a TransportError', (sample, random) =>
      checkDamaged(subject, sample, random),
    ),
  ];
}
