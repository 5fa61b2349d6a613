// Finds an envelope's *routes*: its fields that hold the params or the result of particular methods.

import protobuf from 'protobufjs';
import { pascalCase } from '../../../../runtime/mcp/catalogue/resolve.js';
import {
  anyMethod,
  armsOf,
  type Member,
  type Method,
  type Shape,
  type Type,
} from '../../../../runtime/mcp/catalogue/types.js';
import type { MessageKind } from '../../../../runtime/mcp/message.js';
import type { Guard } from '../../../ir/rules.js';
import { listOf, own } from '../../../read/collections.js';
import type { ShapeArm } from '../match/arms.js';
import type { Planning } from '../context.js';
import { isFlattened, isRoute, ROUTE_KEYS } from '../match/mapped-fields.js';
import { plainMessageOf } from '../fields.js';
import type { CaseTarget } from '../fit/cases.js';

export type RouteKind = (typeof ROUTE_KEYS)[number];

export type EnvelopeTarget = CaseTarget & {
  role: RouteKind | 'error';
  methods?: Method[];
};

export const ROLES: Record<string, EnvelopeTarget['role']> = {
  Request: 'request',
  Notification: 'notification',
  Response: 'result',
  ErrorResponse: 'error',
};

export function messageKindOf(role: EnvelopeTarget['role']): MessageKind {
  return role === 'result' || role === 'error' ? 'response' : role;
}

function resultType(methods: Method[]): Type {
  const arms = [...new Set(methods.flatMap(({ result }) => armsOf(result!)))];
  return methods.length === 1 || arms.length === 1 ? methods[0]!.result! : { kind: 'union', arms };
}

/** The shape and guard of the JSON-RPC message for one method, or for the results of several. */
export function routeArm(planning: Planning, role: RouteKind, methods: Method[]): ShapeArm {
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

/** Each field of a message and of the messages flattened into it, after the fields that lead to it. */
export function fieldChains(
  planning: Planning,
  message: protobuf.Type,
  via: protobuf.Field[] = [],
): protobuf.Field[][] {
  return message.fieldsArray.flatMap((field) => {
    const rule = planning.rules.field(field);
    const leadsOn = isFlattened(field, rule) && !isRoute(rule) && !via.includes(field);
    return leadsOn ? fieldChains(planning, plainMessageOf(field)!, [...via, field]) : [[...via, field]];
  });
}

/** The chains that end in a route: a field that is marked `request`, `result` or `notification`. */
export function findRoutes(planning: Planning, message: protobuf.Type): protobuf.Field[][] {
  return fieldChains(planning, message).filter((chain) => isRoute(planning.rules.field(chain.at(-1)!)));
}

/** The cases that one route gives: one for each method, or one for all the results that it holds. */
export function routeTargets(
  planning: Planning,
  route: protobuf.Field[],
  union: ShapeArm[],
): EnvelopeTarget[] {
  const { catalogue, rules, report } = planning;
  const field = route.at(-1)!;
  const rule = rules.field(field);
  planning.usedFields.add(field);
  const roles = ROUTE_KEYS.filter((key) => rule[key] !== undefined);
  if (roles.length > 1 || field.repeated || field.map) {
    planning.invalidField(
      field,
      'cannot be this route',
      'a route is a singular field with one of `request`, `result` and `notification`',
    );
    return [];
  }
  const marked = roles[0]!;
  const suits = (method: Method): boolean => (method.result === undefined) === (marked === 'notification');
  const methods = listOf(rule[marked]).flatMap((name) => {
    const method = anyMethod(catalogue, name);
    if (method && suits(method)) return [method];
    const choices = [...catalogue.methods.values()].filter(suits).map((each) => each.name);
    const what = marked === 'notification' ? marked : 'request';
    report.add('unknown-method', rules.fieldPlace(field, marked), { what, name, choices });
    return [];
  });
  const groups = marked === 'result' ? [methods] : methods.map((method) => [method]);
  return (methods.length > 0 ? groups : []).map((group) => {
    // With no answer to pair it with, a request travels as a notification does.
    const isOneWay = marked === 'request' && own(planning.mapping.methods, group[0]!.name)?.unanswered;
    const role = isOneWay ? 'notification' : marked;
    const stem = pascalCase(field.name).replace(/(Request|Result|Response|Notification)$/, '');
    const [arm, kind] = [routeArm(planning, role, group), messageKindOf(role)];
    const preferredName = stem + pascalCase(kind);
    const partial = role === 'result' ? 'result' : undefined;
    return { arm, union, route, role, methods: group, kind, preferredName, partial };
  });
}
