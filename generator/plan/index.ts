import type protobuf from 'protobufjs';
import { loadCatalogue } from '../../runtime/mcp/catalogue/load.js';
import type { Catalogue } from '../../runtime/mcp/catalogue/types.js';
import type { Side } from '../../runtime/mcp/message.js';
import type { Bindings, Mapping } from '../../spec/mapping.js';
import type { Report } from '../diagnostics/report.js';
import { completePlan } from '../ir/complete.js';
import { listOf, type Model } from '../read/mapping.js';
import { findNamed } from '../read/names.js';
import { binaryPaths } from './cbor.js';
import { planStreamMetadata } from './bindings/metadata.js';
import { planCalls } from './bindings/calls.js';
import { checkPlanning, openGaps } from './protobuf/finish/checks.js';
import { Planning } from './protobuf/context.js';
import { planEnvelope, routeOf } from './protobuf/envelope/index.js';
import { OWN_NUMBER, planExchange, tokenDefinitions } from './exchange.js';
import { checkedExtensions } from './extensions.js';
import { checkIdleSettings } from './unused-rules/settings.js';
import { planLifecycle } from './lifecycle.js';
import { listLosses } from './losses.js';
import { planMethods, type Routes } from './methods.js';
import type { BindingPlan, DraftPlan, EncodingPlan, Plan } from '../ir/plan.js';
import type { Rule } from '../ir/rules.js';
import { planEvolution } from './protobuf/finish/evolution.js';
import { planRuleTables } from './protobuf/rule-tables/index.js';
import { settleSharedFields } from './protobuf/finish/shared-fields.js';
import { describeSchema } from './protobuf/finish/schema.js';
import { findStream, invalidBinding, rpcPath, type PlannedBinding } from './bindings/services.js';

interface Wire {
  encoding: EncodingPlan;
  binding: BindingPlan;
  routes: Routes;
  embeds: boolean;
  /** By subject, the rules for types that no message of the proto stands for. */
  untypedRules?: Map<string, Rule>;
}

const PROTOBUF_KEYS = [
  'envelope',
  'messages',
  'enums',
  'drop',
  'refuse',
  'zero',
  'unknownFields',
  'deployerFields',
  'include',
] as const;

export function bindingsOf({ binding }: Mapping): Bindings {
  return typeof binding === 'string' ? { [binding]: {} } : binding;
}

