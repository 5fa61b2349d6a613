import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const LOAD = fileURLToPath(new URL('proxy-load.mjs', import.meta.url));

// supergateway listens on every interface, so it only runs where loopback is the only one.
const isolated = (...command) => [
  '-rn',
  'sh',
  '-c',
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  'sh',
  ...command,
];

export async function benchProxy() {
  const { status, error, stderr } = spawnSync('unshare', isolated('true'), { encoding: 'utf8' });
  if (status !== 0) {
    const why = error?.message ?? stderr.trim();
    return console.log(`\nThe proxy is not measured: \`unshare -rn\` and \`ip\` made no namespace (${why}).`);
  }
  const child = spawn('unshare', isolated(process.execPath, LOAD), { stdio: 'inherit' });
  const [code, signal] = await once(child, 'exit');
  if (code !== 0) throw new Error(`the proxy's benchmark ended with ${code ?? signal}`);
}
