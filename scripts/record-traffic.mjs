// Writes spec/traffic: what stock SDK clients and servers say to each other. `init` tries its drafts with it.
import { writeFileSync } from 'node:fs';
import { argv } from 'node:process';
import { Client as ClientV2 } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import * as v1 from '@modelcontextprotocol/sdk/server/mcp.js';
import * as v2 from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const PIXEL = 'iVBORw0KGgo=';
const text = (value) => ({ type: 'text', text: value });

/** `asSchema` and `contextOf` cover the two SDKs' differences. */
function makeServer({ McpServer, ResourceTemplate }, asSchema, contextOf) {
  const server = new McpServer(
    { name: 'harbour', title: 'Harbour', version: '1.0.0' },
    { instructions: 'Ask about tides.', capabilities: { logging: {} } },
  );
  const forecast = {
    title: 'Forecast',
    description: 'Tells the height of the tide',
    inputSchema: asSchema({
      port: z.string().describe('Its name'),
      days: z.number().int().min(1).default(1),
      unit: z.enum(['m', 'ft']).optional(),
      gauges: z.array(z.object({ id: z.string(), note: z.string().nullable() })).optional(),
    }),
    outputSchema: asSchema({ height: z.number() }),
    annotations: { readOnlyHint: true, openWorldHint: false },
  };
  server.registerTool('forecast', forecast, async (_, context) => {
    const { notify, progressToken } = contextOf(context);
    await notify({ method: 'notifications/progress', params: { progressToken, progress: 0.1, total: 1 } });
    await notify({ method: 'notifications/message', params: { level: 'info', data: 'reading the gauge' } });
    return { content: [text('{"height":1.2}')], structuredContent: { height: 1.2 } };
  });
  server.registerTool('chart', {}, () => ({
    content: [{ type: 'image', data: PIXEL, mimeType: 'image/png' }],
  }));
  server.registerTool('dredge', {}, () => ({ content: [text('No permit.')], isError: true }));
  server.registerResource(
    'table',
    'tide://table',
    { title: 'Table', mimeType: 'text/plain' },
    ({ href }) => ({
      contents: [{ uri: href, mimeType: 'text/plain', text: 'High at six.' }],
    }),
  );
  server.registerResource(
    'map',
    new ResourceTemplate('tide://map/{port}', { list: undefined }),
    {},
    ({ href }) => ({
      contents: [{ uri: href, mimeType: 'image/png', blob: PIXEL }],
    }),
  );
  const plan = {
    description: 'Plans a trip',
    argsSchema: asSchema({ port: z.string().describe('Where from') }),
  };
  server.registerPrompt('plan', plan, ({ port }) => ({
    messages: [{ role: 'user', content: text(`When can I leave ${port}?`) }],
  }));
  return server;
}

/** `callTool` is the client's, with the options in second place. */
async function converse(client, callTool) {
  await client.listTools();
  await callTool({ name: 'forecast', arguments: { port: 'Leith', days: 2 } }, { onprogress() {} });
  await callTool({ name: 'chart' });
  await callTool({ name: 'dredge', arguments: {} });
  await client.listResources();
  await client.listResourceTemplates();
  await client.readResource({ uri: 'tide://table' });
  await client.readResource({ uri: 'tide://map/leith' });
  await client.readResource({ uri: 'tide://nothing' }).catch(() => {});
  await client.listPrompts();
  await client.getPrompt({ name: 'plan', arguments: { port: 'Leith' } });
  await client.close();
}

async function record(play) {
  const lines = [];
  const ends = InMemoryTransport.createLinkedPair();
  for (const [index, end] of ends.entries()) {
    const send = end.send.bind(end);
    end.send = (message, options) => {
      lines.push(`${JSON.stringify({ from: ['client', 'server'][index], message })}\n`);
      return send(message, options);
    };
  }
  await play(...ends);
  return lines.join('');
}

const HOST = [
  { name: 'pilot', version: '1.0.0' },
  { capabilities: { sampling: {}, elicitation: {}, roots: { listChanged: true } } },
];

const recordings = {
  '2025-11-25': await record(async (clientEnd, serverEnd) => {
    const contextOf = ({ sendNotification, _meta }) => ({
      notify: sendNotification,
      progressToken: _meta.progressToken,
    });
    await makeServer(v1, (shape) => shape, contextOf).connect(serverEnd);
    const client = new ClientV1(...HOST);
    await client.connect(clientEnd);
    await converse(client, (params, options) => client.callTool(params, undefined, options));
  }),
  '2026-07-28': await record(async (clientEnd, serverEnd) => {
    const contextOf = ({ mcpReq }) => ({ notify: mcpReq.notify, progressToken: mcpReq._meta.progressToken });
    serveStdio(() => makeServer(v2, z.object, contextOf), { transport: serverEnd });
    const client = new ClientV2(HOST[0], { ...HOST[1], versionNegotiation: { mode: { pin: '2026-07-28' } } });
    await client.connect(clientEnd);
    await converse(client, (params, options) => client.callTool(params, options));
  }),
};

for (const [revision, lines] of Object.entries(recordings))
  writeFileSync(`${argv[2] ?? 'spec/traffic'}/${revision}.jsonl`, lines);
