import type protobuf from 'protobufjs';
import { anyMethod, armsOf, type Method } from '../../runtime/catalogue/types.js';
import { DEFAULT_ERRORS, STATUS_NAMES, type ErrorTables } from '../../runtime/codec/protobuf/status.js';
import type { Bindings, Mapping, MethodRule } from '../../spec/mapping.js';
import { fullName } from '../read/protos.js';
import type { Planning } from './context.js';
import { describeFiles } from './descriptors.js';
import { isEnvelope, planBare, planEnvelope, routeOf, type Envelope } from './envelope.js';
import type { Routes } from './methods.js';
import { followPath } from './paths.js';
import type { BindingPlan, RpcPlan } from './plan.js';
import { findRpc, findService, invalidBinding, rpcPath, type PlannedBinding } from './services.js';

interface PlannedRpc {
  plan: RpcPlan;
  request: Envelope;
  response?: Envelope;
}

interface NotificationStream {
  envelope: Envelope;
  plan: { name: string; path: string; response: string };
}

function errorTables({ errors = {} }: Mapping): ErrorTables {
  const number = (name: string): number => STATUS_NAMES.indexOf(name);
  const toStatus = Object.entries(errors.toStatus ?? {}).map(([code, name]) => [code, number(name)]);
  const fromStatus = Object.entries(errors.fromStatus ?? {}).map(([name, code]) => [number(name), code]);
  return {
    toStatus: { ...DEFAULT_ERRORS.toStatus, ...Object.fromEntries(toStatus) },
    fromStatus: { ...DEFAULT_ERRORS.fromStatus, ...Object.fromEntries(fromStatus) },
    trailer: errors.trailer === false ? undefined : (errors.trailer ?? DEFAULT_ERRORS.trailer),
  };
}

function planMetadata(planning: Planning, method: Method | undefined, rule: MethodRule): RpcPlan['metadata'] {
  const metadata: RpcPlan['metadata'] = method?.nameMember ? { 'mcp-name': [method.nameMember] } : {};
  const shape = method && armsOf(method.params).find((arm) => arm.kind === 'shape');
  for (const [key, text] of Object.entries(rule.metadata ?? {})) {
    const path = followPath(shape ?? { kind: 'shape', name: 'params', members: [], open: true }, text, false);
    if (path) metadata[key] = path.map(({ name }) => name);
    else {
      const details = {
        type: shape?.name ?? 'params',
        name: text,
        choices: shape?.members.map(({ name }) => name) ?? [],
      };
      planning.report.add('unknown-member', planning.model.places.value(rule.metadata, key), details);
    }
  }
  return metadata;
}

function notificationsOf(envelope: Envelope | undefined): string[] {
  if (!envelope) return [];
  const generic = envelope.generic.notification;
  const takesAny = envelope.embeds || (generic !== undefined && !generic.methods);
  return [...envelope.typed.notification.keys(), ...(generic?.methods ?? []), ...(takesAny ? ['*'] : [])];
}

function planRpc(
  planning: Planning,
  rpc: protobuf.Method,
  rules: [string, MethodRule][],
  impliesId: boolean,
): PlannedRpc | undefined {
  const { catalogue } = planning;
  if (rpc.requestStream) {
    return invalidBinding(
      planning,
      `${rpc.name} takes a stream of requests`,
      'use a unary or server-streaming RPC, or the binding `grpc`',
      rpc,
    );
  }
  const methods = rules.map(([name]) => anyMethod(catalogue, name));
  const [only] = methods.length === 1 ? methods : [];
  const side = (
    message: protobuf.Type,
    role: 'request' | 'notification' | 'result',
  ): Envelope | undefined => {
    if (isEnvelope(planning, message)) return planEnvelope(planning, message, impliesId);
    if (only && impliesId) return planBare(planning, rpc, role, only);
    const problem = `${message.name} holds no ${only ? 'id' : 'method'}, which ${rpc.name} would need`;
    return invalidBinding(
      planning,
      problem,
      only ? 'leave `ids` as `implied`' : 'give each method an RPC of its own',
      rpc,
    );
  };
  const isOneWay = only !== undefined && !only.result;
  const request = side(rpc.resolvedRequestType!, isOneWay ? 'notification' : 'request');
  const response = isOneWay ? undefined : side(rpc.resolvedResponseType!, 'result');
  if (!request) return undefined;
  const streaming = Boolean(rpc.responseStream);
  const plan: RpcPlan = {
    name: rpc.name,
    path: rpcPath(rpc),
    methods: rules.map(([name]) => name),
    streaming,
    request: request.node,
    response: response?.node,
    carriesErrors: Boolean(response?.embeds || response?.generic.error),
    notifications: streaming ? notificationsOf(response) : [],
    metadata: Object.assign(
      {},
      ...rules.map(([, rule], index) => planMetadata(planning, methods[index], rule)),
    ),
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
    return invalidBinding(
      planning,
      `${rpc.name} cannot carry notifications`,
      'it must take one message and return a stream',
      rpc,
    );
  }
  const envelope = planEnvelope(planning, rpc.resolvedResponseType!, true);
  return { envelope, plan: { name: rpc.name, path: rpcPath(rpc), response: envelope.node } };
}

/** Plans the binding with one RPC per method. */
export function planCalls(
  planning: Planning,
  settings: NonNullable<Bindings['grpc-calls']>,
  impliesId: boolean,
): PlannedBinding | undefined {
  const { mapping } = planning.model;
  const wanted = Object.entries(mapping.methods ?? {}).filter(([, rule]) => rule.rpc !== undefined);
  const service = findService(planning, settings, (each) =>
    wanted.every(([, rule]) => rule.rpc! in each.methods),
  );
  if (!service) return undefined;
  const known = (name: string): boolean =>
    name === '*' || planning.catalogue.methods.has(name) || planning.catalogue.dormantMethods.has(name);
  const byRpc = new Map<protobuf.Method, [string, MethodRule][]>();
  for (const [name, rule] of wanted.filter(([each]) => known(each))) {
    const rpc = findRpc(planning, service, rule, 'rpc');
    if (rpc) byRpc.set(rpc, [...(byRpc.get(rpc) ?? []), [name, rule]]);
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
  const envelopes = [...rpcs.flatMap(({ request, response }) => [request, response]), stream?.envelope];
  return { binding, routes, envelopes: envelopes.filter((envelope) => envelope !== undefined) };
}
