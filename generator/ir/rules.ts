// The part of a plan for what a mapping drops or refuses. A dropped value is left out, and the rest of its message
// travels. A refused value fails its whole message.

export type MethodExclusion = { refuse: string } | { drop: string };

/** The methods that are dropped or refused. `*` stands for all that are not listed, and null exempts one from `*`. */
export type MethodRules = Record<string, MethodExclusion | null>;

/** A test of a JSON object. Every part that is given must hold. */
export interface Guard {
  /** The message answers one of these methods. */
  answers?: string[];
  equals?: { member: string; values: string[] };
  has?: string[];
  /** None of these holds. */
  not?: Guard[];
  /** This holds of the member `result`. */
  result?: Guard;
}

export interface Rule {
  fate: 'drop' | 'refuse';
  reason: string;
}

export interface MemberRule<Fields> {
  name: string;
  /** The table for its value. */
  table?: string;
  rule?: Rule;
  /** The rule applies only in writing, and only to a value that does not fit these fields. */
  unlessFits?: Fields;
  /** What takes the place of a dropped value. A value that equals it passes as it is. */
  fill?: { value: unknown; revisions?: string[] };
  /** Set if the member has no field, and so always arrives as `fill`. It is the reason that `onLoss` gives. */
  supplied?: string;
}

export interface RuleCase {
  guard?: Guard;
  rule?: Rule;
  table?: string;
}

/** The rules for an object. Applied to an array, they hold for each item. */
export interface RuleTable<Fields> {
  /** Every case whose guard passes applies, in order: its `rule` to the whole value, or else its `table`. */
  cases?: RuleCase[];
  members?: MemberRule<Fields>[];
  /** The rule for each member that is not among `known`. */
  unknown?: Rule & { known: string[] };
  /** The table for each value of a map. */
  values?: string;
  /** Some results have rules, so a writer refuses a result whose method it is not told. */
  needsMethod?: boolean;
}