function framedBinding(mapping: Mapping): BindingPlan {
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

/** JSON and CBOR have no schema, and carry every message as it is. */
function planSchemaless({ mapping, places }: Model, catalogue: Catalogue, report: Report): Wire | undefined {
  for (const key of PROTOBUF_KEYS.filter((each) => mapping[each] !== undefined)) {
    const details = {
      problem: `\`${key}\` is for protobuf, and ${mapping.encoding} has no fields`,
      help: 'remove it',
    };
    report.add('invalid-value', places.key(mapping, key), details);
  }
  const { grpc, 'grpc-calls': calls } = bindingsOf(mapping);
  if (grpc || calls) {
    const help =
      'write `encoding: { protobuf: FILE }`. To send JSON, give its message one string field with `json: .`';
    report.add('invalid-binding', places.key(mapping, 'binding'), {
      problem: 'a gRPC binding needs a .proto',
      help,
    });
    return undefined;
  }
  return {
    encoding:
      mapping.encoding === 'json' ? { kind: 'json' } : { kind: 'cbor', binary: binaryPaths(catalogue) },
    binding: framedBinding(mapping),
    routes: { route: () => ({ fate: 'typed', nodes: [] }) },
    embeds: true,
  };
}

function planFrames(planning: Planning): PlannedBinding | undefined {
  const { mapping, places } = planning.model;
  const { grpc } = bindingsOf(mapping);
  const rpc = grpc && findStream(planning, grpc);
  if (grpc && !rpc) return undefined;
  const { envelope } = mapping;
  if (!rpc && !envelope) {
    return invalidBinding(planning, 'nothing says which message is a frame', 'name it with `envelope`');
  }
  const typeOf = (side: Side): protobuf.Type | undefined => {
    if (rpc) return (side === 'client' ? rpc.resolvedRequestType : rpc.resolvedResponseType)!;
    const name = typeof envelope === 'string' ? envelope : envelope![side];
    return findNamed(
      planning.protos.messages,
      'message',
      name,
      places.value(mapping, 'envelope'),
      planning.report,
    );
  };
  const [client, server] = [typeOf('client'), typeOf('server')].map(
    (type) => type && planEnvelope(planning, type, false),
  );
  if (!client || !server) return undefined;
  for (const [side, { embeds, generic }] of Object.entries({ client, server })) {
    // An end that cannot say no would leave requests unanswered.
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
    : framedBinding(mapping);
  return {
    binding,
    routes,
    envelopes: [client, server],
    sides: { client: client.node, server: server.node },
  };
}

function planProtobuf(
  model: Model,
  catalogue: Catalogue,
  ids: Plan['ids'],
  report: Report,
): Wire | undefined {
  const planning = new Planning(model, catalogue, report);
  const calls = bindingsOf(model.mapping)['grpc-calls'];
  const wire = calls ? planCalls(planning, calls, ids === 'implied') : planFrames(planning);
  if (!wire) return undefined;
  const { ruleTables, untypedRules } = planRuleTables(planning, wire.envelopes, wire.sideNodes, wire.binding);
  checkPlanning(planning, wire.envelopes, wire.sideNodes);
  settleSharedFields(planning);
  planEvolution(planning);
  const { deployerFields } = model.mapping;
  if (deployerFields && deployerFields.from > deployerFields.to) {
    const details = { problem: 'the range ends before it starts', help: 'write `{ from: 1000, to: 9999 }`' };
    report.add('invalid-value', model.places.value(model.mapping, 'deployerFields'), details);
  }
  const encoding: EncodingPlan = {
    kind: 'protobuf',
    files: planning.protos.files.map(({ name }) => name),
    unknownFields: model.mapping.unknownFields ?? 'refuse',
    deployerFields,
    envelopes: wire.sides,
    schema: describeSchema(planning),
    nodes: planning.nodes,
    enums: planning.enums,
    ruleTables,
  };
  return {
    encoding,
    binding: wire.binding,
    routes: { ...wire.routes, hasGaps: (nodes) => openGaps(planning, nodes).length > 0 },
    embeds: wire.envelopes.every(({ embeds }) => embeds),
    untypedRules,
  };
}

/** Gives every method and member a fate. What it returns is sound only if it reported no error. */
export function planMapping(model: Model, report: Report): Plan | undefined {
  const { mapping, places, protos } = model;
  const isCalls = bindingsOf(mapping)['grpc-calls'] !== undefined;
  const ids = mapping.ids ?? (isCalls ? 'implied' : 'carried');
  if (ids === (isCalls ? 'numbered' : 'implied')) {
    const details = {
      problem: `ids cannot be ${ids} with this binding`,
      help: `use \`${isCalls ? 'implied' : 'numbered'}\``,
    };
    report.add('invalid-binding', places.value(mapping, 'ids'), details);
  }
  if (mapping.metadata && !isCalls && !bindingsOf(mapping).grpc) {
    const details = { problem: 'only a gRPC binding has metadata', help: 'remove it' };
    report.add('invalid-value', places.key(mapping, 'metadata'), details);
  }
  const extensions = checkedExtensions(model, report);
  const $defs = {
    ...extensions?.$defs,
    ...(ids !== 'carried' && { RequestId: OWN_NUMBER }),
    ...tokenDefinitions(mapping),
  };
  const catalogue = loadCatalogue(listOf(mapping.mcp), { ...extensions, $defs });
  const wire = protos
    ? planProtobuf(model, catalogue, ids, report)
    : planSchemaless(model, catalogue, report);
  if (!wire) return undefined;
  const { encoding, binding, embeds } = wire;
  const { methods, otherMethods } = planMethods(model, catalogue, wire.routes, report);
  const plan: Omit<DraftPlan, 'losses'> = {
    name: mapping.name,
    description: mapping.description,
    revisions: catalogue.revisions,
    encoding,
    binding,
    ids,
    methods,
    otherMethods,
    embeds,
    lifecycle: planLifecycle(mapping, catalogue, { methods, otherMethods, binding, encoding }),
    exchange: planExchange(model, catalogue, { methods, binding, encoding, embeds }, report),
    extensions,
  };
  checkIdleSettings(model, catalogue, plan, report);
  return completePlan({ ...plan, losses: listLosses(plan, wire.untypedRules ?? new Map()) });
}
