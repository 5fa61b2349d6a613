// Peers that know nothing of this package: grpc-js, with protobufjs for the bytes.
import { join } from 'node:path';
import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { cleanup } from './cleanup.mjs';

function serviceOf(proto) {
  const path = join(cleanup.folder({ 'peer.proto': proto }), 'peer.proto');
  return grpc.loadPackageDefinition(loadSync(path, { keepCase: true, enums: String, longs: Number })).Mcp;
}

/** Serves the proto's service `Mcp`, and returns its address. */
export async function plainServer(proto, handlers) {
  const server = new grpc.Server();
  server.addService(serviceOf(proto).service, handlers);
  const port = await promisify(server.bindAsync).call(
    server,
    '127.0.0.1:0',
    grpc.ServerCredentials.createInsecure(),
  );
  cleanup.add(() => server.forceShutdown());
  return `grpc://127.0.0.1:${port}`;
}

export function plainClient(proto, url) {
  return cleanup.closing(new (serviceOf(proto))(new URL(url).host, grpc.credentials.createInsecure()));
}

export function metadataOf(entries) {
  const metadata = new grpc.Metadata();
  for (const [key, value] of Object.entries(entries)) metadata.set(key, value);
  return metadata;
}

/** A handler of a server-streaming RPC that sends what `responses` gives for the request. */
export const streaming = (responses) => (call) => {
  for (const response of responses(call.request)) call.write(response);
  call.end();
};
