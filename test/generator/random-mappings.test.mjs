import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, loadMapping } from 'omcp-mapgen';
import { codecChecks, formatReport, runChecks } from 'omcp-mapgen/harness';
import protobuf from 'protobufjs';
import { expect, test } from 'vitest';
import { frameType, frameTypes } from '../../dist/generator/emit/document/examples.js';
import { emitVectors, vectorsOf } from '../../dist/generator/emit/vectors/index.js';
import { catalogueFor, catalogueSamples } from '../../dist/runtime/harness/corpus.js';
import { carriedPart } from '../../dist/runtime/harness/fates.js';
import { ProtoIndex } from '../../dist/generator/read/proto-index.js';
import { Source } from '../../dist/generator/diagnostics/source.js';
import { damage } from '../../dist/runtime/harness/mutate.js';
import { Random } from '../../dist/runtime/harness/random.js';
import { cleanup } from '../support/cleanup.mjs';
import { fuzz, FUZZ_TIMEOUT } from '../support/fuzz.mjs';
import { randomMapping } from '../support/random-mapping.mjs';
import { blemishes, typeErrors } from '../support/generated-code.mjs';
import { fixture } from '../support/processes.mjs';

const BATCH = 60;

async function checkTypes(folder, mappings) {
  if (mappings.length === 0) return;
  const { built } = await build({ mappings, out: join(folder, 'generated') });
  const files = built.map((each) => join(each.folder, 'codec.ts'));
  expect([files.length, typeErrors(folder, files)]).toEqual([mappings.length, '']);
  expect(files.flatMap((file) => blemishes(readFileSync(file, 'utf8')))).toEqual([]);
}

/** A second decoder, which also minds `required`, takes every frame. */
function checkBytes(path, { plan }) {
  const root = protobuf.loadSync(path.replace(/yaml$/, 'proto'));
  const types = frameTypes(plan);
  for (const sample of catalogueSamples(catalogueFor('2025-11-25', plan))) {
    const { frame } = carriedPart(plan, sample) ?? {};
    if (!frame || frame.status) continue;
    const type = root.lookupType(frameType(types, sample.from, frame));
    expect(() => type.decode(frame.bytes), `${path}: ${sample.name}`).not.toThrow();
  }
}

test(
  'a random mapping gets a diagnostic, or gives code that type-checks and obeys the laws',
  { timeout: FUZZ_TIMEOUT },
  async () => {
    const folder = cleanup.project();
    const sound = [];
    let total = 0;
    await fuzz(70, async (seed) => {
      const path = randomMapping(folder, seed);
      const loaded = await loadMapping(path).catch(
        (error) => void expect(error.diagnostics?.length, `seed ${seed}: ${error.stack}`).toBeGreaterThan(0),
      );
      if (!loaded) return;
      const vectors = emitVectors(vectorsOf(loaded.plan));
      const checks = codecChecks({ codec: loaded.codec, mapping: loaded.plan, seed, vectors });
      // The checks of each member and each field take most of the time, so a quick run has them for one seed in four.
      const isThorough = seed % 4 === 0 || process.env.FUZZ_SECONDS;
      const report = await runChecks(
        checks.filter(({ name }) => isThorough || !/each (member|field)/.test(name)),
      );
      expect(report.passed, `seed ${seed}\n${formatReport(report)}`).toBe(true);
      checkBytes(path, loaded);
      total++;
      if (sound.push(path) === BATCH) await checkTypes(folder, sound.splice(0));
    });
    expect(total).toBeGreaterThanOrEqual(30);

    await checkTypes(folder, sound.splice(0));
  },
);

test('the index of positions takes any text, and points inside it', { timeout: FUZZ_TIMEOUT }, async () => {
  const proto = readFileSync(fixture('protos/relay.proto'));
  const { source, offset, length } = new ProtoIndex(new Source('', proto.toString())).declarations.get(
    'relay.Event.Kind.PROGRESS',
  ).place;
  expect(source.text.slice(offset, offset + length)).toBe('PROGRESS');
  await fuzz(200, (seed) => {
    const random = new Random(seed);
    const text = Buffer.from(damage(damage(proto, random), random)).toString();
    const places = [...new ProtoIndex(new Source('', text)).declarations.values()]
      .slice(1)
      .map(({ place }) => place);
    expect(places.filter((place) => place.length < 1 || place.offset + place.length > text.length)).toEqual(
      [],
    );
  });
});
