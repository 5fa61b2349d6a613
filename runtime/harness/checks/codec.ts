import { migratePlan } from '../../../generator/ir/migrate.js';
import { childrenOf } from '../../../generator/ir/nodes.js';
import type { Plan, ProtobufPlan } from '../../../generator/ir/plan.js';
import type { Codec } from '../../codec/codec.js';
import { NotApplicable, type Attempt, type Check } from '../check.js';
import { catalogueFor, catalogueSamples, oddSamples, randomSamples } from '../corpus.js';
import { carriedPart, contextOf, type Carried } from '../fates.js';
import { damage, mutate } from '../mutate.js';
import { callProbes } from '../probes/calls.js';
import { contextProbes, limitProbes, methodProbes, routeProbes } from '../probes/envelopes.js';
import { fieldProbes } from '../probes/fields.js';
import { memberProbes } from '../probes/members.js';
import { tryProbe, type Probe } from '../probes/probe.js';
import { findSites, sideSamples, type Site } from '../probes/sites.js';
import { spellingProbes } from '../probes/spellings.js';
import { Random } from '../random.js';
import { fullest, methodSamples, SMALLEST, type Sample, type Style } from '../samples.js';
import { parseVectors, runVector } from '../vectors.js';
import { expectIdentified, expectNoLeak, expectPlainNumbers, expectTypedRoutes } from './codec-claims.js';

export interface CodecSubject {
  codec: Codec;
  /** The contents of `mapping.json`. */
  mapping: Plan;
  /** The text of `vectors.jsonl`. */
  vectors?: string;
  seed?: number;
  /** How many messages are drawn at random for each method and revision. 2 by default. */
  rounds?: number;
}

/** Makes the inputs for a check, and may say what it has none for. */
type Source = (leaveOut: (what: string) => void) => Iterable<Probe>;

function once<T>(make: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= make());
}

/** The sample, and what is left of it if the mapping refuses some of it. */
function* sampleProbes(plan: Plan, samples: Sample[]): Generator<Probe> {
  for (const sample of samples) {
    const messages = new Set([sample.message, carriedPart(plan, sample)?.sample.message ?? sample.message]);
    for (const message of messages) yield { name: sample.name, context: contextOf(sample), message };
  }
}

function* randomProbes(plan: Plan, seed: number, rounds: number, isOfFrames: boolean): Generator<Probe> {
  const random = new Random(seed);
  for (const drawn of plan.revisions.flatMap((revision) =>
    randomSamples(catalogueFor(revision, plan), random, rounds),
  )) {
    const name = `${drawn.name} of ${drawn.revision}, from seed ${seed}`;
    const { sample = drawn, frame } = carriedPart(plan, drawn) ?? {};
    let { message } = sample;
    for (let count = 0; count < 3; count++) {
      if (!isOfFrames) {
        message = mutate(message, random);
        yield { name, context: contextOf({ ...sample, message }), message };
      } else if (frame && !frame.status) {
        const bytes = damage(frame.parts?.at(-1) ?? frame.bytes, random);
        yield { name, context: contextOf(sample), frame: { rpc: frame.rpc, bytes } };
      }
    }
  }
}

