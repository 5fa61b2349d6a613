import { REVISION_KEY } from './constants.js';

// Where the values of a call's metadata come from.

/**
 * The source of a metadata value, where that is not simply one member of `params`. With `members`, the first one that
 * the request has is sent, as `ref.uri` or `ref.name` is for a completion.
 */
export type MetadataSource = { const: string } | { from: 'revision' | 'server' } | { members: string[][] };

/** The keys of an RPC's metadata that hold the revision, or a value that the server issues. */
export function keysFrom(
  { otherMetadata = {} }: { otherMetadata?: Record<string, MetadataSource> },
  from: 'revision' | 'server',
): string[] {
  const own = Object.entries(otherMetadata).filter(([, source]) => 'from' in source && source.from === from);
  return [...(from === 'revision' ? [REVISION_KEY] : []), ...own.map(([key]) => key)];
}
