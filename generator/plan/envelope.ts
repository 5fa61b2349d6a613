import protobuf from 'protobufjs';
import { pascalCase } from '../../runtime/catalogue/resolve.js';
import { armsOf, type Member, type Method, type Shape, type Type } from '../../runtime/catalogue/types.js';
import { WireType } from '../../runtime/codec/protobuf/integers.js';
import type { MessageKind } from '../../runtime/message.js';
import { listOf } from '../read/mapping.js';
import { guardedArms, type ShapeArm } from './arms.js';
import { excludeArms } from './carriers.js';
import { planCases, type CasesRequest } from './cases.js';
import type { Planning } from './context.js';
import { isCatchAll, isFlattened, isRoute, ROUTE_KEYS, type Leaf } from './leaves.js';
import { shapesCarried } from './matching.js';
import { ownLeaves } from './messages.js';
import { carriersOf, childrenOf, type ExcludedArm, type Guard, type RecordNode } from './nodes.js';
import { planRecord } from './record.js';
import { plainMessageOf, plainName } from './wire.js';

export type RouteKind = (typeof ROUTE_KEYS)[number];

/** What one message type can carry of JSON-RPC. */
export interface Envelope {
  node: string;
  /** The nodes for each method that has a field of its own. */
  typed: Record<RouteKind, Map<string, string[]>>;
  /** Cases that serve any method, or those that `methods` lists. */
  generic: Partial<Record<RouteKind | 'error', { node: string; methods?: string[] }>>;
  embeds: boolean;
}

type EnvelopeTarget = CasesRequest['targets'][number] & { role: RouteKind | 'error'; methods?: Method[] };

const ROLES: Record<string, EnvelopeTarget['role']> = {
  Request: 'request',
  Notification: 'notification',
  Response: 'result',
  ErrorResponse: 'error',
};

function kindOf(role: EnvelopeTarget['role']): MessageKind {
  return role === 'result' || role === 'error' ? 'response' : role;
}

function resultType(methods: Method[]): Type {
  const arms = [...new Set(methods.flatMap(({ result }) => armsOf(result!)))];
  return methods.length === 1 || arms.length === 1 ? methods[0]!.result! : { kind: 'union', arms };
}

/** The JSON-RPC message for one method, or for the results of several. */
function routeArm(planning: Planning, role: RouteKind, methods: Method[]): ShapeArm {
  const method = methods[0]!;
  const generic = planning.catalogue.type(Object.keys(ROLES).find((name) => ROLES[name] === role)!) as Shape;
  const particular: Record<string, Partial<Member>> = {
    method: { type: { kind: 'const', value: method.name } },
    params: { type: method.params, required: method.paramsRequired },
    result: role === 'result' ? { type: resultType(methods) } : {},
  };
  const names = methods.map(({ name }) => name);
  const equals = { member: 'method', values: names };
  const guards: Record<RouteKind, Guard> = {
    request: { equals, has: ['id'] },
    notification: { equals, not: [{ has: ['id'] }] },
    result: { answers: names, has: ['result'], not: [{ has: ['method'] }, { has: ['error'] }] },
  };
  const type: Shape = {
    kind: 'shape',
    name: `${names.join(', ')} ${role}`,
    members: generic.members.map((member) => ({ ...member, ...particular[member.name] })),
    dormant: methods.every(({ revisions }) => revisions.length === 0),
  };
  return { type, guard: guards[role] };
}

function findRoutes(
  planning: Planning,
  message: protobuf.Type,
  via: protobuf.Field[] = [],
): protobuf.Field[][] {
  return message.fieldsArray.flatMap((field) => {
    const rule = planning.rules.field(field);
    if (isRoute(rule)) return [[...via, field]];
    const isWayIn = isFlattened(field, rule) && !via.includes(field);
    return isWayIn ? findRoutes(planning, plainMessageOf(field)!, [...via, field]) : [];
  });
}

