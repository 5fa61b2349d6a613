import protobuf from 'protobufjs/minimal.js';
import { WireType } from '../../../spec/wire/protobuf.js';
import {
  bytesOf,
  changed,
  replacing,
  textOf,
  withSpare,
  withSpareItem,
  withSpareText,
  withText,
  type Forge,
} from './forge.js';

// Changed forms of a harmless request, by what MAPPING.md says of them. If a server acts on one, it only lists something.

/** No schema has this field, and it is outside the numbers that deployers usually get. */
const UNKNOWN_FIELD = 131_071;

function varintField(number: number): Uint8Array {
  return new protobuf.Writer()
    .uint32(number * 8)
    .uint32(1)
    .finish();
}

function fieldsOf(bytes: Uint8Array): Uint8Array[] {
  const reader = new protobuf.Reader(bytes);
  const fields: Uint8Array[] = [];
  while (reader.pos < reader.len) {
    const start = reader.pos;
    reader.skipType(reader.uint32() & 7);
    fields.push(bytes.subarray(start, reader.pos));
  }
  return fields;
}

/** The field with the last byte of its tag spelt as two. */
function withOverlongTag(field: Uint8Array): Uint8Array {
  const last = field.findIndex((byte) => byte < 0x80);
  return bytesOf(field.subarray(0, last), [field[last]! | 0x80, 0], field.subarray(last + 1));
}

function spareText(text: string): Forge {
  return (client, request) => withSpareText(client, request, text);
}

function spareItem(bytes: string): Forge {
  return (client, request) => withSpareItem(client, request, bytes);
}

/** The whole message as JSON text: the frame of a JSON wire, and the embedded form of another. */
function wholeText(change: (text: string) => string): Forge {
  return (client, request) => withText(client, request, change(textOf(request)));
}

function withLastMember(member: string): Forge {
  return wholeText((text) => `${text.slice(0, -1)},${member}}`);
}

function withField(number: number | undefined): Forge {
  return changed(['protobuf'], (bytes) =>
    number === undefined ? undefined : bytesOf(bytes, varintField(number)),
  );
}

/** The embedded form, after some fields of the typed one. A `oneof` hides none of those that are outside it. */
function besideEmbedded(choose: (fields: Uint8Array[]) => Uint8Array[], changes: object = {}): Forge {
  return (client, request) => {
    const embedded = withText(client, request, textOf(request));
    const typed = client.encode({ ...request, ...changes });
    if (client.target.plan.encoding.kind !== 'protobuf' || !embedded || typed?.route !== 'typed')
      return undefined;
    return { ...embedded, bytes: bytesOf(...choose(fieldsOf(typed.bytes)), embedded.bytes) };
  };
}

/** Any library refuses these. */
export const UNREADABLE: Record<string, Forge> = {
  'a frame that is cut short': changed(['json', 'cbor', 'protobuf'], (bytes) => bytes.subarray(0, -1)),
  'a field that is longer than its frame': changed(['protobuf'], (bytes) => bytesOf(bytes, '\x0a\x05')),
  'JSON text that does not parse': spareText('{"a";1}'),
  'a message whose JSON text does not parse': withLastMember('"a";1'),
  'a message that is a number': wholeText(() => '42'),
};

/** Many libraries take these, and not all in the same way. */
export const AMBIGUOUS: Record<string, Forge> = {
  'text that is not UTF-8': (client, request) => {
    const { binding } = client.target.plan;
    // In a text message, RFC 6455 has this close the connection.
    if (binding.kind === 'websocket' && !binding.binary) return undefined;
    return replacing(client.encode(withSpare(request, 'placeholder')), 'placeholder', 'placehold\xff\xfe');
  },
  'JSON text with two members of one name': spareText('{"a":1,"a":2}'),
  'a message with two members named jsonrpc': withLastMember('"jsonrpc":"2.0"'),
  'a number that overflows a double': spareText('1e999'),
  'a frame twice over': changed(['json', 'cbor', 'protobuf'], (bytes) => bytesOf(bytes, bytes)),
  'a field that the schema does not have': withField(UNKNOWN_FIELD),
  'a field with the wrong wire type': changed(['protobuf'], (bytes) => {
    if (bytes.length === 0) return undefined;
    const tag = new protobuf.Reader(bytes).uint32();
    return bytesOf(
      bytes,
      new protobuf.Writer()
        .uint32((tag & ~7) | WireType.fixed32)
        .fixed32(1)
        .finish(),
    );
  }),
  'typed fields beside the embedded form': besideEmbedded((fields) => fields),
  'the first typed field beside the embedded form': besideEmbedded((fields) => fields.slice(0, 1)),
  'the fields for empty params beside the embedded form': besideEmbedded((fields) => fields.slice(1), {
    params: {},
  }),
  'a CBOR map with a key twice': spareItem('\xa2\x61a\x01\x61a\x02'),
  'a CBOR map with a key that is not text': spareItem('\xa1\x01\x02'),
  'a CBOR tag': spareItem('\xc1\x01'),
  "CBOR's undefined": spareItem('\xf7'),
  'a NaN': spareItem('\xf9\x7e\x00'),
};

/** A reader must take these, though our writer spells them otherwise. */
export const UNUSUAL: Record<string, Forge> = {
  'JSON text with its members in reverse order, and spaces': (client, request) => {
    if (client.target.plan.encoding.kind !== 'json') return undefined;
    const members = Object.entries(request).map(([name, value]) => `"${name}" :\t${textOf(value)}`);
    return withText(client, request, ` { ${members.reverse().join(' , ')} } `);
  },
  'JSON text with escapes': spareText('"\\u0061\\/\\ud83e\\udd89"'),
  'text with U+2028 and an emoji': (client, request) => client.encode(withSpare(request, 'a\u2028b 🦉')),
  'fields in reverse order': changed(['protobuf'], (bytes) => bytesOf(...fieldsOf(bytes).reverse())),
  'overlong varints': changed(['protobuf'], (bytes) => bytesOf(...fieldsOf(bytes).map(withOverlongTag))),
  "a deployer's field": (client, request) => {
    const { encoding } = client.target.plan;
    return withField(encoding.kind === 'protobuf' ? encoding.deployerFields?.to : undefined)(client, request);
  },
  'a field that the schema does not have, which this mapping skips': withField(UNKNOWN_FIELD),
  'CBOR items of indefinite length': spareItem('\xbf\x61a\x9f\x01\xff\xff'),
};
