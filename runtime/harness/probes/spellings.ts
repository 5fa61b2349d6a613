import type { Plan } from '../../../generator/ir/plan.js';
import type { Context } from '../../codec/codec.js';
import { cborHead, embeddedCbor } from '../interpreter/cbor.js';
import { send } from '../interpreter/index.js';
import { replaceAt } from '../mutate.js';
import type { Probe } from './probe.js';

// JSON texts and CBOR items as other libraries may spell them, sound or not.

const latin1 = (text: string): Buffer => Buffer.from(text, 'latin1');
const hex = (digits: string): Buffer => Buffer.from(digits.replaceAll(' ', ''), 'hex');

// prettier-ignore
const JSON_TEXTS = [
  ' [ 1 , { "a" : null } ] ', '"\\u0061\\/\\ud83e\\udd89\\ud800"', '1.0', '1E+2', '-0', '9007199254740993', '1e999',
  '{"a":1,"a":2}', '{"a":1,"\\u0061":2}', '{"__proto__":1}', '[1,]', '01', 'NaN', "'a'", '"\n"', '"\xff"', '"\xed\xa0\x80"', '1 2', '',
];

// prettier-ignore
const CBOR_ITEMS = [
  // Integers in each width, and at the ends of their range.
  '17', '1818', '1801', '190100', '1a00010000', '1b0020000000000001', '1bffffffffffffffff', '20', '3b0020000000000000', '3bffffffffffffffff', '1c',
  // Floats and simple values.
  'f93e00', 'f90001', 'f97c00', 'f97e00', 'fa3fc00000', 'fa7f800000', 'fb3ff8000000000000', 'fb7ff8000000000000', 'f4', 'f5', 'f6', 'f7', 'f0', 'f820', 'ff',
  // Strings: each width of length, reserved lengths, chunks, and text that is not UTF-8.
  ...['4', '6'].flatMap((major) => {
    const long = (Number(major) + 1).toString();
    return [
      `${major}0`, `${major}161`, `${major}261`, `${long}80161`, `${long}9000161`, `${long}a0000000161`, `${long}b000000000000000161`,
      `${long}90101${'61'.repeat(257)}`, `${long}7${'61'.repeat(23)}`, `${long}c${'00'.repeat(15)}0161`, `${long}9`,
      `${long}fff`, `${long}f${major}161${major}26263ff`, `${long}f${major}161`, `${long}f${long}fffff`, `${long}f01ff`, `${long}f4161 6161ff`,
    ];
  }),
  '61ff', '63eda080', '7f61c361a9ff',
  // Arrays, maps and tags.
  '80', '820102', '9801 01', '9f0102ff', '9f01', '81ff', '82', 'a0', 'bf616101ff', 'bf6161ff', 'a1', 'a10102', 'a1416101', 'a2616101616102',
  'a3616101616202616103', 'a17f6161ff01', 'a161ff01', 'a1695f5f70726f746f5f5f01', 'c101', 'c249010000000000000000', 'd901064131',
];

/** A list or map of one item, inside as many more. */
function nestedItems(levels: number): Buffer[] {
  return ['81', 'a16161'].map((head) => hex(`${head.repeat(levels)}01`));
}

function* cborProbes({ limits }: Plan, binary: string[][], context: Context): Generator<Probe> {
  const around = (item: Buffer): Buffer => Buffer.concat([hex('a1 6178'), item]);
  const text = latin1('{"id":1}');
  const frames = [
    ...CBOR_ITEMS.map(hex).flatMap((item) => [
      around(item),
      Buffer.concat([hex('82'), item, hex('01')]),
      item,
    ]),
    ...[limits.depth - 1, limits.depth].flatMap(nestedItems).map(around),
    ...[2, 3, 0].map((major) => Buffer.concat([hex('d90106'), cborHead(major, text.length), text])),
    Buffer.concat([embeddedCbor({ id: 1 }), hex('00')]),
    ...['', 'd90106', 'd90107 427b7d', 'd90206 427b7d', 'a0 00'].map(hex),
  ];
  for (const bytes of frames)
    yield { name: `the CBOR ${bytes.toString('hex', 0, 40)}`, context, frame: { bytes } };
  // Base64 text is a byte string at these paths, and at none that is shorter or longer.
  for (const path of binary.flatMap((each) => [each, each.slice(0, -1), [...each, 'inner']])) {
    for (const [value, star] of [
      ['aGk=', 0],
      ['aGk=', 'any'],
      ['aGk', 0],
      ['', 0],
      [7, 0],
    ] as const) {
      const message = path.reduceRight<unknown>(
        (inner, step) =>
          step === '*' && star === 0 ? [inner] : replaceAt({}, [step === '*' ? star : step], inner),
        value,
      );
      yield { name: `base64 at ${path.join('.')}`, context, message: message as object };
    }
  }
}

/** Each text in the place of a tool's argument, where that is JSON text on the wire. */
function* jsonProbes(plan: Plan, context: Context): Generator<Probe> {
  const placeholder = 'placeholder'.padEnd(60, '.');
  // Half a surrogate pair sends a CBOR message as JSON text.
  const params = {
    name: 'probe',
    arguments: { value: placeholder, half: plan.encoding.kind === 'cbor' ? '\ud800' : undefined },
  };
  const sent = send(plan, { jsonrpc: '2.0', id: 1, method: 'tools/call', params }, context);
  const whole = sent.outcome === 'carried' ? Buffer.from(sent.frame.bytes).toString('latin1') : '';
  if (sent.outcome !== 'carried' || !whole.includes(`"${placeholder}"`)) return;
  for (const text of JSON_TEXTS) {
    const bytes = latin1(whole.replace(`"${placeholder}"`, () => text.padEnd(placeholder.length + 2)));
    yield { name: `the JSON text ${text}`, context, frame: { rpc: sent.frame.rpc, bytes } };
  }
  for (const text of plan.encoding.kind === 'json' ? JSON_TEXTS : [])
    yield { name: `the frame ${text}`, context, frame: { bytes: latin1(text) } };
}

export function* spellingProbes(plan: Plan): Generator<Probe> {
  const context: Context = { from: 'client', id: 1 };
  yield* jsonProbes(plan, context);
  if (plan.encoding.kind === 'cbor') yield* cborProbes(plan, plan.encoding.binary, context);
}
