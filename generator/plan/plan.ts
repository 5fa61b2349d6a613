import type { Definitions } from '../../runtime/catalogue/types.js';
import type { MethodRules } from '../../runtime/codec/codec.js';
import type { MetadataSource } from '../../runtime/codec/protobuf/metadata.js';
import type { Join } from '../../runtime/codec/protobuf/result-parts.js';
import type { ErrorTables } from '../../runtime/codec/protobuf/status.js';
import type { Side } from '../../runtime/message.js';
import type { ExchangeRules } from '../../runtime/transport/exchange/rules.js';
import type { LifecycleFacts } from '../../runtime/transport/lifecycle.js';
import type { WireSchema } from '../../runtime/playground/annotate-protobuf.js';
import type { EnumPlan, Node, RuleTablePlan, WireField, WireTest } from './nodes.js';

/** The version of mapping.json. */
export const PLAN_FORMAT = 2;

export const PLAN_SCHEMA = `published-v${PLAN_FORMAT}.schema.json`;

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

export type BindingPlan =
  | { kind: 'grpc'; path: string; comment?: string; metadata?: Record<string, string> }
  | {
      kind: 'grpc-calls';
      service: string;
      rpcs: RpcPlan[];
      notifications?: Pick<RpcPlan, 'name' | 'path' | 'otherMetadata'> & { response: string };
      errors: ErrorTables;
      /** The descriptors that gRPC reflection serves, as base64. */
      descriptors: string[];
    }
  | { kind: 'websocket'; subprotocol: string; binary: boolean }
  | { kind: 'socket'; framing: 'lines' | 'length-prefix' }
  | { kind: 'custom'; connecting?: string; framing?: string; shutdown?: string; credentials?: string };

export type EncodingPlan =
  | { kind: 'json' }
  /** `binary` lists the paths at which base64 text becomes a byte string; `*` is any item or member. */
  | { kind: 'cbor'; binary: string[][] }
  | {
      kind: 'protobuf';
      /** The import paths of the .proto files. */
      files: string[];
      unknownFields: 'refuse' | 'drop';
      /** Field numbers that deployers may add to any message, and that a reader skips. */
      deployerFields?: { from: number; to: number };
      /** The node for what each side sends. A wire with a call per request has them by RPC. */
      envelopes?: Record<Side, string>;
      schema: WireSchema;
      nodes: Record<string, Node>;
      enums: Record<string, EnumPlan>;
      /**
       * The rules of the nodes, as they hold for values that travel as JSON in place of their fields. They are
       * applied to a message before it is written and after it is read, starting at the table of its envelope's name.
       */
      ruleTables?: Record<string, RuleTablePlan>;
    };

export type Fate =
  | 'typed'
  | 'embedded'
  /** Never sent: the lifecycle adapter, or the call itself, does its job. */
  | 'local'
  | 'drop'
  | 'refuse';

export interface MethodPlan {
  name: string;
  kind: 'request' | 'notification';
  from: Side[];
  revisions: string[];
  fate: Fate;
  /** For a request that travels: how its result does. */
  resultFate?: 'typed' | 'embedded';
  reason?: string;
  /** Senders for whom the binding has no way, though the codec may. */
  unsupportedFrom?: Side[];
  /** Senders for whom a typed method goes embedded. */
  embeddedFrom?: Side[];
  /** Its fields have a place for all that MCP allows, so that its ordinary messages go typed. */
  complete?: boolean;
  rpc?: string;
  /** The nodes that carry it and its result. */
  nodes: string[];
  comment?: string;
  extension?: boolean;
}

/** Something that does not arrive as it was sent, or is turned away. */
export interface DeclaredLoss {
  subject: string;
  effect: 'dropped' | 'refused' | 'changed';
  /** Which values it concerns, and what becomes of them. */
  detail: string;
  /** The text that `onLoss`, or the refusal, gives at run time. */
  reason: string;
}

export interface Limits {
  /** The size of a frame, unless both ends are set otherwise. */
  messageBytes: number;
  /** The levels of objects and arrays in a message, which is itself the first. */
  depth: number;
  /** The characters of one value of gRPC metadata. A longer one is left out. */
  metadataLength: number;
  /** The characters of a gRPC status message. */
  statusLength: number;
  /** The bytes of the trailer that holds an exact error. */
  trailerBytes: number;
}

/** The JSON-RPC code with which a receiver fails a frame that it cannot take. */
export interface FrameErrors {
  refusedMethod: number;
  /** Any other request whose id could be read. */
  request: number;
  /** A malformed frame in which no id was found. */
  unidentified: number;
  /** An answer, whose request is failed in its place. */
  answer: number;
  metadataMismatch: number;
}

/** The keys of gRPC metadata that every call has. */
export interface MetadataKeys {
  method: string;
  revision: string;
  /** It must be absent from a call whose RPC mirrors no member under it. */
  name: string;
}

/** The reasons for losses that follow from a choice, and have no words of the author's. */
export type Reasons = Record<
  | 'zero'
  | 'supply'
  | 'empty'
  | 'rounded'
  | 'unknownField'
  | 'deployerField'
  | 'status'
  | 'overruled'
  | 'unreadable'
  | 'replaced',
  string
>;

/** Every decision about one mapping. Emitters only print it. */
export interface Plan {
  format: typeof PLAN_FORMAT;
  name: string;
  description?: string;
  revisions: string[];
  encoding: EncodingPlan;
  binding: BindingPlan;
  ids: 'carried' | 'numbered' | 'implied';
  methods: MethodPlan[];
  /** The fate of methods that neither MCP nor `extensions` defines. */
  otherMethods: { fate: Fate; reason?: string };
  /** Whether any message at all has a way over the wire. */
  embeds: boolean;
  lifecycle?: LifecycleFacts;
  exchange?: ExchangeRules;
  extensions?: Definitions;
  losses: DeclaredLoss[];
  /** What a codec does with a method before any encoding, when it writes and when it reads. */
  methodRules: MethodRules;
  limits: Limits;
  frameErrors: FrameErrors;
  metadataKeys: MetadataKeys;
  reasons: Reasons;
}

/** A plan without what follows from the rest of it. */
export type DraftPlan = Omit<
  Plan,
  'format' | 'methodRules' | 'limits' | 'frameErrors' | 'metadataKeys' | 'reasons'
>;
