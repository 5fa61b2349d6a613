import type { Frame } from '../../../runtime/codec/codec.js';
import { catalogueFor } from '../../../runtime/harness/corpus.js';
import { carriedPart } from '../../../runtime/harness/fates.js';
import {
  errorSamples,
  methodSamples,
  plainestRevision,
  SMALLEST,
  type Sample,
} from '../../../runtime/harness/samples.js';
import type { Message, Side } from '../../../runtime/mcp/message.js';
import { travels, type Plan } from '../../ir/plan.js';

/** A message that the mapping carries, and its frame. */
export interface Example {
  label: string;
  sample: Sample;
  frame: Frame;
  arrives: Message;
}

/** By method, and under `error`: the smallest messages that the mapping carries. */
export function workedExamples(plan: Plan): Map<string, Example[]> {
  const first = (label: string, samples: Sample[]): Example[] => {
    for (const sample of samples) {
      const carried = carriedPart(plan, sample);
      if (carried) return [{ label, ...carried }];
    }
    return [];
  };
  const examples = new Map<string, Example[]>();
  for (const revision of plan.revisions) {
    const methods = plan.methods.filter(
      (method) => travels(method) && plainestRevision(method.revisions) === revision,
    );
    const all = methods.length > 0 ? methodSamples(catalogueFor(revision, plan), [SMALLEST]) : [];
    const bySender = new Map(all.map((each) => [`${each.calls[0]!.from} ${each.method.name}`, each]));
    for (const { name, kind, from, unsupportedFrom } of methods) {
      const found = from
        .filter((side) => !unsupportedFrom?.includes(side))
        .map((side) => bySender.get(`${side} ${name}`))
        .find(Boolean);
      if (found) examples.set(name, [...first(kind, found.calls), ...first('result', found.results)]);
    }
  }
  const errors = errorSamples(catalogueFor(plainestRevision(plan.revisions), plan));
  const invalidParams = errors.filter(({ name }) => name.endsWith('InvalidParams'));
  return examples.set('error', first('error', invalidParams));
}

/** The protobuf message that a side sends: by side, or by side and then RPC or method. */
export function frameTypes({ encoding, binding }: Plan): Record<string, string> {
  if (encoding.kind !== 'protobuf') return {};
  const entries: [string, string | undefined][] = Object.entries(encoding.envelopes ?? {});
  if (binding.kind === 'grpc-calls') {
    for (const { name, methods, request, response } of binding.rpcs) {
      for (const key of [name, ...methods])
        entries.push([`client ${key}`, request], [`server ${key}`, response]);
    }
    entries.push([`server ${binding.notifications?.name}`, binding.notifications?.response]);
  }
  return Object.fromEntries(
    entries.flatMap(([key, node]) => (node ? [[key, encoding.nodes[node]!.message]] : [])),
  );
}

export function frameType(types: Record<string, string>, from: Side, { rpc }: Frame): string {
  return types[rpc === undefined ? from : `${from} ${rpc}`]!;
}
