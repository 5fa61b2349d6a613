// An echo server of SDK v2, on a shipped mapping or on the SDK's Streamable HTTP: NAME ADDRESS.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { NodeStreamableHTTPServerTransport, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { load } from '../support/wires.mjs';

const inputSchema = z.object({ text: z.string() });

function echoServer() {
  const server = new McpServer({ name: 'echo', version: '1' });
  server.registerTool('echo', { inputSchema }, ({ text }) => ({ content: [{ type: 'text', text }] }));
  return server;
}

/** The SDK's quickest settings for each era: one session in the first, and plain JSON answers in both. */
async function httpHandler(era) {
  if (era === 'modern') return toNodeHandler(createMcpHandler(echoServer, { responseMode: 'json' }));
  const transport = new NodeStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    enableJsonResponse: true,
  });
  await echoServer().connect(transport);
  return (request, response) => transport.handleRequest(request, response);
}

const [name, address] = process.argv.slice(2);
if (name === 'http') {
  const server = createServer(await httpHandler(address)).listen(0, '127.0.0.1', () =>
    console.log(`listening http://127.0.0.1:${server.address().port}/mcp`),
  );
} else console.log(`listening ${(await (await load(name)).serve(address, echoServer)).url}`);
