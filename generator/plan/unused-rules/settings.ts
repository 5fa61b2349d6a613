// Reports the rules for methods, and the top-level settings, that do nothing on this wire.

import { anyMethod, armsOf } from '../../../runtime/mcp/catalogue/types.js';
import { isModern } from '../../../runtime/mcp/era.js';
import { fullName } from '../../read/protos.js';
import { followPath } from '../protobuf/match/paths.js';
import { callsOf, travels, type Decisions } from '../../ir/plan.js';
import { listOf, own } from '../../read/collections.js';
import type { PlanInput } from '../input.js';
import { FATES } from '../protobuf/rules.js';

/** Keys that say how a method travels. */
const TRAVEL_KEYS = ['metadata', 'maxPages', 'unanswered', 'fromRequest', 'alias', 'nullIsAbsent'] as const;

function checkMethodEntries({ mapping, catalogue, reporter }: PlanInput, plan: Decisions): void {
  const planned = new Map(plan.methods.map((method) => [method.name, method]));
  const general = mapping.methods?.['*']?.refuse ?? mapping.methods?.['*']?.drop;
  const isAllowList = general !== undefined && plan.methods.some(({ reason }) => reason === general);
  for (const [name, rule] of Object.entries(mapping.methods ?? {})) {
    const path = ['methods', name];
    const keys = TRAVEL_KEYS.filter((key) => rule[key]);
    if (catalogue.dormantMethods.has(name)) {
      // The method is not in the mapping's revisions. Its RPC is still of use if such methods may travel.
      const isServed = rule.rpc && travels(plan.otherMethods) && keys.every((key) => key === 'metadata');
      const other = FATES.some((fate) => rule[fate]) ? ". `'*'` gives the fate of such methods" : '';
      if (!isServed)
        reporter.unused(
          path,
          `the revisions under \`mcp\` do not have this method: add one that does, or remove the rule${other}`,
        );
    } else if (Object.keys(rule).length === 0) {
      const fate = planned.get(name)?.fate;
      if (fate === 'refuse' || fate === 'drop')
        reporter.noEffect(
          path,
          'the wire has no place for this method: give it a field or an `rpc`, or remove the entry',
        );
      else if (!isAllowList)
        reporter.noEffect(
          path,
          "an empty entry only exempts a method from a `'*'` that would keep it from travelling embedded: remove it, and list the methods to hold back, each with `refuse`",
        );
    } else if (name === '*' ? (rule.refuse ?? rule.drop) : planned.has(name) && !travels(planned.get(name))) {
      for (const key of keys)
        reporter.noEffect(
          [...path, key],
          `it is for a method that travels, and \`${name}\` does not: remove it`,
        );
    } else if (rule.metadata && !rule.rpc && callsOf(plan))
      reporter.noEffect(
        [...path, 'metadata'],
        'metadata belongs to an RPC: name that with `rpc`, or move this to the top level',
      );
    else if (rule.join && rule.rpc && name !== '*' && planned.get(name)?.kind === 'notification')
      reporter.noEffect([...path, 'join'], 'a notification has no result to join: remove it');
  }
}

function checkMetadataKeys({ mapping, catalogue, reporter }: PlanInput, plan: Decisions): void {
  const calls = callsOf(plan);
  if (!calls) return;
  const methods = calls.rpcs.flatMap((rpc) => rpc.methods);
  const shapes = (methods.includes('*') ? [...catalogue.methods.keys()] : methods)
    .flatMap((name) => anyMethod(catalogue, name) ?? [])
    .flatMap(({ params }) => armsOf(params).filter((arm) => arm.kind === 'shape'));
  for (const [key, value] of Object.entries(mapping.metadata ?? {})) {
    const members = typeof value === 'string' || Array.isArray(value) ? listOf(value) : [];
    for (const member of members.filter((each) => !shapes.some((shape) => followPath(shape, each, false))))
      reporter.unused(
        ['metadata', key],
        `no method with an RPC has \`${member}\` in its params. For a fixed text, write \`{ const: TEXT }\``,
      );
    // A method's member does not replace a value that every call has.
    for (const [name, rule] of members.length === 1 ? [] : Object.entries(mapping.methods ?? {}))
      if (typeof own(rule.metadata, key) === 'string')
        reporter.noEffect(
          ['methods', name, 'metadata', key],
          'the top level gives this key a value for every call: keep one of the two',
        );
  }
}

function checkLifecycle({ mapping, reporter }: PlanInput, plan: Decisions): void {
  const local = plan.lifecycle?.local ?? [];
  const greets =
    local.includes('initialize') || (local.includes('server/discover') && plan.revisions.some(isModern));
  const opensServer = local.includes('initialize') || callsOf(plan) !== undefined;
  for (const key of Object.keys(mapping.lifecycle ?? {}))
    if (!(key === 'clientInfo' ? opensServer : greets))
      reporter.noEffect(
        ['lifecycle', key],
        `the wire carries the handshake, so the ${key === 'clientInfo' ? 'client' : 'server'} itself says this: set it there, and remove it here`,
      );
}

function checkEnvelope({ mapping, protos, reporter }: PlanInput, { binding, encoding }: Decisions): void {
  const { envelope } = mapping;
  if (!envelope || encoding.kind !== 'protobuf' || !binding.kind.startsWith('grpc')) return;
  const agrees = (['client', 'server'] as const).every((side) => {
    const meant = protos!.names.messages.find(typeof envelope === 'string' ? envelope : envelope[side]);
    return (
      encoding.envelopes && meant.map(fullName).includes(encoding.nodes[encoding.envelopes[side]]!.message)
    );
  });
  if (!agrees) reporter.noEffect(['envelope'], 'a gRPC binding takes its messages from the RPC: remove it');
}

export function checkUnusedSettings(input: PlanInput, plan: Decisions): void {
  const { mapping, report, reporter } = input;
  if (mapping.errors && !callsOf(plan))
    reporter.noEffect(
      ['errors'],
      'only with the binding `grpc-calls` does an error travel as a status: remove it',
    );
  checkEnvelope(input, plan);
  // After an error, a method may seem not to travel only because of that.
  if (report.errorCount > 0) return;
  checkMethodEntries(input, plan);
  checkMetadataKeys(input, plan);
  checkLifecycle(input, plan);
}
