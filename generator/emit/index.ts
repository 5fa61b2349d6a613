import { readFileSync } from 'node:fs';
import type { Codec } from '../../runtime/codec/codec.js';
import { runVector } from '../../runtime/harness/vectors.js';
import { packagePath } from '../../runtime/package-path.js';
import { PLAN_SCHEMA, type Plan } from '../plan/plan.js';
import { ANNOTATIONS_FILE, type Protos } from '../read/protos.js';
import { emitCodec } from './codec/index.js';
import { emitDocument } from './document/index.js';
import { emitPage } from './document/page.js';
import { workedExamples } from './examples.js';
import { runScript, toScript } from './load.js';
import { emitTest } from './test.js';
import { emitIndex, emitTransport } from './transport.js';
import { emitTypes } from './types.js';
import { emitVectors, vectorsOf } from './vectors.js';

function protoCopies(protos: Protos | undefined): [string, string][] {
  const copies =
    protos?.files.map(({ name, index }): [string, string] => [`proto/${name}`, index.source.text]) ?? [];
  const isAnnotated = protos?.files.some(({ imports }) => imports.includes(ANNOTATIONS_FILE));
  return isAnnotated
    ? [...copies, [`proto/${ANNOTATIONS_FILE}`, readFileSync(packagePath('spec', ANNOTATIONS_FILE), 'utf8')]]
    : copies;
}

/** The plan with each entry of its long tables on a line, so that a change makes a short diff. */
function printPlan(value: unknown, depth = 0): string {
  const flat = JSON.stringify(value);
  if (typeof value !== 'object' || value === null || flat.length < 200 || depth > 4) return flat;
  const margin = ' '.repeat(depth + 1);
  const entries = Object.entries(value).filter(([, member]) => member !== undefined);
  const lines = entries.map(
    ([key, member]) =>
      `${margin}${Array.isArray(value) ? '' : `${JSON.stringify(key)}: `}${printPlan(member, depth + 1)}`,
  );
  return `${flat[0]}\n${lines.join(',\n')}\n${margin.slice(1)}${flat.at(-1)}`;
}

/** Every file of a mapping's folder, by its path in that folder. */
export async function emitFiles(
  plan: Plan,
  protos: Protos | undefined,
  channelModule: string | undefined,
): Promise<Map<string, string>> {
  const source = emitCodec(plan);
  const script = toScript(source);
  const { codec } = await runScript<{ codec: Codec }>(script, 'codec.ts');
  // The examples and vectors come from the plan alone. A codec that disagrees with them is not written.
  const [examples, vectors] = [workedExamples(plan), vectorsOf(plan)];
  for (const vector of vectors) runVector(codec, plan, vector);
  const document = emitDocument(plan, examples);
  return new Map([
    ['index.ts', emitIndex(plan)],
    ['codec.ts', source],
    ['types.ts', await emitTypes(plan)],
    ['transport.ts', emitTransport(plan, channelModule)],
    ['roundtrip.test.ts', emitTest(plan)],
    ['MAPPING.md', document],
    ['mapping.html', emitPage(plan, document, examples, script)],
    ['mapping.json', `${printPlan({ $schema: PLAN_SCHEMA, ...plan })}\n`],
    [PLAN_SCHEMA, readFileSync(packagePath('spec', PLAN_SCHEMA), 'utf8')],
    ['vectors.jsonl', emitVectors(vectors)],
    ...protoCopies(protos),
  ]);
}
