import { isObject, without, type JsonObject } from '../codec/json-value.js';
import { memberAt, Meta, MODERN_REVISION, withMember, type Message } from '../message.js';

/** What the adapter answers where the wire has no place for it. */
export const ADAPTED_METHODS = ['initialize', 'notifications/initialized', 'server/discover', 'ping'];

export const LAST_LEGACY_REVISION = '2025-11-25';

export interface LifecycleFacts {
  revisions: string[];
  /** The methods that never reach the wire. */
  local: string[];
  /** Capabilities that the wire cannot carry, as paths. `client` and `server` are for the 2025 era. */
  hide: { client: string[]; server: string[]; modernServer: string[] };
  serverInfo: JsonObject;
  clientInfo: JsonObject;
  capabilities: JsonObject;
  instructions?: string;
}

function withoutPaths(capabilities: unknown, paths: string[]): unknown {
  return paths.reduce((kept, text) => {
    const path = text.split('.');
    const holder = memberAt(kept, ...path.slice(0, -1));
    if (!isObject(holder) || !(path.at(-1)! in holder)) return kept;
    return withMember(kept, path.slice(0, -1), without(holder, path.at(-1)!));
  }, capabilities);
}

/** The opening request, or its answer, without the capabilities that would not work. */
export function hideCapabilities(message: Message, method: unknown, { hide }: LifecycleFacts): Message {
  const part = message.method === undefined ? 'result' : 'params';
  const legacy = part === 'result' ? hide.server : hide.client;
  const paths = method === 'initialize' ? legacy : method === 'server/discover' ? hide.modernServer : [];
  const capabilities = paths.length > 0 ? memberAt(message[part], 'capabilities') : undefined;
  const kept = withoutPaths(capabilities, paths);
  return kept === capabilities ? message : withMember(message, [part, 'capabilities'], kept);
}

/** A request with the `_meta` that the 2026 era asks for. What it already says of its client is kept. */
export function withModernMeta(request: Message, clientInfo: unknown): Message {
  return withMember(request, ['params', '_meta'], {
    [Meta.clientInfo]: clientInfo,
    [Meta.clientCapabilities]: {},
    ...(memberAt(request.params, '_meta') as object),
    [Meta.protocolVersion]: MODERN_REVISION,
  });
}
