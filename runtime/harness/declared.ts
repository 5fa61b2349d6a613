import type { Definitions } from '../../generator/ir/definitions.js';
import type { Side } from '../mcp/message.js';
import type { ExchangeRules } from '../../generator/ir/exchange.js';
import type { LifecycleFacts } from '../../generator/ir/lifecycle.js';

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
