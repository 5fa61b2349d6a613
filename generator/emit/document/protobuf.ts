import { carriersOf, type EitherNode, type RecordNode } from '../../ir/nodes.js';
import type { EncodingPlan, Plan } from '../../ir/plan.js';
import { envelopeNodes, reachableNodes } from '../../ir/reach.js';
import { code, json, paragraphs, series, table, text } from './markdown.js';
import { describeNode } from './messages.js';
import { describeCases, envelopeCases, isGeneric } from './methods.js';
import { conversionName, enumRows, fieldName, headingOf, rulePhrase } from './phrases.js';

export function protobufView(
  plan: Plan,
  encoding: Extract<EncodingPlan, { kind: 'protobuf' }>,
): { rules: object; messages: object[] } {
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
  const spare = [
    ...new Set(
      embedding.flatMap(({ node }) => [
        ...(node.constants ?? []).map(
          ({ field, value }) => `But ${fieldName(field)} is required, and holds ${json(value)}.`,
        ),
        ...node.wireOnly.map(
          ({ field, ...rule }) => `${fieldName(field)} is never written; if set, it is ${rulePhrase(rule)}`,
        ),
      ]),
    ),
  ];
  const sections = reached.filter((name) => !cases.has(name) && !roots.includes(nodes[name]!)).sort();
  const tables = [
    ...new Set(carriers.flatMap(({ item }) => (item.as === 'enum' ? [item.table] : []))),
  ].sort();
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
      embedded: series(
        [
          ...new Set(
            embedding.map(({ carrier }) => `${fieldName(carrier.field)}, as ${conversionName(carrier.item)}`),
          ),
        ],
        'or',
      ),
      spare: spare.join(' '),
      comments: paragraphs([
        ...new Set(
          roots.filter((root) => root.kind === 'cases' && envelopes).map(({ comment }) => text(comment)),
        ),
      ]),
      generic: paragraphs(
        describeCases(
          plan,
          [...cases.keys()].filter((name) => isGeneric(nodes[name]!)),
          cases,
        ),
      ),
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
