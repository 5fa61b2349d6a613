import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Document, visit } from 'yaml';
import { Report } from '../../dist/generator/diagnostics/report.js';
import { compileMapping } from '../../dist/generator/pipeline/compile.js';
import { Files } from '../../dist/generator/read/files.js';
import { ROOT } from '../support/processes.mjs';

const SCENARIOS = join(ROOT, 'test/scenarios/plans');

/** What is the same in every plan, or only repeats the scenario's own files. */
const LEFT_OUT = new Set(
  `format limits frameErrors metadataKeys reasons errors
  extensions schema descriptors files known revisions comment itemWireType`.split(/\s+/),
);

/** These scenarios have the methods and lifecycle of `record`, so only their own parts are stored. */
const ONLY = { unions: ['encoding'], exchange: ['encoding', 'binding', 'exchange'] };

/** A field is shown as the .proto declares it, such as `bool options.glossy = 4.1`. */
function shorten(key, value) {
  if (LEFT_OUT.has(key) || (Array.isArray(value) && value.length === 0 && !Array.isArray(this)))
    return undefined;
  if (value?.wireType === undefined) return value;
  return value.name ? `${value.type} ${value.name} = ${value.path.join('.')}` : value.type;
}

/** The plan as YAML, without the methods that fare as `otherMethods` does. */
function outline({ methods, methodRules, losses, ...plan }) {
  const { fate, reason } = plan.otherMethods;
  const isOrdinary = (method) => method.fate === fate && method.reason === reason;
  const ordinary = new Set(methods.filter(isOrdinary).map(({ name }) => name));
  const shown = {
    ...plan,
    methods: methods.filter(({ name }) => !ordinary.has(name)),
    methodRules: Object.fromEntries(Object.entries(methodRules).filter(([name]) => !ordinary.has(name))),
    losses: losses.filter(({ subject }) => !ordinary.has(subject)),
  };
  const parts = (ONLY[plan.name] ?? Object.keys(shown)).map((key) => [key, shown[key]]);
  const document = new Document(JSON.parse(JSON.stringify(Object.fromEntries(parts), shorten)));
  visit(document, { Collection: (_, node) => void (node.flow = JSON.stringify(node).length < 220) });
  return document.toString({ lineWidth: 0 });
}

test.each(readdirSync(SCENARIOS))('the plan of the scenario %s', async (name) => {
  const report = new Report();
  const compiled = compileMapping(join(SCENARIOS, name, 'mapping.yaml'), [], new Files(report), report);
  expect(report.diagnostics.map(({ message }) => message)).toEqual([]);
  await expect(outline(compiled.plan)).toMatchFileSnapshot(join(SCENARIOS, name, 'expected-plan.txt'));
});
