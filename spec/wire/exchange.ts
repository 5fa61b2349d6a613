// The part of a plan for rules that span several messages, such as gathering pages. runtime/transport/exchange applies
// them.

/** A member of a result that is copied from the request if the wire omits it, as `contents.*.uri` is from `uri`. */
export interface RelatedMember {
  /** In the result. `*` is each item of a list. */
  path: string[];
  /** In the request's `params`. */
  source: string[];
  /** Whether the wire has a place for it. If not, a writer leaves out a value that equals the request's. */
  hasField: boolean;
}

export interface MethodExchange {
  fromRequest?: RelatedMember[];
  /** By member of `params`, the other name that peers know it by. */
  alias?: Record<string, string>;
  /** Members of `params` for which `null` means absent. */
  nullIsAbsent?: string[];
  /** The request travels as a notification, and its sender's end answers it. */
  unanswered?: boolean;
  /** The wire has no cursor, so the server's end gathers this list of the result from its pages. */
  gather?: { list: string; maxPages: number };
  /** `structuredContent` is dropped, so a result that has no other content is given it as JSON text. */
  structuredAsText?: boolean;
  /** With implied tokens: the receiver of this request is given a token, so that it reports progress. */
  getsToken?: boolean;
}

export interface ExchangeRules {
  progressTokens?: 'numbered' | 'implied';
  methods: Record<string, MethodExchange>;
}

export const UNATTRIBUTED =
  'it does not say which request it is about, or that request asked for no progress';
export const NULL_IS_ABSENT = 'peers write null for no value';

export function rulesFor({ methods }: ExchangeRules, method: unknown): MethodExchange | undefined {
  return typeof method === 'string' && Object.hasOwn(methods, method) ? methods[method] : undefined;
}
