import { checkClient, parseAddress } from '../../runtime/bindings/address.js';
import { HEALTH_PATH } from '../../runtime/bindings/http/listen.js';
import { sshCommand } from '../../runtime/bindings/socket/ssh.js';
import { TransportError, UsageError } from '../../runtime/errors.js';
import { DRAIN_MS, LONGEST_TIMER_MS } from '../../runtime/limits.js';
import { startProxy } from '../../runtime/proxy/relay.js';
import type { ClientOptions, ListenOptions, OnTransport } from '../../runtime/transport/types.js';
import { clientOptions, readTls, readToken } from './credentials.js';
import { bindingFor } from './endpoints.js';
import { Exit } from './exit.js';
import type { ProxyArguments } from './options.js';
import { createLog, recorder, serveHealth } from './proxy-operations.js';
import { readUpstream, type UpstreamSettings } from './servers-config.js';

const MAX_CONNECTIONS = 1000;
const HURRIED_MS = 200;

type StopCause = 'signal' | 'client' | 'listener';

function upstreamOf(argv: ProxyArguments): UpstreamSettings {
  const [command, ...args] = ((argv['--'] ?? []) as unknown[]).map(String);
  if ([command, argv.connect, argv.config].filter((each) => each !== undefined).length !== 1) {
    throw new UsageError('name one upstream: --connect ENDPOINT, --config FILE, or a command after --');
  }
  if (argv.connect === 'stdio') throw new UsageError('to connect over stdio, give the command after --');
  const target =
    argv.config === undefined
      ? { endpoint: argv.connect ?? { command: command!, args } }
      : readUpstream(argv.config, argv.server);
  const headers = (argv.header ?? []).map((header) => {
    const [, name, value] = /^([\w-]+):\s*([\x20-\x7e]*)$/.exec(header) ?? [];
    if (!name) throw new UsageError('--header takes "Name: value", in ASCII');
    return [name.toLowerCase(), value];
  });
  return { ...target, headers: { ...target.headers, ...Object.fromEntries(headers) } };
}

/** A mistake in the upstream's address is told now, and not at the first call. */
function checkEndpoint({ endpoint }: UpstreamSettings, options: ClientOptions): void {
  if (typeof endpoint !== 'string') return;
  if (endpoint.startsWith('ssh:')) return void sshCommand(endpoint);
  const plain = /^(?:sse\+)?(http|grpc|ws)s?:/.exec(endpoint)?.[1];
  if (plain)
    checkClient(parseAddress(endpoint.replace(/^sse\+/, ''), plain, `${plain}s`, [80, 443]), options);
  else if (/^(tcp|tls):/.test(endpoint)) parseAddress(endpoint, 'tcp', 'tls');
}

function milliseconds(seconds: number | undefined): number | undefined {
  return seconds && Math.min(1000 * seconds, LONGEST_TIMER_MS);
}

function listenOptions(argv: ProxyArguments): ListenOptions {
  const token = readToken(argv['token-file'], 'OMCP_TOKEN');
  const tls = readTls({ cert: argv['tls-cert'], key: argv['tls-key'], ca: argv['tls-client-ca'] });
  // The upstream is the one to judge a forwarded credential, but there has to be one.
  const authenticate: ListenOptions['authenticate'] = (peer) =>
    peer.token !== undefined && { token: peer.token, clientId: peer.token, scopes: [] };
  const guards = {
    allowedHosts: argv['allow-host'],
    allowedOrigins: argv['allow-origin'],
    idleMs: milliseconds(argv['idle-timeout']),
    forwardsCredential: argv['forward-authorization'],
  };
  return {
    ...guards,
    token,
    tls,
    authenticate: argv['forward-authorization'] ? authenticate : undefined,
    insecure: argv.insecure,
    maxConnections: argv['max-connections'] ?? MAX_CONNECTIONS,
    drainMs: milliseconds(argv['drain-timeout']),
    handshake: false,
  };
}

