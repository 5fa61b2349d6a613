/** Where each shipped mapping that needs no broker can listen. */
export const ADDRESSES = {
  grpc: 'grpc://127.0.0.1:0',
  'grpc-calls': 'grpc://127.0.0.1:0',
  websocket: 'ws://127.0.0.1:0',
  'websocket-cbor': 'ws://127.0.0.1:0',
  socket: 'tcp://127.0.0.1:0',
  'socket-protobuf': 'tcp://127.0.0.1:0',
};

export const WIRES = Object.keys(ADDRESSES);
export const STREAM_WIRES = WIRES.filter((name) => name !== 'grpc-calls');

export const load = (name) => import(`../../dist/generated/${name}/index.js`);

/** Starts a transport, and gathers what happens to it. */
export async function watch(transport) {
  const seen = { transport, messages: [], errors: [], isClosed: false };
  transport.onmessage = (message) => seen.messages.push(message);
  transport.onerror = (error) => seen.errors.push(error);
  transport.onclose = () => (seen.isClosed = true);
  await transport.start();
  return seen;
}

/** For `listen`: answers each request with its params. */
export function echoing(transport) {
  transport.onmessage = ({ id, method, params = {} }) => {
    if (id !== undefined && method) transport.send({ jsonrpc: '2.0', id, result: params }).catch(() => {});
  };
  return transport.start();
}

export const request = (id, method = 'ping', params) => ({
  jsonrpc: '2.0',
  id,
  method,
  ...(params && { params }),
});
