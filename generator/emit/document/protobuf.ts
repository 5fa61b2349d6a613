import { envelopeCases, enumsIn } from '../../ir/codec-queries.js';
import { carriersOf, type EitherNode, type RecordNode } from '../../ir/nodes.js';
import type { Plan, ProtobufPlan } from '../../ir/plan.js';
import { envelopeNodes, reachableNodes } from '../../ir/reach.js';
import { code, json, paragraphs, series, table, text } from './markdown.js';
import { describeNode } from './messages.js';
import { describeCases, isGeneric } from './methods.js';
import { conversionName, enumRows, fieldName, headingOf, rulePhrase } from './phrases.js';

function distinct(items: string[]): string[] {
  return [...new Set(items)];
}

export function protobufView(plan: Plan, encoding: ProtobufPlan): { rules: object; messages: object[] } {
  const { nodes, enums, envelopes, files } = encoding;
  const cases = envelopeCases(plan);
  const roots = envelopeNodes(plan).map((name) => nodes[name]!);
  const reached = reachableNodes(plan);
  const carriers = reached.flatMap((name) => carriersOf(nodes[name]!));
  const embedding = [...cases.keys()].flatMap((name) =>
    carriersOf(nodes[name]!)
      .filter(({ embeds }) => embeds)
      .map((carrier) => ({ carrier, node: nodes[name] as EitherNode })),
  );
  const spare = embedding.flatMap(({ node: { constants = [], wireOnly } }) => [
    ...constants.map(({ field, value }) => `But ${fieldName(field)} is required, and holds ${json(value)}.`),
    ...wireOnly.map((each) => `${fieldName(each.field)} is never written; if set, it is ${rulePhrase(each)}`),
  ]);
  const embedded = embedding.map(
    ({ carrier: { field, item } }) => `${fieldName(field)}, as ${conversionName(item)}`,
  );
  const comments = roots.flatMap(({ kind, comment }) => (kind === 'cases' && envelopes ? text(comment) : []));
  const generic = [...cases.keys()].filter((name) => isGeneric(nodes[name]!));
  const sections = reached.filter((name) => !cases.has(name) && !roots.includes(nodes[name]!)).sort();
  const tables = enumsIn(carriers).sort();
  return {
    rules: {
      files: series(files.map((name) => code(`proto/${name}`))),
      skipsUnknown: encoding.unknownFields === 'drop',
      deployerFields: encoding.deployerFields,
      uses: Object.fromEntries(
        carriers
          .flatMap(({ item, collect }) => [conversionName(item), collect ?? ''])
          .map((name) => [name.replace(/[ -]/g, '_'), true]),
      ),
      hasRest: reached.some((name) => (nodes[name] as RecordNode).rest),
      needsMethod: Object.values(encoding.ruleTables ?? {}).some(({ needsMethod }) => needsMethod),
      sides: envelopes && {
        client: code(nodes[envelopes.client]!.message),
        server: code(nodes[envelopes.server]!.message),
      },
      embedded: series(distinct(embedded), 'or'),
      spare: distinct(spare).join(' '),
      comments: paragraphs(distinct(comments)),
      generic: paragraphs(describeCases(plan, generic, cases)),
    },
    messages: [
      ...sections.map((name) => ({ heading: headingOf(name), body: paragraphs(describeNode(nodes[name]!)) })),
      ...tables.map((name) => ({
        heading: headingOf(name, 'enum'),
        body: paragraphs([`${code(enums[name]!.enum)}.`, table(['Value', 'JSON'], enumRows(enums[name]!))]),
      })),
    ],
  };
}
