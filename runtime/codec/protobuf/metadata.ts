import { TransportError } from '../../errors.js';
import { memberAt, type Message } from '../../message.js';
import { decodeHeaderValue, encodeHeaderValue, METADATA_MISMATCH, mirroredText } from '../header-value.js';
import type { JsonPath } from '../json-value.js';

/** Beyond `mcp-method`: each key of a call's metadata, and the path in `params` that it mirrors. */
export type Mirrors = Record<string, string[]>;

/** A longer value is left out of the metadata, where it could stall the connection. */
export const MAX_METADATA_LENGTH = 2048;

function put(metadata: Record<string, string>, key: string, member: unknown): void {
  const text = mirroredText(member);
  const value = text === undefined ? undefined : encodeHeaderValue(text);
  if (value !== undefined && value.length <= MAX_METADATA_LENGTH) metadata[key] = value;
}

/** What the body has lost is left out, as the two would disagree. */
export function writeMetadata(
  mirrors: Mirrors | undefined,
  message: Message,
  losses: JsonPath[],
): Record<string, string> {
  const metadata: Record<string, string> = {};
  put(metadata, 'mcp-method', message.method);
  for (const key in mirrors) {
    const path = mirrors[key]!;
    const isLost = losses.some((steps) =>
      steps.every((step, index) => step === (index === 0 ? 'params' : path[index - 1])),
    );
    if (!isLost) put(metadata, key, memberAt(message.params, ...path));
  }
  return metadata;
}

function check(metadata: Record<string, string>, key: string, member: unknown): void {
  const text = mirroredText(member);
  if (metadata[key] === undefined || (text !== undefined && decodeHeaderValue(metadata[key]) === text))
    return;
  throw new TransportError('malformed', `the metadata ${key} disagrees with the body`, {
    cause: METADATA_MISMATCH,
  });
}

/** A peer may leave metadata out, but may not let it say something other than the body. */
export function checkMetadata(
  mirrors: Mirrors | undefined,
  message: Message,
  metadata: Record<string, string>,
): void {
  check(metadata, 'mcp-method', message.method);
  if (!mirrors?.['mcp-name']) check(metadata, 'mcp-name', undefined);
  for (const key in mirrors) check(metadata, key, memberAt(message.params, ...mirrors[key]!));
}
