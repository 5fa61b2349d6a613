import { membersOf, type Node, type WireField } from '../../../generator/ir/nodes.js';
import type { Plan, ProtobufPlan } from '../../../generator/ir/plan.js';
import type { Context, ReceivedFrame } from '../../codec/codec.js';
import type { Message } from '../../mcp/message.js';
import { contextOf } from '../fates.js';
import {
  delimited,
  DELIMITED,
  FIXED32,
  FIXED64,
  join,
  split,
  varint,
  VARINT,
  zeroOf,
  type EncodedField,
} from '../interpreter/fields.js';
import { receive, send } from '../interpreter/index.js';
import { print } from '../interpreter/json.js';
import { wrapped } from '../mutate.js';
import { edited, namesIn, oddEdits, ordinaryEdits } from './members.js';
import type { Probe } from './probe.js';
import type { Site } from './sites.js';

// Frames that no writer of ours makes: each field of each node of a protobuf plan repeated, left out, or holding
// something else.

/** A protobuf message within a frame. */
interface NestedMessage {
  message: string;
  /** The field numbers that lead to it from the node's own message. */
  path: number[];
  fields: EncodedField[];
  /** The whole frame, with other fields in this message. */
  frameWith(fields: EncodedField[]): ReceivedFrame;
}

/** `outer` with other bytes in place of `inner`, which is a view of one of the messages inside it. */
function spliced(outer: Uint8Array, inner: Uint8Array, bytes: Uint8Array): Uint8Array {
  if (outer.byteOffset === inner.byteOffset && outer.length === inner.length) return bytes;
  const holdsInner = ({ byteOffset, length }: Uint8Array): boolean =>
    byteOffset <= inner.byteOffset && inner.byteOffset + inner.length <= byteOffset + length;
  const fields = split(outer);
  const at = fields.findIndex(({ wireType, payload }) => wireType === DELIMITED && holdsInner(payload));
  return join(fields.with(at, { ...fields[at]!, payload: spliced(fields[at]!.payload, inner, bytes) }));
}

/** The messages that a node reads in the frame of `message`: its own, and those flattened into it. */
function nestedMessages(plan: Plan, name: string, message: Message, context: Context): NestedMessage[] {
  const sent = send(plan, message, context);
  if (sent.outcome !== 'carried' || sent.frame.status) return [];
  const { rpc, parts, bytes: whole } = sent.frame;
  // A copy has a buffer of its own, by which views of it can be told from bytes that were put together.
  const frame = { rpc, bytes: Uint8Array.from(parts?.at(-1) ?? whole) };
  const found: NestedMessage[] = [];
  const reads = (node: string, type: string, bytes: Uint8Array, path: number[]): void => {
    if (node !== name || bytes.buffer !== frame.bytes.buffer) return;
    const frameWith = (fields: EncodedField[]): ReceivedFrame => ({
      rpc,
      bytes: spliced(frame.bytes, bytes, join(fields)),
    });
    found.push({ message: type, path, fields: split(bytes), frameWith });
  };
  receive(plan, frame, context, { reads });
  return found;
}

function oddContents({ number, wireType }: EncodedField): EncodedField[] {
  const bytes = (hex: string): EncodedField => ({ number, wireType, payload: Buffer.from(hex, 'hex') });
  if (wireType === VARINT) return [2, 99, -1, 2 ** 31, 2 ** 32].map((value) => varint(number, value));
  // A double gets infinity and -0, and a float NaN and -0.
  if (wireType === FIXED64) return ['000000000000f07f', '0000000000000080'].map(bytes);
  if (wireType === FIXED32) return ['0000c07f', '00000080'].map(bytes);
  return [bytes('ff'), delimited(number, '[1]'), delimited(number, [varint(1000, 1)])];
}

/** `rest` with each member in it, whether or not its field is set too. */
function restContents(node: Node, site: Site, { path }: NestedMessage): EncodedField[] {
  if (node.kind !== 'record' || !node.rest || `${node.rest.path.slice(0, -1)}` !== `${path}`) return [];
  const names = [
    ...membersOf(node.scope).map((each) => each.path),
    ...namesIn(node.guard).map((name) => [name]),
  ];
  const edits = [...ordinaryEdits(node, site), ...names.map((steps) => [steps, null] as const)];
  return edits.map(([steps, value]) => delimited(node.rest!.path.at(-1)!, print(wrapped(steps, value))));
}

