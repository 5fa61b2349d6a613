// Plans an *envelope*, a protobuf message that stands for a whole JSON-RPC message.

import protobuf from 'protobufjs';
import type { Method, Shape } from '../../../../runtime/mcp/catalogue/types.js';
import { guardedArms, type ShapeArm } from '../match/arms.js';
import { excludeArms } from '../fit/carriers.js';
import { planCases } from '../fit/cases.js';
import type { Planning } from '../context.js';
import { isCatchAll, ownFields, type MappedField } from '../match/mapped-fields.js';
import { shapesCarried } from '../match/unions.js';
import type { MethodRoute } from '../../methods.js';
import { carriersOf, childrenOf, type ExcludedArm, type RecordNode } from '../../../ir/nodes.js';
import { WireType } from '../../../../spec/wire/protobuf.js';
import { addTo } from '../../../read/collections.js';
import { planRelatedField } from './related-field.js';
import { planRecord } from '../fit/record.js';
import {
  findRoutes,
  messageKindOf,
  ROLES,
  routeArm,
  routeTargets,
  type EnvelopeTarget,
  type RouteKind,
} from './routes.js';
import { plainName } from '../fields.js';

/** Which JSON-RPC messages an envelope carries, and in which nodes. */
export interface PlannedEnvelope {
  node: string;
  /** The nodes for each method that has a field of its own. */
  typed: Record<RouteKind, Map<string, string[]>>;
  /** The cases with a `method` field. If that is an enum, `methods` lists its values. */
  generic: Partial<Record<RouteKind | 'error', { node: string; methods?: string[] }>>;
  embeds: boolean;
}

/** The MCP types that a node stands for, through any number of unions. */
function typesCarried(planning: Planning, name: string): string[] {
  const node = planning.nodes[name]!;
  if (node.kind === 'record') return [node.type];
  const takesAll = carriersOf(node).some(({ item }) => item.as !== 'message');
  return [...(takesAll ? ['*'] : []), ...childrenOf(node).flatMap((child) => typesCarried(planning, child))];
}

/** The rules for kinds of result that no field of the envelope takes. */
function excludedResults(
  planning: Planning,
  name: string,
  message: protobuf.Type,
  envelope: PlannedEnvelope,
): ExcludedArm[] {
  const site = { node: name, message, layers: planning.rules.layers(message, undefined), droppable: false };
  return [...envelope.typed.result].flatMap(([methodName, nodes]) => {
    const result = planning.catalogue.methods.get(methodName)?.result;
    if (result?.kind !== 'union' || envelope.generic.result) return [];
    const items = nodes.flatMap(
      (node) => (planning.nodes[node] as RecordNode).scope.members.find((m) => m.name === 'result')!.carriers,
    );
    const carried = items.flatMap(({ item }) =>
      item.as === 'message' ? typesCarried(planning, item.node) : ['*'],
    );
    const missing = guardedArms(result).filter(
      ({ type }) => !carried.includes('*') && !carried.includes((type as Shape).name),
    );
    return excludeArms(planning, site, { ...result, name: `${methodName} result` }, missing, message).map(
      (arm) => ({
        ...arm,
        guard: { answers: [methodName], has: ['result'], result: arm.guard },
      }),
    );
  });
}

function emptyEnvelope(node: string): PlannedEnvelope {
  return {
    node,
    typed: { request: new Map(), result: new Map(), notification: new Map() },
    generic: {},
    embeds: false,
  };
}

/** Whether a message stands for a whole JSON-RPC message, and not only for its `params` or `result`. */
export function isEnvelope(planning: Planning, message: protobuf.Type): boolean {
  const names = message.fieldsArray.map((field) => plainName(planning.rules.field(field).json ?? field.name));
  const isGeneric = names.includes('method') && names.includes('params');
  const isReply = names.includes('result') && (names.includes('error') || names.includes('id'));
  const embeds = ownFields(planning, message).some(({ field, rule }) => isCatchAll(field, rule));
  return embeds || isGeneric || isReply || findRoutes(planning, message).length > 0;
}

