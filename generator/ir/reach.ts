import { childrenOf } from './nodes.js';
import type { Plan, ProtobufPlan } from './plan.js';

export function envelopeNodes({ encoding, binding }: Plan): string[] {
  if (binding.kind !== 'grpc-calls')
    return [...new Set(Object.values((encoding as ProtobufPlan).envelopes ?? {}))];
  const names = [
    ...binding.rpcs.flatMap(({ request, response, sideFields = [] }) => [
      request,
      response,
      ...sideFields.map(({ node }) => node),
    ]),
    binding.notifications?.response,
  ];
  return [...new Set(names.filter((name) => name !== undefined))];
}

/** The nodes that a message can reach, each after the one that first uses it. */
export function reachableNodes(plan: Plan): string[] {
  const found = new Set(envelopeNodes(plan));
  for (const name of found)
    for (const child of childrenOf((plan.encoding as ProtobufPlan).nodes[name]!)) found.add(child);
  return [...found];
}
