import type { FrameErrors } from '../../spec/wire/constants.js';

// The plan, as plain data. It is published as mapping.json, whose JSON Schema is generated from these types and their
// comments.

import type { CallsBinding } from './calls.js';
import type { Definitions, Side } from './definitions.js';
import type { ExchangeRules } from '../../spec/wire/exchange.js';
import type { LifecycleFacts } from './lifecycle.js';
import type { EnumPlan, Node, RuleTablePlan } from './nodes.js';
import type { WireSchema } from '../../spec/wire/protobuf.js';
import type { MethodRules } from './rules.js';

/** The version of mapping.json. */
export const PLAN_FORMAT = 2;

export const PLAN_SCHEMA = `published-v${PLAN_FORMAT}.schema.json`;

export type BindingPlan =
  | { kind: 'grpc'; path: string; comment?: string; metadata?: Record<string, string> }
  | CallsBinding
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
      /**
       * The envelope node for what each side sends. A binding with a call per request names its nodes in each RPC
       * instead.
       */
      envelopes?: Record<Side, string>;
      schema: WireSchema;
      nodes: Record<string, Node>;
      enums: Record<string, EnumPlan>;
      /**
       * The `drop` and `refuse` rules again, for values that travel as JSON text and so pass no node. A codec applies
       * them to the whole message before writing and after reading, starting at the table named like the envelope.
       */
      ruleTables?: Record<string, RuleTablePlan>;
    };

export type ProtobufPlan = Extract<EncodingPlan, { kind: 'protobuf' }>;

/** What becomes of a method. A `typed` one travels in fields, and an `embedded` one as JSON text. */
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
  /** The sides that cannot send it over this binding, though the codec may be able to encode it. */
  unsupportedFrom?: Side[];
  /** The sides that send it embedded, although the other side has a field for it. */
  embeddedFrom?: Side[];
  /** Its fields can hold everything that MCP allows, so no valid message of it needs to be embedded. */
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

/** The keys of gRPC metadata that every call has. */
export interface MetadataKeys {
  method: string;
  revision: string;
  /** It must be absent from a call whose RPC mirrors no member under it. */
  name: string;
}

/** The reasons that `onLoss` gives for losses whose reason the author of the mapping does not write. */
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

/** Every decision about one mapping. It is the only input of every emitter. */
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
  /** Whether every message can travel, if need be as JSON text in the envelope's embedded field. */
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

/** What the planner decides. The rest of a plan follows from it. */
export type Decisions = Omit<
  Plan,
  'format' | 'losses' | 'methodRules' | 'limits' | 'frameErrors' | 'metadataKeys' | 'reasons'
>;

export function methodOf({ methods }: Pick<Plan, 'methods'>, name: string): MethodPlan | undefined {
  return methods.find((method) => method.name === name);
}

/** Whether the wire carries a method, and with `from`, whether it does so from that side. */
export function travels(
  method: Pick<MethodPlan, 'fate' | 'unsupportedFrom'> | undefined,
  from?: Side,
): boolean {
  return (
    (method?.fate === 'typed' || method?.fate === 'embedded') && !method.unsupportedFrom?.includes(from!)
  );
}

/** The plan's binding, if it makes a call for each request. */
export function callsOf(plan: Pick<Plan, 'binding'> | undefined): CallsBinding | undefined {
  return plan?.binding.kind === 'grpc-calls' ? plan.binding : undefined;
}
