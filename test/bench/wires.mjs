import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Cleanup } from '../support/processes.mjs';
import { ADDRESSES } from '../support/wires.mjs';
import { median, printTable, times } from './measure.mjs';

const script = (name) => fileURLToPath(new URL(name, import.meta.url));

async function startPair(cleanup, name, address, era) {
  const server = cleanup.start(process.execPath, [script('wire-server.mjs'), name, address]);
  const [, url] = await server.said(/listening (\S+)/);
  const client = cleanup.start(
    process.execPath,
    ['--no-warnings', script('wire-client.mjs'), name, url, era],
    { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] },
  );
  await once(client, 'message');
  return async (ms, bytes) => client.send({ ms, bytes }) && (await once(client, 'message'))[0];
}

/** By wire: the calls a second with texts of 16 B, 64 KiB and 640 KiB. */
async function measureEra(era, wires) {
  const cleanup = new Cleanup();
  try {
    const pairs = [];
    for (const [name, address] of [['http', era], ...wires])
      pairs.push({
        name,
        measure: await startPair(cleanup, name, address, era),
        small: [],
        large: [],
        huge: [],
      });
    for (const { measure } of pairs) await measure(2500, 16);
    for (let round = 0; round < 3; round++) {
      for (const { measure, small, large } of pairs) {
        small.push(await measure(1000, 16));
        large.push(await measure(400, 65_536));
      }
    }
    // Last, as the heap that these leave would slow the others.
    for (let round = 0; round < 3; round++)
      for (const { measure, huge } of pairs) huge.push(await measure(600, 655_360));
    return pairs.map(({ name, small, large, huge }) => ({ name, rates: [small, large, huge].map(median) }));
  } finally {
    await cleanup.run();
  }
}

export async function benchWires() {
  const wires = Object.entries(ADDRESSES).filter(
    ([name]) => process.env.WIRES?.split(',').includes(name) ?? true,
  );
  if (process.env.OMCP_NATS_ADDRESS) wires.push(['nats', process.env.OMCP_NATS_ADDRESS]);
  for (const [era, title] of [
    ['legacy', '2025'],
    ['modern', '2026'],
  ]) {
    const results = await measureEra(era, wires);
    const [http] = results;
    const rows = results.map(({ name, rates }) => [
      name === 'http' ? 'Streamable HTTP' : name,
      ...rates.flatMap((rate, size) => [Math.round(rate), times(rate / http.rates[size])]),
    ]);
    printTable(
      `Wires, ${title} era: tools/call, SDK to SDK in two processes, 32 in flight`,
      ['Wire', 'Calls a second, 16 B', 'Ratio', '64 KiB', 'Ratio', '640 KiB', 'Ratio'],
      rows,
    );
  }
}
