import { TransportError } from '../../errors.js';
import { isResponse, type Message } from '../../message.js';
import type { Context, Encoding, ReceivedFrame } from '../codec.js';
import type { JsonPath } from '../json-value.js';
import { identifyEnvelope, readEnvelope, writeEnvelope, type Envelope } from './envelope.js';
import { checkMetadata, writeMetadata, type Mirrors } from './metadata.js';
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
  metadata?: Mirrors;
}

export interface Calls {
  rpcs: Rpc[];
  errors: ErrorTables;
}

export function notificationStream({ rpcs }: Calls): Rpc | undefined {
  return rpcs.find(({ request }) => !request);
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
      const losses: JsonPath[] | undefined = context.from === 'client' ? [] : undefined;
      const frame = isStatus
        ? writeStatus(message, calls.errors, context)
        : writeEnvelope(envelope, message, context, newestRevision, losses);
      frame.rpc = rpc.name;
      if (losses) frame.metadata = writeMetadata(rpc.metadata, message, losses);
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
      if (frame.metadata) checkMetadata(rpc.metadata, message, frame.metadata);
      return message;
    },
    identify: (head, tail, context) => identifyEnvelope(find({ bytes: head }, context)[1], head, tail),
  };
}