/** The fields of a node that rule each other out: those of one member, and those of one `oneof`. */
function rivalries(node: Node): WireField[][] {
  if (node.kind !== 'record') return node.kind === 'either' ? [node.carriers.map(({ field }) => field)] : [];
  const byMember = membersOf(node.scope).map(({ member: { carriers, flag } }) => [
    ...carriers.map(({ field }) => field),
    ...(flag ? [flag] : []),
  ]);
  return [...byMember, byMember.flat().filter(({ oneof }) => oneof)];
}

/** Of a message with more fields than this, as an envelope has, only the first few that a node does not use are tried. */
const MOST_STRAYS = 6;

function* variants(
  encoding: ProtobufPlan,
  node: Node,
  site: Site,
  nested: NestedMessage,
  examples: Map<number, EncodedField>,
): Generator<[string, EncodedField[]]> {
  const { fields, path } = nested;
  const others = (...numbers: number[]): EncodedField[] =>
    fields.filter(({ number }) => !numbers.includes(number));
  yield ['its fields in reverse order', fields.toReversed()];
  for (const [number, field] of examples) {
    const zero = zeroOf(number, field.wireType);
    const contents = [
      [],
      [zero],
      [field],
      [field, field],
      [zero, field],
      [field, zero],
      ...oddContents(field).map((each) => [each]),
    ];
    contents.push(
      [zeroOf(number, field.wireType === FIXED32 ? VARINT : FIXED32)],
      [field.wireType === DELIMITED ? varint(number, 1) : delimited(number, field.payload)],
    );
    for (const each of contents) yield [`a change to field ${number}`, [...others(number), ...each]];
  }
  const isHere = (field: WireField): boolean => `${field.path.slice(0, -1)}` === `${path}`;
  for (const rivals of rivalries(node)) {
    const set = rivals.filter(isHere).flatMap((field) => examples.get(field.path.at(-1)!) ?? []);
    for (const one of set)
      for (const other of set.filter((each) => each !== one))
        yield [
          `fields ${one.number} and ${other.number} both set`,
          [...others(...set.map(({ number }) => number)), one, other],
        ];
  }
  for (const rest of restContents(node, site, nested)) {
    yield ['a member in `rest`', [...others(rest.number), rest]];
    yield ['a member in `rest`, and no other field', [rest]];
    yield [
      'a member in `rest`, and every field',
      [...[...examples.values()].filter(({ number }) => number !== rest.number), rest],
    ];
  }
  const known = encoding.schema.messages[nested.message]!.map(({ number }) => number);
  const { from = 1000, to = 2000 } = encoding.deployerFields ?? {};
  const unused = known.filter((number) => !examples.has(number));
  const strays = [
    ...(node.kind === 'cases' ? [] : unused.slice(0, MOST_STRAYS)),
    Math.max(...known, 0) + 1,
    from - 1,
    from,
    to,
    to + 1,
  ];
  for (const number of strays) {
    const contents = known.includes(number)
      ? [varint(number, 1), delimited(number, 'x'), zeroOf(number, DELIMITED), zeroOf(number, VARINT)]
      : [varint(number, 1)];
    for (const stray of contents) yield [`field ${number} added`, [...fields, stray]];
  }
}

export function* fieldProbes(plan: Plan, encoding: ProtobufPlan, site: Site): Generator<Probe> {
  const node = encoding.nodes[site.node]!;
  const context = contextOf(site.sample);
  const byPath = new Map<string, { nested: NestedMessage; examples: Map<number, EncodedField> }>();
  const edits = [...ordinaryEdits(node, site), ...oddEdits(node, encoding)];
  for (const message of [site.sample.message, ...edits.map((edit) => edited(site, edit))]) {
    for (const nested of nestedMessages(plan, site.node, message, context)) {
      const key = `${nested.path}`;
      if (!byPath.has(key)) byPath.set(key, { nested, examples: new Map() });
      const { examples } = byPath.get(key)!;
      for (const field of nested.fields)
        if (!examples.get(field.number)?.payload.some(Boolean)) examples.set(field.number, field);
    }
  }
  for (const { nested, examples } of byPath.values()) {
    const wireOnly = node.kind === 'cases' ? [] : node.wireOnly.map(({ field }) => field);
    for (const { path, wireType } of wireOnly.filter(
      (field) => `${field.path.slice(0, -1)}` === `${nested.path}`,
    )) {
      const { number, payload } = zeroOf(path.at(-1)!, wireType);
      if (!examples.has(number))
        examples.set(number, {
          number,
          wireType,
          payload: payload.length > 0 ? payload.fill(1) : join([varint(1, 1)]),
        });
    }
    for (const [change, fields] of variants(encoding, node, site, nested, examples))
      yield {
        name: `${site.sample.name}, with ${change} in ${nested.message}`,
        context,
        frame: nested.frameWith(fields),
      };
  }
}
