import { mkdirSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort, portOpen, run, writeFiles } from './processes.mjs';

// The system's own servers, each on loopback and stopped by `cleanup`.

export async function startBroker(cleanup, port, ...args) {
  const broker = cleanup.start('/usr/sbin/nats-server', ['-a', '127.0.0.1', '-p', String(port), ...args]);
  await portOpen(port);
  return broker;
}

export async function startNats(cleanup, ...args) {
  const port = await freePort();
  await startBroker(cleanup, port, ...args);
  return `nats://127.0.0.1:${port}/tools`;
}

/** Runs `command` as the subsystem `mcp`. Returns the ssh config in which the host `box` leads there. */
export async function startSshd(cleanup, command) {
  const [folder, port] = [cleanup.folder({}, 'omcp-ssh-'), await freePort()];
  const path = (name) => join(folder, name);
  for (const key of ['host', 'user']) run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', path(key)]);
  writeFiles(folder, {
    sshd_config: `ListenAddress 127.0.0.1:${port}\nHostKey ${path('host')}\nAuthorizedKeysFile ${path('user.pub')}\nPidFile none\nStrictModes no\nUsePAM yes\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nSubsystem mcp ${command}\n`,
    known_hosts: `[127.0.0.1]:${port} ${readFileSync(path('host.pub'), 'utf8')}`,
    config: `Host box\nHostName 127.0.0.1\nPort ${port}\nUser ${userInfo().username}\nIdentityFile ${path('user')}\nUserKnownHostsFile ${path('known_hosts')}\nBatchMode yes\n`,
  });
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  cleanup.start('/usr/sbin/sshd', ['-D', '-e', '-f', path('sshd_config')]);
  await portOpen(port);
  return path('config');
}

export async function startNginx(cleanup, replicas, settings = 'keepalive_requests 1000000;') {
  const port = await freePort();
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
    .map((name) => `${name}_temp_path tmp;`)
    .join(' ');
  const servers = replicas.map((url) => `server ${new URL(url).host};`).join(' ');
  const folder = cleanup.folder({
    'nginx.conf': `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
      http { access_log off; ${paths} upstream replicas { ${servers} }
        server { listen 127.0.0.1:${port} http2; ${settings} location / { grpc_pass grpc://replicas; } } }`,
  });
  cleanup.start('/usr/sbin/nginx', ['-p', folder, '-c', 'nginx.conf']);
  await portOpen(port);
  return `grpc://127.0.0.1:${port}`;
}

/** A self-signed certificate for localhost, which is therefore its own CA. */
export function makeCertificate(cleanup, name) {
  const folder = cleanup.folder();
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout key -out cert -subj /CN=${name} -addext subjectAltName=DNS:localhost`;
  run('openssl', request.split(' '), { cwd: folder });
  return { cert: readFileSync(join(folder, 'cert')), key: readFileSync(join(folder, 'key')) };
}
