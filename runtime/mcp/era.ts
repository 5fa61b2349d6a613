import { isObject } from '../json-value.js';
import { ErrorCode, memberAt, Meta, withMember, type Message } from './message.js';

// MCP has two eras. Up to 2025 (legacy), `initialize` opens a session. From 2026 (modern), each request stands alone and
// names its revision in `_meta`. This module alone knows where the line runs, and ESLint holds that.

export const REVISIONS = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28'] as const;

export type Revision = (typeof REVISIONS)[number];

export type Era = 'legacy' | 'modern';

export const LAST_LEGACY_REVISION = '2025-11-25';

export const MODERN_REVISION = '2026-07-28';

/** The methods whose modern results say how long they may be cached. */
const CACHEABLE = /\/list$|^resources\/read$|^server\/discover$/;

export function isKnownRevision(revision: unknown): revision is Revision {
  return REVISIONS.includes(revision as Revision);
}

/** Revisions are dates, so they sort as text. */
export function isModern(revision: string | undefined): boolean {
  return revision !== undefined && revision >= MODERN_REVISION;
}

export function isLegacy(revision: string | undefined): boolean {
  return revision !== undefined && revision < MODERN_REVISION;
}

/** Older than the last revision of the legacy era, so that a current SDK speaks it only to an old peer. */
export function isBygone(revision: string): boolean {
  return revision < LAST_LEGACY_REVISION;
}

/** The revision for a handshake: the one that was asked for if it is old enough, or else the wire's last that is. */
export function handshakeRevision(revisions: string[], asked: string | undefined): string {
  const isOldEnough = (revision?: string): boolean =>
    revision !== undefined && revision <= LAST_LEGACY_REVISION;
  return [...revisions, asked].findLast(isOldEnough) ?? LAST_LEGACY_REVISION;
}

/** The revision that a modern request names for itself. */
export function claimedRevision(message: Message): string | undefined {
  const revision = memberAt(message.params, '_meta', Meta.protocolVersion);
  return typeof revision === 'string' ? revision : undefined;
}

export function isModernMessage(message: Message): boolean {
  return claimedRevision(message) !== undefined;
}

/** The revision in the `params` or the `result` of `initialize`. Undefined for any other method. */
export function openingRevision(method: unknown, paramsOrResult: unknown): string | undefined {
  const revision = method === 'initialize' ? memberAt(paramsOrResult, 'protocolVersion') : undefined;
  return typeof revision === 'string' ? revision : undefined;
}

/** The error code as a revision has it: the modern era forbids the one for a missing resource. */
export function errorCodeIn(revision: string | undefined, code: number): number {
  return code === ErrorCode.resourceNotFound && isModern(revision) ? ErrorCode.invalidParams : code;
}

/** A request with the `_meta` that the modern era demands. What it already says of its client is kept. */
export function withModernMeta(request: Message, clientInfo: unknown): Message {
  return withMember(request, ['params', '_meta'], {
    [Meta.clientInfo]: clientInfo,
    [Meta.clientCapabilities]: {},
    ...(memberAt(request.params, '_meta') as object),
    [Meta.protocolVersion]: MODERN_REVISION,
  });
}

/** An answer with the members that the modern era demands and a plain server may leave out, at values that promise nothing. */
export function inModernForm(answer: Message, method: string): Message {
  const { result, error } = answer;
  const code = memberAt(error, 'code');
  if (code === ErrorCode.resourceNotFound)
    return withMember(answer, ['error', 'code'], errorCodeIn(MODERN_REVISION, code));
  if (!isObject(result)) return answer;
  const needsCache = CACHEABLE.test(method) && (result.resultType ?? 'complete') === 'complete';
  if (result.resultType !== undefined && !needsCache) return answer;
  return {
    ...answer,
    result: { resultType: 'complete', ...(needsCache && { ttlMs: 0, cacheScope: 'private' }), ...result },
  };
}
