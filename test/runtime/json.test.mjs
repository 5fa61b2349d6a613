import fc from 'fast-check';
import { parseJson, printJson } from 'omcp-mapgen/runtime';
import { expect, test } from 'vitest';
import { fromBase64 } from '../../dist/runtime/codec/base64.js';
import { parseJsonBytes, printJsonBytes } from '../../dist/runtime/codec/json/text.js';
import { damage } from '../../dist/runtime/harness/mutate.js';
import { Random } from '../../dist/runtime/harness/random.js';
import { fuzz, FUZZ_TIMEOUT } from '../support/fuzz.mjs';

const PLAIN = { plainNumbers: true };
const unit = fc.oneof(
  fc.constantFrom(...'ab "\\/\n\t\0\x1f\x7fé漢\ud800\udc00\ufffd\ufeff'.split('')),
  fc.constant('a long run of plain text '),
);
const strings = fc.string({ unit, maxLength: 40 });
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, true, false),
    fc.integer(),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    strings,
    fc.array(tie('json'), { maxLength: 5 }),
    fc.dictionary(fc.oneof(strings, fc.constantFrom('__proto__', 'a', 'b', '1')), tie('json'), {
      maxKeys: 6,
    }),
  ),
}));
const sample = (arbitrary, seed) => fc.sample(arbitrary, { seed, numRuns: 25 });

function outcome(parse) {
  try {
    return JSON.stringify(parse());
  } catch (error) {
    return error;
  }
}

test(
  'reading and writing agree with the native functions, on sound and on damaged text',
  { timeout: FUZZ_TIMEOUT },
  async () => {
    const strict = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
    await fuzz(80, (seed) => {
      const random = new Random(seed);
      for (const value of sample(json, seed)) {
        const text = JSON.stringify(value);
        expect(printJson(value, PLAIN)).toBe(text);
        expect(JSON.stringify(parseJson(JSON.stringify(value, null, 1), PLAIN))).toBe(text);
        const bytes = damage(Buffer.from(text), random);
        const [ours, native] = [
          outcome(() => parseJsonBytes(bytes, PLAIN)),
          outcome(() => JSON.parse(strict.decode(bytes))),
        ];
        if (typeof ours === 'string') expect(ours).toBe(native);
        else
          expect([ours.name, native instanceof Error || /two members|overflows/.test(ours.message)]).toEqual([
            'TransportError',
            true,
          ]);
      }
    });
  },
);

test('a number is read as the native parser reads it, or refused where that refuses it', () => {
  const digits = fc.string({ unit: fc.constantFrom(...'0123456789'), maxLength: 19 });
  const spelling = fc
    .tuple(
      fc.constantFrom('', '-', '+'),
      digits,
      fc.constantFrom('', '.'),
      digits,
      fc.constantFrom('', '', 'e', 'E-2', 'e+07'),
    )
    .map((parts) => `[${parts.join('')}]`);
  const read = (parse, text) =>
    outcome(() => parse(text).map((number) => (Object.is(number, -0) ? '-0' : number)));
  const agrees = (text) => {
    const [ours, native] = [read((each) => parseJson(each, PLAIN), text), read(JSON.parse, text)];
    return typeof native === 'string' ? ours === native : ours.name === 'TransportError';
  };
  fc.assert(fc.property(spelling, agrees), { seed: 1, numRuns: 20_000 });
});

test('long strings survive, and earlier frames are not written over', () => {
  const values = [10, 3000, 40_000, 5_000_000, 20].map((length) => ({
    text: 'é"\nx'.repeat(length / 4),
    plain: 'y'.repeat(length),
  }));
  const frames = values.map((value) => printJsonBytes(value));
  expect(
    frames.every((bytes, index) => JSON.stringify(parseJsonBytes(bytes)) === JSON.stringify(values[index])),
  ).toBe(true);
});

test('integers are exact at any size, and other numbers stay doubles', () => {
  const value = parseJson(`[9007199254740993,-${'9'.repeat(400)},9007199254740991,1e20,0.1]`);
  expect(value).toEqual([9007199254740993n, 1n - 10n ** 400n, 9007199254740991, 1e20, 0.1]);
  expect(parseJson(printJson(value))).toEqual(value);
});

test.each([
  ['{"a":1,"\\u0061":2}', /two members of one name/],
  ['[1e999]', /overflows/],
  [`${'['.repeat(257)}${']'.repeat(257)}`, /256 levels/],
  ['{"secret":hunter2}', /^not valid JSON: expected a value at offset 10$/],
])('%.30s is refused', (text, message) => expect(() => parseJson(text)).toThrow(message));

test('NaN is refused with its path, and a Date is its JSON', () => {
  expect(() => printJson({ a: [1, NaN] })).toThrow('$.a[1]: the number is not finite');
  expect(printJson({ at: new Date(0), gone: undefined })).toBe('{"at":"1970-01-01T00:00:00.000Z"}');
});

test('base64 is taken exactly when it would be spelt the same again', () => {
  const texts = fc.string({ unit: fc.constantFrom(...'AQgB+/=-_ \nŁé'), maxLength: 12 });
  const agrees = (text) =>
    (fromBase64(text) !== undefined) === (Buffer.from(text, 'base64').toString('base64') === text);
  fc.assert(
    fc.property(
      fc.oneof(
        texts,
        texts.map((text) => `${text.padEnd(12, 'A')}QQ==`),
      ),
      agrees,
    ),
    { seed: 1, numRuns: 20_000 },
  );
});
