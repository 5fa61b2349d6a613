import { REVISION_KEY } from './constants.js';
import type { WireField, WireTest } from './nodes.js';

// What a plan says of a wire with a call per request.

/** Where a value of metadata comes from, other than one member of `params`. Of `members`, the first that is there counts. */
export type MetadataSource = { const: string } | { from: 'revision' | 'server' } | { members: string[][] };

/** How the messages of a response stream make one result. */
export type Join = 'append' | 'concat' | 'last';

export interface ErrorTables {
  /** By JSON-RPC code. Any other goes by `*`, or is UNKNOWN. */
  toStatus: Record<string, number>;
  /** By status number. Any other is -32603. */
  fromStatus: Record<string, number>;
  trailer?: string;
  /** A trailer that holds the code alone, in decimal. */
  codeTrailer?: string;
}

/** Fields of a response that carry a notification or an error beside those of the result. */
export interface SideFieldsPlan {
  /** The notification's method, or `error`. */
  carries: string;
  fields: WireField[];
  /** Passes if the response has such a message. */
  test: WireTest;
  /** Reads and writes the response with these fields alone. */
  node: string;
  /** The error's code is a gRPC status. */
  isStatus?: boolean;
  /** The error is only a text, which belongs to the result if that says that the tool failed. */
  isToolText?: boolean;
}

export interface RpcPlan {
  name: string;
  /** As gRPC has it: `/package.Service/Name`. */
  path: string;
  /** `*` stands for all that have no RPC of their own. */
  methods: string[];
  streaming: boolean;
  request: string;
  /** Absent for an RPC that carries notifications and returns nothing. */
  response?: string;
  /** Whether the response has a place for errors. If not, they travel as a status. */
  carriesErrors: boolean;
  /** The notifications that its response can carry; `*` is any. */
  notifications: string[];
  /** Metadata keys, and the member of `params` that each mirrors. */
  metadata: Record<string, string[]>;
  otherMetadata?: Record<string, MetadataSource>;
  sideFields?: SideFieldsPlan[];
  /** For a stream of bare results: passes if a message has any field of the result. Others are passed over. */
  holdsResult?: WireTest;
  /** For a stream of envelopes: the dropped fields that make a message with nothing else one to pass over. */
  ignorable?: { field: WireField; reason: string }[];
  /** How the messages of the response stream make one result. */
  join?: Join;
  /** The list of the result of which each message holds one item. */
  each?: string;
  comment?: string;
}

/** The keys of an RPC's metadata that hold the revision, or a value that the server issues. */
export function keysFrom(
  { otherMetadata = {} }: Pick<RpcPlan, 'otherMetadata'>,
  from: 'revision' | 'server',
): string[] {
  const own = Object.entries(otherMetadata).filter(([, source]) => 'from' in source && source.from === from);
  return [...(from === 'revision' ? [REVISION_KEY] : []), ...own.map(([key]) => key)];
}
