import type { Definitions } from '../catalogue/types.js';
import type { Side } from '../message.js';
import type { ExchangeRules } from '../transport/exchange/rules.js';
import type { LifecycleFacts } from '../transport/lifecycle.js';

/** What the harness needs of a published `mapping.json`. */
export interface DeclaredMapping {
  name: string;
  revisions: string[];
  ids: string;
  embeds: boolean;
  methods: {
    name: string;
    fate: string;
    resultFate?: string;
    unsupportedFrom?: Side[];
    embeddedFrom?: Side[];
    complete?: boolean;
    rpc?: string;
  }[];
  otherMethods: { fate: string };
  losses: { effect: string; reason: string }[];
  lifecycle?: LifecycleFacts;
  exchange?: ExchangeRules;
  binding?: { kind: string; rpcs?: { methods: string[]; notifications: string[] }[]; notifications?: object };
  extensions?: Definitions;
}

/** Whether the wire has a way for a method, and with `from`, for that sender. */
export function travels(
  method: { fate: string; unsupportedFrom?: Side[] } | undefined,
  from?: Side,
): boolean {
  return (
    (method?.fate === 'typed' || method?.fate === 'embedded') && !method.unsupportedFrom?.includes(from!)
  );
}
