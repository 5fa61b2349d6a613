import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { condaBin } from './peers.mjs';
import { ROOT, run } from './processes.mjs';

/** A Python with a current grpcio and grpcio-tools. */
export const python = () => condaBin('../envs/python/bin/python3');

/** Compiles the published protos of grpc-calls. Returns what starts a script of test/interop/python with the stubs. */
export function grpcioPeers(cleanup) {
  const [out, cwd] = [cleanup.folder(), join(ROOT, 'generated/grpc-calls/proto')];
  const protos = readdirSync(cwd, { recursive: true }).filter((name) => name.endsWith('.proto'));
  const outputs = [`--python_out=${out}`, `--grpc_python_out=${out}`];
  const { status, stderr } = run(python(), ['-m', 'grpc_tools.protoc', '-I.', ...outputs, ...protos], {
    cwd,
  });
  if (status !== 0) throw new Error(stderr);
  const env = { ...process.env, PYTHONPATH: out, GRPC_VERBOSITY: 'NONE' };
  return (script, ...args) =>
    cleanup.start(python(), [join(ROOT, 'test/interop/python', script), ...args], { env });
}

export async function urlOf(server) {
  return `grpc://127.0.0.1:${(await server.said(/listening (\d+)/))[1]}`;
}
