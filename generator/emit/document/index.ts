import { isLegacy, MODERN_REVISION } from '../../../runtime/mcp/era.js';
import { envelopeCases } from '../../ir/codec-queries.js';
import { DRAIN_MS } from '../../ir/constants.js';
import type { BindingPlan, Plan } from '../../ir/plan.js';
import { knowsMissingResources } from '../../ir/statuses.js';
import type { Example } from './examples.js';
import { MARK } from '../typescript/module.js';
import { render } from '../templates.js';
import { metadataCell, relationsView, responsesView } from './exchange.js';
import { code, json, link, paragraphs, series, table, text } from './markdown.js';
import { describeMethod, exampleBlock, fateWords, isGeneric } from './methods.js';
import { protobufView } from './protobuf.js';
import { fromStatusTable, toStatusTable } from './statuses.js';

function summaryView(plan: Plan): object {
  const count = (fate: string): number => plan.methods.filter((method) => method.fate === fate).length;
  const words = { local: 'answered locally', drop: 'dropped', refuse: 'refused' };
  const counts = Object.entries({ typed: 'typed', embedded: 'embedded', ...words });
  const rows = plan.methods.map((method) => [
    link(method.name),
    ...plan.revisions.map((revision) => (method.revisions.includes(revision) ? fateWords(method) : '–')),
  ]);
  // One reason often covers many members.
  const losses = new Map<string, string[]>();
  for (const { subject, detail, reason } of plan.losses) {
    const key = `${text(detail)} | ${text(reason)}`;
    losses.set(key, [...(losses.get(key) ?? []), code(subject)]);
  }
  return {
    total: plan.methods.length,
    counts: series(
      counts.filter(([fate]) => count(fate) > 0).map(([fate, word]) => `${count(fate)} ${word}`),
    ),
    others: fateWords(plan.otherMethods),
    coverage: table(['Method', ...plan.revisions], rows),
    losses: table(
      ['Subject', 'What happens', 'Why'],
      [...losses].map(([key, subjects]) => [subjects.join(', '), ...key.split(' | ')]),
    ),
  };
}

function callsView(binding: Extract<BindingPlan, { kind: 'grpc-calls' }>): object {
  const { rpcs, errors, notifications, service } = binding;
  const rows = rpcs.map(({ path, methods, streaming, carriesErrors, response, comment }, index) => [
    code(path),
    methods.map((name) => (name === '*' ? 'all others' : link(name))).join(', '),
    streaming ? 'stream' : 'unary',
    metadataCell(rpcs[index]!),
    response ? (carriesErrors ? 'in the response' : 'as status') : '',
    text(comment),
  ]);
  const sources = rpcs.flatMap(({ otherMetadata = {} }) => Object.values(otherMetadata));
  return {
    service: code(service),
    rpcs: table(['RPC', 'Methods', 'Response', 'Metadata', 'Errors', 'Notes'], rows),
    responses: responsesView(rpcs),
    hasConstants: sources.some((source) => 'const' in source),
    hasIssued: sources.some((source) => 'from' in source && source.from === 'server'),
    notificationStream: notifications && code(notifications.path),
    usesStatus: rpcs.some((rpc) => rpc.response && !rpc.carriesErrors),
    toStatus: toStatusTable(errors),
    fromStatus: fromStatusTable(errors),
    trailer: errors.trailer && code(errors.trailer),
    codeTrailer: errors.codeTrailer && code(errors.codeTrailer),
    knowsMissingResources: knowsMissingResources(errors),
  };
}

function bindingView({ binding }: Plan): object {
  if (binding.kind === 'grpc-calls') return callsView(binding);
  if (binding.kind === 'grpc') {
    const constants = Object.entries(binding.metadata ?? {}).map(
      ([key, value]) => `${code(key)}: ${json(value)}`,
    );
    return { path: code(binding.path), comment: text(binding.comment), constants: series(constants) };
  }
  if (binding.kind === 'websocket')
    return { subprotocol: code(binding.subprotocol), type: binding.binary ? 'binary' : 'text' };
  if (binding.kind === 'socket') return { isLines: binding.framing === 'lines' };
  const unsaid = "The mapping's author has not described this.";
  return Object.fromEntries(
    (['connecting', 'framing', 'shutdown', 'credentials'] as const).map((key) => [
      key,
      text(binding[key] ?? unsaid),
    ]),
  );
}

function lifecycleView({ lifecycle, revisions, binding }: Plan): object {
  const list = (names: string[]): string => series(names.map(code)) || 'nothing';
  return {
    hasLegacy: revisions.some(isLegacy) || lifecycle?.local.includes('initialize'),
    hasModern: revisions.includes(MODERN_REVISION),
    fillsResults:
      revisions.includes(MODERN_REVISION) &&
      (binding.kind === 'grpc-calls' || lifecycle?.local.includes('server/discover')),
    takesNamedEra:
      revisions.includes(MODERN_REVISION) &&
      binding.kind === 'grpc-calls' &&
      !lifecycle?.local.includes('server/discover'),
    adapter: lifecycle && {
      local: series(lifecycle.local.map(code)),
      answers: Object.fromEntries(lifecycle.local.map((name) => [name.replace(/.*\//, ''), true])),
      hide: {
        client: list(lifecycle.hide.client),
        server: list(lifecycle.hide.server),
        modernServer: list(lifecycle.hide.modernServer),
      },
      serverInfo: json(lifecycle.serverInfo),
      clientInfo: json(lifecycle.clientInfo),
      capabilities: json(lifecycle.capabilities),
      instructions: lifecycle.instructions && json(lifecycle.instructions),
    },
  };
}

/** MAPPING.md. */
export function emitDocument(plan: Plan, examples: Map<string, Example[]>): string {
  const { encoding, binding, limits } = plan;
  const cases = envelopeCases(plan);
  const protobuf = encoding.kind === 'protobuf' ? protobufView(plan, encoding) : undefined;
  const own = (names: string[]): string[] =>
    names.filter((name) => encoding.kind === 'protobuf' && !isGeneric(encoding.nodes[name]!));
  const binary = encoding.kind === 'cbor' ? encoding.binary.map((path) => code(path.join('.'))) : undefined;
  const markdown = render('document/mapping.md', {
    mark: MARK,
    name: text(plan.name),
    description: text(plan.description),
    revisions: series(plan.revisions),
    isJson: encoding.kind === 'json',
    isCalls: binding.kind === 'grpc-calls',
    ids: { [plan.ids]: true },
    relations: relationsView(plan),
    limits,
    codes: plan.frameErrors,
    summary: summaryView(plan),
    binding: render(`document/${binding.kind}.md`, {
      ...bindingView(plan),
      vouches: plan.lifecycle?.local.includes('server/discover'),
      limits,
      drainSeconds: DRAIN_MS / 1000,
    }),
    encoding: render(`document/${encoding.kind}.md`, { ...protobuf?.rules, binary }),
    lifecycle: render('document/lifecycle.md', {
      ...lifecycleView(plan),
      isCalls: binding.kind === 'grpc-calls',
    }),
    errorExample: exampleBlock(plan, examples.get('error') ?? []),
    methods: plan.methods.map((method) => ({
      heading: text(method.name),
      body: paragraphs(
        describeMethod(plan, method, own(method.nodes), cases, examples.get(method.name) ?? []),
      ),
    })),
    messages: protobuf?.messages,
  });
  return `${markdown.replace(/\n{3,}/g, '\n\n').trim()}\n`;
}
