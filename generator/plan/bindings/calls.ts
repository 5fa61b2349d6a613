// Plans the binding `grpc-calls`: which RPC carries each method, and how its messages are read.

import type protobuf from 'protobufjs';
import { anyMethod } from '../../../runtime/mcp/catalogue/types.js';
import type { Bindings, Mapping, MethodRule } from '../../../spec/mapping.js';
import type { CallsBinding, RpcPlan } from '../../ir/calls.js';
import { fullName } from '../../read/protos.js';
import { planCallMetadata } from './metadata.js';
import { ignorableFields, isBareResponse, planBareResponse } from './responses.js';
import type { Planning } from '../protobuf/context.js';
import { describeFiles } from './descriptors.js';
import {
  isEnvelope,
  planBare,
  planEnvelope,
  routeOf,
  type PlannedEnvelope,
} from '../protobuf/envelope/index.js';
import type { Routes } from '../methods.js';
import type { CasesNode, RecordNode } from '../../ir/nodes.js';
import type { BindingPlan } from '../../ir/plan.js';
import { DEFAULT_ERRORS, STATUS_NAMES, type ErrorTables } from '../../../spec/wire/statuses.js';
import { addTo } from '../../read/collections.js';
import type { RouteKind } from '../protobuf/envelope/routes.js';
import { findRpc, findService, rpcPath, type PlannedBinding } from './services.js';

interface PlannedRpc {
  plan: RpcPlan;
  request: PlannedEnvelope;
  response?: PlannedEnvelope;
}

interface NotificationStream {
  envelope: PlannedEnvelope;
  plan: CallsBinding['notifications'];
}

function errorTables({ errors = {} }: Mapping): ErrorTables {
  const number = (name: string): number => STATUS_NAMES.indexOf(name);
  const toStatus = Object.entries(errors.toStatus ?? {}).map(([code, name]) => [code, number(name)]);
  const fromStatus = Object.entries(errors.fromStatus ?? {}).map(([name, code]) => [number(name), code]);
  return {
    toStatus: { ...DEFAULT_ERRORS.toStatus, ...Object.fromEntries(toStatus) },
    fromStatus: { ...DEFAULT_ERRORS.fromStatus, ...Object.fromEntries(fromStatus) },
    trailer: errors.trailer === false ? undefined : (errors.trailer ?? DEFAULT_ERRORS.trailer),
    codeTrailer: errors.codeTrailer,
  };
}

function notificationsOf(envelope: PlannedEnvelope | undefined): string[] {
  if (!envelope) return [];
  const generic = envelope.generic.notification;
  const takesAny = envelope.embeds || (generic !== undefined && !generic.methods);
  return [...envelope.typed.notification.keys(), ...(generic?.methods ?? []), ...(takesAny ? ['*'] : [])];
}

/** An RPC for one method already identifies the request, so its envelope may omit the id, and empty `params`. */
function letCallImply({ nodes }: Planning, { node, typed }: PlannedEnvelope, method: string): void {
  const envelope = nodes[node] as CasesNode;
  const [only] = typed.request.size === 1 ? (typed.request.get(method) ?? []) : [];
  if (only === undefined || envelope.kind !== 'cases') return;
  envelope.otherwise = envelope.cases.findIndex((each) => each.node === only);
  const id = (nodes[only] as RecordNode).scope.members.find(({ name }) => name === 'id')!;
  if (id.carriers.length > 0 && id.zero !== 'value') id.orImplied = true;
}

function checkJoin(
  planning: Planning,
  rpc: protobuf.Method,
  rules: [string, MethodRule][],
  isBare: boolean,
): void {
  for (const [, rule] of rules) {
    const key = (['each', 'join'] as const).find((each) => rule[each] !== undefined);
    const invalid = (problem: string, help: string): void =>
      planning.report.invalid(planning.places.key(rule, key), problem, help);
    if (rule.join && !rpc.responseStream)
      invalid(`${rpc.name} returns one message, so there is nothing to join`, 'remove `join`');
    else if (key && rules.length > 1)
      invalid(
        `${rpc.name} carries several methods, and \`${key}\` is for one`,
        'give the method an RPC of its own',
      );
    else if (key === 'each' && !isBare)
      invalid(
        `${rpc.resolvedResponseType!.name} is an envelope, which holds whole results`,
        'use `join: append` without `each`',
      );
    else if (key === 'each' && rule.join === 'last')
      invalid('`join: last` would keep one item of the list', 'use `append` or `concat`');
  }
}

