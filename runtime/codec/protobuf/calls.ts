import { TransportError } from '../../errors.js';
import { isResponse, memberAt, type Message } from '../../message.js';
import type { Context, Encoding, ReceivedFrame, Loss } from '../codec.js';
import { decodeHeaderValue, encodeHeaderValue, METADATA_MISMATCH, mirroredText } from '../header-value.js';
import { identifyEnvelope, readEnvelope, writeEnvelope, type Envelope } from './envelope.js';
import { readStatus, writeStatus, type ErrorTables } from './status.js';

function nameOf({ method }: Message, otherwise: string): string {
  if (method === undefined) return otherwise;
  return typeof method === 'string' ? method : 'a method that is not a string';
}

export interface Rpc {
  name: string;
  path: string;
  /** `*` stands for every method that has no RPC of its own. */
  methods: string[];
  streaming: boolean;
  /** Absent for the stream of notifications, whose request is empty. */
  request?: Envelope;
  response?: Envelope;
  carriesErrors?: boolean;
  /** What its response stream can carry before the answer. */
  notifications?: string[];
  /** Beyond `mcp-method`: each key, and the path in `params` that it mirrors. */
  metadata?: Record<string, string[]>;
}

export interface Calls {
  rpcs: Rpc[];
  errors: ErrorTables;
}

/** A longer value is left out of the metadata, where it could stall the connection. */
export const MAX_METADATA_LENGTH = 2048;

export function notificationStream({ rpcs }: Calls): Rpc | undefined {
  return rpcs.find(({ request }) => !request);
}

function mirrored(rpc: Rpc, message: Message): [key: string, text: string | undefined][] {
  const members = Object.entries(rpc.metadata ?? {});
  return [
    ['mcp-method', mirroredText(message.method)],
    ...members.map(([key, path]): [string, string | undefined] => [
      key,
      mirroredText(memberAt(message.params, ...path)),
    ]),
  ];
}

/** What the body has lost is left out, as the two would disagree. */
function writeMetadata(rpc: Rpc, message: Message, losses: Loss[]): Record<string, string> {
  const metadata: Record<string, string> = {};
  for (const [key, text] of mirrored(rpc, message)) {
    const path = ['params', ...(rpc.metadata?.[key] ?? [])];
    if (
      key !== 'mcp-method' &&
      losses.some(({ steps }) => steps.every((step, index) => step === path[index]))
    )
      continue;
    const value = text === undefined ? undefined : encodeHeaderValue(text);
    if (value !== undefined && value.length <= MAX_METADATA_LENGTH) metadata[key] = value;
  }
  return metadata;
}

/** A peer may leave metadata out, but may not let it say something other than the body. */
function checkMetadata(rpc: Rpc, message: Message, metadata: Record<string, string>): void {
  for (const [key, text] of new Map([['mcp-name', undefined], ...mirrored(rpc, message)])) {
    if (metadata[key] === undefined || (text !== undefined && decodeHeaderValue(metadata[key]) === text))
      continue;
    throw new TransportError('malformed', `the metadata ${key} disagrees with the body`, {
      cause: METADATA_MISMATCH,
    });
  }
}

/** The protobuf encoding of a wire with an RPC per method. */
export function callsEncoding(calls: Calls, newestRevision: string): Encoding {
  const byMethod = new Map(calls.rpcs.flatMap((rpc) => rpc.methods.map((method) => [method, rpc])));
  const byName = new Map(calls.rpcs.map((rpc) => [rpc.name, rpc]));
  const rpcFor = (method: unknown): Rpc | undefined => byMethod.get(method as string) ?? byMethod.get('*');

  function chooseRpc(message: Message, context: Context): Rpc | undefined {
    if (context.from === 'client') return rpcFor(message.method);
    const call = rpcFor(context.method);
    if (isResponse(message)) return call;
    const kind = message.id === undefined ? (message.method as string) : '*';
    const carries = (rpc?: Rpc): boolean =>
      rpc?.notifications?.some((each) => each === '*' || each === kind) ?? false;
    // Outside any call, as in a recording, any stream that has a place for it will do.
    const anywhere = context.method === undefined ? calls.rpcs : [];
    const typed = anywhere.find((rpc) => kind !== '*' && rpc.notifications?.includes(kind));
    return [typed, call, notificationStream(calls), ...anywhere].find(carries);
  }

  function find(frame: ReceivedFrame, context: Context): [Rpc, Envelope] {
    const rpc = frame.rpc === undefined ? rpcFor(context.method) : byName.get(frame.rpc);
    const envelope = context.from === 'client' ? rpc?.request : rpc?.response;
    if (rpc && envelope) return [rpc, envelope];
    throw new TransportError(
      'malformed',
      `no RPC is known for this frame: give its \`rpc\`, or the call's \`method\``,
    );
  }

  return {
    write(message, context) {
      const rpc = chooseRpc(message, context);
      const envelope = context.from === 'client' ? rpc?.request : rpc?.response;
      if (!rpc || !envelope) {
        const what = nameOf(message, `the answer to ${context.method ?? 'an unknown request'}`);
        throw new TransportError('refused', `no RPC carries ${what} from the ${context.from} here`, {
          path: '$',
        });
      }
      const isStatus = context.from === 'server' && message.error !== undefined && !rpc.carriesErrors;
      const losses: Loss[] = [];
      const onLoss = (loss: Loss): void => {
        losses.push(loss);
        context.onLoss?.(loss);
      };
      const frame = isStatus
        ? writeStatus(message, calls.errors, context)
        : writeEnvelope(
            envelope,
            message,
            context.from === 'client' ? { ...context, onLoss } : context,
            newestRevision,
          );
      frame.rpc = rpc.name;
      if (context.from === 'client') frame.metadata = writeMetadata(rpc, message, losses);
      return frame;
    },
    read(frame, context) {
      if (frame.status) return readStatus(frame, calls.errors, context);
      const [rpc, envelope] = find(frame, context);
      const message = readEnvelope(envelope, frame.bytes, context, newestRevision) as Message | null;
      if (context.from === 'server' || typeof message !== 'object' || message === null) return message;
      // A rule about an RPC must hold for all that it carries, however that is encoded.
      if (Array.isArray(message) || rpcFor(message.method) !== rpc) {
        throw new TransportError(
          'malformed',
          `${rpc.name} does not carry ${nameOf(message, 'this message')}`,
        );
      }
      if (frame.metadata) checkMetadata(rpc, message, frame.metadata);
      return message;
    },
    identify: (head, tail, context) => identifyEnvelope(find({ bytes: head }, context)[1], head, tail),
  };
}
