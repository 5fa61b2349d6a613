// Plans the bindings that send frames over one connection: `grpc`, `websocket`, `socket` and `custom`.

import type protobuf from 'protobufjs';
import type { Side } from '../../../runtime/mcp/message.js';
import type { Mapping } from '../../../spec/mapping.js';
import type { BindingPlan } from '../../ir/plan.js';
import { bindingsOf } from '../../read/mapping.js';
import { findNamed } from '../../read/names.js';
import type { Routes } from '../methods.js';
import { Planning } from '../protobuf/context.js';
import { planEnvelope, routeOf } from '../protobuf/envelope/index.js';
import { planStreamMetadata } from './metadata.js';
import { findStream, rpcPath, type PlannedBinding } from './services.js';

export function planFramedBinding(mapping: Mapping): BindingPlan {
  const { websocket, custom } = bindingsOf(mapping);
  const isJson = mapping.encoding === 'json';
  if (websocket)
    return {
      kind: 'websocket',
      subprotocol: websocket.subprotocol ?? (isJson ? 'mcp' : `mcp.${mapping.name}`),
      binary: !isJson,
    };
  if (!custom) return { kind: 'socket', framing: isJson ? 'lines' : 'length-prefix' };
  const { connecting, framing, shutdown, credentials } = custom;
  return { kind: 'custom', connecting, framing, shutdown, credentials };
}

/** Plans the envelope that each side sends. Undefined after a diagnostic. */
export function planFrames(planning: Planning): PlannedBinding | undefined {
  const { mapping, places } = planning;
  const { grpc } = bindingsOf(mapping);
  const rpc = grpc && findStream(planning, grpc);
  if (grpc && !rpc) return undefined;
  const { envelope } = mapping;
  if (!rpc && !envelope) {
    return planning.invalidBinding('nothing says which message is a frame', 'name it with `envelope`');
  }
  const typeOf = (side: Side): protobuf.Type | undefined => {
    if (rpc) return (side === 'client' ? rpc.resolvedRequestType : rpc.resolvedResponseType)!;
    const name = typeof envelope === 'string' ? envelope : envelope![side];
    const place = places.value(mapping, 'envelope');
    return findNamed(planning.protos.names.messages, 'message', name, place, planning.report);
  };
  const [client, server] = [typeOf('client'), typeOf('server')].map(
    (type) => type && planEnvelope(planning, type, false),
  );
  if (!client || !server) return undefined;
  for (const [side, { embeds, generic }] of Object.entries({ client, server })) {
    // A side that receives requests must be able to send errors, or some requests would never be answered.
    const other = side === 'client' ? server : client;
    const isAsked = other.embeds || other.generic.request || other.typed.request.size > 0;
    if (embeds || generic.error || !isAsked) continue;
    const type = typeOf(side as Side)!;
    planning.report.add('no-error-route', planning.protos.place(type), { message: type.name });
  }
  const routes: Routes = {
    route: (from, role, name) => routeOf(from === 'client' ? client : server, role, name),
  };
  const binding: BindingPlan = rpc
    ? {
        kind: 'grpc',
        path: rpcPath(rpc),
        comment: rpc.comment ?? undefined,
        metadata: planStreamMetadata(planning),
      }
    : planFramedBinding(mapping);
  return {
    binding,
    routes,
    envelopes: [client, server],
    sides: { client: client.node, server: server.node },
  };
}
