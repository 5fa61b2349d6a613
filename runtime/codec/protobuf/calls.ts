import type { ErrorTables, RpcPlan } from '../../../generator/ir/calls.js';
import { TransportError } from '../../errors.js';
import { isResponse, type Message } from '../../mcp/message.js';
import { refusedAt, type Context, type Encoding, type Frame, type ReceivedFrame } from '../codec.js';
import type { JsonPath } from '../../json-value.js';
import { CallAnswer } from './call-answer.js';
import {
  applyRulesOnRead,
  identifyEnvelope,
  readEnvelope,
  writeEnvelope,
  writeWithRules,
  type Envelope,
} from './envelope.js';
import { checkMetadata, writeMetadata, type CallMetadata } from './metadata.js';
import { readResponse, writeErrorFields, writeItems, type Responses } from './responses.js';
import { readStatus, writeStatus } from './status.js';

function nameOf({ method }: Message, otherwise: string): string {
  if (method === undefined) return otherwise;
  return typeof method === 'string' ? method : 'a method that is not a string';
}

export interface Rpc extends Responses, CallMetadata, Pick<RpcPlan, 'name' | 'path' | 'methods'> {
  /** Absent for the stream of notifications, whose request is empty. */
  request?: Envelope;
  carriesErrors?: boolean;
  /** What its response stream can carry before the answer. */
  notifications?: string[];
}

export interface Calls {
  rpcs: Rpc[];
  errors: ErrorTables;
}

export function notificationStream({ rpcs }: Calls): Rpc | undefined {
  return rpcs.find(({ request }) => !request);
}

export const NO_STREAM = 'the call that it is about has no place for it';

export function carriesNotification(rpc: Pick<Rpc, 'notifications'> | undefined, method: unknown): boolean {
  return rpc?.notifications?.some((each) => each === '*' || each === method) ?? false;
}

/** The protobuf encoding of a wire with an RPC per method. */
export function callsEncoding(calls: Calls, newestRevision: string): Encoding {
  for (const { request, response, sideFields = [] } of calls.rpcs)
    for (const each of [request, response, ...sideFields.map(({ envelope }) => envelope)])
      if (each) each.newestRevision = newestRevision;
  const byMethod = new Map(calls.rpcs.flatMap((rpc) => rpc.methods.map((method) => [method, rpc])));
  const byName = new Map(calls.rpcs.map((rpc) => [rpc.name, rpc]));
  const rpcFor = (method: unknown): Rpc | undefined => byMethod.get(method as string) ?? byMethod.get('*');
  const rpcOf = ({ rpc }: ReceivedFrame, { method }: Context): Rpc | undefined =>
    rpc === undefined ? rpcFor(method) : byName.get(rpc);

  function chooseRpc(message: Message, context: Context): Rpc | undefined {
    if (context.from === 'client') return rpcFor(message.method);
    const call = rpcFor(context.method);
    if (isResponse(message)) return call;
    const kind = message.id === undefined ? (message.method as string) : '*';
    // Outside any call, as in a recording, any stream that has a place for it will do.
    const anywhere = context.method === undefined ? calls.rpcs : [];
    const typed = anywhere.find((rpc) => kind !== '*' && rpc.notifications?.includes(kind));
    return [typed, call, notificationStream(calls), ...anywhere].find((rpc) =>
      carriesNotification(rpc, kind),
    );
  }

  function find(frame: ReceivedFrame, context: Context): [Rpc, Envelope] {
    const rpc = rpcOf(frame, context);
    const envelope = context.from === 'client' ? rpc?.request : rpc?.response;
    if (rpc && envelope) return [rpc, envelope];
    throw new TransportError(
      'malformed',
      `no RPC is known for this frame: give its \`rpc\`, or the call's \`method\``,
    );
  }

  function writeRequest(rpc: Rpc, message: Message, context: Context): Frame {
    const losses: JsonPath[] = [];
    const frame = writeEnvelope(rpc.request!, message, context, losses);
    frame.metadata = writeMetadata(rpc, message, context.revision ?? newestRevision, losses);
    return frame;
  }

  function writeResponse(rpc: Rpc, message: Message, context: Context): Frame {
    if (message.error !== undefined && !rpc.carriesErrors) {
      const write = (left: Message, inner: Context): Frame =>
        writeErrorFields(rpc, left, inner) ?? writeStatus(left, calls.errors, inner);
      return rpc.response!.rules
        ? writeWithRules(rpc.response!, message, context, write)
        : write(message, context);
    }
    if (rpc.each !== undefined && message.result !== undefined) return writeItems(rpc, message, context);
    const side =
      message.method === undefined
        ? undefined
        : rpc.sideFields?.find(({ carries }) => carries === message.method);
    return writeEnvelope(side?.envelope ?? rpc.response!, message, context);
  }

  function readParts(rpc: Rpc, parts: Uint8Array[], context: Context): Message | Message[] {
    const answer = new CallAnswer(rpc, (bytes) => readResponse(rpc, bytes, calls.errors, context), context);
    const notifications = parts.flatMap((part) => answer.add(part));
    const response = answer.finish();
    if (!response) throw new TransportError('malformed', 'the call ended without an answer');
    return notifications.length > 0 ? [...notifications, response] : response;
  }

  return {
    write(message, context) {
      if (Array.isArray(message)) throw refusedAt([], 'no RPC carries a batch: send its items one by one');
      const rpc = chooseRpc(message, context);
      const envelope = context.from === 'client' ? rpc?.request : rpc?.response;
      if (!rpc || !envelope) {
        const what = nameOf(message, `the answer to ${context.method ?? 'an unknown request'}`);
        throw refusedAt([], `no RPC carries ${what} from the ${context.from} here`);
      }
      const frame = (context.from === 'client' ? writeRequest : writeResponse)(rpc, message, context);
      frame.rpc = rpc.name;
      return frame;
    },
    read(frame, context) {
      if (frame.status) {
        const failure = readStatus(frame, calls.errors, context);
        const response = rpcOf(frame, context)?.response;
        return response?.rules ? applyRulesOnRead(response, failure, context) : failure;
      }
      const [rpc, envelope] = find(frame, context);
      if (context.from === 'server')
        return frame.parts
          ? readParts(rpc, frame.parts, context)
          : readResponse(rpc, frame.bytes, calls.errors, context);
      const message = readEnvelope(envelope, frame.bytes, context) as Message | null;
      if (typeof message !== 'object' || message === null) return message;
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
    identify(head, tail, context) {
      const [{ sideFields, holdsResult, streaming }, envelope] = find({ bytes: head }, context);
      const isNotification =
        context.from === 'server' &&
        streaming &&
        holdsResult?.(head) === false &&
        sideFields?.findLast(({ test }) => test(head))?.carries.startsWith('notifications/');
      return isNotification ? { kind: 'notification' } : identifyEnvelope(envelope, head, tail);
    },
  };
}
