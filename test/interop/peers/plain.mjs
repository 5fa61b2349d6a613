import { createRequire } from 'node:module';
import { peerFile } from '../../support/peers.mjs';

// grpc-js with protobufjs, as mcp-grpc-transport has them. They share no code with our codec.

const require = createRequire(peerFile('mcp-grpc-transport/package.json'));
export const grpc = require('@grpc/grpc-js');

/** The definition of a proto's service `Mcp`. */
export function serviceOf(proto) {
  const definitions = require('@grpc/proto-loader').loadSync(proto, { keepCase: true, enums: String });
  return Object.entries(definitions).find(([name]) => name.endsWith('.Mcp'))[1];
}

export function plainClient(proto, address) {
  const Client = grpc.makeClientConstructor(serviceOf(proto));
  return new Client(address, grpc.credentials.createInsecure());
}
