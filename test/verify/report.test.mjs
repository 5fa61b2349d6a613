import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { blocksOf } from '../support/docs.mjs';
import { callsServer } from '../support/handmade/grpc-servers.mjs';
import { socketServer } from '../support/handmade/json-servers.mjs';
import { LIMIT } from '../support/handmade/mcp.mjs';
import { freePort } from '../support/processes.mjs';
import { runVerify } from '../support/verify.mjs';

const OPTIONS = ['--max-message-bytes', `${LIMIT}`, '--timeout', '20'];

test("the page's command names a broken rule as the page shows, and counts no skipped check as passed", async () => {
  const { url } = cleanup.closing(await callsServer('answers with the id 424242'));
  const command = blocksOf('docs/verify.md', 'sh')[0]
    .trim()
    .replace(/grpc:\S+/, url);
  const { status, stdout } = await runVerify(...command.split(' ').slice(2), ...OPTIONS);
  expect(status).toBe(1);
  const shown = blocksOf('docs/verify.md', 'text')[0].trim().split('\n');
  expect(stdout.split('\n')).toEqual(expect.arrayContaining(shown.filter((line) => line !== '…')));
  const [passed, failed, skipped] = [/^ok /gm, /^FAIL /gm, /^skip /gm].map(
    (label) => stdout.match(label).length,
  );
  expect(stdout).toContain(`checks: ${passed} passed, ${failed} failed, ${skipped} skipped`);
});

test.each([
  [undefined, 0, []],
  [
    'has no limit on depth',
    1,
    [{ subject: 'a message of 257 levels', detail: expect.stringContaining('served') }],
  ],
])('--format json prints one object, for a server whose fault is %s', async (fault, exit, failures) => {
  const { url } = cleanup.closing(await socketServer(fault));
  const { status, stdout } = await runVerify('socket', '--connect', url, '--format', 'json', ...OPTIONS);
  const { passed, report, neverTested } = JSON.parse(stdout);
  expect([status, passed]).toEqual([exit, exit === 0]);
  expect(report.outcomes.flatMap((outcome) => outcome.failures)).toEqual(failures);
  expect(report.outcomes).toContainEqual(
    expect.objectContaining({ status: 'skipped', note: 'the server did not open in 2026-07-28' }),
  );
  expect(neverTested).toContainEqual(expect.stringMatching(/^Cancellation: /));
});

test.each(['grpc-calls', 'socket'])(
  '%s: an address where nothing listens is an error, and no report',
  async (wire) => {
    const address = `${wire === 'socket' ? 'tcp' : 'grpc'}://127.0.0.1:${await freePort()}`;
    const { status, stdout } = await runVerify(wire, '--connect', address, '--format', 'json');
    expect(status).not.toBe(0);
    expect(JSON.parse(stdout)).toEqual({
      passed: false,
      recordings: [],
      error: expect.stringContaining('ECONNREFUSED'),
    });
  },
);
