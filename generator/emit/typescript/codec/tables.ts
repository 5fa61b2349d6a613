import { identifiers } from '../../../ir/codec-queries.js';
import type { Conversion, RelatedField } from '../../../ir/nodes.js';
import type { CallsBinding } from '../../../ir/calls.js';
import type { ProtobufPlan } from '../../../ir/plan.js';
import type { SchemaField } from '../../../ir/protobuf.js';
import { constantName, Expression, literal } from '../code.js';
import type { Declaration } from '../module.js';
import { readCall, testExpression, writeItem } from './expressions.js';
import { KNOWN_FIELDS } from './read-fields.js';
import { RULE_TABLES } from './rule-tables.js';

// The constants at the head of a protobuf codec.

const FIELDS = 'FIELDS';

function relatedField({ field, item, ...flags }: RelatedField): object {
  const [number] = field.path as [number];
  const write = `(w, id) => ${writeItem(item, number, item.as === 'string' ? 'String(id)' : 'id')}`;
  return { number, wireType: field.wireType, write: new Expression(write), read: reading(item), ...flags };
}

function reading(item: Conversion): Expression {
  return new Expression(`(r) => ${readCall(item)}`);
}

export function fieldTable({ schema, deployerFields }: ProtobufPlan): Declaration {
  const entry = ({ number, name, type, label }: SchemaField): unknown[] =>
    label !== 'map' && type.slice(1) in schema.messages ? [number, name, type.slice(1)] : [number, name];
  const messages = Object.entries(schema.messages)
    .filter(([name]) => !name.startsWith('google.protobuf.'))
    .map(([name, fields]) => [name, fields.map(entry)]);
  const value = literal({ messages: Object.fromEntries(messages), deployerFields });
  const doc = 'The names of the fields, for errors and losses.';
  return { constant: FIELDS, doc, type: 'FieldTable', value };
}

export function envelope(name: string, { nodes, ruleTables }: ProtobufPlan): Declaration {
  const node = nodes[name]!;
  const { ids, text } = identifiers(node, nodes);
  const value = {
    write: new Expression(`write${name}`),
    read: new Expression(`read${name}`),
    related: node.kind === 'cases' && node.related ? relatedField(node.related) : undefined,
    rules: ruleTables?.[name] && new Expression(`memberRules(${RULE_TABLES}, ${literal(name)})`),
    type: node.message,
    fields: new Expression(FIELDS),
    cases: node.kind === 'cases' ? new Expression(constantName(name, 'CASES')) : undefined,
    ids: ids.length > 0 ? ids.map(({ field, item }) => [field.path, reading(item)]) : undefined,
    embedded: text?.field.path[0],
  };
  return { constant: constantName(name, 'ENVELOPE'), type: 'Envelope', value: literal(value) };
}

export function knownFields({ schema }: ProtobufPlan): Declaration {
  const numbers = Object.entries(schema.messages).map(([name, all]) => [
    name,
    all.map(({ number }) => number),
  ]);
  const doc = 'The field numbers of each message. Any other field is skipped.';
  const value = literal(Object.fromEntries(numbers));
  return { constant: KNOWN_FIELDS, doc, type: 'Record<string, number[]>', value };
}

export function envelopeName(name: string | undefined): Expression | undefined {
  return name === undefined ? undefined : new Expression(constantName(name, 'ENVELOPE'));
}

export function callsTable({ rpcs, notifications, errors }: CallsBinding): Declaration {
  const rows = rpcs.map((rpc) => ({
    ...rpc,
    request: envelopeName(rpc.request),
    response: envelopeName(rpc.response),
    notifications: rpc.notifications.length > 0 ? rpc.notifications : undefined,
    metadata: Object.keys(rpc.metadata).length > 0 ? rpc.metadata : undefined,
    sideFields: rpc.sideFields?.map(({ fields, test, node, ...side }) => ({
      ...side,
      paths: fields.map((field) => field.path),
      test: new Expression(testExpression(test)),
      envelope: envelopeName(node),
    })),
    holdsResult: rpc.holdsResult && new Expression(testExpression(rpc.holdsResult)),
    ignorable: rpc.ignorable?.map(({ field, reason }) => [field.path[0], reason]),
    comment: undefined,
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
