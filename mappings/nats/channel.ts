import {
  connect,
  createInbox,
  type NatsConnection,
  type NodeConnectionOptions,
} from '@nats-io/transport-node';
import { isLoopback, TransportError, type ChannelDefinition, type CommonOptions } from 'omcp-mapgen/runtime';
import { hasNoResponders, Link } from './link.js';

const QUEUE_GROUP = 'mcp';
const HANDSHAKE_MS = 5000;

const KEEP_TRYING = { maxReconnectAttempts: -1, reconnectTimeWait: 500, ignoreAuthErrorAbort: true };

async function dial(
  address: string,
  { token, tls, insecure }: CommonOptions,
  reconnecting: NodeConnectionOptions,
): Promise<[NatsConnection, string]> {
  const [, servers, subject = 'mcp'] = /^nats:\/\/([^/@]+)(?:\/([\w-]+(?:\.[\w-]+)*)?)?$/.exec(address) ?? [];
  if (!servers) throw new TransportError('configuration', 'an address has the form nats://host:port/subject');
  const pems =
    tls &&
    Object.fromEntries(Object.entries(tls).map(([key, pem]) => [key, pem && Buffer.from(pem).toString()]));
  // With any settings for TLS, the client insists on it, so a token never goes far in the clear.
  const mayBeClear = token === undefined || insecure || isLoopback(servers.replace(/:\d+$/, ''));
  try {
    return [
      await connect({ servers, token, tls: pems ?? (mayBeClear ? undefined : {}), ...reconnecting }),
      subject,
    ];
  } catch (error) {
    // The client has no class of its own for this error.
    if (!String(error).includes("does not support 'tls'")) throw error;
    throw new TransportError(
      'connection',
      'the broker does not offer TLS, which `tls` and a `token` off loopback need',
    );
  }
}

/** Spells a broker's refusal as a code that logs can be searched for, such as AUTHORIZATION_VIOLATION, without the subject that it names. */
function withCode({ message }: Error): string {
  return /\w+ violation/i.exec(message)?.[0].toUpperCase().replace(' ', '_') ?? message;
}

/** Tells of each outage, and of each thing that the broker objects to, once. */
async function watch(nats: NatsConnection, tell: (error: Error, isOutage: boolean) => void): Promise<void> {
  const told = new Set<string>();
  for await (const status of nats.status()) {
    if (status.type === 'reconnect') told.clear();
    if (status.type !== 'disconnect' && status.type !== 'error') continue;
    const isOutage = status.type === 'disconnect';
    const problem = isOutage
      ? 'went away; listening resumes when it is back'
      : `says ${withCode(status.error)}`;
    if (!told.has(problem)) tell(new TransportError('connection', `the broker ${problem}`), isOutage);
    told.add(problem);
  }
}

const channel: ChannelDefinition = {
  async open(address, receiver, options) {
    const [nats, subject] = await dial(address, options, { reconnect: false });
    const link = new Link(nats, createInbox(), options, () => nats.close());
    link.receiver = receiver;
    void nats.closed().then((error) => link.lose(error ?? undefined));
    try {
      link.start((await nats.request(subject, link.inbox, { timeout: HANDSHAKE_MS })).string());
      return link;
    } catch (error) {
      await nats.close();
      if (!hasNoResponders(error)) throw error;
      throw new TransportError('connection', `no server is listening on the subject ${subject}`);
    }
  },

  async listen(address, accept, options) {
    const [nats, subject] = await dial(address, options, KEEP_TRYING);
    const isUnguarded = (): boolean =>
      options.token !== undefined && !nats.info?.auth_required && !options.insecure;
    const unguarded = new TransportError(
      'configuration',
      'the broker asks for no credential, so the token would keep no one out',
    );
    if (isUnguarded()) {
      await nats.close();
      throw unguarded;
    }
    const links = new Set<Link>();
    const subscription = nats.subscribe(subject, {
      queue: QUEUE_GROUP,
      callback(error, request) {
        if (error) return options.onerror?.(error);
        // The broker may have come back with other settings.
        if (isUnguarded()) return options.onerror?.(unguarded);
        // The name goes into a NATS command, and must not let a client point us at another subject.
        if (!/^_INBOX(\.\w+)+$/.test(request.string())) return;
        const link: Link = new Link(nats, createInbox(), options, () => void links.delete(link));
        links.add(link);
        request.respond(link.inbox);
        link.start(request.string());
        link.receiver = accept(link);
      },
    });
    // The subscription comes back with the broker. Connections cannot, as what was published meanwhile is lost.
    void watch(nats, (error, isOutage) => {
      options.onerror?.(error);
      if (isOutage) for (const link of links) link.lose(error);
    });
    await nats.flush();
    return {
      url: address,
      stop: () => subscription.drain().catch(() => subscription.unsubscribe()),
      close: () => nats.close(),
    };
  },
};

export default channel;
