import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';

// The SDK's transports as subjects of the harness. Each function takes the classes of either major version.

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

/** A stdio client must start a child, so that child is a pipe back to the server's end here. */
const PIPE = `
  const socket = require('net').connect({ port: process.argv[1], host: '127.0.0.1', noDelay: true });
  process.stdin.pipe(socket).pipe(process.stdout);
  socket.on('close', () => process.stdout.write('', () => process.exit())).on('error', () => {});`;

export function stdioSubject(Client, Server) {
  async function connect({ accept, tap }) {
    const listener = createTcpServer({ noDelay: true }, (socket) => {
      const server = new Server(
        socket.setMaxListeners(0).on('error', () => {}),
        socket,
      );
      const close = server.close.bind(server);
      // A real server's process ends when it closes.
      server.close = () => close().then(() => void socket.end());
      accept(server);
    });
    const { port } = new URL(await tap.url(`tcp://${await listening(listener)}`));
    return {
      client: new Client({ command: process.execPath, args: ['-e', PIPE, port] }),
      close: () => listener.close(),
    };
  }
  return { connect };
}

export function streamableHttpSubject(Client, Server) {
  async function connect({ tap }) {
    const server = new Server({ sessionIdGenerator: randomUUID });
    const http = createServer((request, response) => server.handleRequest(request, response));
    const client = new Client(new URL(await tap.url(`http://${await listening(http)}/mcp`)));
    return { client, server, close: () => http.close().closeAllConnections() };
  }
  return { connect, revisions: ['2025-03-26', '2025-06-18', '2025-11-25'] };
}

export function sseSubject(Client, Server) {
  async function connect({ accept, tap }) {
    let server;
    const http = createServer((request, response) => {
      if (request.method === 'GET') accept((server = new Server('/messages', response)));
      else server.handlePostMessage(request, response).catch(() => {});
    });
    const client = new Client(new URL(await tap.url(`http://${await listening(http)}/sse`)));
    return { client, close: () => http.close().closeAllConnections() };
  }
  return { connect, revisions: ['2024-11-05'] };
}

export function inMemorySubject(Transport) {
  function connect() {
    const [client, server] = Transport.createLinkedPair();
    return { client, server };
  }
  return { connect };
}
