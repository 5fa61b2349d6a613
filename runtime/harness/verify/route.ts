import type { RpcPlan } from '../../../generator/ir/calls.js';
import { seek } from '../../codec/protobuf/cases.js';
import { carriersOf, type Node } from '../../../generator/ir/nodes.js';
import type { Plan } from '../../../generator/ir/plan.js';

const CBOR_TAG_BYTE = 0xd9;

function embeddingFields(nodes: Record<string, Node>, name: string | undefined): number[][] {
  const node = name === undefined ? undefined : nodes[name];
  if (!node) return [];
  if (node.kind === 'cases') return node.cases.flatMap((each) => embeddingFields(nodes, each.node));
  return carriersOf(node).flatMap(({ embeds, field }) => (embeds ? [field.path] : []));
}

export function rpcNamed({ binding }: Plan, name: string | undefined): RpcPlan | undefined {
  return binding.kind === 'grpc-calls' ? binding.rpcs.find((rpc) => rpc.name === name) : undefined;
}

/** Tells by its bytes whether a server's frame is in the embedded form. */
export function cameEmbedded(plan: Plan, bytes: Uint8Array, rpc?: string): boolean {
  const { encoding } = plan;
  if (encoding.kind !== 'protobuf') return encoding.kind === 'cbor' && bytes[0] === CBOR_TAG_BYTE;
  const envelope = encoding.envelopes?.server ?? rpcNamed(plan, rpc)?.response;
  return embeddingFields(encoding.nodes, envelope).some((path) => seek(bytes, path));
}
