// Guesses which RPC carries which method, in a service with an RPC for each.

import type protobuf from 'protobufjs';
import type { MethodRule } from '../../spec/mapping.js';
import { guess, type Draft } from './draft.js';
import { markResponses } from './responses.js';
import { isUsualName, methodNamed } from './words.js';

/** If an RPC's comment mentions a header such as `mcp-tool`, the header is taken to mirror these members. */
const NAMED_BY: Record<string, string | string[]> = {
  'tools/call': 'name',
  'prompts/get': 'name',
  'resources/read': 'uri',
  'completion/complete': ['ref.uri', 'ref.name'],
};

function canCarry({ responseStream }: protobuf.Method, method: string): boolean {
  // A server cannot call a client, and a cancellation is the end of a call.
  if (/^(sampling|elicitation|roots)\/|^notifications\/(?!initialized)/.test(method)) return false;
  // A `Subscribe` that streams is answered with events, and not with an empty result.
  return !(responseStream && /subscribe$/.test(method));
}

/** By method, the RPC for it. An RPC's own name counts for more than that of its request. */
export function matchRpcs(rpcs: protobuf.Method[]): Map<string, protobuf.Method> {
  const byMethod = new Map<string, protobuf.Method>();
  const unnamed = rpcs.filter(({ name }) => !methodNamed(name));
  const candidates = [
    ...rpcs.map((rpc) => [methodNamed(rpc.name), rpc] as const),
    ...unnamed.map((rpc) => [methodNamed(rpc.resolvedRequestType!.name), rpc] as const),
  ];
  for (const [method, rpc] of candidates)
    if (method && canCarry(rpc, method) && !byMethod.get(method)) byMethod.set(method, rpc);
  // MCP's tasks are of no use without a way to ask after one.
  return new Map(
    [...byMethod].filter(([method]) => !method.startsWith('tasks/') || byMethod.has('tasks/get')),
  );
}

function promisedHeader({ comment }: protobuf.Method, method: string): MethodRule {
  const header = /\bmcp[_-](?:tool|resource|prompt)[\w-]*/i.exec(comment ?? '')?.[0].toLowerCase();
  const isPromised = header && /header|metadata/i.test(comment!) && NAMED_BY[method];
  return isPromised ? { metadata: { [header]: NAMED_BY[method]! } } : {};
}

export function draftRpc(rpc: protobuf.Method, method: string, draft: Draft): void {
  const path = ['methods', method];
  draft.set(
    path,
    { rpc: rpc.name },
    isUsualName(rpc.name, method) ? undefined : guess(`${rpc.name} is ${method}.`),
  );
  const header = promisedHeader(rpc, method);
  if (header.metadata)
    draft.extend(path, header, guess(`${rpc.name} has the header that its comment names.`));
  markResponses(rpc, method, draft);
}
