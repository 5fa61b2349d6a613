import { carriesNotification, NO_STREAM } from '../../runtime/codec/protobuf/calls.js';
import { LOG, PROGRESS } from '../../runtime/mcp/message.js';
import { NULL_IS_ABSENT, UNATTRIBUTED } from '../ir/exchange.js';
import { REASONS } from '../ir/complete.js';
import { OVERRULED, REPLACED, STATUS_LOSS, UNKNOWN_FIELD, UNREADABLE } from '../ir/constants.js';
import { STATELESS } from './methods.js';
import { membersOf, type ExcludedArm, type MemberPlan, type Node, type Scope } from '../ir/nodes.js';
import { travels, type DeclaredLoss, type DraftPlan } from '../ir/plan.js';
import type { Rule } from '../ir/rules.js';
import { UNKNOWN } from './protobuf/rules.js';

const json = JSON.stringify;

function ruled(subject: string, { fate, reason }: Rule, which = ''): DeclaredLoss {
  const effect = fate === 'drop' ? 'dropped' : 'refused';
  return { subject, effect, detail: which ? `${which}: ${effect}` : effect, reason };
}

function armLosses(excluded: ExcludedArm[]): DeclaredLoss[] {
  return excluded.map((arm) => ruled(arm.arm, arm));
}

function memberLosses(subject: string, member: MemberPlan): DeclaredLoss[] {
  const { carriers, rule, supply, zero, absentAs, narrow, required, selects, scope } = member;
  const changed = (detail: string, reason: string): DeclaredLoss => ({
    subject,
    effect: 'changed',
    detail,
    reason,
  });
  const zeroValue = selects ? {} : carriers[0]?.zero;
  const losses = armLosses(member.excluded);
  if (rule)
    losses.push(
      ruled(subject, rule, carriers.length === 0 ? '' : (narrow ?? 'a value that does not fit its field')),
    );
  if (supply) {
    const detail = `${carriers.length > 0 ? 'if absent, arrives' : 'always arrives'} as ${json(supply.value)}`;
    losses.push(
      changed(detail + (supply.revisions ? ` in ${supply.revisions.join(', ')}` : ''), REASONS.supply),
    );
  }
  if (zero === 'absent') losses.push(changed(`${json(zeroValue)} arrives as absent`, REASONS.zero));
  if (absentAs !== undefined || (zero === 'value' && !required)) {
    losses.push(changed(`absent arrives as ${json(absentAs ?? zeroValue)}`, REASONS.zero));
  }
  if (member.rounded) losses.push(changed(`arrives as the nearest ${member.rounded}`, REASONS.rounded));
  if (member.unknownValue === REASONS.unknownValue)
    losses.push(
      ruled(subject, { fate: 'drop', reason: REASONS.unknownValue }, 'an enum value that the schema lacks'),
    );
  if (scope?.emptyIsLost) losses.push(changed('with nothing on the wire, arrives as absent', REASONS.empty));
  return [...losses, ...(scope ? unknownLoss(subject, scope) : [])];
}

function unknownLoss(owner: string, { unknown }: Scope): DeclaredLoss[] {
  return unknown ? [ruled(`${owner}.${UNKNOWN}`, unknown)] : [];
}

function nodeLosses(node: Node): DeclaredLoss[] {
  if (node.kind === 'cases') return armLosses(node.excluded);
  const wireOnly = node.wireOnly.map((each) =>
    ruled(`${node.message}.${each.field.name}`, each, 'a field that MCP lacks'),
  );
  if (node.kind === 'either') return [...armLosses(node.excluded), ...wireOnly];
  const members = membersOf(node.scope).flatMap(({ member, path }) =>
    memberLosses([node.type, ...path].join('.'), member),
  );
  return [...members, ...unknownLoss(node.type, node.scope), ...wireOnly];
}

function wholeWireLosses({ ids, encoding, binding, lifecycle }: Omit<DraftPlan, 'losses'>): DeclaredLoss[] {
  const losses: DeclaredLoss[] = [];
  const add = (subject: string, effect: DeclaredLoss['effect'], detail: string, reason: string): void =>
    void losses.push({ subject, effect, detail, reason });
  if (ids !== 'carried')
    add(
      'id',
      'changed',
      'the receiver sees another id; the answer comes back with the original',
      `ids are ${ids}`,
    );
  if (encoding.kind === 'protobuf' && encoding.unknownFields === 'drop') {
    add('unknown protobuf fields', 'dropped', 'dropped', UNKNOWN_FIELD);
  }
  if (binding.kind === 'grpc-calls' && binding.rpcs.some((rpc) => rpc.response && !rpc.carriesErrors)) {
    const detail = binding.errors.trailer
      ? 'one too large for the trailer loses its data'
      : binding.errors.codeTrailer
        ? 'loses its data'
        : 'loses its data, and its code goes by the table';
    add('error', 'changed', detail, STATUS_LOSS);
  }
  const hidden = [...new Set(Object.values(lifecycle?.hide ?? {}).flat())];
  if (hidden.length > 0)
    add(
      'capabilities',
      'dropped',
      `hidden where they would not work: ${hidden.join(', ')}`,
      'the wire does not carry their methods',
    );
  return losses;
}

