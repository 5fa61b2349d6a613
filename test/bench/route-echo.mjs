// Answers each request with its arguments, with no SDK: WIRE ADDRESS.
import { endsOf } from './route-ends.mjs';

const [name, address] = process.argv.slice(2);
const { listen } = await endsOf(name);
const { url } = await listen(
  address,
  (transport) => {
    transport.onmessage = ({ id, method, params }) => {
      if (id === undefined) return;
      const result =
        method === 'initialize'
          ? { protocolVersion: params.protocolVersion, capabilities: {}, serverInfo: params.clientInfo }
          : { content: [], structuredContent: params.arguments };
      transport.send({ jsonrpc: '2.0', id, result }).catch(() => {});
    };
    return transport.start();
  },
  { handshake: false },
);
console.error(`listening ${url}`);
