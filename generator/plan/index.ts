// The planner's entry point. It plans the wire, then each method, the lifecycle and the exchange rules, and lists the
// losses.

import { loadCatalogue } from '../../runtime/mcp/catalogue/load.js';
import type { Report } from '../diagnostics/report.js';
import { completePlan } from '../ir/complete.js';
import { bindingsOf, type Model } from '../read/mapping.js';
import { OWN_NUMBER, planExchange, tokenDefinitions } from './exchange.js';
import { checkedExtensions } from './extensions.js';
import { checkUnusedSettings } from './unused-rules/settings.js';
import { planLifecycle } from './lifecycle.js';
import { listLosses } from './losses.js';
import { planMethods } from './methods.js';
import type { Decisions, Plan } from '../ir/plan.js';
import { listOf } from '../read/collections.js';
import { planProtobuf, planSchemaless } from './wire.js';

/** Gives every method and member a fate. The plan may be used only if no error was reported. */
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
  const soFar: Decisions = {
    name: mapping.name,
    description: mapping.description,
    revisions: catalogue.revisions,
    encoding,
    binding,
    ids,
    ...planMethods(model, catalogue, wire.routes, report),
    embeds,
  };
  const plan: Decisions = {
    ...soFar,
    lifecycle: planLifecycle(mapping, catalogue, soFar),
    exchange: planExchange(model, catalogue, soFar, report),
    extensions,
  };
  checkUnusedSettings(model, catalogue, plan, report);
  return completePlan({ ...plan, losses: listLosses(plan, wire.untypedRules ?? new Map()) });
}
