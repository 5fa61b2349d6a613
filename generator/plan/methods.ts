// Gives each method its fate: typed, embedded, answered locally, dropped or refused.

import { anyMethod, type Method } from '../../runtime/mcp/catalogue/types.js';
import { CANCELLED, otherSide, type Side } from '../../runtime/mcp/message.js';
import type { MethodRule } from '../../spec/mapping.js';
import { ADAPTED_METHODS } from '../ir/lifecycle.js';
import { travels, type MethodPlan, type Plan } from '../ir/plan.js';
import { own } from '../read/collections.js';
import type { PlanInput } from './input.js';
import type { RouteKind } from './protobuf/envelope/routes.js';
import { joinComments } from './protobuf/fields.js';

/** How one request, result or notification travels, and the nodes that carry it. */
export interface MethodRoute {
  fate: 'typed' | 'embedded';
  nodes: string[];
}

/** What a planned binding can carry, as the planner of methods asks about it. */
export interface Routes {
  /** No connection outlives a call, so a server cannot ask anything of a client. */
  isStateless?: boolean;
  route(from: Side, role: RouteKind, method: string): MethodRoute | undefined;
  rpc?(method: string): string | undefined;
  /** Whether MCP allows a value that these nodes cannot carry. */
  hasGaps?(nodes: string[]): boolean;
}

export const STATELESS = 'a stateless wire has no way to bring the answer back to a server that asks';

/** A method name that no wire has a field for. Its route is that of every unknown method. */
const ANY_METHOD = '(other)';

interface Routing {
  /** The sides that can send the method and, for a request, get its result. */
  senders: Side[];
  routes: MethodRoute[];
  results: MethodRoute[];
  missing?: string;
}

function findRouting(routes: Routes, method: Pick<Method, 'name' | 'from'>, isRequest: boolean): Routing {
  const routing: Routing = { senders: [], routes: [], results: [] };
  for (const from of method.from) {
    const route = routes.route(from, isRequest ? 'request' : 'notification', method.name);
    const result = isRequest ? routes.route(otherSide(from), 'result', method.name) : undefined;
    if (route && isRequest && !result) routing.missing = 'the result of';
    if (!route || (isRequest && !result)) continue;
    routing.senders.push(from);
    routing.routes.push(route);
    if (result) routing.results.push(result);
  }
  return routing;
}

function checkRules({ mapping, places, catalogue, report }: PlanInput, routes: Routes): void {
  for (const [name, rule] of Object.entries(mapping.methods ?? {})) {
    const method = anyMethod(catalogue, name);
    const invalid = (key: string, problem: string, help: string): void =>
      report.invalid(places.key(rule, key), problem, help);
    if (!method && name !== '*') {
      report.add('unknown-method', places.key(mapping.methods, name), {
        what: 'method',
        name,
        choices: [...catalogue.methods.keys()],
      });
    }
    if ([rule.rpc, rule.refuse, rule.drop].filter(Boolean).length > 1) {
      invalid('refuse', `${name} has more than one fate`, 'keep one of `rpc`, `refuse` and `drop`');
    }
    if (rule.drop && method?.result)
      invalid('drop', `${name} is a request, and would never be answered`, 'use `refuse`');
    const hasEmptyResult = method?.result?.kind === 'shape' && method.result.name === 'EmptyResult';
    if (rule.unanswered && (routes.isStateless || !hasEmptyResult)) {
      const problem = routes.isStateless
        ? 'every call is answered'
        : `only a request with an empty result can go unanswered, and ${name} is none`;
      invalid('unanswered', problem, 'remove `unanswered`');
    }
    const ofOneMethod = (['fromRequest', 'alias', 'nullIsAbsent', 'maxPages'] as const).find(
      (key) => rule[key],
    );
    if (ofOneMethod && name === '*')
      invalid(ofOneMethod, `\`${ofOneMethod}\` is for one method`, 'put it under the name of that method');
    if ((rule.join || rule.each) && !rule.rpc)
      invalid(
        rule.join ? 'join' : 'each',
        'only the response stream of an RPC has parts',
        'name the RPC with `rpc`',
      );
    if ((rule.rpc || rule.metadata) && !routes.isStateless) {
      invalid(
        'rpc',
        'only the binding `grpc-calls` has an RPC per method',
        'mark a field of the envelope with `request` instead',
      );
    }
  }
}

function ruledFate(
  rule: MethodRule | undefined,
  isRequest: boolean,
): Pick<MethodPlan, 'fate' | 'reason'> | undefined {
  const reason = rule?.refuse ?? rule?.drop;
  return reason === undefined ? undefined : { fate: rule!.refuse || isRequest ? 'refuse' : 'drop', reason };
}

/** Every connection needs these, so a `drop` or `refuse` under `'*'` does not keep them from travelling embedded. */
const LIFECYCLE_METHODS = [...ADAPTED_METHODS, CANCELLED];

