import { promisify } from 'node:util';
import * as clientV2 from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { peerFile } from '../../support/peers.mjs';
import {
  inMemorySubject,
  sseSubject,
  stdioSubject,
  streamableHttpSubject,
} from '../../support/sdk-subjects.mjs';
import { grpc, plainClient, serviceOf } from './plain.mjs';

const TUNNEL = peerFile('mcp-grpc-transport/proto/mcp/transport/v1/mcp.proto');
const { GrpcMcpSessionTransport } = await import(peerFile('mcp-grpc-transport/dist/index.js'));

/** The package has no client for its tunnel, but its transport class takes either end of a stream. */
async function connectTunnel({ accept, tap }) {
  const server = new grpc.Server({ 'grpc.max_receive_message_length': 64 * 1024 * 1024 });
  server.addService(serviceOf(TUNNEL), { Session: (call) => accept(new GrpcMcpSessionTransport(call)) });
  const port = await promisify(server.bindAsync.bind(server))(
    '127.0.0.1:0',
    grpc.ServerCredentials.createInsecure(),
  );
  const { host } = new URL(await tap.url(`grpc://127.0.0.1:${port}`));
  const stub = plainClient(TUNNEL, host);
  const call = Object.assign(stub.Session(), {
    metadata: new grpc.Metadata(),
    getHost: () => host,
    getPath: () => '',
  });
  return { client: new GrpcMcpSessionTransport(call), close: () => (stub.close(), server.forceShutdown()) };
}

export const SUBJECTS = {
  stdio: stdioSubject(StdioClientTransport, StdioServerTransport),
  'Streamable HTTP': streamableHttpSubject(
    clientV2.StreamableHTTPClientTransport,
    NodeStreamableHTTPServerTransport,
  ),
  InMemory: inMemorySubject(clientV2.InMemoryTransport),
  'HTTP+SSE': sseSubject(SSEClientTransport, SSEServerTransport),
  'mcp-grpc-transport': { connect: connectTunnel },
};
