import { printJson } from '../../../runtime/codec/json/text.js';
import { difference } from '../../../runtime/json-value.js';
import { annotateCbor } from '../page/playground/annotate-cbor.js';
import { annotateProtobuf } from '../page/playground/annotate-protobuf.js';
import { toHex } from '../page/playground/annotation.js';
import { rulesFor } from '../../ir/exchange.js';
import type { Case, Node, RecordNode } from '../../ir/nodes.js';
import type { MethodPlan, Plan } from '../../ir/plan.js';
import { STATUS_NAMES } from '../../ir/statuses.js';
import { frameType, frameTypes, type Example } from './examples.js';
import { exchangeNotes } from './exchange.js';
import { code, link, sentences, series, table, text } from './markdown.js';
import { describeRecord, FIELD_COLUMNS } from './messages.js';
import { guardPhrase, wirePhrase } from './phrases.js';

export function exampleBlock(plan: Plan, examples: Example[]): string {
  const { encoding } = plan;
  const types = frameTypes(plan);
  const blocks = examples.map(({ label, sample, frame, arrives }) => {
    const { parts, status, metadata } = frame;
    // The smallest list has one item, and so one part.
    const bytes = parts?.[0] ?? frame.bytes;
    const rows =
      encoding.kind === 'cbor'
        ? annotateCbor(bytes)
        : encoding.kind === 'protobuf'
          ? annotateProtobuf(bytes, encoding.schema, frameType(types, sample.from, frame))
          : undefined;
    const lines = {
      [label]: printJson(sample.message),
      metadata: metadata && JSON.stringify(metadata),
      status: status && `${STATUS_NAMES[status.code]} ${JSON.stringify(status.details)}`,
      wire: !status && rows && (rows.map((row) => row.text).join(' ') || '(empty)'),
      bytes: !status && (toHex(bytes) || '(none)'),
      'arrives as': difference(sample.message, arrives) && printJson(arrives),
    };
    return Object.entries(lines)
      .flatMap(([name, value]) => (value ? [`${name.padEnd(13)}${value}`] : []))
      .join('\n');
  });
  return blocks.length > 0 ? `\`\`\`text\n${blocks.join('\n\n')}\n\`\`\`` : '';
}

/** One case of an envelope: how it is recognised, and its fields. */
function describeCase(node: RecordNode, entry: Case | undefined, messages = [node.message]): string[] {
  const { rows, notes } = describeRecord(node, true);
  const title = /(request|result|notification)$/.exec(node.type)?.[0] ?? node.type;
  const where = series(messages.map(code), 'or');
  const marks = entry ? `${where} in which ${wirePhrase(entry.wire)}.` : `${where}.`;
  const opening = sentences(
    `**${text(title.replace(/^./, (first) => first.toUpperCase()))}:** ${marks}`,
    node.scope.members.some(({ orImplied }) => orImplied) &&
      'A message with no case set is read as this one.',
    isGeneric(node) && entry && `In JSON, ${guardPhrase(entry.guard)}.`,
    notes,
  );
  return [opening, table(FIELD_COLUMNS, rows)];
}

/** Cases that read the same in several envelopes are described once. */
export function describeCases(plan: Plan, names: string[], cases: Map<string, Case | undefined>): string[] {
  if (plan.encoding.kind !== 'protobuf') return [];
  const { nodes } = plan.encoding;
  const alike = new Map<string, { name: string; messages: string[] }>();
  for (const name of names) {
    const key = describeCase(nodes[name] as RecordNode, cases.get(name), ['']).join();
    alike.set(key, { name, messages: [...(alike.get(key)?.messages ?? []), nodes[name]!.message] });
  }
  return [...alike.values()].flatMap(({ name, messages }) =>
    describeCase(nodes[name] as RecordNode, cases.get(name), messages),
  );
}

export function fateWords({ fate, resultFate }: Pick<MethodPlan, 'fate' | 'resultFate'>): string {
  const word = fate === 'drop' ? '**dropped**' : fate === 'refuse' ? '**refused**' : fate;
  return resultFate && resultFate !== fate ? `${word}, result ${resultFate}` : word;
}

export function describeMethod(
  plan: Plan,
  method: MethodPlan,
  nodes: string[],
  cases: Map<string, Case | undefined>,
  examples: Example[],
): string[] {
  const { kind, from, fate, reason, rpc, unsupportedFrom = [], comment, extension } = method;
  const senders = from.filter((side) => !unsupportedFrom.includes(side));
  const opening = sentences(
    `${extension ? 'An extension' : 'A'} ${kind} from the ${series(senders.length > 0 ? senders : from, 'or the')}: ${fateWords(method)}.`,
    method.embeddedFrom && `From the ${series(method.embeddedFrom)}, it is embedded.`,
    reason && `Why: ${text(reason).replace(/\.$/, '')}.`,
    rpc && `The RPC is ${code(rpc)}.`,
    fate === 'typed' && nodes.length < method.nodes.length && `See ${link('The envelope')}.`,
    text(comment),
  );
  const exchange = plan.exchange && rulesFor(plan.exchange, method.name);
  return [
    opening,
    exchange ? exchangeNotes(exchange) : '',
    ...describeCases(plan, nodes, cases),
    exampleBlock(plan, examples),
  ];
}

export function isGeneric(node: Node): boolean {
  return node.kind === 'record' && !node.guard?.equals && !node.guard?.answers;
}
