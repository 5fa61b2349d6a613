// Calls the echo server for as long as its parent asks: NAME URL ERA.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { load } from '../support/wires.mjs';
import { rate } from './measure.mjs';

const IN_FLIGHT = 32;

const [name, url, era] = process.argv.slice(2);
const client = new Client(
  { name: 'bench', version: '1' },
  { versionNegotiation: { mode: era === 'modern' ? 'auto' : 'legacy' } },
);
await client.connect(
  name === 'http' ? new StreamableHTTPClientTransport(new URL(url)) : (await load(name)).clientTransport(url),
);
if (client.getProtocolEra() !== era) throw new Error(`${name} is in the wrong era`);

process.on('message', async ({ ms, bytes }) => {
  const text = 'x'.repeat(bytes);
  const call = async () => {
    if ((await client.callTool({ name: 'echo', arguments: { text } })).content[0].text.length !== bytes)
      throw new Error('wrong answer');
  };
  process.send(await rate(call, IN_FLIGHT, ms));
});
process.send('ready');