/** On stdio there is one client, and the proxy ends with it. */
function whenClientCloses(onTransport: OnTransport, then: () => void): OnTransport {
  return (client) => {
    const started = onTransport(client);
    const { onclose } = client;
    client.onclose = () => {
      onclose?.();
      then();
    };
    return started;
  };
}

export async function runProxy(argv: ProxyArguments): Promise<number> {
  const repeated = Object.entries(argv).find(
    ([key, value]) => Array.isArray(value) && !/^(_|--|I|include|header|allow.*)$/.test(key),
  );
  if (repeated) throw new UsageError(`--${repeated[0]} is given more than once`);
  const common = { exactIntegers: true, verbatim: true, maxMessageBytes: argv['max-message-bytes'] };
  const listening = { ...listenOptions(argv), ...common };
  const connecting = { ...clientOptions(argv), ...common };
  const target = upstreamOf(argv);
  const { endpoint, headers } = target;
  const forwards = argv['forward-authorization'] === true;
  const sendsOtherCredential = forwards || headers?.authorization !== undefined;
  checkEndpoint(target, sendsOtherCredential ? { ...connecting, token: 'not-yet-known' } : connecting);
  const near = await bindingFor(argv.listen, argv['listen-mapping'], argv.include);
  const far = await bindingFor(endpoint, argv['connect-mapping'], argv.include);

  const { log, exit } = createLog(argv['log-level']);
  let hasFailed = false;
  const onerror = (error: Error, connection?: number): void => {
    const kind = error instanceof TransportError ? error.kind : undefined;
    hasFailed ||= kind === 'connection' || kind === 'unauthenticated' || kind === 'timeout';
    log.warn({ connection, kind }, error.message);
  };
  const onLoss: ListenOptions['onLoss'] = ({ path, reason }) => log.info({ path, reason }, 'declared loss');
  const record = argv.record === undefined ? undefined : recorder(argv.record, log);

  let stop!: (cause: StopCause) => void;
  const stopped = new Promise<StopCause>((resolve) => (stop = resolve));
  // HTTP and WebSocket read the one, and gRPC the other.
  const sentAlong = { headers, metadata: headers };
  const isChild = typeof endpoint !== 'string' || endpoint.startsWith('ssh:');
  const proxy = await startProxy({
    listen: (onTransport) =>
      near.listen(
        argv.listen,
        argv.listen === 'stdio' ? whenClientCloses(onTransport, () => stop('client')) : onTransport,
        { ...listening, onerror, onLoss },
      ),
    connect: (caller) =>
      far.clientTransport(endpoint as never, {
        ...connecting,
        ...sentAlong,
        onLoss,
        ...(forwards && { token: caller?.token }),
      }),
    perCaller: forwards,
    lifecycle: near.wire?.lifecycle,
    maxUpstreams: argv['max-upstreams'] ?? (isChild ? undefined : MAX_CONNECTIONS),
    maxInFlight: argv['max-in-flight'],
    idleMs: milliseconds(argv['idle-timeout']),
    oncall: (call) => log.info(call, 'call'),
    onmessage: record?.onmessage,
    onerror,
  });
  let isDraining = false;
  const health =
    argv.health &&
    (await serveHealth(argv.health, () => isDraining).catch((error: unknown) =>
      proxy.close().then(() => Promise.reject(error)),
    ));
  // A second signal does not wait. Children are then stopped by their watchdog.
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'])
    process.on(signal, () => (isDraining ? void exit(Exit.findings, HURRIED_MS) : stop('signal')));
  // With nothing left to wait for, a custom channel's listener has died.
  process.once('beforeExit', () => stop('listener'));
  log.info({ url: proxy.url, health: health && health + HEALTH_PATH }, 'listening');

  const cause = await stopped;
  if (cause === 'listener') log.error('the listener holds nothing open, so no client can reach it');
  const code = cause === 'listener' || (cause === 'client' && hasFailed) ? Exit.findings : Exit.fine;
  isDraining = true;
  log.info('draining');
  await proxy.close();
  record?.close();
  return exit(code, listening.drainMs ?? DRAIN_MS);
}
