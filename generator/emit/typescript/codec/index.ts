import { RUNTIME_VERSION } from '../../../../runtime/version.js';
import { carriersOf, type Node, type RelatedField } from '../../../ir/nodes.js';
import type { BindingPlan, Plan, ProtobufPlan, Reasons } from '../../../ir/plan.js';
import { envelopeNodes, reachableNodes } from '../../../ir/reach.js';
import { constantName, Expression, literal, type Lines } from '../code.js';
import { printModule, type Declaration } from '../module.js';
import { readCall, testExpression, writeItem } from './expressions.js';
import { PROTOBUF_EXPORTS, used } from './imports.js';
import { KNOWN_FIELDS } from './read-fields.js';
import { readRecord } from './read-record.js';
import { RULE_TABLES, ruleTables } from './rule-tables.js';
import { caseTable, readEither, writeCases, writeEither } from './unions.js';
import { writeRecord } from './write-record.js';

type CallsPlan = Extract<BindingPlan, { kind: 'grpc-calls' }>;

/** The expression for the encoding, and the declarations that go around the codec. */
interface CodecParts {
  expression: string;
  before: Declaration[];
  after: Declaration[];
}

function functionsFor(
  name: string,
  node: Node,
  { unknownFields }: ProtobufPlan,
  reasons: Reasons,
): Declaration[] {
  const skipsUnknown = unknownFields === 'drop';
  let bodies: [write: Lines, read: Lines];
  if (node.kind === 'record') bodies = [writeRecord(node, reasons), readRecord(node, skipsUnknown)];
  else if (node.kind === 'either') bodies = [writeEither(node), readEither(node, skipsUnknown)];
  else bodies = [writeCases(name, node), [`return ${constantName(name, 'CASES')}.read(r);`]];
  const parameters: [string, string][] = [
    ['w', 'Writer'],
    ['value', 'unknown'],
  ];
  return [
    {
      function: `write${name}`,
      doc: `Writes ${node.type} as \`${node.message}\`.`,
      parameters,
      returns: 'boolean',
      body: bodies[0],
    },
    {
      function: `read${name}`,
      doc: `Reads \`${node.message}\` as ${node.type}.`,
      parameters: [['r', 'Reader']],
      returns: 'unknown',
      body: bodies[1],
    },
  ];
}

const FIELDS = 'FIELDS';

function relatedField({ field, item, isOnlyInNotifications, namesCancelled }: RelatedField): object {
  const [number] = field.path as [number];
  const write = new Expression(
    `(w, id) => ${writeItem(item, number, item.as === 'string' ? 'String(id)' : 'id')}`,
  );
  return {
    number,
    wireType: field.wireType,
    write,
    read: new Expression(`(r) => ${readCall(item)}`),
    isOnlyInNotifications,
    namesCancelled,
  };
}

function fieldTable({ schema, deployerFields }: ProtobufPlan): Declaration {
  const messages = Object.entries(schema.messages)
    .filter(([name]) => !name.startsWith('google.protobuf.'))
    .map(([name, fields]) => [
      name,
      fields.map(({ number, name: field, type, label }) =>
        label !== 'map' && type.slice(1) in schema.messages
          ? [number, field, type.slice(1)]
          : [number, field],
      ),
    ]);
  const value = literal({ messages: Object.fromEntries(messages), deployerFields });
  return {
    constant: FIELDS,
    doc: 'The names of the fields, for errors and losses.',
    type: 'FieldTable',
    value,
  };
}

function envelope(name: string, { nodes, ruleTables }: ProtobufPlan): Declaration {
  const node = nodes[name]!;
  const parts = node.kind === 'cases' ? node.cases.map((each) => nodes[each.node]!) : [];
  const ids = parts.flatMap((part) =>
    part.kind === 'record' ? (part.scope.members.find((member) => member.name === 'id')?.carriers ?? []) : [],
  );
  const readers = new Map(
    ids.map(({ field, item }) => [field.name, [field.path, new Expression(`(r) => ${readCall(item)}`)]]),
  );
  const value = {
    write: new Expression(`write${name}`),
    read: new Expression(`read${name}`),
    related: node.kind === 'cases' && node.related ? relatedField(node.related) : undefined,
    rules: ruleTables?.[name] && new Expression(`memberRules(${RULE_TABLES}, ${literal(name)})`),
    type: node.message,
    fields: new Expression(FIELDS),
    cases: node.kind === 'cases' ? new Expression(constantName(name, 'CASES')) : undefined,
    ids: readers.size > 0 ? [...readers.values()] : undefined,
    embedded: parts.flatMap(carriersOf).find(({ embeds, item }) => embeds && item.as === 'json')?.field
      .path[0],
  };
  return { constant: constantName(name, 'ENVELOPE'), type: 'Envelope', value: literal(value) };
}

function knownFields({ schema }: ProtobufPlan): Declaration {
  const numbers = Object.entries(schema.messages).map(([name, fields]) => [
    name,
    fields.map(({ number }) => number),
  ]);
  const doc = 'The field numbers of each message. Any other field is skipped.';
  return { constant: KNOWN_FIELDS, doc, value: literal(Object.fromEntries(numbers)) };
}