function planRpc(
  planning: Planning,
  rpc: protobuf.Method,
  rules: [string, MethodRule][],
  impliesId: boolean,
): PlannedRpc | undefined {
  const { catalogue } = planning;
  if (rpc.requestStream) {
    return planning.invalidBinding(
      `${rpc.name} takes a stream of requests`,
      'use a unary or server-streaming RPC, or the binding `grpc`',
      rpc,
    );
  }
  const methods = rules.map(([name]) => anyMethod(catalogue, name));
  const [only] = methods.length === 1 ? methods : [];
  const side = (message: protobuf.Type, role: RouteKind): PlannedEnvelope | undefined => {
    if (isEnvelope(planning, message)) return planEnvelope(planning, message, impliesId);
    if (only && impliesId) return planBare(planning, rpc, role, only);
    const [missing, help] = only
      ? ['id', 'leave `ids` as `implied`']
      : ['method', 'give each method an RPC of its own'];
    return planning.invalidBinding(
      `${message.name} holds no ${missing}, which ${rpc.name} would need`,
      help,
      rpc,
    );
  };
  const isOneWay = only !== undefined && !only.result;
  const request = side(rpc.resolvedRequestType!, isOneWay ? 'notification' : 'request');
  const streaming = Boolean(rpc.responseStream);
  const responseType = rpc.resolvedResponseType!;
  const isBare = only !== undefined && !isOneWay && impliesId && isBareResponse(planning, responseType);
  checkJoin(planning, rpc, rules, isBare);
  const { envelope: response, ...responses } = isBare
    ? planBareResponse(planning, rpc, only, rules[0]![1])
    : {
        envelope: isOneWay ? undefined : side(responseType, 'result'),
        ignorable: streaming ? ignorableFields(planning, responseType) : undefined,
        join: rules[0]![1].join,
      };
  if (!request) return undefined;
  if (only) letCallImply(planning, request, only.name);
  const plan: RpcPlan = {
    name: rpc.name,
    path: rpcPath(rpc),
    methods: rules.map(([name]) => name),
    streaming,
    request: request.node,
    response: response?.node,
    carriesErrors: Boolean(response?.embeds || response?.generic.error),
    notifications: streaming ? notificationsOf(response) : [],
    ...planCallMetadata(
      planning,
      rules.map(([, rule], index) => [methods[index], rule]),
    ),
    ...responses,
    comment: rpc.comment ?? undefined,
  };
  return { plan, request, response };
}

function planNotificationStream(
  planning: Planning,
  service: protobuf.Service,
  settings: { notifications?: string },
): NotificationStream | undefined {
  const rpc =
    settings.notifications === undefined ? undefined : findRpc(planning, service, settings, 'notifications');
  if (!rpc) return undefined;
  if (rpc.requestStream || !rpc.responseStream) {
    return planning.invalidBinding(
      `${rpc.name} cannot carry notifications`,
      'it must take one message and return a stream',
      rpc,
    );
  }
  const envelope = planEnvelope(planning, rpc.resolvedResponseType!, true);
  const { otherMetadata } = planCallMetadata(planning, []);
  return { envelope, plan: { name: rpc.name, path: rpcPath(rpc), response: envelope.node, otherMetadata } };
}

export function planCalls(
  planning: Planning,
  settings: NonNullable<Bindings['grpc-calls']>,
  impliesId: boolean,
): PlannedBinding | undefined {
  const { mapping } = planning;
  const wanted = Object.entries(mapping.methods ?? {}).filter(([, rule]) => rule.rpc !== undefined);
  const service = findService(planning, settings, (each) =>
    wanted.every(([, rule]) => rule.rpc! in each.methods),
  );
  if (!service) return undefined;
  const byRpc = new Map<protobuf.Method, [string, MethodRule][]>();
  for (const [name, rule] of wanted.filter(([each]) => each === '*' || anyMethod(planning.catalogue, each))) {
    const rpc = findRpc(planning, service, rule, 'rpc');
    if (rpc) addTo(byRpc, rpc, [name, rule]);
  }
  const used = service.methodsArray.filter((rpc) => byRpc.has(rpc));
  const rpcs: PlannedRpc[] = used.flatMap((rpc) => planRpc(planning, rpc, byRpc.get(rpc)!, impliesId) ?? []);
  const stream = planNotificationStream(planning, service, settings);
  const rpcFor = (name: string): PlannedRpc | undefined =>
    rpcs.find(({ plan }) => plan.methods.includes(name)) ??
    rpcs.find(({ plan }) => plan.methods.includes('*'));

  const routes: Routes = {
    isStateless: true,
    rpc: (name) => rpcFor(name)?.plan.name,
    route(from, role, name) {
      const rpc = rpcFor(name);
      if (from === 'client') return role === 'result' ? undefined : rpc && routeOf(rpc.request, role, name);
      if (role === 'request') return undefined;
      if (role === 'result') return rpc?.response && routeOf(rpc.response, role, name);
      const streams = [
        ...rpcs.filter(({ plan }) => plan.streaming).map(({ response }) => response),
        stream?.envelope,
      ];
      const found = streams.flatMap((envelope) => (envelope && routeOf(envelope, role, name)) ?? []);
      return found.find(({ fate }) => fate === 'typed') ?? found[0];
    },
  };
  const binding: BindingPlan = {
    kind: 'grpc-calls',
    service: fullName(service),
    rpcs: rpcs.map(({ plan }) => plan),
    notifications: stream?.plan,
    errors: errorTables(mapping),
    descriptors: describeFiles(planning.protos),
  };
  const sideNodes = rpcs.flatMap(({ plan }) => plan.sideFields?.map(({ node }) => node) ?? []);
  const envelopes = [...rpcs.flatMap(({ request, response }) => [request, response]), stream?.envelope];
  return { binding, routes, sideNodes, envelopes: envelopes.filter((envelope) => envelope !== undefined) };
}
