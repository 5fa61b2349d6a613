import type { LifecycleFacts } from '../../../generator/ir/lifecycle.js';
import { isObject, without } from '../../json-value.js';
import { memberAt, withMember, type Message } from '../../mcp/message.js';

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
