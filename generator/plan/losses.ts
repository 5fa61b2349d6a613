// Lists everything that a plan drops, refuses or changes, for the document and for `breaking`.

import { carriesNotification, NO_STREAM } from '../../runtime/codec/protobuf/calls.js';
import { LOG, PROGRESS } from '../../runtime/mcp/message.js';
import { NULL_IS_ABSENT, UNATTRIBUTED } from '../../spec/wire/exchange.js';
import {
  OVERRULED,
  REASONS,
  REPLACED,
  STATUS_LOSS,
  UNKNOWN_ENUM_VALUE,
  UNKNOWN_FIELD,
  UNREADABLE,
} from '../../spec/wire/constants.js';
import { STATELESS } from './methods.js';
import { membersOf, type ExcludedArm, type MemberPlan, type Node } from '../ir/nodes.js';
import { callsOf, methodOf, travels, type Decisions, type DeclaredLoss } from '../ir/plan.js';
import type { Rule } from '../ir/rules.js';
import { UNKNOWN } from './protobuf/rules.js';

const json = JSON.stringify;

const NEVER_ANSWERED = 'the wire never answers it, so its sender is told that it succeeded';

function ruled(subject: string, { fate, reason }: Rule, which = ''): DeclaredLoss {
  const effect = fate === 'drop' ? 'dropped' : 'refused';
  return { subject, effect, detail: which ? `${which}: ${effect}` : effect, reason };
}

function dropped(subject: string, reason: string, which?: string): DeclaredLoss {
  return ruled(subject, { fate: 'drop', reason }, which);
}

function changed(subject: string, reason: string, detail: string): DeclaredLoss {
  return { subject, effect: 'changed', detail, reason };
}

function armLosses(excluded: ExcludedArm[]): DeclaredLoss[] {
  return excluded.map((arm) => ruled(arm.arm, arm));
}

function* memberLosses(subject: string, member: MemberPlan): Iterable<DeclaredLoss> {
  const { carriers, rule, supply, zero, absentAs, narrow, required, selects, scope } = member;
  const zeroValue = selects ? {} : carriers[0]?.zero;
  yield* armLosses(member.excluded);
  if (rule)
    yield ruled(
      subject,
      rule,
      carriers.length === 0 ? '' : (narrow ?? 'a value that does not fit its field'),
    );
  if (supply) {
    const detail = `${carriers.length > 0 ? 'if absent, arrives' : 'always arrives'} as ${json(supply.value)}`;
    yield changed(
      subject,
      REASONS.supply,
      detail + (supply.revisions ? ` in ${supply.revisions.join(', ')}` : ''),
    );
  }
  if (zero === 'absent') yield changed(subject, REASONS.zero, `${json(zeroValue)} arrives as absent`);
  if (absentAs !== undefined || (zero === 'value' && !required))
    yield changed(subject, REASONS.zero, `absent arrives as ${json(absentAs ?? zeroValue)}`);
  if (member.rounded) yield changed(subject, REASONS.rounded, `arrives as the nearest ${member.rounded}`);
  if (member.unknownValue === UNKNOWN_ENUM_VALUE)
    yield dropped(subject, UNKNOWN_ENUM_VALUE, 'an enum value that the schema lacks');
  if (scope?.emptyIsLost)
    yield changed(subject, REASONS.empty, 'with nothing on the wire, arrives as absent');
  if (scope?.unknown) yield ruled(`${subject}.${UNKNOWN}`, scope.unknown);
}

function* nodeLosses(node: Node): Iterable<DeclaredLoss> {
  if (node.kind === 'record') {
    for (const { member, path } of membersOf(node.scope))
      yield* memberLosses([node.type, ...path].join('.'), member);
    if (node.scope.unknown) yield ruled(`${node.type}.${UNKNOWN}`, node.scope.unknown);
  } else yield* armLosses(node.excluded);
  for (const each of node.kind === 'cases' ? [] : node.wireOnly)
    yield ruled(`${node.message}.${each.field.name}`, each, 'a field that MCP lacks');
}