/** `impliesId` says that the call identifies the request, so the envelope needs no field for `id`. */
export function planEnvelope(
  planning: Planning,
  message: protobuf.Type,
  impliesId: boolean,
): PlannedEnvelope {
  const earlier = planning.envelopes.get(message);
  if (earlier) return earlier;
  const type = planning.catalogue.type('Message')!;
  const arms = guardedArms(type) as ShapeArm[];
  const typed = findRoutes(planning, message).flatMap((route) => routeTargets(planning, route, arms));
  const generic = shapesCarried(planning, message, arms, arms, false).map((arm): EnvelopeTarget => {
    const role = ROLES[arm.type.name]!;
    return { arm, union: arms, role, kind: messageKindOf(role) };
  });
  const targets = [...typed, ...generic].map((target) => ({ ...target, impliesId }));
  const catchAlls = ownFields(planning, message).filter(({ field, rule }) => isCatchAll(field, rule));
  const name = planning.uniqueName(message.name, `${message.name}Envelope`);
  const label = 'JSON-RPC message';
  const node = planCases(planning, name, message, { label, targets, catchAlls, type, arms, excluded: [] });

  const envelope = emptyEnvelope(name);
  for (const [index, { node: each }] of node.cases.entries()) {
    const { role, methods } = targets[index] ?? {};
    const record = planning.nodes[each]!;
    if (!role) {
      for (const carrier of carriersOf(record)) carrier.embeds = envelope.embeds = true;
    } else if (methods) {
      for (const method of methods) addTo(envelope.typed[role as RouteKind], method.name, each);
    } else {
      const item = (record as RecordNode).scope.members.find((member) => member.name === 'method')
        ?.carriers[0]?.item;
      const listed =
        item?.as === 'enum' ? planning.enums[item.table]!.values.map(({ json }) => json) : undefined;
      const isNameless =
        !item && (role === 'request' || role === 'notification') && !(record as RecordNode).rest;
      if (!isNameless) envelope.generic[role] = { node: each, methods: listed };
    }
  }
  node.excluded = excludedResults(planning, name, message, envelope);
  node.related = planRelatedField(planning, message, node);
  planning.envelopes.set(message, envelope);
  return envelope;
}

/** Plans an RPC's message as the `params` or `result` itself. With `member`, it is that one member of the result. */
export function planBare(
  planning: Planning,
  rpc: protobuf.Method,
  role: RouteKind,
  method: Method,
  member?: string,
): PlannedEnvelope {
  const isResult = role === 'result';
  const message = (isResult ? rpc.resolvedResponseType : rpc.resolvedRequestType)!;
  // A made-up field of the message's type, so that the message is planned as any field's is.
  const field = new protobuf.Field(rpc.name, 1, message.name);
  Object.assign(field, { parent: rpc.parent, resolvedType: message, resolved: true });
  const wire = { path: [], name: '', type: message.name, wireType: WireType.delimited, presence: true };
  const bare: MappedField = {
    field,
    rule: { json: member ? `result.${member}` : isResult ? 'result' : 'params' },
    wire,
    selects: true,
  };
  const name = planning.uniqueName(rpc.name + (isResult ? 'Reply' : 'Call'));
  const arm = routeArm(planning, role, [method]);
  planRecord(planning, name, message, { arm, union: [arm], bare, impliesId: true });
  const envelope = emptyEnvelope(name);
  envelope.typed[role].set(method.name, [name]);
  return envelope;
}

/** How an envelope carries a method's request, result or notification, and in which nodes. */
export function routeOf(envelope: PlannedEnvelope, role: RouteKind, method: string): MethodRoute | undefined {
  const generic = envelope.generic[role];
  const isGeneric = generic !== undefined && (generic.methods?.includes(method) ?? true);
  const nodes = envelope.typed[role].get(method) ?? (isGeneric ? [generic.node] : undefined);
  if (nodes) return { fate: 'typed', nodes };
  return envelope.embeds ? { fate: 'embedded', nodes: [] } : undefined;
}
