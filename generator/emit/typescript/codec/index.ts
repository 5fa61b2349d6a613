import { RUNTIME_VERSION } from '../../../../runtime/version.js';
import { enumsIn, envelopeCases } from '../../../ir/codec-queries.js';
import { carriersOf, type Node } from '../../../ir/nodes.js';
import type { Plan, ProtobufPlan } from '../../../ir/plan.js';
import { envelopeNodes, reachableNodes } from '../../../ir/reach.js';
import { constantName, literal } from '../code.js';
import { printModule, type Declaration } from '../module.js';
import { importsFor, PROTOBUF_EXPORTS } from './imports.js';
import { RecordReader } from './read-record.js';
import { ruleTables } from './rule-tables.js';
import { DIRECTIONS, functionFor, shareCases, type Bodies } from './shared-cases.js';
import { callsTable, envelope, envelopeName, fieldTable, knownFields } from './tables.js';
import { caseTable, readEither, writeCases, writeEither } from './unions.js';
import { RecordWriter } from './write-record.js';

/** The expression for the encoding, the constants that it needs, and the functions, which follow the codec. */
interface CodecParts {
  expression: string;
  constants?: Declaration[];
  functions?: Declaration[];
}

function protobufParts(plan: Plan, encoding: ProtobufPlan): CodecParts {
  const skipsUnknown = encoding.unknownFields === 'drop';
  const bodiesOf = (name: string, node: Node): Bodies => {
    if (node.kind === 'either') return { write: writeEither(node), read: readEither(node, skipsUnknown) };
    if (node.kind === 'cases')
      return { write: writeCases(name, node), read: [`return ${constantName(name, 'CASES')}.read(r);`] };
    return {
      write: new RecordWriter(node, plan.reasons).body(),
      read: new RecordReader(node, skipsUnknown).body(),
    };
  };
  const functionsFor = ([name, node]: readonly [string, Node]): Declaration[] => {
    const bodies = bodiesOf(name, node);
    const docs = {
      write: `Writes ${node.type} as \`${node.message}\`.`,
      read: `Reads \`${node.message}\` as ${node.type}.`,
    };
    return DIRECTIONS.map((each) => functionFor(each, name, docs[each], bodies[each]));
  };
  const nodes = reachableNodes(plan).map((name) => [name, encoding.nodes[name]!] as const);
  const { declarations, shared } = shareCases(envelopeCases(plan), encoding.nodes, bodiesOf);
  const newest = literal(plan.revisions.at(-1));
  const { client, server } = encoding.envelopes ?? {};
  return {
    expression:
      plan.binding.kind === 'grpc-calls'
        ? `callsEncoding(calls, ${newest})`
        : `protobufEncoding(${literal({ client: envelopeName(client), server: envelopeName(server) })}, ${newest})`,
    constants: [
      fieldTable(encoding),
      ...(skipsUnknown ? [knownFields(encoding)] : []),
      ...enumsIn(nodes.flatMap(([, node]) => carriersOf(node))).map((name): Declaration => {
        const { enum: source, values } = encoding.enums[name]!;
        const value = `enumTable(${literal(source)}, ${literal(values.map(({ number, json }) => [number, json]))})`;
        return { constant: constantName(name, 'VALUES'), value };
      }),
      ...declarations,
      ...nodes.flatMap(([name, node]) =>
        node.kind === 'cases' ? [{ constant: constantName(name, 'CASES'), value: caseTable(node) }] : [],
      ),
      ...(encoding.ruleTables ? [ruleTables(encoding.ruleTables)] : []),
      ...envelopeNodes(plan).map((name) => envelope(name, encoding)),
      ...(plan.binding.kind === 'grpc-calls' ? [callsTable(plan.binding)] : []),
    ],
    functions: nodes.filter(([name]) => !shared.has(name)).flatMap(functionsFor),
  };
}

function partsOf(plan: Plan): CodecParts {
  const { encoding } = plan;
  if (encoding.kind === 'protobuf') return protobufParts(plan, encoding);
  if (encoding.kind === 'cbor') return { expression: `cborEncoding(${literal(encoding.binary)})` };
  return { expression: 'jsonEncoding' };
}

/** codec.ts. It does not name its mapping, so two mappings with the same encoding give the same text. */
export function emitCodec(plan: Plan): string {
  const { expression, constants = [], functions = [] } = partsOf(plan);
  const rules = Object.keys(plan.methodRules).length > 0 ? `, ${literal(plan.methodRules)}` : '';
  const doc = 'Turns JSON-RPC messages into frames, and back. It does not validate them.';
  const value = `defineCodec(${expression}${rules})`;
  const declarations = [
    { code: `checkRuntime(${RUNTIME_VERSION});` },
    ...constants,
    { constant: 'codec', doc, type: 'Codec<Message>', value, exported: true },
    ...functions,
  ];
  const candidates = {
    'omcp-mapgen/runtime': ['checkRuntime', 'defineCodec', 'jsonEncoding', 'type Codec', 'type JsonObject'],
    'omcp-mapgen/runtime/cbor': ['cborEncoding'],
    'omcp-mapgen/runtime/protobuf': PROTOBUF_EXPORTS,
    './types.js': ['type Message'],
  };
  return printModule(importsFor(candidates, declarations), declarations);
}
