// Streamable HTTP to a stdio echo server. proxy.mjs runs this in a network namespace.
import { closeSync, openSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { Pool } from 'undici';
import { peerBin } from '../support/peers.mjs';
import { CLI, Cleanup, fixture, freePort, memoryOf, portOpen, run } from '../support/processes.mjs';
import { median, printTable, rate, times } from './measure.mjs';

if (Object.keys(networkInterfaces()).join() !== 'lo')
  throw new Error('loopback must be the only interface: use `npm run bench -- proxy`');

const WIDTH = 16;
const REVISION = '2025-11-25';
const TEXTS = { '16 B': 'x'.repeat(16), '64 KiB': 'x'.repeat(65_536) };
const SERVER = [process.execPath, fixture('raw-server.mjs')];

const ours = (port) => [CLI, 'proxy', '--listen', `http://127.0.0.1:${port}/mcp`, '--', ...SERVER];
const RIVALS = {
  supergateway: (port) => [
    peerBin('supergateway'),
    ...['--stdio', SERVER.map((word) => `"${word}"`).join(' '), '--port', port],
    ...['--outputTransport', 'streamableHttp', '--stateful', '--logLevel', 'none'],
  ],
  'mcp-proxy': (port) => [peerBin('mcp-proxy'), '--host', '127.0.0.1', '--port', port, '--', ...SERVER],
};

async function start(cleanup, argsFor) {
  const port = await freePort();
  // A file, so that reading the log costs the load generator nothing.
  const log = openSync(join(cleanup.folder(), 'log'), 'w');
  const { pid } = cleanup.start(process.execPath, argsFor(String(port)), { stdio: ['pipe', log, log] });
  closeSync(log);
  await portOpen(port);
  return { pid, origin: `http://127.0.0.1:${port}` };
}

async function openSession(origin) {
  const pool = new Pool(origin, { connections: WIDTH, headersTimeout: 20_000, bodyTimeout: 20_000 });
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const send = async (method, body) => {
    const response = await pool.request({ path: '/mcp', method, headers, body });
    const text = await response.body.text();
    if (response.statusCode >= 300) throw new Error(`${response.statusCode}: ${text.slice(0, 200)}`);
    return { text, session: response.headers['mcp-session-id'] };
  };
  const post = (message) => send('POST', JSON.stringify({ jsonrpc: '2.0', ...message }));
  const params = { protocolVersion: REVISION, capabilities: {}, clientInfo: { name: 'bench', version: '1' } };
  const { session } = await post({ id: 0, method: 'initialize', params });
  Object.assign(headers, { 'mcp-session-id': session, 'mcp-protocol-version': REVISION });
  await post({ method: 'notifications/initialized' });
  let id = 0;
  return {
    async echo(text) {
      const call = `"method":"tools/call","params":{"name":"echo","arguments":{"text":"${text}"}}`;
      const answer = await send('POST', `{"jsonrpc":"2.0","id":${++id},${call}}`);
      const at = answer.text.indexOf('"text":"') + 8;
      if (answer.text.slice(at, at + text.length + 1) !== `${text}"`)
        throw new Error(`not an echo: ${answer.text.slice(0, 200)}`);
    },
    close: () => send('DELETE').finally(() => pool.close()),
  };
}

async function compare(cleanup) {
  const sessions = [];
  for (const argsFor of [ours, ...Object.values(RIVALS)])
    sessions.push(cleanup.closing(await openSession((await start(cleanup, argsFor)).origin)));
  const rows = [];
  for (const [size, text] of Object.entries(TEXTS)) {
    const round = async (ms) => {
      const rates = [];
      for (const { echo } of sessions) rates.push(await rate(() => echo(text), WIDTH, ms));
      return rates;
    };
    // The first warm-up also has to get everyone's code compiled.
    await round(rows.length ? 500 : 3000);
    const rounds = [await round(1000), await round(1000), await round(1000)];
    const [own, ...others] = sessions.map((_, index) => median(rounds.map((rates) => rates[index])));
    rows.push([size, ...[own, ...others].map(Math.round), times(own / Math.max(...others))]);
  }
  const version = (name) => run(process.execPath, [peerBin(name), '--version']).stdout.trim();
  const rivals = Object.keys(RIVALS).map((name) => `${name} ${version(name)}`);
  printTable(
    `Proxies, Streamable HTTP to stdio: calls a second, ${WIDTH} in flight`,
    ['Text', 'omcp-mapgen', ...rivals, 'To the better rival'],
    rows,
  );
}

/** Does `task` up to each of the `totals`, and notes the memory of `pid` there. */
async function memoryAfter(pid, what, totals, width, task) {
  const rows = [];
  let begun = 0;
  for (const total of totals) {
    const worker = async () => {
      while (begun < total) await task(begun++);
    };
    await Promise.all(Array.from({ length: width }, worker));
    rows.push([`${total.toLocaleString('en')} ${what}`, memoryOf(pid).toFixed(1)]);
  }
  return rows;
}

async function soak(cleanup) {
  const text = TEXTS['16 B'];
  const busy = await start(cleanup, ours);
  const { echo } = cleanup.closing(await openSession(busy.origin));
  const calls = await memoryAfter(busy.pid, 'calls', [50e3, 100e3, 150e3, 200e3], WIDTH, () => echo(text));
  // A new proxy, since a heap that the calls have grown would hide a leak.
  const fresh = await start(cleanup, ours);
  const connections = await memoryAfter(fresh.pid, 'connections', [100, 300, 500], 4, async () => {
    const session = await openSession(fresh.origin);
    await session.echo(text);
    await session.close();
  });
  printTable("The proxy's memory", ['After', 'RSS, MiB'], [...calls, ...connections]);
}

for (const part of [compare, soak]) {
  const cleanup = new Cleanup();
  await part(cleanup).finally(() => cleanup.run());
}
