import { fileURLToPath } from 'node:url';
import { INITIALIZE, modernRequest } from '../support/http.mjs';
import { Cleanup } from '../support/processes.mjs';
import { request } from '../support/wires.mjs';
import { median, printTable, rate, times } from './measure.mjs';
import { ENDPOINTS, endsOf } from './route-ends.mjs';
import { resultsOfSize } from './shapes.mjs';

const ECHO = fileURLToPath(new URL('route-echo.mjs', import.meta.url));
const SIZES = [4000, 40_000, 400_000];
const IN_FLIGHT = 16;

/** `stdio`, as an upstream, is a child. */
const ROUTES = [
  ['http', 'stdio', '2026'],
  ...Object.keys(ENDPOINTS).map((name) => [name, 'stdio']),
  ['socket', 'http', '2026'],
  ...Object.keys(ENDPOINTS).map((name) => ['socket', name]),
];

const mappingFlag = (flag, name) => (name === 'http' ? [] : [flag, name]);

async function upstreamArguments(cleanup, name) {
  if (name === 'stdio') return ['--', process.execPath, ECHO, 'socket', 'stdio'];
  const [, url] = await cleanup
    .start(process.execPath, [ECHO, name, ENDPOINTS[name]])
    .said(/listening (\S+)/);
  return ['--connect', url, ...mappingFlag('--connect-mapping', name)];
}

/** Returns a function that makes one call through a new proxy. */
async function openRoute(cleanup, [from, to, era]) {
  const listen = ['--listen', ENDPOINTS[from], ...mappingFlag('--listen-mapping', from)];
  const proxy = await cleanup.proxy([...listen, ...(await upstreamArguments(cleanup, to))]);
  for (const stream of [proxy.stdout, proxy.stderr]) stream.removeAllListeners('data').resume();
  const client = cleanup.closing((await endsOf(from)).clientTransport(proxy.url));
  const waiting = new Map();
  client.onmessage = (answer) => waiting.get(answer.id)(answer);
  let last = 0;
  const ask = async (message) => {
    const answered = new Promise((resolve) => waiting.set(message.id, resolve));
    await client.send(message);
    const { result, error } = await answered;
    waiting.delete(message.id);
    if (error) throw new Error(`${from} to ${to}: ${error.message}`);
    return result;
  };
  await client.start();
  if (!era) await ask(INITIALIZE);
  return async (table) => {
    const call = (era ? modernRequest : request)(++last, 'tools/call', { name: 'echo', arguments: table });
    if ((await ask(call)).structuredContent.rows.length !== table.rows.length) throw new Error('not an echo');
  };
}

export async function benchRoutes() {
  const tables = SIZES.map((size) => resultsOfSize(size)[0][1].structuredContent);
  const rows = [];
  for (const route of ROUTES) {
    const cleanup = new Cleanup();
    const rates = [];
    try {
      const call = await openRoute(cleanup, route);
      for (const table of tables) {
        const round = (ms) => rate(() => call(table), IN_FLIGHT, ms);
        await round(rates.length === 0 ? 1000 : 200);
        rates.push(median([await round(300), await round(300), await round(300)]));
      }
    } finally {
      await cleanup.run();
    }
    const [from, to, era] = route;
    rows.push([
      `${from} to ${to}${era ? `, ${era}` : ''}`,
      ...rates.map(Math.round),
      times(rates[0] / rates[1]),
      times(rates[1] / rates[2]),
    ]);
  }
  printTable(
    `Routes through the proxy: calls a second with a table each way, ${IN_FLIGHT} in flight`,
    ['Route', '4 kB', '40 kB', '400 kB', 'Time, 40 to 4', 'Time, 400 to 40'],
    rows,
  );
}
