import { isModern } from '../../mcp/era.js';
import { NotApplicable } from '../check.js';
import type { Request } from '../../mcp/message.js';
import type { RawClient } from './raw/client.js';

/** Requests that change nothing, and so are safe to send to any server. */
export const HARMLESS = ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list', 'ping'];

/** How many requests are sent at once, or in a batch. */
export const MANY = 48;

export const UNKNOWN_METHOD = 'omcp-mapgen/unknown';

/** In the name of a resource and a prompt that no server has. */
export const NOTHING = 'omcp-mapgen-nothing';

/** The request with which a client of the revision opens. */
export function greeting(revision: string): [method: string, params: object] {
  if (isModern(revision)) return ['server/discover', {}];
  const clientInfo = { name: 'omcp-mapgen verify', version: '1' };
  return ['initialize', { protocolVersion: revision, capabilities: {}, clientInfo }];
}

export function harmlessRequests(client: RawClient): Request[] {
  const methods = HARMLESS.filter((method) => client.carries(method));
  if (methods.length === 0) throw new NotApplicable('the mapping carries no list request, and no ping');
  return methods.flatMap((method) => client.tryRequest(method) ?? []);
}

/** Harmless requests whose answer depends on their params. */
export function requestsForNothing(client: RawClient, name = NOTHING): Request[] {
  return [
    client.tryRequest('resources/read', { uri: `omcp-mapgen:${name}` }) ?? [],
    client.tryRequest('prompts/get', { name }) ?? [],
  ].flat();
}
