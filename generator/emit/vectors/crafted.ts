import type { Frame, ReceivedFrame } from '../../../runtime/codec/codec.js';
import { difference } from '../../../runtime/json-value.js';
import { embeddedCbor } from '../../../runtime/harness/interpreter/cbor.js';
import { DELIMITED, join, split, VARINT } from '../../../runtime/harness/interpreter/fields.js';
import { receive, send } from '../../../runtime/harness/interpreter/index.js';
import { print } from '../../../runtime/harness/interpreter/json.js';
import { plainestRevision } from '../../../runtime/harness/samples.js';
import { spelt, type MessageVector } from '../../../runtime/harness/vectors.js';
import { LAST_LEGACY_REVISION, MODERN_REVISION } from '../../../runtime/mcp/era.js';
import { Meta, type Message } from '../../../runtime/mcp/message.js';
import type { Plan } from '../../ir/plan.js';

// Frames that no encoder of ours would write, each with the outcome that the document gives it.

type ByteEdit = (bytes: Buffer) => Uint8Array;

/** A frame, if the mapping has one of this kind, and the message that it is. */
type Crafted = [frame: ReceivedFrame | undefined, outcome: Message | 'malformed'];

/** The number 1, in ten bytes whose last has a bit past the 64th. */
const OVERFLOWING_ONE = [0x81, ...Array<number>(8).fill(0x80), 0x02];

function request(method: string, params: object): Message {
  return { jsonrpc: '2.0', id: 1, method, params };
}

function swap(old: string, replacement: string): ByteEdit {
  return (bytes) => Buffer.from(bytes.toString('latin1').replace(old, replacement), 'latin1');
}

function joined(...parts: (Uint8Array | number[])[]): Buffer {
  return Buffer.concat(parts.map((part) => Buffer.from(part)));
}

function craft(plan: Plan, revision: string): Record<string, Crafted> {
  const { encoding, metadataKeys } = plan;
  const frameOf = (message: Message): Frame | undefined => {
    const sent = send(plan, message, { from: 'client', id: 1, revision });
    return sent.outcome === 'carried' ? sent.frame : undefined;
  };
  const changed = (message: Message, change: ByteEdit): ReceivedFrame | undefined => {
    const frame = frameOf(message);
    const bytes = frame && change(Buffer.from(frame.bytes));
    return bytes && Buffer.compare(bytes, frame.bytes) !== 0 ? { rpc: frame.rpc, bytes } : undefined;
  };
  const inProtobuf = (message: Message, change: ByteEdit): ReceivedFrame | undefined =>
    encoding.kind === 'protobuf' ? changed(message, change) : undefined;
  const withMetadata = (message: Message, key: string, value: string): ReceivedFrame | undefined => {
    const { rpc, bytes, metadata } = frameOf(message) ?? {};
    return metadata && { rpc, bytes: bytes!, metadata: { ...metadata, [key]: value } };
  };
  const call = request('tools/call', { name: 'marker', arguments: { aaaa: 1, bbbb: 2 } });
  const list = request('tools/list', { cursor: 'next' });
  const modern = request('tools/list', { _meta: { [Meta.protocolVersion]: MODERN_REVISION } });
  const prompt = request('prompts/get', { name: 'p', arguments: { aaaa: 'x', bbbb: 'y' } });
  const unknown = request('tools/lisx', {});
  // Each RPC carries only its own methods.
  const sharesRpc = frameOf(unknown)?.rpc === frameOf(list)?.rpc;
  const unknownField = inProtobuf(call, (bytes) => joined(bytes, [0xf8, 0xff, 0x3f, 1]));
  const skipsUnknown = encoding.kind === 'protobuf' && encoding.unknownFields === 'drop';
  // No typed case takes another version of JSON-RPC, so a protobuf mapping embeds this.
  const otherVersion = { ...call, jsonrpc: '3.0' };
  const embedded =
    encoding.kind === 'cbor'
      ? { bytes: embeddedCbor(call) }
      : inProtobuf(otherVersion, swap(print(otherVersion), print(call)));
  return {
    'a frame that is cut short': [changed(call, (bytes) => bytes.subarray(0, -1)), 'malformed'],
    'a frame twice over': [changed(call, (bytes) => joined(bytes, bytes)), 'malformed'],
    'two messages in one frame': [
      changed(call, (bytes) => joined(bytes, frameOf(list)?.bytes ?? [])),
      'malformed',
    ],
    'text that is not UTF-8': [changed(call, swap('marker', 'mark\xff\xfe')), 'malformed'],
    'a member twice in one object': [changed(call, swap('bbbb', 'aaaa')), 'malformed'],
    'JSON text that does not parse': [changed(call, swap('"bbbb":', '"bbbb";')), 'malformed'],
    'a member both in its place and among the others': [
      changed(request('tools/call', { name: 'marker', zzzz: 'other' }), swap('zzzz', 'name')),
      'malformed',
    ],
    'a field that the schema does not have': [unknownField, skipsUnknown ? call : 'malformed'],
    'a field with the wrong wire type': [
      inProtobuf(call, (bytes) => joined([(bytes[0]! & 0xf8) | 5, 0, 0, 0, 0], bytes)),
      'malformed',
    ],
    'a varint of more than 64 bits': [overflowingId(plan, frameOf(call)), 'malformed'],
    'a map with one key twice': [changed(prompt, swap('bbbb', 'aaaa')), 'malformed'],
    'a number that overflows': [
      changed(request('tools/call', { name: 'p', arguments: { n: 1.5e300 } }), swap('e+300', 'e+999')),
      'malformed',
    ],
    'a known method, sent as an unknown one would be': [
      changed(unknown, swap('lisx', 'list')),
      sharesRpc ? request('tools/list', {}) : 'malformed',
    ],
    'an ordinary message in the embedded form': [embedded, call],
    'a revision in the metadata that disagrees with the body': [
      withMetadata(modern, metadataKeys.revision, LAST_LEGACY_REVISION),
      'malformed',
    ],
    'metadata that disagrees with the body': [withMetadata(call, metadataKeys.name, 'other'), 'malformed'],
  };
}

