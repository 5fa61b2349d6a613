import { printJson } from '../../../runtime/codec/json/text.js';
import { difference, formatPath } from '../../../runtime/json-value.js';
import { catalogueFor, oddSamples } from '../../../runtime/harness/corpus.js';
import { carriedPart, contextOf, deepestOf } from '../../../runtime/harness/fates.js';
import { send } from '../../../runtime/harness/interpreter/index.js';
import { afterLosses } from '../../../runtime/harness/mutate.js';
import {
  errorSamples,
  methodSamples,
  plainestRevision,
  type Sample,
} from '../../../runtime/harness/samples.js';
import { spelt, type MessageVector, type Vector } from '../../../runtime/harness/vectors.js';
import type { Message } from '../../../runtime/mcp/message.js';
import type { Plan } from '../../ir/plan.js';
import { craftedVectors } from './crafted.js';
import { evolutionVectors } from './evolution.js';
import { exchangeVectors } from './exchanges.js';

function vectorOf(plan: Plan, sample: Sample): MessageVector {
  const { name, from, revision, message } = sample;
  const context = contextOf(sample);
  const sent = send(plan, message, context);
  const expect = ({ carried: 'round-trip', dropped: 'drop', refused: 'refuse' } as const)[sent.outcome];
  const base = { name, expect, from, revision, method: context.method, message };
  if (sent.outcome === 'dropped') return base;
  if (sent.outcome === 'refused') return { ...base, path: formatPath(deepestOf(sent.refusal.paths)) };
  const arrives = afterLosses(message, sent.losses);
  return { ...base, ...spelt(sent.frame), decoded: difference(message, arrives) && arrives };
}

/** Messages that JSON-RPC has and MCP's schema does not. */
function jsonRpcSamples(revision: string): Sample[] {
  const batch = [
    { jsonrpc: '2.0', id: 1, method: 'tools/list' },
    { jsonrpc: '2.0', method: 'notifications/initialized' },
  ];
  const unattributed = { jsonrpc: '2.0', id: null, error: { code: -32700, message: 'Parse error' } };
  return [
    { name: 'a batch', from: 'client', revision, message: batch as Message },
    { name: 'an error whose id is null', from: 'server', revision, message: unattributed },
  ];
}

function messageVectors(plan: Plan): MessageVector[] {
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
  const newest = plan.revisions.at(-1)!;
  return [...distinct.values(), ...oddSamples(newest), ...jsonRpcSamples(newest)].flatMap((sample) => {
    const vector = vectorOf(plan, sample);
    const part = vector.expect === 'refuse' && carriedPart(plan, sample);
    return part
      ? [vector, vectorOf(plan, { ...part.sample, name: `${sample.name}, without what is refused` })]
      : vector;
  });
}

export function vectorsOf(plan: Plan): Vector[] {
  return [messageVectors, craftedVectors, evolutionVectors, exchangeVectors].flatMap((make): Vector[] =>
    make(plan),
  );
}

export function emitVectors(vectors: Vector[]): string {
  // A line separator would end the line for some readers.
  const line = (vector: object): string =>
    printJson(vector).replace(
      /[\u0085\u2028\u2029]/g,
      (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
  return vectors.map((vector) => `${line(vector)}\n`).join('');
}
