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
import type { PlanInput } from './input.js';
import { UnusedRuleReporter } from './unused-rules/report.js';
import { planProtobuf, planSchemaless } from './wire.js';

/** Gives every method and member a fate. The plan may be used only if no error was reported. */
export function planMapping(model: Model, report: Report): Plan | undefined {
  const { mapping, places, protos } = model;
  const isCalls = bindingsOf(mapping)['grpc-calls'] !== undefined;
  const ids = mapping.ids ?? (isCalls ? 'implied' : 'carried');
  if (ids === (isCalls ? 'numbered' : 'implied')) {
    const help = `use \`${isCalls ? 'implied' : 'numbered'}\``;
    const problem = `ids cannot be ${ids} with this binding`;
    report.add('invalid-binding', places.value(mapping, 'ids'), { problem, help });
  }
  if (mapping.metadata && !isCalls && !bindingsOf(mapping).grpc)
    report.invalid(places.key(mapping, 'metadata'), 'only a gRPC binding has metadata', 'remove it');
  const extensions = checkedExtensions(model, report);
  const $defs = {
    ...extensions?.$defs,
    ...(ids !== 'carried' && { RequestId: OWN_NUMBER }),
    ...tokenDefinitions(mapping),
  };
  const catalogue = loadCatalogue(listOf(mapping.mcp), { ...extensions, $defs });
  const input: PlanInput = { ...model, catalogue, report, reporter: new UnusedRuleReporter(model, report) };
  const wire = protos ? planProtobuf(input, ids) : planSchemaless(input);
  if (!wire) return undefined;
  const { encoding, binding, embeds } = wire;
  const soFar: Decisions = {
    name: mapping.name,
    description: mapping.description,
    revisions: catalogue.revisions,
    encoding,
    binding,
    ids,
    ...planMethods(input, wire.routes),
    embeds,
  };
  const plan: Decisions = {
    ...soFar,
    lifecycle: planLifecycle(input, soFar),
    exchange: planExchange(input, soFar),
    extensions,
  };
  checkUnusedSettings(input, plan);
  return completePlan({ ...plan, losses: listLosses(plan, wire.untypedRules ?? new Map()) });
}
