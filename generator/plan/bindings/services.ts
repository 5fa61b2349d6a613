// Finds the service and the RPCs that a gRPC binding names.

import type protobuf from 'protobufjs';
import type { Side } from '../../../runtime/mcp/message.js';
import { findNamed } from '../../read/names.js';
import { fullName } from '../../read/protos.js';
import type { Planning } from '../protobuf/context.js';
import type { PlannedEnvelope } from '../protobuf/envelope/index.js';
import type { Routes } from '../methods.js';
import type { BindingPlan } from '../../ir/plan.js';
import { NameIndex } from '../../read/name-index.js';

/** A binding, with the envelopes and routes that planning it gave. */
export interface PlannedBinding {
  binding: BindingPlan;
  routes: Routes;
  envelopes: PlannedEnvelope[];
  /** The nodes for the side fields of bare responses. */
  sideNodes?: string[];
  /** The node for what each side sends, where that is always the same. */
  sides?: Record<Side, string>;
}

export function rpcPath(rpc: protobuf.Method): string {
  return `/${fullName(rpc.parent!)}/${rpc.name}`;
}

/** The service that `settings` names, or the only one that `suits`. */
export function findService(
  planning: Planning,
  settings: { service?: string },
  suits: (service: protobuf.Service) => boolean,
): protobuf.Service | undefined {
  const { protos, places, report } = planning;
  const place = places.value(settings, 'service');
  if (settings.service !== undefined)
    return findNamed(new NameIndex(protos.services), 'service', settings.service, place, report);
  const candidates = protos.services.length === 1 ? protos.services : protos.services.filter(suits);
  if (candidates.length === 1) return candidates[0];
  if (protos.services.length === 0)
    return planning.invalidBinding('the protos have no service', 'declare one, or list the file that does');
  return planning.invalidBinding(
    'the protos have several services',
    `choose one with \`service\`: ${protos.services.map(fullName).join(', ')}`,
  );
}

/** The RPC that `holder[key]` names. */
export function findRpc<K extends string>(
  planning: Planning,
  service: protobuf.Service,
  holder: { [key in K]?: string },
  key: K,
): protobuf.Method | undefined {
  const place = planning.places.value(holder, key);
  const rpcs = new NameIndex(service.methodsArray);
  return findNamed(rpcs, `RPC in ${service.name} named`, holder[key]!, place, planning.report);
}

export function isBidirectional(rpc: protobuf.Method): boolean {
  return Boolean(rpc.requestStream && rpc.responseStream);
}

/** The bidirectional RPC of the binding `grpc`. One call of it is one connection. */
export function findStream(
  planning: Planning,
  settings: { service?: string; rpc?: string },
): protobuf.Method | undefined {
  const service = findService(planning, settings, (each) => each.methodsArray.some(isBidirectional));
  if (!service) return undefined;
  const named = settings.rpc === undefined ? undefined : findRpc(planning, service, settings, 'rpc');
  if (settings.rpc !== undefined && !named) return undefined;
  const streams = (named ? [named] : service.methodsArray).filter(isBidirectional);
  if (streams.length === 1) return streams[0];
  if (streams.length > 1)
    return planning.invalidBinding(`${service.name} has several streams`, 'choose one with `rpc`', service);
  const problem = `the grpc binding needs an RPC that streams both ways, and ${(named ?? service).name} is or has none`;
  return planning.invalidBinding(
    problem,
    'write `stream` before both types, or use the binding `grpc-calls`',
    named ?? service,
  );
}
