// A real SDK client calls a real SDK server over the shipped gRPC mapping.
import { Client } from '@modelcontextprotocol/client';
import { McpServer } from '@modelcontextprotocol/server';
import { clientTransport, codec, serve } from 'omcp-mapgen/transports/grpc';
import { z } from 'zod';

const server = await serve('grpc://127.0.0.1:0', () => {
  const mcp = new McpServer({ name: 'demo', version: '1.0.0' });
  mcp.registerTool('add', { inputSchema: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) => ({
    content: [{ type: 'text', text: String(a + b) }],
  }));
  return mcp;
});

const client = new Client({ name: 'demo', version: '1.0.0' }, { versionNegotiation: { mode: 'auto' } });
await client.connect(clientTransport(server.url));
console.log(`connected to ${server.url}, speaking MCP ${client.getNegotiatedProtocolVersion()}`);

const params = { name: 'add', arguments: { a: 2, b: 3 } };
const { content } = await client.callTool(params);
console.log(`add(2, 3) = ${content[0].text}`);

const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
const { length } = codec.encode(request, { from: 'client' });
console.log(`such a request is ${length} bytes as protobuf, and ${JSON.stringify(request).length} as JSON`);

await client.close();
await server.close();
