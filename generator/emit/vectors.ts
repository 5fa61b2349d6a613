import type { Codec, Frame } from '../../runtime/codec/codec.js';
import { printJson } from '../../runtime/codec/json-text.js';
import { difference } from '../../runtime/codec/json-value.js';
import { REVISION_KEY } from '../../runtime/codec/protobuf/metadata.js';
import { catalogueFor, oddSamples } from '../../runtime/harness/corpus.js';
import { carriedPart, contextOf, roundTrip, type Trip } from '../../runtime/harness/fates.js';
import { errorSamples, methodSamples, plainestRevision, type Sample } from '../../runtime/harness/samples.js';
import { Meta, MODERN_REVISION, type Message, type Side } from '../../runtime/message.js';
import { LAST_LEGACY_REVISION } from '../../runtime/transport/lifecycle.js';
import type { Plan } from '../plan/plan.js';
import { evolutionVectors } from './vectors/evolution.js';
import { exchangeVectors } from './vectors/exchanges.js';
import { onWire } from './vectors/on-wire.js';

/** One line of vectors.jsonl. MAPPING.md says what each kind asks of an implementation. */
export interface Vector extends Partial<Omit<Frame, 'bytes' | 'parts'>> {
  name: string;
  expect: 'round-trip' | 'decode' | 'drop' | 'refuse' | 'malformed';
  from: Side;
  revision: string;
  method?: string;
  message?: Message;
  frame?: string;
  parts?: string[];
  decoded?: Message;
  path?: string;
}

function vectorOf(sample: Sample, trip: Trip): Vector {
  const { name, from, revision, message } = sample;
  const expect = ({ carried: 'round-trip', dropped: 'drop', refused: 'refuse' } as const)[trip.outcome];
  const base = { name, expect, from, revision, method: contextOf(sample).method, message };
  if (trip.outcome !== 'carried')
    return { ...base, path: trip.outcome === 'refused' ? trip.error.path : undefined };
  return { ...base, ...onWire(trip.frame), decoded: difference(message, trip.arrives) && trip.arrives };
}

function messageVectors(plan: Plan, codec: Codec): Vector[] {
  const eras = [...new Set([plainestRevision(plan.revisions), plan.revisions.at(-1)!])];
  const samples = eras.flatMap((revision) => {
    const catalogue = catalogueFor(revision, plan);
    // The smallest of each kind, and the fullest of each arm.
    const some = (all: Sample[]): Sample[] => all.filter((_, index) => index < 4 || index === all.length - 1);
    const ofMethods = methodSamples(catalogue).flatMap(({ calls, results }) => [
      ...some(calls),
      ...some(results),
    ]);
    return [...ofMethods, ...errorSamples(catalogue)].map((sample) => ({
      ...sample,
      name: `${revision} ${sample.name} from the ${sample.from}`,
    }));
  });
  const distinct = new Map(
    samples.map((sample) => [
      printJson([sample.from, sample.method, sample.message, plan.losses.length > 0 && sample.revision]),
      sample,
    ]),
  );
  return [...distinct.values(), ...oddSamples(plan.revisions.at(-1)!)].flatMap((sample) => {
    const trip = roundTrip(codec, plan, sample);
    const part = trip.outcome === 'refused' ? carriedPart(codec, plan, sample) : undefined;
    return [
      vectorOf(sample, trip),
      ...(part ? [vectorOf({ ...part.sample, name: `${sample.name}, without what is refused` }, part)] : []),
    ];
  });
}

function swap(bytes: Uint8Array, from: string, to: string): Buffer {
  return Buffer.from(Buffer.from(bytes).toString('latin1').replace(from, to), 'latin1');
}

