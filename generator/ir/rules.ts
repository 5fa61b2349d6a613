// What a mapping drops or refuses.

export type MethodExclusion = { refuse: string } | { drop: string };

/** The methods that do not simply travel. `*` stands for all that are not listed; null lets one through. */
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
  /** The rule is only for a value that does not fit these fields, and only for a writer. */
  unlessFits?: Fields;
  /** What takes the place of a dropped value. A value that equals it passes as it is. */
  fill?: { value: unknown; revisions?: string[] };
  /** The member has no field, so it always arrives as `fill`. This is the reason for that change. */
  supplied?: string;
}

export interface RuleCase {
  guard?: Guard;
  rule?: Rule;
  table?: string;
}

/** The rules for an object. For an array, they hold of each item. */
export interface RuleTable<Fields> {
  /** Each one whose guard passes applies, in order: its rule to the whole value, or else its table. */
  cases?: RuleCase[];
  members?: MemberRule<Fields>[];
  /** The rule for each member that is not among `known`. */
  unknown?: Rule & { known: string[] };
  /** The table for each value of a map. */
  values?: string;
  /** Some results have rules, so a writer refuses a result whose method it is not told. */
  needsMethod?: boolean;
}
