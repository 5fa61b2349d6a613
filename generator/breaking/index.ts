// Compares two plans, and lists the changes that would hurt the users of the first.

import { NO_STREAM } from '../../runtime/codec/protobuf/calls.js';
import { NO_MEMBER_HERE, UNKNOWN_ENUM_VALUE } from '../../spec/wire/constants.js';
import { rulesFor } from '../../spec/wire/exchange.js';
import { travels, type BindingPlan, type Plan } from '../ir/plan.js';
import { rootsOf } from '../ir/reach.js';
import { NodeComparison, type ReportBreak } from './nodes.js';

export interface Break {
  /** `wire`: old and new ends would not understand each other. `coverage`: something no longer travels as it did. */
  kind: 'wire' | 'coverage';
  subject: string;
  problem: string;
}

/** What both ends of a binding must agree on. */
function termsOf(binding: BindingPlan): Record<string, unknown> {
  if (binding.kind === 'grpc') return { RPC: binding.path, metadata: binding.metadata };
  if (binding.kind === 'websocket') return { subprotocol: binding.subprotocol };
  if (binding.kind === 'socket') return { framing: binding.framing };
  if (binding.kind === 'custom') return {};
  const rpcs = binding.rpcs.flatMap(
    ({ methods, path, streaming, metadata, otherMetadata = {}, join, each }) =>
      methods.flatMap((method) => [
        [`RPC for ${method}`, `${path}${streaming ? ', streaming' : ''}`],
        ...Object.entries(metadata).map(([key, member]) => [
          `metadata ${key} for ${method}`,
          member.join('.'),
        ]),
        ...Object.entries(otherMetadata).map(([key, source]) => [`metadata ${key} for ${method}`, source]),
        [`parts of the result of ${method}`, join],
        // Null, and not undefined, so that an `each` that is new counts as a change too.
        [`list of which each response of ${method} holds one item`, each ?? null],
      ]),
  );
  return {
    ...Object.fromEntries(rpcs),
    'stream of notifications': binding.notifications?.path,
    'error tables': binding.errors,
  };
}

function compareWire(before: Plan, after: Plan, report: ReportBreak): void {
  const differs = (subject: string, old: unknown, now: unknown): boolean => {
    const [was, is] = [old, now].map((value) => JSON.stringify(value ?? undefined) ?? 'none');
    if (was !== is) report(subject, `it was ${was}, and is now ${is}`);
    return was !== is;
  };
  differs('ids', before.ids, after.ids);
  const tokensOf = ({ exchange }: Plan): string => exchange?.progressTokens ?? 'carried';
  differs('progress tokens', tokensOf(before), tokensOf(after));
  for (const { name } of before.methods.filter((method) => travels(method))) {
    const [old, now] = [before, after].map(({ exchange }) => exchange && rulesFor(exchange, name));
    differs(`${name} going unanswered`, old?.unanswered ?? false, now?.unanswered ?? false);
    for (const key of ['fromRequest', 'alias', 'nullIsAbsent'] as const)
      if (old?.[key]) differs(`${key} for ${name}`, old[key], now?.[key]);
  }
  if (
    differs('binding', before.binding.kind, after.binding.kind) ||
    differs('encoding', before.encoding.kind, after.encoding.kind)
  )
    return;
  const [oldTerms, newTerms] = [termsOf(before.binding), termsOf(after.binding)];
  for (const [term, value] of Object.entries(oldTerms))
    if (value !== undefined) differs(term, value, newTerms[term]);
  for (const term of 'RPC for *' in oldTerms ? Object.keys(newTerms) : [])
    if (term.startsWith('RPC for ') && !(term in oldTerms))
      report(term, 'it is new, and the RPC for all others, which old clients use, now refuses the method');
  if (before.encoding.kind !== 'protobuf' || after.encoding.kind !== 'protobuf') return;
  if (before.encoding.unknownFields === 'drop')
    differs('unknownFields', 'drop', after.encoding.unknownFields);
  if (before.encoding.deployerFields)
    differs('deployerFields', before.encoding.deployerFields, after.encoding.deployerFields);
  const comparison = new NodeComparison(before.encoding, after.encoding, report);
  const newRoots = rootsOf(after);
  for (const [where, name] of rootsOf(before))
    if (name && newRoots.get(where)) comparison.compare(name, newRoots.get(where)!);
}

/** These losses happen only where the frame or the send would otherwise fail, so a new one breaks nobody. */
const OF_FAILURES: string[] = [NO_MEMBER_HERE, UNKNOWN_ENUM_VALUE, NO_STREAM];

const HIDDEN_FROM = {
  client: 'initialize',
  server: 'the result of initialize',
  modernServer: 'the result of server/discover',
};

function compareCoverage(before: Plan, after: Plan, report: ReportBreak): void {
  for (const revision of before.revisions.filter((each) => !after.revisions.includes(each)))
    report(revision, 'this revision is no longer covered');
  const methods = new Map(after.methods.map((method) => [method.name, method]));
  for (const { name, fate } of before.methods.filter((method) => travels(method))) {
    const now = methods.get(name) ?? after.otherMethods;
    if (!travels(now)) report(name, `it was ${fate}, and no longer travels`);
  }
  if (before.embeds && !after.embeds)
    report('the embedded route', 'it is gone, so what has no field is refused');
  const oldLosses = new Set(before.losses.map(({ subject, detail }) => `${subject} ${detail}`));
  for (const { subject, detail, reason } of after.losses) {
    const isToldElsewhere =
      subject === 'capabilities' || (methods.has(subject) && !detail.startsWith('from'));
    if (!oldLosses.has(`${subject} ${detail}`) && !isToldElsewhere && !OF_FAILURES.includes(reason))
      report(subject, `a new loss: ${detail} (${reason})`);
  }
  for (const [list, where] of Object.entries(HIDDEN_FROM) as [keyof typeof HIDDEN_FROM, string][]) {
    const hidden = after.lifecycle?.hide[list].filter((name) => !before.lifecycle?.hide[list].includes(name));
    if (hidden?.length) report('capabilities', `a new loss: ${hidden.join(', ')} hidden from ${where}`);
  }
}

/** The changes from one plan to the next that would hurt someone who relies on the first. */
export function breakingChanges(before: Plan, after: Plan): Break[] {
  const found = new Map<string, Break>();
  const reporter =
    (kind: Break['kind']): ReportBreak =>
    (subject, problem) =>
      void found.set(subject + problem, { kind, subject, problem });
  compareWire(before, after, reporter('wire'));
  compareCoverage(before, after, reporter('coverage'));
  return [...found.values()];
}