/**
 * Whether the rule under `'*'` applies to a method: it could only travel embedded, it has no entry under `methods`, and
 * no field is for its result.
 */
function isLeftToOthers({ mapping }: PlanInput, name: string, routing: Routing, routes: Routes): boolean {
  const isNamed = own(mapping.methods, name) ?? own(mapping.extensions?.methods, name);
  if (isNamed || LIFECYCLE_METHODS.includes(name)) return false;
  const generic = routing.senders.flatMap(
    (from) => routes.route(otherSide(from), 'result', ANY_METHOD)?.nodes ?? [],
  );
  return (
    routing.routes.every(({ fate }) => fate === 'embedded') &&
    routing.results.every(({ nodes }) => nodes.every((node) => generic.includes(node)))
  );
}

function planMethod(input: PlanInput, method: Method, routes: Routes): MethodPlan {
  const { mapping, places, report } = input;
  const { name, from, revisions } = method;
  const isRequest = method.result !== undefined;
  const base = {
    name,
    kind: isRequest ? ('request' as const) : ('notification' as const),
    from,
    revisions,
    nodes: [],
    comment: joinComments(method.description, places.entry(mapping.methods, name).comment),
    extension: own(mapping.extensions?.methods, name) && true,
  };
  const rule = own(mapping.methods, name);
  const ruled = ruledFate(rule, isRequest);
  if (ruled) return { ...base, ...ruled };
  const isAnswered = isRequest && !rule?.unanswered;
  const routing = findRouting(routes, method, isAnswered);
  if (routes.isStateless && name === CANCELLED && rule?.rpc === undefined)
    return { ...base, fate: 'local', reason: 'the call is cancelled' };
  const general = ruledFate(mapping.methods?.['*'], isRequest);
  if (routing.senders.length > 0) {
    if (general && isLeftToOthers(input, name, routing, routes)) return { ...base, ...general };
    const fateOf = (all: MethodRoute[]): MethodRoute['fate'] =>
      all.some(({ fate }) => fate === 'typed') ? 'typed' : 'embedded';
    const embeddedFrom = routing.senders.filter(
      (_, index) => routing.routes[index]!.fate !== fateOf(routing.routes),
    );
    const unsupportedFrom = from.filter((side) => !routing.senders.includes(side));
    const nodes = [...new Set([...routing.routes, ...routing.results].flatMap((route) => route.nodes))];
    return {
      ...base,
      fate: fateOf(routing.routes),
      resultFate: isAnswered ? fateOf(routing.results) : undefined,
      unsupportedFrom: unsupportedFrom.length > 0 ? unsupportedFrom : undefined,
      embeddedFrom: embeddedFrom.length > 0 ? embeddedFrom : undefined,
      rpc: routing.senders.includes('client') ? routes.rpc?.(name) : undefined,
      nodes,
      complete:
        (nodes.length > 0 && isAnswered === isRequest && routes.hasGaps?.(nodes) === false) || undefined,
    };
  }
  if (ADAPTED_METHODS.includes(name) && !routing.missing)
    return { ...base, fate: 'local', reason: 'the lifecycle adapter answers it' };
  if (routes.isStateless && isRequest && !from.includes('client')) {
    return { ...base, fate: 'refuse', reason: STATELESS, unsupportedFrom: from };
  }
  const place = places.key(mapping, mapping.methods ? 'methods' : 'binding');
  if (!general)
    report.add('unmapped-method', place, { method: name, missing: routing.missing ?? `the ${base.kind}` });
  return { ...base, ...(general ?? { fate: 'refuse' }) };
}

/** Gives every method a fate, or reports that it has none. */
export function planMethods(input: PlanInput, routes: Routes): Pick<Plan, 'methods' | 'otherMethods'> {
  const { mapping, places, catalogue, report } = input;
  checkRules(input, routes);
  const methods = [...catalogue.methods.values()].map((method) => planMethod(input, method, routes));
  const [route] = findRouting(routes, { name: ANY_METHOD, from: ['client'] }, true).routes;
  const otherMethods: Plan['otherMethods'] =
    ruledFate(mapping.methods?.['*'], false) ??
    (route ? { fate: route.fate } : { fate: 'refuse', reason: 'the wire has no place for this method' });
  const isEmptied = methods.every((method) => !travels(method) || LIFECYCLE_METHODS.includes(method.name));
  const listsAny = Object.values(mapping.methods ?? {}).some((rule) => !ruledFate(rule, false));
  if (route?.fate === 'embedded' && !travels(otherMethods) && isEmptied && !listsAny)
    report.invalid(
      places.key(mapping.methods, '*'),
      "`'*'` is every method without a field or an entry of its own, so nothing but the lifecycle would travel",
      'list the methods to carry beside it, as in `tools/call: {}`, or remove it',
    );
  return {
    methods: methods.sort(
      (a, b) => Number(b.kind === 'request') - Number(a.kind === 'request') || (a.name < b.name ? -1 : 1),
    ),
    otherMethods,
  };
}
