import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { certify, formatReport, runCheck, transportChecks } from 'omcp-mapgen/harness';
import { expect, test } from 'vitest';
import { ROOT } from '../support/processes.mjs';
import { SOUND } from '../support/sound-transports.mjs';
import { SUBJECTS } from './peers/subjects.mjs';

const page = readFileSync(join(ROOT, 'docs/harness.md'), 'utf8');

/** The checks in the first column of the page's table for a transport. */
function documentedFailures(name) {
  const section = page.split(/^#+ /m).find((each) => each.startsWith(`${name}\n`));
  return [...section.matchAll(/^\| `(.+?)` /gm)].map(([, check]) => check);
}

test.each(Object.keys(SUBJECTS))('%s fails the checks that docs/harness.md lists', async (name) => {
  const outcomes = [];
  // One by one, as `certify` gives up after a few timeouts.
  for (const check of transportChecks({ ...SUBJECTS[name], timeoutMs: 3000, enduranceMs: 2000 }))
    outcomes.push(await runCheck(check));
  const failed = outcomes.filter(({ status }) => status === 'failed').map((outcome) => outcome.name);
  expect(failed, formatReport({ outcomes })).toEqual(documentedFailures(name));
});

test.each(Object.keys(SOUND))('a sound transport of %s passes at full length', async (name) => {
  const report = await certify(SOUND[name]);
  expect(report.passed, formatReport(report)).toBe(true);
});
