import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { CLI } from '../support/processes.mjs';
import { startNats } from '../support/servers.mjs';
import { runVerify } from '../support/verify.mjs';
import { ADDRESSES, WIRES } from '../support/wires.mjs';

test.each([...WIRES, 'nats'])('the proxy on %s passes verify, at the default limits', async (wire) => {
  const listening = ['--listen', ADDRESSES[wire] ?? (await startNats(cleanup)), '--listen-mapping', wire];
  const { url } = await cleanup.proxy([...listening, '--', process.execPath, CLI, 'mirror']);
  const { status, stdout, output } = await runVerify(wire, '--connect', url, '--timeout', '20');
  expect(status, output).toBe(0);
  expect(stdout.match(/^skip [^(]*/gm) ?? []).toEqual(
    wire === 'nats' ? [expect.stringContaining('after a half-close')] : [],
  );
});
