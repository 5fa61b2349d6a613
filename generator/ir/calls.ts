// The part of a plan for a binding that makes one call per request: its RPCs, metadata and error tables.

import { REVISION_KEY } from './constants.js';
import type { WireField, WireTest } from './nodes.js';

/**
 * The source of a metadata value, where that is not simply one member of `params`. With `members`, the first one that
 * the request has is sent, as `ref.uri` or `ref.name` is for a completion.
 */
export type MetadataSource = { const: string } | { from: 'revision' | 'server' } | { members: string[][] };

/**
 * How the messages of a response stream are joined into one result. `append` puts their lists end to end, `concat` also joins
 * their texts, and `last` keeps only the final message.
 */
export type Join = 'append' | 'concat' | 'last';

export interface ErrorTables {
  /** The gRPC status for each JSON-RPC code. Any other code has the status under `*`, or else UNKNOWN. */
  toStatus: Record<string, number>;
  /** The JSON-RPC code for each gRPC status number. Any other status gives -32603. */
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
  /** Passes if a response holds this notification or error. */
  test: WireTest;
  /** The node that reads and writes these fields of the response, and no others. */
  node: string;
  /** The error's code is a gRPC status. */
  isStatus?: boolean;
  /** The error is only a text. Beside a true `isError`, it is the tool's output and not a JSON-RPC error. */
  isToolText?: boolean;
}

export interface RpcPlan {
  name: string;
  /** As gRPC has it: `/package.Service/Name`. */
  path: string;
  /** The methods that it carries. `*` is every method without an RPC of its own. */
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
  /**
   * For a response that is the result itself: passes if any field of the result is set. A reader skips a streamed
   * response that fails this.
   */
  holdsResult?: WireTest;
  /**
   * For a stream of envelopes: dropped fields, such as a heartbeat. A reader skips a response that has nothing else.
   */
  ignorable?: { field: WireField; reason: string }[];
  /** How the messages of the response stream make one result. */
  join?: Join;
  /** Each response holds one item of this list of the result, such as `content`. */
  each?: string;
  comment?: string;
}

/** A binding that makes a call for each request. The others send frames over one connection. */
export interface CallsBinding {
  kind: 'grpc-calls';
  service: string;
  rpcs: RpcPlan[];
  /** A server-streaming RPC for the notifications that belong to no call. */
  notifications?: Pick<RpcPlan, 'name' | 'path' | 'otherMetadata'> & { response: string };
  errors: ErrorTables;
  /** The descriptors that gRPC reflection serves, as base64. */
  descriptors: string[];
}

/** The keys of an RPC's metadata that hold the revision, or a value that the server issues. */
export function keysFrom(
  { otherMetadata = {} }: Pick<RpcPlan, 'otherMetadata'>,
  from: 'revision' | 'server',
): string[] {
  const own = Object.entries(otherMetadata).filter(([, source]) => 'from' in source && source.from === from);
  return [...(from === 'revision' ? [REVISION_KEY] : []), ...own.map(([key]) => key)];
}