/** The frame with its first varint that is 1, which is the request's id, spelt with a 65th bit. */
function overflowingId(plan: Plan, frame: Frame | undefined): ReceivedFrame | undefined {
  const respell = (bytes: Uint8Array, levels: number): Uint8Array | undefined => {
    const [first, ...others] = split(bytes);
    if (first?.wireType === VARINT && first.payload[0] === 1)
      return join([{ ...first, payload: Uint8Array.from(OVERFLOWING_ONE) }, ...others]);
    const isIdMessage = levels > 0 && first?.wireType === DELIMITED && first.payload.length === 2;
    const payload = isIdMessage && respell(first.payload, levels - 1);
    return payload ? join([{ ...first, payload }, ...others]) : undefined;
  };
  const bytes =
    plan.encoding.kind === 'protobuf' && plan.ids !== 'implied' && frame && respell(frame.bytes, 1);
  return bytes ? { rpc: frame.rpc, bytes } : undefined;
}

/**
 * A change of bytes does not make the same frame in every mapping: it may fall in a member that is dropped, or turn one
 * sound frame into another. A frame that the plan does not give the stated outcome is left out.
 */
export function craftedVectors(plan: Plan): MessageVector[] {
  const revision = plainestRevision(plan.revisions);
  return Object.entries(craft(plan, revision)).flatMap(([name, [frame, outcome]]): MessageVector[] => {
    if (!frame) return [];
    const received = receive(plan, frame, { from: 'client', id: 1, revision });
    const base = { from: 'client' as const, revision, ...spelt(frame) };
    if (outcome === 'malformed')
      return received.outcome === 'rejected' ? [{ name, expect: 'malformed', ...base }] : [];
    return received.outcome === 'read' && !difference(outcome, received.message)
      ? [{ name, expect: 'decode', ...base, decoded: outcome }]
      : [];
  });
}
