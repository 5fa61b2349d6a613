import type { RpcPlan } from '../../../generator/ir/calls.js';
import { MAX_METADATA_LENGTH, METHOD_KEY, NAME_KEY, REVISION_KEY } from '../../../generator/ir/constants.js';
import { TransportError } from '../../errors.js';
import { memberAt, type Message } from '../../mcp/message.js';
import { decodeHeaderValue, encodeHeaderValue, METADATA_MISMATCH, mirroredText } from '../header-value.js';
import type { JsonPath } from '../../json-value.js';
import { claimedRevision } from '../../mcp/era.js';

/** A call's metadata beyond `mcp-method` and the revision. */
export type CallMetadata = Partial<Pick<RpcPlan, 'metadata' | 'otherMetadata'>>;

function firstPresent(message: Message, paths: string[][]): string[] {
  return paths.find((path) => memberAt(message.params, ...path) !== undefined) ?? paths[0]!;
}

function put(metadata: Record<string, string>, key: string, member: unknown): void {
  const text = mirroredText(member);
  const value = text === undefined ? undefined : encodeHeaderValue(text);
  if (value !== undefined && value.length <= MAX_METADATA_LENGTH) metadata[key] = value;
}

/** What the body has lost is left out, as the two would disagree. What the server issues is the transport's to add. */
export function writeMetadata(
  { metadata: mirrors, otherMetadata }: CallMetadata,
  message: Message,
  revision: string,
  losses: JsonPath[],
): Record<string, string> {
  const metadata: Record<string, string> = {};
  const mirror = (key: string, path: string[]): void => {
    const isLost = losses.some((steps) =>
      steps.every((step, index) => step === (index === 0 ? 'params' : path[index - 1])),
    );
    if (!isLost) put(metadata, key, memberAt(message.params, ...path));
  };
  const inUse = claimedRevision(message) ?? revision;
  put(metadata, METHOD_KEY, message.method);
  put(metadata, REVISION_KEY, inUse);
  for (const key in mirrors) mirror(key, mirrors[key]!);
  for (const key in otherMetadata) {
    const source = otherMetadata[key]!;
    if ('const' in source) metadata[key] = source.const;
    else if ('members' in source) mirror(key, firstPresent(message, source.members));
    else if (source.from === 'revision') put(metadata, key, inUse);
  }
  return metadata;
}

function mismatch(problem: string): TransportError {
  return new TransportError('malformed', problem, { cause: METADATA_MISMATCH });
}

function check(metadata: Record<string, string>, key: string, member: unknown): void {
  const text = mirroredText(member);
  if (metadata[key] === undefined || (text !== undefined && decodeHeaderValue(metadata[key]) === text))
    return;
  throw mismatch(`the metadata ${key} disagrees with the body`);
}

export function checkConstant(metadata: Record<string, string>, key: string, constant: string): void {
  if ((metadata[key] ?? constant) !== constant) throw mismatch(`the metadata ${key} must be "${constant}"`);
}

/** A peer may leave metadata out, but may not let it say something other than the body. */
export function checkMetadata(
  { metadata: mirrors, otherMetadata }: CallMetadata,
  message: Message,
  metadata: Record<string, string>,
): void {
  // Anything but a date may be the mapping's own filling, and no server accepts it as a revision.
  const claimed = /^\d{4}-\d\d-\d\d$/.exec(claimedRevision(message) ?? '')?.[0];
  check(metadata, METHOD_KEY, message.method);
  if (claimed !== undefined) check(metadata, REVISION_KEY, claimed);
  if (!mirrors?.[NAME_KEY] && !otherMetadata?.[NAME_KEY]) check(metadata, NAME_KEY, undefined);
  for (const key in mirrors) check(metadata, key, memberAt(message.params, ...mirrors[key]!));
  for (const key in otherMetadata) {
    const source = otherMetadata[key]!;
    if ('const' in source) checkConstant(metadata, key, source.const);
    else if ('members' in source)
      check(metadata, key, memberAt(message.params, ...firstPresent(message, source.members)));
    else if (source.from === 'revision' && claimed !== undefined) check(metadata, key, claimed);
  }
}
