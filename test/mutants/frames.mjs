// Frames on which a mutant is compared with the original. Each input is `{ frame, context }`.
import protobuf from 'protobufjs/minimal.js';
import { damage, replaceAt } from '../../dist/runtime/harness/mutate.js';
import { MAX_DEPTH } from '../../dist/runtime/limits.js';
import { firstTimes, inOtherContexts } from './messages.mjs';

const hex = (text) => Buffer.from(text, 'hex');
const withBytes = ({ frame, context }, bytes) => ({
  frame: frame.parts ? { ...frame, parts: frame.parts.with(-1, bytes) } : { ...frame, bytes },
  context,
});
const bytesOf = ({ frame }) => Buffer.from(frame.parts?.at(-1) ?? frame.bytes);

export function framesOf(codec, inputs) {
  return inputs.flatMap(({ message, context }) => {
    try {
      const frame = codec.toFrame(message, context);
      return frame ? { frame, context } : [];
    } catch {
      return [];
    }
  });
}

const DELIMITED = 2;
const field = (number, type, bytes) => ({ number, type, bytes: Buffer.from(bytes) });

/** Each is a wire type and the bytes of a value. */
const ZEROS = [
  [0, [0]],
  [DELIMITED, ''],
  [1, Buffer.alloc(8)],
  [5, Buffer.alloc(4)],
];
const ONES = [
  [0, [1]],
  [DELIMITED, '{}'],
  [1, hex('000000000000f03f')],
  [5, hex('0000803f')],
];
const ODD_VALUES = [
  ...ZEROS,
  ...ONES,
  ...[[2], [3], [99], hex('ffffffffffffffffff01'), hex('8080808010')].map((bytes) => [0, bytes]),
  ...['null', 'x', [0xff]].map((bytes) => [DELIMITED, bytes]),
  [1, hex('000000000000f87f')],
];

/** The fields of a protobuf message, read with no schema. Undefined if the bytes are not one. */
function split(bytes) {
  const reader = new protobuf.Reader(bytes);
  const fields = [];
  try {
    while (reader.pos < reader.len) {
      const tag = reader.uint32();
      const [type, start] = [tag & 7, reader.pos];
      if (tag < 8 || ![0, 1, DELIMITED, 5].includes(type)) return undefined;
      const value = type === DELIMITED ? reader.bytes() : bytes.subarray(start, reader.skipType(type).pos);
      fields.push(field(tag >>> 3, type, value));
    }
  } catch {
    return undefined;
  }
  return fields;
}

function join(fields) {
  const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);
  return Buffer.concat(
    fields.flatMap(({ number, type, bytes }) => [
      Buffer.from([...varint(number * 8 + type), ...(type === DELIMITED ? varint(bytes.length) : [])]),
      bytes,
    ]),
  );
}

/** Each message inside a frame. `rebuild` gives the whole frame with other fields in that message. */
function* messagesIn(bytes, path = [], wrap = (whole) => whole) {
  const fields = split(bytes);
  if (!fields) return;
  const rebuild = (others) => wrap(join(others));
  yield { path, fields, rebuild };
  for (const [index, each] of fields.entries()) {
    if (each.type !== DELIMITED) continue;
    const wrapInner = (inner) => rebuild(fields.with(index, { ...each, bytes: inner }));
    yield* messagesIn(each.bytes, [...path, each.number], wrapInner);
  }
}

/** Each field is removed, repeated, moved, retyped, and joined by each other that its message can have. */
function* changedFields(frames) {
  const [isNewField, isNewPair, isNewCase] = [firstTimes(), firstTimes(), firstTimes()];
  const kinds = new Map();
  for (const input of frames) {
    for (const { path, fields, rebuild } of messagesIn(bytesOf(input))) {
      const key = [input.frame.rpc, input.frame.rpc && input.context.from, path].join();
      const change = (others) => withBytes(input, rebuild(others));
      if (!kinds.has(key)) kinds.set(key, { hosts: [], seen: [] });
      const { hosts, seen } = kinds.get(key);
      const fresh = fields.filter(({ number }) => isNewField(`${key} ${number}`));
      if (fresh.length > 0 || hosts.length === 0) hosts.push({ fields, change, depth: path.length });
      // One message may have several readers, chosen by a later field or by what that field starts with.
      const last = fields.findLast(({ number }) => number !== 15);
      const choice = `${key} ${last?.number} ${path.length === 0 && last?.bytes[0]}`;
      if (isNewCase(choice)) {
        for (const number of [14, 1000]) yield change([...fields, field(number, 0, [1])]);
      }
      for (const each of fields.filter(({ number }) => isNewCase(`${choice} ${number}`))) {
        const zero = field(each.number, ...ZEROS.find(([type]) => type === each.type));
        const others = fields.filter((other) => other !== each);
        yield* [others, [...others, zero], [...fields, zero], [zero, ...fields], [...fields, each]].map(
          change,
        );
      }
      for (const each of fresh) {
        seen.push(each);
        const index = fields.indexOf(each);
        const others = fields.toSpliced(index, 1);
        yield* [[each], [each, ...others], [...others, each]].map(change);
        for (const [type, bytes] of ODD_VALUES) {
          const odd = field(each.number, type, bytes);
          if (type === each.type) yield change([...fields, odd]);
          if (type === each.type || path.length < 4) yield change(fields.with(index, odd));
        }
      }
    }
  }
  for (const [key, { hosts, seen }] of kinds) {
    for (const { fields, change } of hosts) {
      for (const added of seen) {
        const isNew = fields.filter(({ number }) => isNewPair(`${key} ${number} ${added.number}`)).length > 0;
        if (isNew) yield* [change([...fields, added]), change([added, ...fields])];
      }
    }
    // A schema may have fields that no writer sets, and numbers that it leaves to deployers.
    const { fields, change, depth } = hosts.at(-1);
    const near = seen.flatMap(({ number }) => [number - 1, number, number + 1, number + 2]);
    for (const number of new Set([1, 2, 3, 15, ...near, 1000, ...(depth ? [] : [999, 1001, 9999, 10000])]))
      for (const value of depth < 3 ? [...ZEROS, ...ONES] : ONES.slice(0, 2))
        yield change([...fields, field(number, ...value)]);
  }
}

