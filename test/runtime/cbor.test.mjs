import { decode } from 'cborg';
import { codec } from 'omcp-mapgen/transports/websocket-cbor';
import { expect, test } from 'vitest';
import { annotateCbor } from '../../dist/generator/emit/page/playground/annotate-cbor.js';

const CLIENT = { from: 'client' };

/** A map with the item under "v". */
const frameOf = (item) => Buffer.from(`a16176${item.replaceAll(' ', '')}`, 'hex');

test.each([
  ['text in chunks', '7f 62c3a9 60 6161 ff', 'éa'],
  ['bytes in chunks', '5f 4101 420203 ff', 'AQID'],
  ['an array and a map of indefinite length', '9f bf 7f6161ff 01 ff 80 ff', [{ a: 1 }, []]],
  [
    'lengths and integers that are longer than need be',
    '9802 7b0000000000000001 61 1b0000000000000005',
    ['a', 5],
  ],
  ['floats of each width', '83 f93e00 fa3fc00000 fb3ff8000000000000', [1.5, 1.5, 1.5]],
  ['the ends of 64 bits', '82 1bffffffffffffffff 3bffffffffffffffff', [2n ** 64n - 1n, -(2n ** 64n)]],
])('%s', (_, item, value) => {
  expect(codec.decode(frameOf(item), CLIENT).v).toEqual(value);
  expect(annotateCbor(frameOf(item)).at(-1).end).toBe(frameOf(item).length);
});

test.each([
  ['a character split between chunks', '7f 61c3 61a9 ff', /not UTF-8/],
  ['a chunk of another type', '7f 4161 ff', /bad chunk/],
  ['chunks within chunks', '7f 7f ff ff', /bad chunk/],
  ['a string without its end', '7f 6161', /bad chunk/],
  ['a length past the frame', '7b ffffffffffffffff', /ends too soon/],
  ['an array longer than the frame', '9a ffffffff 01', /ends too soon/],
  ['a break in an array of definite length', '81 ff', /break/],
  ['a key twice', 'a2 6161 01 7f6161ff 02', /one key twice/],
  ['a key that is not text', 'a1 4161 01', /not text/],
  ['a tag', 'c2 4101', /tag 2/],
  ['undefined', 'f7', /undefined/],
  ['NaN', 'f97e00', /NaN/],
  ['bytes after the item', '01 01', /more follows/],
])('%s is malformed', (_, item, message) => {
  expect(() => codec.decode(frameOf(item), CLIENT)).toThrow(
    expect.objectContaining({ kind: 'malformed', message: expect.stringMatching(message) }),
  );
});

test('a second decoder finds the id first, an image as bytes, and a large double as a float', () => {
  const result = { content: [{ type: 'image', data: 'AQID' }], far: 1e300, gone: undefined };
  const { route, bytes } = codec.toFrame({ result, id: 7 }, { from: 'server', plainNumbers: true });
  expect([route, Object.entries(decode(bytes))]).toEqual([
    'typed',
    [
      ['id', 7],
      ['result', { content: [{ type: 'image', data: Uint8Array.of(1, 2, 3) }], far: 1e300 }],
    ],
  ]);
});