function callLosses({ binding, methods }: Omit<DraftPlan, 'losses'>): DeclaredLoss[] {
  if (binding.kind !== 'grpc-calls') return [];
  const dropped = (subject: string, which: string, reason: string): DeclaredLoss =>
    ruled(subject, { fate: 'drop', reason }, which);
  const asides = [PROGRESS, LOG].flatMap((name) => {
    const silent = binding.rpcs.filter((rpc) => rpc.response && !carriesNotification(rpc, name));
    const isDropped =
      silent.length > 0 &&
      !binding.notifications &&
      methods.find((each) => each.name === name)?.fate !== 'drop';
    return isDropped
      ? [dropped(name, `during a call of ${silent.map((rpc) => rpc.name).join(', ')}`, NO_STREAM)]
      : [];
  });
  const parts = binding.rpcs.flatMap(({ methods: [method], join, sideFields }) => [
    ...(join
      ? [
          dropped(
            `${method} result`,
            join === 'last' ? 'every part but the last' : 'a member that two parts set',
            REPLACED,
          ),
        ]
      : []),
    ...(sideFields ?? [])
      .filter(({ carries }) => carries !== 'error')
      .map(({ carries }) => dropped(carries, 'one that is malformed, beside an answer', UNREADABLE)),
    ...(sideFields?.some(({ carries }) => carries === 'error')
      ? [dropped(`${method} result`, 'beside an error', OVERRULED)]
      : []),
  ]);
  return [...asides, ...parts];
}

function exchangeLosses({ exchange, methods }: Omit<DraftPlan, 'losses'>): DeclaredLoss[] {
  const losses = Object.entries(exchange?.methods ?? {}).flatMap(
    ([method, { nullIsAbsent = [], unanswered, structuredAsText }]): DeclaredLoss[] => [
      ...(structuredAsText
        ? [
            {
              subject: 'CallToolResult.content',
              effect: 'changed' as const,
              detail: 'if empty, arrives with the structured content as text',
              reason: 'the wire drops `structuredContent`',
            },
          ]
        : []),
      ...nullIsAbsent.map((name) =>
        ruled(`${method} params.${name}`, { fate: 'drop', reason: NULL_IS_ABSENT }, 'null'),
      ),
      ...(unanswered
        ? [
            ruled(
              `${method} result`,
              { fate: 'drop', reason: 'the wire never answers it, so its sender is told that it succeeded' },
              'an error too',
            ),
          ]
        : []),
    ],
  );
  if (!exchange?.progressTokens || !travels(methods.find(({ name }) => name === PROGRESS))) return losses;
  const detail = 'the receiver sees another token; progress comes back with the original';
  return [
    ...losses,
    { subject: 'progressToken', effect: 'changed', detail, reason: `tokens are ${exchange.progressTokens}` },
    ruled(PROGRESS, { fate: 'drop', reason: UNATTRIBUTED }, 'without its request'),
  ];
}

/** Everything that the plan loses, changes or turns away, each once. `untyped` has the rules for types with no node. */
export function listLosses(plan: Omit<DraftPlan, 'losses'>, untyped: Map<string, Rule>): DeclaredLoss[] {
  const methods = [
    ...plan.methods,
    { ...plan.otherMethods, name: 'other methods', unsupportedFrom: undefined },
  ];
  const all = [
    ...methods.flatMap(({ name, fate, reason, unsupportedFrom }) => {
      if (fate === 'drop' || fate === 'refuse') return [ruled(name, { fate, reason: reason! })];
      const why =
        plan.binding.kind === 'grpc-calls' && name.startsWith('tasks/')
          ? STATELESS
          : 'the wire has no place for it in this direction';
      return (unsupportedFrom ?? []).map((side) =>
        ruled(name, { fate: 'refuse', reason: why }, `from the ${side}`),
      );
    }),
    ...wholeWireLosses(plan),
    ...callLosses(plan),
    ...exchangeLosses(plan),
    ...(plan.encoding.kind === 'protobuf' ? Object.values(plan.encoding.nodes).flatMap(nodeLosses) : []),
    ...[...untyped].map(([subject, rule]) => ruled(subject, rule)),
  ];
  return [...new Map(all.map((loss) => [json(loss), loss])).values()];
}