/** Frames whose `rest` field holds a member that has a field of its own, which no writer would send. */
function* smuggledMembers(codec, places) {
  const marker = [['marker']];
  const markerText = JSON.stringify(marker);
  for (const { message, context, path, value, namesakes } of places) {
    const [input] = framesOf(codec, [{ message: replaceAt(message, path, marker), context }]);
    if (input?.frame.route !== 'typed') continue;
    const holdsMarker = ({ bytes }) => bytes.includes(markerText);
    const holder = [...messagesIn(bytesOf(input))].findLast(({ fields }) => fields.some(holdsMarker));
    if (!holder) continue;
    const [whole] = framesOf(codec, [{ message, context }]);
    const twin = whole && [...messagesIn(bytesOf(whole))].find((each) => `${each.path}` === `${holder.path}`);
    const index = holder.fields.findIndex(holdsMarker);
    const rest = holder.fields[index];
    for (const member of [value, '', 0, ...namesakes.slice(0, 6)]) {
      const bytes = Buffer.from(String(rest.bytes).replace(markerText, () => JSON.stringify(member)));
      yield withBytes(input, holder.rebuild(holder.fields.with(index, { ...rest, bytes })));
      if (twin) yield withBytes(whole, twin.rebuild([...twin.fields, { ...rest, bytes }]));
    }
  }
}

/** Every first byte of a CBOR item before several endings, as a frame, a member's value and a member's name. */
function* cborItems() {
  const endings = [
    '',
    '00',
    '01',
    'ff',
    '0161',
    '6161ff',
    '4161ff',
    '616101ff',
    '616101616102',
    '7c00',
    '7e00',
  ];
  endings.push(
    '61616162ff',
    '41614162ff',
    '7f6161ffff',
    '5f4161ffff',
    '616101616102ff',
    '61ffff',
    '0106427b7d',
  );
  for (const width of [2, 4, 8]) endings.push('ff'.repeat(width), `${'00'.repeat(width - 1)}0161`);
  endings.push(...[16, 23, 24, 25, 32].flatMap((n) => ['61'.repeat(n), `${'00'.repeat(n - 1)}0161`]));
  const items = Array.from({ length: 256 }, (_, first) => Buffer.from([first]).toString('hex')).flatMap(
    (first) => endings.map((ending) => first + ending),
  );
  for (const opening of ['81', 'a16161'])
    for (const less of [0, 1, 2]) items.push(`${opening.repeat(MAX_DEPTH - less)}00`);
  for (const item of items) {
    for (const text of [item, `a1626964${item}`, `a1${item}00`, `d90106${item}`])
      yield { frame: { bytes: hex(text) }, context: { from: 'client', plainNumbers: text.length % 4 === 0 } };
  }
}

export function* changedFrames({ encoding }, codec, frames, places, random) {
  const [isNewKind, isNewRoute] = [firstTimes(), firstTimes(2)];
  for (const input of frames) {
    const { frame, context } = input;
    if (!isNewKind([frame.rpc, frame.route, context.from, context.method, frame.status?.code].join()))
      continue;
    yield* inOtherContexts(input);
    for (const part of ['rpc', 'metadata']) yield { frame: { ...frame, [part]: undefined }, context };
    for (const name in frame.metadata)
      yield { frame: { ...frame, metadata: { ...frame.metadata, [name]: 'other' } }, context };
    for (let code = 0; frame.status && code <= 17; code++) {
      for (const metadata of [frame.metadata, undefined])
        yield { frame: { ...frame, metadata, status: { ...frame.status, code } }, context };
    }
    const bytes = bytesOf(input);
    if (isNewRoute([frame.rpc, frame.route, context.from].join()))
      for (let end = 0; end < Math.min(bytes.length, 200); end++)
        yield withBytes(input, bytes.subarray(0, end));
  }
  if (encoding === 'cbor') yield* cborItems();
  if (encoding === 'protobuf') {
    // Metadata that no longer matches the body would hide what the reader did.
    const bodies = frames.filter(({ frame }) => !frame.status);
    yield* changedFields(
      bodies.map((input) => ({ ...input, frame: { ...input.frame, metadata: undefined } })),
    );
    yield* smuggledMembers(codec, places);
  }
  for (let count = 0; count < 10_000; count++) {
    const input = random.pick(frames);
    yield withBytes(input, damage(bytesOf(input), random));
  }
}
