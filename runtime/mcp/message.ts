import type { MessageKind, Side } from '../../generator/ir/definitions.js';
import { TransportError } from '../errors.js';
import { isObject, type JsonObject } from '../json-value.js';

export type { MessageKind, Side };

export type RequestId = string | number | bigint;

/** A JSON-RPC message. Nothing validates it on the way, so its members may be of any type. */
export interface Message {
  jsonrpc?: unknown;
  id?: unknown;
  method?: unknown;
  params?: unknown;
  result?: unknown;
  error?: unknown;
}

export type Request = Message & { id: RequestId; method: string };

/** What could be learnt of a message that could not be decoded. */
export interface Identity {
  kind?: MessageKind;
  id?: RequestId;
}

export const ErrorCode = {
  connectionClosed: -32000,
  timeout: -32001,
  resourceNotFound: -32002,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  parse: -32700,
} as const;

export const Meta = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const;

export const CANCELLED = 'notifications/cancelled';

export const PROGRESS = 'notifications/progress';

export const LOG = 'notifications/message';

/** The request that lasts, and is answered only when its subscription ends. */
export const LISTEN = 'subscriptions/listen';

/** A server's notifications of these kinds come outside any request. */
export const SPONTANEOUS = /\/list_changed$|\/updated$/;

export const PROGRESS_TOKEN = ['params', '_meta', 'progressToken'];

export function otherSide(side: Side): Side {
  return side === 'client' ? 'server' : 'client';
}

export function isId(value: unknown): value is RequestId {
  return typeof value === 'number' || typeof value === 'string' || typeof value === 'bigint';
}

export function isRequest(message: Message): message is Request {
  return typeof message.method === 'string' && isId(message.id);
}

export function isResponse(message: Message): boolean {
  return message.method === undefined && (message.result !== undefined || message.error !== undefined);
}

export function identityOf(message: Message): Identity {
  const kind = isResponse(message) ? 'response' : isRequest(message) ? 'request' : 'notification';
  return { kind, id: isId(message.id) ? message.id : undefined };
}

/** The value at `path`, or undefined where the way there is not through objects. */
export function memberAt(value: unknown, ...path: readonly string[]): unknown {
  for (const key of path) value = isObject(value) ? value[key] : undefined;
  return value;
}

/** A copy of `value` that has `member` at `path`. */
export function withMember<T>(value: T, path: readonly string[], member: unknown): T {
  const [key, ...deeper] = path;
  if (key === undefined) return member as T;
  const holder: JsonObject = isObject(value) ? value : {};
  return { ...holder, [key]: withMember(holder[key], deeper, member) } as T;
}

export function cancelledId(message: Message): RequestId | undefined {
  const id = message.method === CANCELLED ? memberAt(message.params, 'requestId') : undefined;
  return isId(id) ? id : undefined;
}

/** Where a message quotes the id of the `subscriptions/listen` request that it belongs to. */
export function subscriptionPath(message: Message): readonly string[] {
  return [message.method === undefined ? 'result' : 'params', '_meta', Meta.subscriptionId];
}

export function cancellation(requestId: RequestId, reason: string): Message {
  return { jsonrpc: '2.0', method: CANCELLED, params: { requestId, reason } };
}

export function errorResponse(
  id: RequestId | undefined,
  code: number,
  message: string,
  data?: unknown,
): Message {
  const error = data === undefined ? { code, message } : { code, message, data };
  return id === undefined ? { jsonrpc: '2.0', error } : { jsonrpc: '2.0', id, error };
}

/** The answer to a request that the wire failed. `data.transportError` tells it from the peer's own errors. */
export function failureResponse(id: RequestId | undefined, failure: TransportError, code?: number): Message {
  const fallback = failure.kind === 'timeout' ? ErrorCode.timeout : ErrorCode.internal;
  return errorResponse(id, code ?? fallback, failure.message.toWellFormed(), {
    transportError: failure.kind,
  });
}

/** The kind that `failureResponse` put in an error, or undefined for one of the peer's own. */
export function failureKind(error: unknown): unknown {
  return memberAt(error, 'data', 'transportError');
}

export function closedError(): TransportError {
  return new TransportError('closed', 'the transport is closed');
}

/** Whether a value is a request, a notification or a response, whatever it holds. */
export function isWellFormed(value: unknown): boolean {
  if (!isObject(value) || value.jsonrpc === undefined) return false;
  return typeof value.method === 'string' ? value.id === undefined || isId(value.id) : isResponse(value);
}