/** Frames that no encoder of ours would write, made by changing ones that it did. */
export function craftedVectors(plan: Plan, codec: Codec): Vector[] {
  const revision = plainestRevision(plan.revisions);
  const untouched = new Set<string>();
  const frameOf = (method: string, params: object): Frame | undefined => {
    const trip = roundTrip(codec, plan, {
      name: method,
      from: 'client',
      revision,
      message: { jsonrpc: '2.0', id: 1, method, params },
    });
    if (trip.outcome !== 'carried') return undefined;
    untouched.add(Buffer.from(trip.frame.bytes).toString('base64'));
    return trip.frame;
  };
  const call = frameOf('tools/call', { name: 'marker', arguments: { aaaa: 1, bbbb: 2 } });
  const list = frameOf('tools/list', { cursor: 'next' });
  const withRest = frameOf('tools/call', { name: 'marker', zzzz: 'other' });
  const modern = frameOf('tools/list', { _meta: { [Meta.protocolVersion]: MODERN_REVISION } });
  const unknown = frameOf('tools/lisx', {});
  const change = (
    frame: Frame | undefined,
    how: (bytes: Uint8Array) => Uint8Array,
  ): Pick<Frame, 'rpc' | 'bytes'> | undefined => frame && { rpc: frame.rpc, bytes: how(frame.bytes) };
  const joined = (...parts: (Uint8Array | number[])[]): Buffer =>
    Buffer.concat(parts.map((part) => Buffer.from(part)));
  const crafted = {
    'a frame that is cut short': change(call, (bytes) => bytes.subarray(0, -1)),
    'a frame twice over': change(call, (bytes) => joined(bytes, bytes)),
    'two messages in one frame': list && change(call, (bytes) => joined(bytes, list.bytes)),
    'text that is not UTF-8': change(call, (bytes) => swap(bytes, 'marker', 'mark\xff\xfe')),
    'a member twice in one object': change(call, (bytes) => swap(bytes, 'bbbb', 'aaaa')),
    'JSON text that does not parse': change(call, (bytes) => swap(bytes, '"bbbb":', '"bbbb";')),
    'a member both in its place and among the others': change(withRest, (bytes) =>
      swap(bytes, 'zzzz', 'name'),
    ),
    'a field that the schema does not have':
      plan.encoding.kind === 'protobuf'
        ? change(call, (bytes) => joined(bytes, [0xf8, 0xff, 0x3f, 1]))
        : undefined,
    'a field with the wrong wire type':
      plan.encoding.kind === 'protobuf'
        ? change(call, (bytes) => joined([(bytes[0]! & 0xf8) | 5, 0, 0, 0, 0], bytes))
        : undefined,
    'a map with one key twice': change(
      frameOf('prompts/get', { name: 'p', arguments: { aaaa: 'x', bbbb: 'y' } }),
      (bytes) => swap(bytes, 'bbbb', 'aaaa'),
    ),
    'a number that overflows': change(
      frameOf('tools/call', { name: 'p', arguments: { n: 1.5e300 } }),
      (bytes) => swap(bytes, 'e+300', 'e+999'),
    ),
    'a known method, sent as an unknown one would be': change(unknown, (bytes) =>
      swap(bytes, 'lisx', 'list'),
    ),
    'a revision in the metadata that disagrees with the body': modern?.metadata && {
      rpc: modern.rpc,
      bytes: modern.bytes,
      metadata: { ...modern.metadata, [REVISION_KEY]: LAST_LEGACY_REVISION },
    },
    'metadata that disagrees with the body': call?.metadata && {
      rpc: call.rpc,
      bytes: call.bytes,
      metadata: { ...call.metadata, 'mcp-name': 'other' },
    },
  };
  return Object.entries(crafted).flatMap(([name, frame]): Vector[] => {
    if (!frame || (!('metadata' in frame) && untouched.has(Buffer.from(frame.bytes).toString('base64'))))
      return [];
    const base = { from: 'client' as const, revision, ...onWire(frame) };
    try {
      return [
        {
          name,
          expect: 'decode',
          ...base,
          decoded: codec.fromFrame(frame, { from: 'client', id: 1, revision }),
        },
      ];
    } catch {
      return [{ name, expect: 'malformed', ...base }];
    }
  });
}

function vectorsOf(plan: Plan, codec: Codec): object[] {
  return [messageVectors, craftedVectors, evolutionVectors, exchangeVectors].flatMap((make): object[] =>
    make(plan, codec),
  );
}

export function emitVectors(plan: Plan, codec: Codec): string {
  // A line separator would end the line for some readers.
  const line = (vector: object): string =>
    printJson(vector).replace(
      /[\u0085\u2028\u2029]/g,
      (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
  return vectorsOf(plan, codec)
    .map((vector) => `${line(vector)}\n`)
    .join('');
}
