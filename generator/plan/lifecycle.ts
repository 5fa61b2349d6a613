import type { Catalogue } from '../../runtime/catalogue/types.js';
import type { JsonObject } from '../../runtime/codec/json-value.js';
import { MODERN_REVISION, withMember, type Side } from '../../runtime/message.js';
import { ADAPTED_METHODS, type LifecycleFacts } from '../../runtime/transport/lifecycle.js';
import type { Mapping } from '../../spec/mapping.js';
import { membersOf, type Node } from './nodes.js';
import type { Plan } from './plan.js';

/** A server's notifications of these kinds come outside any request. */
const SPONTANEOUS = /list_changed$|\/updated$/;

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

/** The facts that the lifecycle adapter needs, or undefined if the wire needs no adapter. */
export function planLifecycle(
  mapping: Mapping,
  catalogue: Catalogue,
  plan: Pick<Plan, 'methods' | 'otherMethods' | 'binding' | 'encoding'>,
) {
  const { methods, otherMethods, binding } = plan;
  const isStateless = binding.kind === 'grpc-calls';
  const travels = (name: string, from: Side): boolean => {
    const method = methods.find((each) => each.name === name);
    return (
      method !== undefined &&
      ['typed', 'embedded'].includes(method.fate) &&
      !method.unsupportedFrom?.includes(from)
    );
  };
  /** By capability, whether the wire carries it, for what `side` offers in one era. */
  const offered = (side: Side, isModern: boolean): Map<string, boolean> => {
    const found = new Map<string, boolean>();
    for (const { name, capability, result, from, revisions } of catalogue.methods.values()) {
      const sender: Side = result ? (side === 'server' ? 'client' : 'server') : side;
      if (
        !capability ||
        !from.includes(sender) ||
        !revisions.some((each) => each >= MODERN_REVISION === isModern)
      )
        continue;
      const hasStream = isModern
        ? travels('subscriptions/listen', 'client')
        : !isStateless || binding.notifications !== undefined;
      const isCarried =
        travels(name, sender) && (!SPONTANEOUS.test(name) || (side === 'server' ? hasStream : !isStateless));
      // A feature is there if any of its requests is; a refinement needs everything that it names.
      const earlier = found.get(capability) ?? capability.includes('.');
      found.set(capability, capability.includes('.') ? earlier && isCarried : earlier || isCarried);
    }
    // Without a session, what one call sets up is gone by the next.
    if (isStateless && !isModern && side === 'server') found.set('resources.subscribe', false);
    return found;
  };
  const hidden = (side: Side, isModern: boolean): string[] => [
    ...new Set([
      ...[...offered(side, isModern)].filter(([, isCarried]) => !isCarried).map(([capability]) => capability),
      ...refusedCapabilities(plan.encoding, side === 'client' ? 'ClientCapabilities' : 'ServerCapabilities'),
    ]),
  ];

  const local = ADAPTED_METHODS.filter((name) => {
    const method = methods.find((each) => each.name === name);
    return method ? method.fate === 'local' : ['drop', 'refuse'].includes(otherMethods.fate);
  });
  const hide = {
    client: hidden('client', false),
    server: hidden('server', false),
    modernServer: hidden('server', true),
  };
  if (!isStateless && local.length === 0 && Object.values(hide).every((list) => list.length === 0))
    return undefined;

  const features = [...offered('server', false), ...offered('server', true)].filter(
    ([name, isCarried]) => isCarried && !name.startsWith('tasks'),
  );
  const derived = features
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .reduce<JsonObject>((all, [name]) => {
      const [feature, refinement] = name.split('.') as [string, string?];
      return refinement && !all[feature] ? all : withMember(all, name.split('.'), refinement ? true : {});
    }, {});
  const { serverInfo, clientInfo, capabilities = derived, instructions } = mapping.lifecycle ?? {};
  const unnamed = { name: mapping.name, version: '0.0.0' };
  const facts: LifecycleFacts = {
    revisions: catalogue.revisions,
    local,
    hide,
    serverInfo: serverInfo ?? unnamed,
    clientInfo: clientInfo ?? unnamed,
    capabilities,
    instructions,
  };
  return facts;
}
