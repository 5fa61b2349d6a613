import { anyMethod, armsOf, type Catalogue } from '../../../runtime/mcp/catalogue/types.js';
import { isModern } from '../../../runtime/mcp/era.js';
import type { Report } from '../../diagnostics/report.js';
import { listOf, type Model } from '../../read/mapping.js';
import { named } from '../../read/names.js';
import { fullName } from '../../read/protos.js';
import { followPath } from '../protobuf/match/paths.js';
import { travels, type DraftPlan } from '../../ir/plan.js';
import { FATES, own } from '../protobuf/rules.js';
import { IdleRules } from './report.js';

type Decisions = Omit<DraftPlan, 'losses'>;

/** Keys that say how a method travels. */
const TRAVEL_KEYS = ['metadata', 'maxPages', 'unanswered', 'fromRequest', 'alias', 'nullIsAbsent'] as const;

function checkMethods({ mapping }: Model, catalogue: Catalogue, plan: Decisions, idle: IdleRules): void {
  const planned = new Map(plan.methods.map((method) => [method.name, method]));
  const general = mapping.methods?.['*']?.refuse ?? mapping.methods?.['*']?.drop;
  const isAllowList = general !== undefined && plan.methods.some(({ reason }) => reason === general);
  for (const [name, rule] of Object.entries(mapping.methods ?? {})) {
    const path = ['methods', name];
    const keys = TRAVEL_KEYS.filter((key) => rule[key]);
    if (catalogue.dormantMethods.has(name)) {
      // Its RPC serves peers of other revisions, if the codec lets methods through that the pinned ones lack.
      const isServed = rule.rpc && travels(plan.otherMethods) && keys.every((key) => key === 'metadata');
      const other = FATES.some((fate) => rule[fate]) ? ". `'*'` gives the fate of such methods" : '';
      if (!isServed)
        idle.unused(
          path,
          `the revisions under \`mcp\` do not have this method: add one that does, or remove the rule${other}`,
        );
    } else if (Object.keys(rule).length === 0) {
      const fate = planned.get(name)?.fate;
      if (fate === 'refuse' || fate === 'drop')
        idle.noEffect(
          path,
          'the wire has no place for this method: give it a field or an `rpc`, or remove the entry',
        );
      else if (!isAllowList)
        idle.noEffect(
          path,
          "an empty entry only exempts a method from a `'*'` that would keep it from travelling embedded: remove it, and list the methods to hold back, each with `refuse`",
        );
    } else if (name === '*' ? (rule.refuse ?? rule.drop) : planned.has(name) && !travels(planned.get(name))) {
      for (const key of keys)
        idle.noEffect([...path, key], `it is for a method that travels, and \`${name}\` does not: remove it`);
    } else if (rule.metadata && !rule.rpc && plan.binding.kind === 'grpc-calls')
      idle.noEffect(
        [...path, 'metadata'],
        'metadata belongs to an RPC: name that with `rpc`, or move this to the top level',
      );
    else if (rule.join && rule.rpc && name !== '*' && planned.get(name)?.kind === 'notification')
      idle.noEffect([...path, 'join'], 'a notification has no result to join: remove it');
  }
}

function checkMetadata(
  { mapping }: Model,
  catalogue: Catalogue,
  { binding }: Decisions,
  idle: IdleRules,
): void {
  if (binding.kind !== 'grpc-calls') return;
  const methods = binding.rpcs.flatMap((rpc) => rpc.methods);
  const shapes = (methods.includes('*') ? [...catalogue.methods.keys()] : methods)
    .flatMap((name) => anyMethod(catalogue, name) ?? [])
    .flatMap(({ params }) => armsOf(params).filter((arm) => arm.kind === 'shape'));
  for (const [key, value] of Object.entries(mapping.metadata ?? {})) {
    const members = typeof value === 'string' || Array.isArray(value) ? listOf(value) : [];
    for (const member of members.filter((each) => !shapes.some((shape) => followPath(shape, each, false))))
      idle.unused(
        ['metadata', key],
        `no method with an RPC has \`${member}\` in its params. For a fixed text, write \`{ const: TEXT }\``,
      );
    // A method's member does not replace a value that every call has.
    for (const [name, rule] of members.length === 1 ? [] : Object.entries(mapping.methods ?? {}))
      if (typeof own(rule.metadata, key) === 'string')
        idle.noEffect(
          ['methods', name, 'metadata', key],
          'the top level gives this key a value for every call: keep one of the two',
        );
  }
}

function checkLifecycle(
  { mapping }: Model,
  { lifecycle, revisions, binding }: Decisions,
  idle: IdleRules,
): void {
  const local = lifecycle?.local ?? [];
  const greets =
    local.includes('initialize') || (local.includes('server/discover') && revisions.some(isModern));
  const opensServer = local.includes('initialize') || binding.kind === 'grpc-calls';
  for (const key of Object.keys(mapping.lifecycle ?? {}))
    if (!(key === 'clientInfo' ? opensServer : greets))
      idle.noEffect(
        ['lifecycle', key],
        `the wire carries the handshake, so the ${key === 'clientInfo' ? 'client' : 'server'} itself says this: set it there, and remove it here`,
      );
}

function checkEnvelope(
  { mapping: { envelope }, protos }: Model,
  { binding, encoding }: Decisions,
  idle: IdleRules,
): void {
  if (!envelope || encoding.kind !== 'protobuf' || !binding.kind.startsWith('grpc')) return;
  const agrees = (['client', 'server'] as const).every((side) => {
    const meant = named(protos!.messages, typeof envelope === 'string' ? envelope : envelope[side]);
    return (
      encoding.envelopes && meant.map(fullName).includes(encoding.nodes[encoding.envelopes[side]]!.message)
    );
  });
  if (!agrees) idle.noEffect(['envelope'], 'a gRPC binding takes its messages from the RPC: remove it');
}

/** Reports the rules for methods, and the top-level settings, that do nothing on this wire. */
export function checkIdleSettings(model: Model, catalogue: Catalogue, plan: Decisions, report: Report): void {
  const idle = new IdleRules(model, report);
  if (model.mapping.errors && plan.binding.kind !== 'grpc-calls')
    idle.noEffect(
      ['errors'],
      'only with the binding `grpc-calls` does an error travel as a status: remove it',
    );
  checkEnvelope(model, plan, idle);
  // After an error, a method may seem not to travel only because of that.
  if (report.errorCount > 0) return;
  checkMethods(model, catalogue, plan, idle);
  checkMetadata(model, catalogue, plan, idle);
  checkLifecycle(model, plan, idle);
}
