import type { InferredOptionTypes, Options } from 'yargs';

type TextOption = Options & { type: 'string' };

function text(describe: string, group?: string): TextOption {
  return { type: 'string', requiresArg: true, describe, group } as const;
}

function texts(describe: string, group?: string): TextOption & { array: true } {
  return { ...text(describe, group), array: true } as const;
}

type PositiveOption = Options & { type: 'number'; coerce: (value: unknown) => number };

function positive(name: string, describe: string, group?: string): PositiveOption {
  const coerce = (value: unknown): number => {
    if (typeof value === 'number' && value > 0 && value <= 2 ** 31 - 1) return value;
    throw new Error(`--${name} takes one positive number, up to ${2 ** 31 - 1}`);
  };
  return { type: 'number', requiresArg: true, describe, group, coerce } as const;
}

export const INCLUDE = {
  include: { ...texts('A folder in which to look for imports'), alias: 'I' },
} as const satisfies Record<string, Options>;

const CONNECTING = 'Connecting:';
const LISTENING = 'Listening:';
const LIMITS = 'Limits:';

const CLIENT_OPTIONS = {
  'connect-token-file': text(
    'A file with the bearer credential to send (or set OMCP_CONNECT_TOKEN)',
    CONNECTING,
  ),
  'connect-ca': text("Who may sign the server's certificate, as PEM", CONNECTING),
  'connect-cert': text('A client certificate, as PEM', CONNECTING),
  'connect-key': text('Its key, as PEM', CONNECTING),
  insecure: {
    type: 'boolean',
    describe: 'Allow, off loopback, a listener without TLS and a credential, or a token in the clear',
  },
} as const satisfies Record<string, Options>;

export const INIT_OPTIONS = {
  from: texts('Your protos: files, folders, a buf workspace or a descriptor set'),
  recording: { ...texts('Traffic of your own, which the draft is settled against'), implies: 'from' },
  name: text("The mapping's name"),
  service: text('The service, if the protos have several'),
  ...INCLUDE,
} as const satisfies Record<string, Options>;

export const BUILD_OPTIONS = {
  out: { ...text('Each mapping gets a folder here'), default: 'generated' },
  check: {
    type: 'boolean',
    conflicts: 'watch',
    describe: 'Write nothing, and report changed, missing and stale files',
  },
  watch: { type: 'boolean', describe: 'Build again at each change' },
  format: { choices: ['text', 'json', 'github'], default: 'text', describe: 'For diagnostics' },
  ...INCLUDE,
} as const satisfies Record<string, Options>;

export const VERIFY_OPTIONS = {
  format: { choices: ['text', 'json'], default: 'text', describe: 'For the report' },
  connect: text('The address of an implementation to test', CONNECTING),
  timeout: positive('timeout', 'Seconds that an answer may take [5]', CONNECTING),
  'max-message-bytes': positive(
    'max-message-bytes',
    'The limit on frames that the ends are set to [33554432]',
  ),
  ...CLIENT_OPTIONS,
  ...INCLUDE,
} as const satisfies Record<string, Options>;

export const PROXY_OPTIONS = {
  listen: {
    ...text(
      'stdio, http(s)://host:port/path, grpc(s)://, ws(s)://, tcp://, tls://, unix: or nats://',
      LISTENING,
    ),
    demandOption: true,
  },
  'listen-mapping': text("A mapping other than the address's default", LISTENING),
  'token-file': text('A file with the bearer credential to demand (or set OMCP_TOKEN)', LISTENING),
  'tls-cert': text("The listener's certificate, as PEM", LISTENING),
  'tls-key': text('Its key, as PEM', LISTENING),
  'tls-client-ca': text('Demand a client certificate that this CA signed', LISTENING),
  'allow-host': texts('A further Host under which the listener may be reached', LISTENING),
  'allow-origin': texts('A web origin that may connect', LISTENING),
  health: text('Serve /healthz at this http://host:port too', LISTENING),
  connect: text('As for --listen, or ssh://, or sse+http(s):// for the deprecated HTTP+SSE', CONNECTING),
  'connect-mapping': text("A mapping other than the address's default", CONNECTING),
  config: text('Take the upstream from a file with `mcpServers`', CONNECTING),
  server: text('Its entry, if there are several', CONNECTING),
  header: texts('A header or metadata to send, as "Name: value"', CONNECTING),
  'forward-authorization': {
    type: 'boolean',
    describe: "Send each caller's bearer credential upstream",
    group: CONNECTING,
  },
  ...CLIENT_OPTIONS,
  'max-connections': positive('max-connections', 'Connections and sessions [1000]', LIMITS),
  'max-upstreams': positive(
    'max-upstreams',
    'Upstream connections or children [64 children, else 1000]',
    LIMITS,
  ),
  'max-in-flight': positive('max-in-flight', 'Requests in flight on one upstream [1024]', LIMITS),
  'max-message-bytes': positive('max-message-bytes', 'The size of a message [33554432]', LIMITS),
  'idle-timeout': positive(
    'idle-timeout',
    'Seconds after which an idle session or upstream is closed [600]',
    LIMITS,
  ),
  'drain-timeout': positive('drain-timeout', 'Seconds to wait for answers after SIGTERM [10]', LIMITS),
  record: text('Append every message to this recording'),
  'log-level': {
    choices: ['silent', 'error', 'warn', 'info'],
    default: 'info',
    describe: 'At info, each call is logged',
  },
  ...INCLUDE,
} as const satisfies Record<string, Options>;

export type ClientArguments = Partial<InferredOptionTypes<typeof CLIENT_OPTIONS>>;

export type InitArguments = InferredOptionTypes<typeof INIT_OPTIONS> & { dir: string };

export type VerifyArguments = InferredOptionTypes<typeof VERIFY_OPTIONS> & {
  mapping: string;
  recordings?: string[];
};

export type ProxyArguments = InferredOptionTypes<typeof PROXY_OPTIONS> & { '--'?: unknown };
