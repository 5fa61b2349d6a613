// Plans the rules that span several messages, such as gathering pages. runtime/transport/exchange applies them.

import { builtInDefinitions } from '../../runtime/mcp/catalogue/load.js';
import { armsOf, type Method, type Type } from '../../runtime/mcp/catalogue/types.js';
import { carriesNotification } from '../../runtime/codec/protobuf/calls.js';
import { setMember } from '../../runtime/json-value.js';
import { PROGRESS } from '../../runtime/mcp/message.js';
import type { ExchangeRules, MethodExchange } from '../../spec/wire/exchange.js';
import type { Mapping, MethodRule } from '../../spec/mapping.js';
import type { Definitions, Schema } from '../ir/definitions.js';
import { memberFate, type MemberFate } from '../ir/member-fate.js';
import { mergedShape } from './protobuf/match/arms.js';
import { callsOf, methodOf, travels, type Decisions, type MethodPlan } from '../ir/plan.js';
import { own } from '../read/collections.js';
import type { PlanInput } from './input.js';

const MAX_PAGES = 100;

/** The type of an id or token that an end of the wire numbers itself. */
export const OWN_NUMBER: Schema = { type: 'integer', minimum: 1, maximum: 2 ** 31 - 1 };

/** With `progressTokens: implied`, the receiver of these requests is given a token, so that it reports progress. */
const LONG_RUNNING = ['tools/call', 'resources/read', 'prompts/get'];

/**
 * Overrides MCP's types for progress tokens. An implied token is marked as being in no revision, so that the mapping
 * needs no field or rule for it.
 */
export function tokenDefinitions({ progressTokens }: Mapping): Definitions['$defs'] {
  if (progressTokens === 'numbered') return { ProgressToken: OWN_NUMBER };
  if (progressTokens !== 'implied') return {};
  const { $defs } = builtInDefinitions();
  const withoutToken = ({ properties, ...schema }: Schema): Schema => ({
    ...schema,
    properties: { ...properties, progressToken: { ...properties!.progressToken, until: '0' } },
  });
  return {
    RequestMeta: withoutToken($defs.RequestMeta!),
    ProgressParams: withoutToken($defs.ProgressParams!),
  };
}

/** The type that MCP gives the member at the path, or undefined if there is no such member. */
function typeAt(type: Type, [step, ...deeper]: string[]): Type | undefined {
  if (step === undefined) return type;
  const inner = step === '*' ? armsOf(type).find((arm) => arm.kind === 'array') : undefined;
  const next =
    inner && 'items' in inner
      ? inner.items
      : mergedShape(type)?.members.find(({ name }) => name === step)?.type;
  return next && typeAt(next, deeper);
}

/** The name of the list that a paged result holds, such as `tools`. Undefined if the result has no `nextCursor`. */
export function pagedList({ result }: Method): string | undefined {
  const members = (result && mergedShape(result)?.members) ?? [];
  if (!members.some(({ name }) => name === 'nextCursor')) return undefined;
  return members.find(({ type, required }) => required && type.kind === 'array')?.name;
}

/** Whether the server has a way to send progress while it serves `method`. */
function reportsProgress(plan: Decisions, method: MethodPlan): boolean {
  if (!LONG_RUNNING.includes(method.name) || !travels(methodOf(plan, PROGRESS), 'server')) return false;
  const calls = callsOf(plan);
  const rpc = calls?.rpcs.find(({ name }) => name === method.rpc);
  return !calls || calls.notifications !== undefined || carriesNotification(rpc, PROGRESS);
}

function planMethodExchange(input: PlanInput, plan: Decisions, method: Method): MethodExchange {
  const { mapping, places, report } = input;
  const { encoding, embeds } = plan;
  const planned = methodOf(plan, method.name)!;
  const rule = own(mapping.methods, method.name) ?? {};
  const { alias, nullIsAbsent, unanswered, maxPages } = rule;
  const fateOf = (...path: string[]): MemberFate => {
    const fate = encoding.kind === 'protobuf' ? memberFate(encoding.nodes, planned.nodes, path) : 'carried';
    return fate === 'none' && (embeds || planned.fate === 'embedded') ? 'carried' : fate;
  };
  /** Reports a path in the rule that leads to no member. True if the path is sound. */
  const check = (key: keyof MethodRule, part: 'params' | 'result', path: string): boolean => {
    const type = method[part] ?? { kind: 'null' };
    if (typeAt(type, path.split('.')) && !path.endsWith('*')) return true;
    const choices = mergedShape(type)?.members.map(({ name }) => name) ?? [];
    const details = { type: `the ${part} of ${method.name}`, name: path, choices };
    report.add('unknown-member', places.key(rule, key), details);
    return false;
  };
  for (const name of Object.keys(alias ?? {})) check('alias', 'params', name);
  for (const name of nullIsAbsent ?? []) check('nullIsAbsent', 'params', name);
  const fromRequest = Object.entries(rule.fromRequest ?? {})
    .filter(
      ([path, source]) => check('fromRequest', 'result', path) && check('fromRequest', 'params', source),
    )
    .map(([path, source]) => ({ path: path.split('.'), source: source.split('.') }))
    .map((member) => ({ ...member, hasField: fateOf('result', ...member.path) === 'carried' }));

  const list = pagedList(method);
  const lacksCursor =
    list !== undefined &&
    (fateOf('params', 'cursor') !== 'carried' || fateOf('result', 'nextCursor') !== 'carried');
  if (!lacksCursor && maxPages !== undefined) {
    const help = 'pages are gathered only for a list whose cursor the wire lacks: remove it';
    report.add('no-effect', places.key(rule, 'maxPages'), { what: '`maxPages`', help });
  }
  const dropsStructured = method.name === 'tools/call' && fateOf('result', 'structuredContent') === 'drop';
  return {
    fromRequest: fromRequest.length > 0 ? fromRequest : undefined,
    alias,
    nullIsAbsent,
    unanswered: unanswered || undefined,
    gather: lacksCursor ? { list, maxPages: maxPages ?? MAX_PAGES } : undefined,
    structuredAsText: dropsStructured || undefined,
    getsToken: (mapping.progressTokens === 'implied' && reportsProgress(plan, planned)) || undefined,
  };
}

/** Undefined if the wire needs no such rule. */
export function planExchange(input: PlanInput, plan: Decisions): ExchangeRules | undefined {
  const methods: ExchangeRules['methods'] = {};
  for (const { name } of plan.methods.filter((method) => travels(method))) {
    const rules = planMethodExchange(input, plan, input.catalogue.methods.get(name)!);
    if (Object.values(rules).some((value) => value !== undefined)) setMember(methods, name, rules);
  }
  const progressTokens =
    input.mapping.progressTokens === 'carried' ? undefined : input.mapping.progressTokens;
  return progressTokens || Object.keys(methods).length > 0 ? { progressTokens, methods } : undefined;
}
