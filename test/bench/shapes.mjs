// Seeded messages of shapes that the recordings lack, each of about `size` bytes of JSON.
import { Random } from '../../dist/runtime/harness/random.js';

const several = (count, make) => Array.from({ length: Math.ceil(count) }, (_, index) => make(index));

const structured = (structuredContent) => ({ content: [], structuredContent });
const text = (words) => ({ content: [{ type: 'text', text: words }] });

function prose(random, words, size) {
  return several(size / 8, () => random.pick(words)).join(' ');
}

const SHAPES = {
  'rows of a table': (random, size) =>
    structured({
      rows: several(size / 90, (id) => ({
        id,
        city: random.pick(['Oslo', 'São Paulo', 'Nairobi', 'Kyōto']),
        rain: random.below(9000) / 100,
        change: random.below(200) - 100,
        open: random.chance(50),
        note: null,
      })),
    }),
  'a vector of floats': (random, size) =>
    structured({ vector: several(size / 20, () => random.below(2 ** 30) / 2 ** 29 - 1) }),
  'keys that never repeat': (random, size) =>
    structured(
      Object.fromEntries(several(size / 24, (index) => [`file-${random.below(2 ** 30)}-${index}`, index])),
    ),
  'a tree': (random, size) => {
    const tree = (count) => ({
      name: `n${random.below(1000)}`,
      children: count < 2 ? [] : [tree(count / 2), tree(count / 2)],
    });
    return structured(tree(size / 90));
  },
  'source code': (random, size) => text(prose(random, ['if (a)', '{\n\t', '"x\\y";', 'return', '}\n'], size)),
  'terminal output': (random, size) =>
    text(prose(random, ['\x1b[32mok\x1b[0m', 'passed', 'test.js', '12 ms\n'], size)),
  'text beyond ASCII': (random, size) => text(prose(random, ['天気予報', 'погода', 'été', '🌧️'], size)),
  'many short blocks': (random, size) => ({
    content: several(size / 45, () => ({ type: 'text', text: `line ${random.below(1e9)}` })),
  }),
};

/** By name, a `tools/call` result. */
export function resultsOfSize(size) {
  return Object.entries(SHAPES).map(([name, make]) => [name, make(new Random(size), size)]);
}
