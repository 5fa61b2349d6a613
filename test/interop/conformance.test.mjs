// The official conformance suite, run against HTTP -> gRPC -> stdio.
import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { cleanup } from '../support/cleanup.mjs';
import { node22, peerBin } from '../support/peers.mjs';
import { fixture } from '../support/processes.mjs';

/** The suite also runs scenarios that it does not score. Its package lists those that it does. */
function requiredScenarios(suite, revision) {
  const file = join(realpathSync(suite), '../../requirements', `${revision}.yaml`);
  return parse(readFileSync(file, 'utf8')).server;
}

/** The checks of each scenario that ran, from folders named server-SCENARIO-TIME. */
function readResults(folder) {
  return readdirSync(folder).map((name) => ({
    scenario: /^server-(.+)-\d{4}-\d\d-\d\dT/.exec(name)[1],
    checks: JSON.parse(readFileSync(join(folder, name, 'checks.json'), 'utf8')),
  }));
}

/** Stricter than the suite, which lets a scenario pass with warnings, or with nothing checked. */
function faultsOf({ scenario, checks }) {
  const faults = checks
    .filter(({ status }) => status === 'FAILURE' || status === 'WARNING')
    .map(({ id, status, errorMessage }) => `${scenario}: ${status} ${id}: ${errorMessage}`);
  return checks.some(({ status }) => status === 'SUCCESS')
    ? faults
    : [...faults, `${scenario}: no check succeeded`];
}

test.each([
  ['2025-11-25', 30],
  ['2026-07-28', 37],
])('%s: all %i required server scenarios pass through two proxies', async (revision, count) => {
  const suite = peerBin('conformance');
  const node = node22();
  const folder = cleanup.folder();
  const inner = await cleanup.proxy([
    '--listen',
    'grpc://127.0.0.1:0',
    '--',
    process.execPath,
    fixture('conformance/server.mjs'),
  ]);
  const outer = await cleanup.proxy(['--listen', 'http://127.0.0.1:0/mcp', '--connect', inner.url]);

  // Not a synchronous run: the proxies' logs have to be read meanwhile, or their pipes fill up.
  const child = cleanup.start(node, [
    suite,
    'server',
    '--url',
    outer.url,
    '--requirements',
    revision,
    '--output-dir',
    folder,
  ]);
  const [status] = await child.exited;

  const required = requiredScenarios(suite, revision);
  const results = readResults(folder).filter(({ scenario }) => required.includes(scenario));
  const ending = child.output.slice(-2000);
  expect(required).toHaveLength(count);
  expect(results.map(({ scenario }) => scenario).sort(), ending).toEqual(required.toSorted());
  expect(results.flatMap(faultsOf)).toEqual([]);
  expect(status, ending).toBe(0);
});