function* methodLosses(plan: Decisions): Iterable<DeclaredLoss> {
  const others = { ...plan.otherMethods, name: 'other methods', unsupportedFrom: [] };
  for (const { name, fate, reason, unsupportedFrom = [] } of [...plan.methods, others]) {
    const why =
      callsOf(plan) && name.startsWith('tasks/')
        ? STATELESS
        : 'the wire has no place for it in this direction';
    if (fate === 'drop' || fate === 'refuse') yield ruled(name, { fate, reason: reason! });
    else
      yield* unsupportedFrom.map((side) => ruled(name, { fate: 'refuse', reason: why }, `from the ${side}`));
  }
}

function* wholeWireLosses(plan: Decisions): Iterable<DeclaredLoss> {
  const { ids, encoding, lifecycle } = plan;
  if (ids !== 'carried')
    yield changed(
      'id',
      `ids are ${ids}`,
      'the receiver sees another id; the answer comes back with the original',
    );
  if (encoding.kind === 'protobuf' && encoding.unknownFields === 'drop')
    yield dropped('unknown protobuf fields', UNKNOWN_FIELD);
  const calls = callsOf(plan);
  if (calls?.rpcs.some((rpc) => rpc.response && !rpc.carriesErrors)) {
    const { trailer, codeTrailer } = calls.errors;
    const withoutTrailer = codeTrailer ? 'loses its data' : 'loses its data, and its code goes by the table';
    yield changed(
      'error',
      STATUS_LOSS,
      trailer ? 'one too large for the trailer loses its data' : withoutTrailer,
    );
  }
  const hidden = [...new Set(Object.values(lifecycle?.hide ?? {}).flat())];
  const detail = `hidden where they would not work: ${hidden.join(', ')}`;
  if (hidden.length > 0)
    yield { ...dropped('capabilities', 'the wire does not carry their methods'), detail };
}

function* callLosses(plan: Decisions): Iterable<DeclaredLoss> {
  const { rpcs = [], notifications } = callsOf(plan) ?? {};
  for (const name of notifications ? [] : [PROGRESS, LOG]) {
    const silent = rpcs.filter((rpc) => rpc.response && !carriesNotification(rpc, name));
    if (silent.length > 0 && methodOf(plan, name)?.fate !== 'drop')
      yield dropped(name, NO_STREAM, `during a call of ${silent.map((rpc) => rpc.name).join(', ')}`);
  }
  for (const { methods, join, sideFields = [] } of rpcs) {
    const result = `${methods[0]} result`;
    if (join)
      yield dropped(
        result,
        REPLACED,
        join === 'last' ? 'every part but the last' : 'a member that two parts set',
      );
    for (const { carries } of sideFields)
      yield carries === 'error'
        ? dropped(result, OVERRULED, 'beside an error')
        : dropped(carries, UNREADABLE, 'one that is malformed, beside an answer');
  }
}

function* exchangeLosses(plan: Decisions): Iterable<DeclaredLoss> {
  const { methods = {}, progressTokens } = plan.exchange ?? {};
  for (const [method, { nullIsAbsent = [], unanswered, structuredAsText }] of Object.entries(methods)) {
    if (structuredAsText)
      yield changed(
        'CallToolResult.content',
        'the wire drops `structuredContent`',
        'if empty, arrives with the structured content as text',
      );
    for (const name of nullIsAbsent) yield dropped(`${method} params.${name}`, NULL_IS_ABSENT, 'null');
    if (unanswered) yield dropped(`${method} result`, NEVER_ANSWERED, 'an error too');
  }
  if (!progressTokens || !travels(methodOf(plan, PROGRESS))) return;
  const detail = 'the receiver sees another token; progress comes back with the original';
  yield changed('progressToken', `tokens are ${progressTokens}`, detail);
  yield dropped(PROGRESS, UNATTRIBUTED, 'without its request');
}

/** Each loss once. `untyped` has, by subject, the rules for the MCP types that no node stands for. */
export function listLosses(plan: Decisions, untyped: Map<string, Rule>): DeclaredLoss[] {
  const nodes = plan.encoding.kind === 'protobuf' ? Object.values(plan.encoding.nodes) : [];
  const all = [
    ...methodLosses(plan),
    ...wholeWireLosses(plan),
    ...callLosses(plan),
    ...exchangeLosses(plan),
    ...nodes.flatMap((node) => [...nodeLosses(node)]),
    ...[...untyped].map(([subject, rule]) => ruled(subject, rule)),
  ];
  return [...new Map(all.map((loss) => [json(loss), loss])).values()];
}