function envelopeName(name: string | undefined): Expression | undefined {
  return name === undefined ? undefined : new Expression(constantName(name, 'ENVELOPE'));
}

function callsTable({ rpcs, notifications, errors }: CallsPlan): Declaration {
  const rows = rpcs.map(({ name, path, methods, streaming, request, response, carriesErrors, ...rpc }) => ({
    name,
    path,
    methods,
    streaming,
    request: envelopeName(request),
    response: envelopeName(response),
    carriesErrors,
    notifications: rpc.notifications.length > 0 ? rpc.notifications : undefined,
    metadata: Object.keys(rpc.metadata).length > 0 ? rpc.metadata : undefined,
    otherMetadata: rpc.otherMetadata,
    sideFields: rpc.sideFields?.map(({ carries, fields, test, node, isStatus, isToolText }) => ({
      carries,
      paths: fields.map((field) => field.path),
      test: new Expression(testExpression(test)),
      envelope: envelopeName(node),
      isStatus,
      isToolText,
    })),
    holdsResult: rpc.holdsResult && new Expression(testExpression(rpc.holdsResult)),
    ignorable: rpc.ignorable?.map(({ field, reason }) => [field.path[0], reason]),
    join: rpc.join,
    each: rpc.each,
  }));
  const stream = notifications && {
    ...notifications,
    methods: [],
    streaming: true,
    response: envelopeName(notifications.response),
    notifications: ['*'],
  };
  const value = literal({ rpcs: stream ? [...rows, stream] : rows, errors });
  return { constant: 'calls', doc: 'The RPCs, and what each carries.', type: 'Calls', value, exported: true };
}

function protobufParts(plan: Plan, encoding: ProtobufPlan): CodecParts {
  const nodes = reachableNodes(plan).map((name) => [name, encoding.nodes[name]!] as const);
  const tables = new Set(
    nodes
      .flatMap(([, node]) => carriersOf(node))
      .flatMap(({ item }) => (item.as === 'enum' ? [item.table] : [])),
  );
  const newest = literal(plan.revisions.at(-1));
  const sides = {
    client: envelopeName(encoding.envelopes?.client),
    server: envelopeName(encoding.envelopes?.server),
  };
  return {
    expression:
      plan.binding.kind === 'grpc-calls'
        ? `callsEncoding(calls, ${newest})`
        : `protobufEncoding(${literal(sides)}, ${newest})`,
    before: [
      fieldTable(encoding),
      ...(encoding.unknownFields === 'drop' ? [knownFields(encoding)] : []),
      ...[...tables].map((name): Declaration => {
        const { enum: source, values } = encoding.enums[name]!;
        const value = `enumTable(${literal(source)}, ${literal(values.map(({ number, json }) => [number, json]))})`;
        return { constant: constantName(name, 'VALUES'), value };
      }),
      ...nodes.flatMap(([name, node]) =>
        node.kind === 'cases' ? [{ constant: constantName(name, 'CASES'), value: caseTable(node) }] : [],
      ),
      ...(encoding.ruleTables ? [ruleTables(encoding.ruleTables)] : []),
      ...envelopeNodes(plan).map((name) => envelope(name, encoding)),
      ...(plan.binding.kind === 'grpc-calls' ? [callsTable(plan.binding)] : []),
    ],
    after: nodes.flatMap(([name, node]) => functionsFor(name, node, encoding, plan.reasons)),
  };
}

export function emitCodec(plan: Plan): string {
  const { encoding } = plan;
  const { expression, before, after } =
    encoding.kind === 'protobuf'
      ? protobufParts(plan, encoding)
      : {
          expression: encoding.kind === 'json' ? 'jsonEncoding' : `cborEncoding(${literal(encoding.binary)})`,
          before: [],
          after: [],
        };
  const rules = plan.methodRules;
  const value = `defineCodec(${[expression, ...(Object.keys(rules).length > 0 ? [literal(rules)] : [])].join(', ')})`;
  const doc = `Turns JSON-RPC messages into the frames of the \`${plan.name}\` mapping, and back.`;
  const declarations = [
    { code: `checkRuntime(${RUNTIME_VERSION});` },
    ...before,
    { constant: 'codec', doc, type: 'Codec', value, exported: true },
    ...after,
  ];
  const candidates = {
    'omcp-mapgen/runtime': ['checkRuntime', 'defineCodec', 'jsonEncoding', 'type Codec', 'type JsonObject'],
    [`omcp-mapgen/runtime/${encoding.kind}`]: {
      protobuf: PROTOBUF_EXPORTS,
      cbor: ['cborEncoding'],
      json: [],
    }[encoding.kind],
  };
  const names = new Set(used(Object.values(candidates).flat(), declarations));
  const imports = Object.entries(candidates).map(([module, all]) => [
    module,
    all.filter((name) => names.has(name)),
  ]);
  return printModule(Object.fromEntries(imports), declarations);
}