function routeTargets(planning: Planning, route: protobuf.Field[], union: ShapeArm[]): EnvelopeTarget[] {
  const { catalogue, rules, report } = planning;
  const field = route.at(-1)!;
  const rule = rules.field(field);
  planning.employed.add(field);
  const roles = ROUTE_KEYS.filter((key) => rule[key] !== undefined);
  if (roles.length > 1 || field.repeated || field.map) {
    planning.invalidField(
      field,
      'cannot be this route',
      'a route is a singular field with one of `request`, `result` and `notification`',
    );
    return [];
  }
  const role = roles[0]!;
  const suits = (method: Method): boolean => (method.result === undefined) === (role === 'notification');
  const methods = listOf(rule[role]).flatMap((name) => {
    const method = catalogue.methods.get(name) ?? catalogue.dormantMethods.get(name);
    if (method && suits(method)) return [method];
    const choices = [...catalogue.methods.values()].filter(suits).map((each) => each.name);
    const what = role === 'notification' ? role : 'request';
    report.add('unknown-method', rules.fieldPlace(field, role), { what, name, choices });
    return [];
  });
  const groups = role === 'result' ? [methods] : methods.map((method) => [method]);
  return groups
    .filter((group) => group.length > 0)
    .map((group) => {
      const stem = pascalCase(field.name).replace(/(Request|Result|Response|Notification)$/, '');
      const wish = stem + pascalCase(kindOf(role));
      const partial = role === 'result' ? 'result' : undefined;
      return {
        arm: routeArm(planning, role, group),
        union,
        route,
        role,
        methods: group,
        kind: kindOf(role),
        wish,
        partial,
      };
    });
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
  envelope: Envelope,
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

function emptyEnvelope(node: string): Envelope {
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
  const embeds = ownLeaves(planning, message).some(({ field, rule }) => isCatchAll(field, rule));
  return embeds || isGeneric || isReply || findRoutes(planning, message).length > 0;
}

const planned = new WeakMap<Planning, Map<protobuf.Type, Envelope>>();

/** Plans a message that stands for a whole JSON-RPC message. */
export function planEnvelope(planning: Planning, message: protobuf.Type, impliesId: boolean): Envelope {
  if (!planned.has(planning)) planned.set(planning, new Map());
  const earlier = planned.get(planning)!.get(message);
  if (earlier) return earlier;
  const type = planning.catalogue.type('Message')!;
  const arms = guardedArms(type) as ShapeArm[];
  const typed = findRoutes(planning, message).flatMap((route) => routeTargets(planning, route, arms));
  const generic = shapesCarried(planning, message, arms, arms, false).map((arm): EnvelopeTarget => {
    const role = ROLES[arm.type.name]!;
    return { arm, union: arms, role, kind: kindOf(role) };
  });
  const targets = [...typed, ...generic].map((target) => ({ ...target, impliesId }));
  const catchAlls = ownLeaves(planning, message).filter(({ field, rule }) => isCatchAll(field, rule));
  const name = planning.uniqueName(message.name, `${message.name}Envelope`);
  const node = planCases(planning, name, message, {
    label: 'JSON-RPC message',
    targets,
    catchAlls,
    type,
    arms,
    excluded: [],
  });

  const envelope = emptyEnvelope(name);
  for (const [index, { node: each }] of node.cases.entries()) {
    const { role, methods } = targets[index] ?? {};
    const record = planning.nodes[each]!;
    if (!role) {
      for (const carrier of carriersOf(record)) carrier.embeds = envelope.embeds = true;
    } else if (methods) {
      const byMethod = envelope.typed[role as RouteKind];
      for (const method of methods) byMethod.set(method.name, [...(byMethod.get(method.name) ?? []), each]);
    } else {
      const item = (record as RecordNode).scope.members.find((member) => member.name === 'method')
        ?.carriers[0]?.item;
      const listed =
        item?.as === 'enum' ? planning.enums[item.table]!.values.map(({ json }) => json) : undefined;
      envelope.generic[role] = { node: each, methods: listed };
    }
  }
  node.excluded = excludedResults(planning, name, message, envelope);
  planned.get(planning)!.set(message, envelope);
  return envelope;
}

/** Plans an RPC's request or response type as the `params` or `result` itself. */
export function planBare(
  planning: Planning,
  rpc: protobuf.Method,
  role: RouteKind,
  method: Method,
): Envelope {
  const isResult = role === 'result';
  const message = (isResult ? rpc.resolvedResponseType : rpc.resolvedRequestType)!;
  // A stand-in, so that the message is planned as any field's type would be.
  const field = new protobuf.Field(rpc.name, 1, message.name);
  Object.assign(field, { parent: rpc.parent, resolvedType: message, resolved: true });
  const wire = { path: [], name: '', type: message.name, wireType: WireType.delimited, presence: true };
  const bare: Leaf = { field, rule: { json: isResult ? 'result' : 'params' }, wire, selects: true };
  const name = planning.uniqueName(rpc.name + (isResult ? 'Reply' : 'Call'));
  const arm = routeArm(planning, role, [method]);
  planRecord(planning, name, message, { arm, union: [arm], bare, impliesId: true });
  const envelope = emptyEnvelope(name);
  envelope.typed[role].set(method.name, [name]);
  return envelope;
}

/** How an envelope carries a method's request, result or notification, and in which nodes. */
export function routeOf(envelope: Envelope, role: RouteKind, method: string) {
  const generic = envelope.generic[role];
  const isGeneric = generic !== undefined && (generic.methods?.includes(method) ?? true);
  const nodes = envelope.typed[role].get(method) ?? (isGeneric ? [generic.node] : undefined);
  if (nodes) return { fate: 'typed' as const, nodes };
  return envelope.embeds ? { fate: 'embedded' as const, nodes: [] } : undefined;
}