/** The round trip of SEP-2598 §3.1. What is expected comes from the mapping, and never from the codec. */
export function codecChecks({ codec, mapping, vectors, seed = 1, rounds = 2 }: CodecSubject): Check[] {
  const plan = migratePlan(mapping);
  const { encoding, binding, revisions } = plan;
  const inStyle = (style: Style): Sample[] => {
    const all = revisions.flatMap((revision) => methodSamples(catalogueFor(revision, plan), [style]));
    const samples = all.flatMap(({ calls, results }) => [...calls, ...results]);
    return [...new Map(samples.map((sample) => [`${sample.from} ${sample.name}`, sample])).values()];
  };
  const smallest = once((): Carried[] =>
    inStyle(SMALLEST).flatMap((sample) => carriedPart(plan, sample) ?? []),
  );
  const everySample = once((): Sample[] =>
    revisions.flatMap((revision) => catalogueSamples(catalogueFor(revision, plan))),
  );
  const smallestOfAll = once((): Sample[] => {
    const samples = smallest().map(({ sample }) => sample);
    return [...samples, ...sideSamples(plan, samples)];
  });
  const sites = once((): Site[] => findSites(plan, [...everySample(), ...smallestOfAll()]));
  const probing = (name: string, ...sources: Source[]): Check => ({
    name: `codec: ${name}`,
    async run(attempt, leaveOut) {
      let count = 0;
      for (const source of sources) {
        for (const probe of source(leaveOut)) {
          count++;
          await attempt(() => tryProbe(codec, plan, probe));
        }
      }
      if (count === 0) throw new NotApplicable('the mapping carries no such input');
    },
  });
  const eachSite = ({ nodes }: ProtobufPlan, probes: (site: Site) => Iterable<Probe>): Source =>
    function* (leaveOut) {
      const reached = sites().map(({ node }) => node);
      const unreached = [...new Set(reached.flatMap((name) => childrenOf(nodes[name]!)))].filter(
        (name) => !reached.includes(name),
      );
      if (unreached.length > 0)
        leaveOut(`no sample reaches these nodes of mapping.json: ${unreached.join(', ')}`);
      for (const site of sites()) yield* probes(site);
    };
  return [
    {
      name: 'codec: each published vector has its stated outcome',
      async run(attempt) {
        const all = parseVectors(vectors ?? '');
        if (all.length === 0) throw new NotApplicable('give the text of vectors.jsonl as `vectors`');
        for (const vector of all) await attempt(() => runVector(codec, plan, vector));
      },
    },
    ...revisions.map((revision) =>
      probing(`every message of ${revision} has its declared fate`, () =>
        sampleProbes(plan, catalogueSamples(catalogueFor(revision, plan))),
      ),
    ),
    {
      name: 'codec: each method goes by the route that the mapping lists',
      run: (attempt) => expectTypedRoutes(codec, plan, attempt),
    },
    probing(
      'unusual messages come back, or are refused with their path',
      () => sampleProbes(plan, oddSamples(revisions.at(-1)!)),
      () => contextProbes(smallest()),
      () => limitProbes(plan, smallest()),
    ),
    probing(
      'the rules hold on every route, for a writer and for a reader',
      () => methodProbes(plan),
      () => routeProbes(plan, inStyle(fullest(0))),
    ),
    probing("other libraries' spellings are read, and unsound ones are not", () => spellingProbes(plan)),
    {
      name: 'codec: a frame that is not decoded can still be answered',
      run: (attempt) => expectIdentified(codec, plan, smallestOfAll(), attempt),
    },
    {
      name: 'codec: with plain numbers, every number comes back as it was',
      run: (attempt) => expectPlainNumbers(codec, plan, attempt),
    },
    ...(binding.kind === 'grpc-calls'
      ? [
          probing('calls have the right RPC, metadata and status', () =>
            callProbes(plan, binding, smallest()),
          ),
        ]
      : []),
    ...(encoding.kind === 'protobuf' && plan.embeds && plan.losses.length > 0
      ? [
          {
            name: 'codec: what a rule keeps out of the fields does not travel embedded',
            run: (attempt: Attempt) => expectNoLeak(codec, plan, everySample(), attempt),
          },
        ]
      : []),
    ...(encoding.kind === 'protobuf'
      ? [
          probing(
            'each member takes its field if it fits, and its fallback if not',
            eachSite(encoding, (site) => memberProbes(encoding, site)),
          ),
          probing(
            'each field is read as the mapping says when it is repeated, missing or odd',
            eachSite(encoding, (site) => fieldProbes(plan, encoding, site)),
          ),
        ]
      : []),
    probing('random and mutated messages come back, or are refused with their path', () =>
      randomProbes(plan, seed, rounds, false),
    ),
    probing('a damaged frame is read as the mapping says, or gives a TransportError', () =>
      randomProbes(plan, seed, rounds, true),
    ),
  ];
}
