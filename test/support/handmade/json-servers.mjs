// Servers of the mappings `socket` and `websocket`. Each resolves to its `url` and `close`.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { WebSocketServer } from 'ws';
import { connection, LIMIT, parseStrictly, utf8 } from './mcp.mjs';

export async function socketServer(fault) {
  const sockets = new Set();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    sockets.add(socket.on('error', () => {}));
    const send = (message) => socket.writable && socket.write(`${JSON.stringify(message)}\n`);
    const peer = connection({ decode: (line) => parseStrictly(utf8(line), fault), send, kill: () => socket.destroy() }, fault);
    let unfinished = Buffer.alloc(0);
    socket.on('data', (chunk) => {
      unfinished = Buffer.concat([unfinished, chunk]);
      for (let end; (end = unfinished.indexOf(0x0a)) !== -1; unfinished = unfinished.subarray(end + 1)) {
        const line = unfinished.subarray(0, end);
        if (line.toString().trim() || fault === 'answers blank lines') peer.receive(line);
      }
    });
    socket.on('end', () => {
      if (fault !== 'drops what it owes at a half-close') peer.flush();
      socket.end();
    });
    socket.on('close', () => {
      if (unfinished.length > 0 && fault === 'dies with a client') for (const other of sockets) other.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { url: `tcp://127.0.0.1:${server.address().port}`, close };
}

export async function websocketServer(fault) {
  const server = new WebSocketServer({
    host: '127.0.0.1',
    port: 0,
    maxPayload: fault === 'closes just over the limit' ? LIMIT : 2 * LIMIT,
    handleProtocols: () => fault !== 'selects no subprotocol' && 'mcp',
    verifyClient({ origin, req }, done) {
      if (origin && fault !== 'takes any Origin') done(false, 403);
      else done(req.headers['sec-websocket-protocol'] === 'mcp', 400);
    },
  });
  server.on('connection', (websocket) => {
    const send = (message) => websocket.send(JSON.stringify(message), { binary: fault === 'sends binary messages' });
    const peer = connection({ decode: (data) => parseStrictly(utf8(data), fault), send, kill: () => websocket.close(1011) }, fault);
    websocket.on('error', () => {});
    websocket.on('message', (data, isBinary) =>
      isBinary ? websocket.close(fault === 'closes with 1000 at a binary message' ? 1000 : 1003) : peer.receive(data),
    );
    // ws returns a close by calling this with the peer's code.
    if (fault === 'does not return a close') {
      const close = websocket.close.bind(websocket);
      websocket.close = (code) => (code === 1000 ? websocket.terminate() : close(code));
    }
  });
  await once(server, 'listening');
  const close = () => {
    server.close();
    for (const client of server.clients) client.terminate();
  };
  return { url: `ws://127.0.0.1:${server.address().port}`, close };
}
