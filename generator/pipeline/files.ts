import { readFileSync } from 'node:fs';
import type { Codec } from '../../runtime/codec/codec.js';
import { runVector } from '../../runtime/harness/vectors.js';
import { packagePath } from '../../runtime/package-path.js';
import { PLAN_SCHEMA, type Plan } from '../ir/plan.js';
import { ANNOTATIONS_FILE, type Protos } from '../read/protos.js';
import { emitCodec } from '../emit/typescript/codec/index.js';
import { emitDocument } from '../emit/document/index.js';
import { emitPage } from '../emit/page/index.js';
import { workedExamples } from '../emit/document/examples.js';
import { emitPlan } from '../emit/plan.js';
import { runScript, toScript } from './run-script.js';
import { emitTest } from '../emit/typescript/test.js';
import { emitDescriptors, emitIndex, emitTransport } from '../emit/typescript/transport.js';
import { emitTypes } from '../emit/typescript/types.js';
import { emitVectors, vectorsOf } from '../emit/vectors/index.js';

function protoCopies(protos: Protos | undefined): [string, string][] {
  const copies =
    protos?.files.map(({ name, index }): [string, string] => [`proto/${name}`, index.source.text]) ?? [];
  const isAnnotated = protos?.files.some(({ imports }) => imports.includes(ANNOTATIONS_FILE));
  return isAnnotated
    ? [...copies, [`proto/${ANNOTATIONS_FILE}`, readFileSync(packagePath('spec', ANNOTATIONS_FILE), 'utf8')]]
    : copies;
}

function descriptorFile({ binding }: Plan): [string, string][] {
  return binding.kind === 'grpc-calls' ? [['descriptors.ts', emitDescriptors(binding.descriptors)]] : [];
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
    ...descriptorFile(plan),
    ['roundtrip.test.ts', emitTest(plan)],
    ['MAPPING.md', document],
    ['mapping.html', emitPage(plan, document, examples, script)],
    ['mapping.json', emitPlan(plan)],
    [PLAN_SCHEMA, readFileSync(packagePath('spec', PLAN_SCHEMA), 'utf8')],
    ['vectors.jsonl', emitVectors(vectors)],
    ...protoCopies(protos),
  ]);
}
