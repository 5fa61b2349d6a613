// Decides which handshake methods the lifecycle adapter answers, and which capabilities it hides.

import type { Catalogue } from '../../runtime/mcp/catalogue/types.js';
import type { JsonObject } from '../../runtime/json-value.js';
import { isLegacy, type Era } from '../../runtime/mcp/era.js';
import { LISTEN, otherSide, SPONTANEOUS, withMember, type Side } from '../../runtime/mcp/message.js';
import { ADAPTED_METHODS, type LifecycleFacts } from '../ir/lifecycle.js';
import { membersOf, type Node } from '../ir/nodes.js';
import { callsOf, methodOf, travels, type Decisions, type Plan } from '../ir/plan.js';
import type { PlanInput } from './input.js';

function refusedIn(nodes: Record<string, Node>, node: Node | undefined): string[] {
  if (node?.kind !== 'record') return [];
  return membersOf(node.scope).flatMap(({ member: { carriers, rule }, path }) => {
    const item = carriers[0]?.collect ? undefined : carriers[0]?.item;
    if (carriers.length === 0) return rule?.fate === 'refuse' ? [path.join('.')] : [];
    return item?.as === 'message'
      ? refusedIn(nodes, nodes[item.node]).map((inner) => [...path, inner].join('.'))
      : [];
  });
}

/** Capabilities that have no field. Offering one would have the whole handshake refused. */
function refusedCapabilities(encoding: Plan['encoding'], type: string): string[] {
  if (encoding.kind !== 'protobuf') return [];
  return Object.values(encoding.nodes).flatMap((node) =>
    node.type === type ? refusedIn(encoding.nodes, node) : [],
  );
}

/** For each capability that `side` can offer in one era, whether the wire carries the methods behind it. */
function offered(plan: Decisions, catalogue: Catalogue, side: Side, era: Era): Map<string, boolean> {
  const calls = callsOf(plan);
  const carries = (name: string, from: Side): boolean => travels(methodOf(plan, name), from);
  const isOfEra = (revision: string): boolean => (isLegacy(revision) ? 'legacy' : 'modern') === era;
  const serverStream =
    era === 'modern' ? carries(LISTEN, 'client') : !calls || calls.notifications !== undefined;
  const hasStream = side === 'server' ? serverStream : !calls;
  const found = new Map<string, boolean>();
  for (const { name, capability, result, from, revisions } of catalogue.methods.values()) {
    const sender = result ? otherSide(side) : side;
    if (!capability || !from.includes(sender) || !revisions.some(isOfEra)) continue;
    const isCarried = carries(name, sender) && (hasStream || !SPONTANEOUS.test(name));
    // A capability such as `resources` needs any one of its methods. A refinement such as `resources.subscribe` needs
    // all of its own.
    const isRefinement = capability.includes('.');
    const earlier = found.get(capability) ?? isRefinement;
    found.set(capability, isRefinement ? earlier && isCarried : earlier || isCarried);
  }
  // Calls share no session, so a subscription would end with the call that made it.
  if (calls && era === 'legacy' && side === 'server') found.set('resources.subscribe', false);
  return found;
}

function hidden(plan: Decisions, catalogue: Catalogue, side: Side, era: Era): string[] {
  const uncarried = [...offered(plan, catalogue, side, era)].flatMap(([name, isCarried]) =>
    isCarried ? [] : name,
  );
  const type = side === 'client' ? 'ClientCapabilities' : 'ServerCapabilities';
  return [...new Set([...uncarried, ...refusedCapabilities(plan.encoding, type)])];
}

/** What the adapter says that a server can do, unless the author says otherwise. */
function carriedCapabilities(plan: Decisions, catalogue: Catalogue): JsonObject {
  return [...offered(plan, catalogue, 'server', 'legacy'), ...offered(plan, catalogue, 'server', 'modern')]
    .flatMap(([name, isCarried]) => (isCarried && !name.startsWith('tasks') ? name : []))
    .sort()
    .reduce<JsonObject>((all, name) => {
      const [feature, refinement] = name.split('.') as [string, string?];
      return refinement && !all[feature] ? all : withMember(all, name.split('.'), refinement ? true : {});
    }, {});
}

/** The facts that the lifecycle adapter needs, or undefined if the wire needs no adapter. */
export function planLifecycle(
  { mapping, catalogue }: PlanInput,
  plan: Decisions,
): LifecycleFacts | undefined {
  const local = ADAPTED_METHODS.filter((name) => {
    const method = methodOf(plan, name);
    return method ? method.fate === 'local' : !travels(plan.otherMethods);
  });
  const hide = {
    client: hidden(plan, catalogue, 'client', 'legacy'),
    server: hidden(plan, catalogue, 'server', 'legacy'),
    modernServer: hidden(plan, catalogue, 'server', 'modern'),
  };
  const isWhole = [local, ...Object.values(hide)].every(({ length }) => length === 0);
  if (isWhole && !callsOf(plan)) return undefined;
  const unnamed = { name: mapping.name, version: '0.0.0' };
  const { serverInfo = unnamed, clientInfo = unnamed, instructions } = mapping.lifecycle ?? {};
  const capabilities = mapping.lifecycle?.capabilities ?? carriedCapabilities(plan, catalogue);
  return { revisions: catalogue.revisions, local, hide, serverInfo, clientInfo, capabilities, instructions };
}
