import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/processes.mjs';

const GENERATOR = join(ROOT, 'generator');

/** An import that is still there at run time, as all are but `import type`. */
const VALUE_IMPORT = /^(?:import|export) (?!type )(?:[^;']* from )?'(\.[^']+)\.js';/gm;

test('only the files of plan/protobuf/fit import each other in a circle', () => {
  const imports = new Map(
    readdirSync(GENERATOR, { recursive: true })
      .filter((file) => file.endsWith('.ts'))
      .map((file) => {
        const found = [...readFileSync(join(GENERATOR, file), 'utf8').matchAll(VALUE_IMPORT)];
        return [file, found.map(([, path]) => join(dirname(file), `${path}.ts`))];
      }),
  );
  const inCircles = [...imports.keys()].filter((file) => {
    const reached = new Set(imports.get(file));
    for (const each of reached) for (const next of imports.get(each) ?? []) reached.add(next);
    return reached.has(file);
  });
  expect(inCircles.sort()).toEqual(
    ['carriers', 'cases', 'members', 'messages', 'record'].map((name) =>
      join('plan/protobuf/fit', `${name}.ts`),
    ),
  );
});
