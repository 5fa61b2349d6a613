// Finds the nodes with which a plan's frames start, and the nodes that those lead to.

import { childrenOf } from './nodes.js';
import { callsOf, type Plan, type ProtobufPlan } from './plan.js';

/** The nodes with which frames start, each under a label that says where it is sent, such as `client`. */
export function rootsOf(plan: Plan): Map<string, string | undefined> {
  const calls = callsOf(plan);
  if (!calls) return new Map(Object.entries((plan.encoding as ProtobufPlan).envelopes ?? {}));
  const roots = calls.rpcs.flatMap(({ path, request, response, sideFields = [] }) => [
    [`${path} request`, request] as const,
    [`${path} response`, response] as const,
    ...sideFields.map(({ carries, node }) => [`${path} ${carries}`, node] as const),
  ]);
  return new Map([...roots, ['notifications', calls.notifications?.response]]);
}

export function envelopeNodes(plan: Plan): string[] {
  return [...new Set(rootsOf(plan).values())].filter((name) => name !== undefined);
}

/** The nodes that a message can reach, each after the one that first uses it. */
export function reachableNodes(plan: Plan): string[] {
  const found = new Set(envelopeNodes(plan));
  for (const name of found)
    for (const child of childrenOf((plan.encoding as ProtobufPlan).nodes[name]!)) found.add(child);
  return [...found];
}
