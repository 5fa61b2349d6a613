// Reports the keys of a field's rule that do nothing, such as `as` beside `rest`.

import type protobuf from 'protobufjs';
import type { FieldRule } from '../../../spec/mapping.js';
import { isCalled } from '../protobuf/match/arms.js';
import type { Planning } from '../protobuf/context.js';
import { ROUTE_KEYS } from '../protobuf/match/mapped-fields.js';
import type { MemberPlan } from '../../ir/nodes.js';
import { listOf } from '../../read/collections.js';
import { FATES } from '../protobuf/rules.js';
import { enumOf, isSingular } from '../protobuf/fields.js';
import type { FieldUse } from './uses.js';

type Key = keyof FieldRule;

/** Each says that the field carries no member. Where several are given, the first counts. */
const SPARE_KEYS: Key[] = ['rest', 'refuse', 'drop', 'const'];
const CARRYING_KEYS: Key[] = [
  'json',
  'as',
  'values',
  'when',
  'extension',
  'related',
  'elsewhere',
  'zero',
  ...ROUTE_KEYS,
];

/** A rule under `fields`, and the fields that it is for: one, or under `'*'` all of that name. */
export interface FieldSubject {
  rule: FieldRule;
  path: string[];
  fields: protobuf.Field[];
  /**
   * A member with the field's name may travel as JSON, so `extension` has a use: it says that the two are unrelated.
   */
  mayHaveNamesake: boolean;
}

function given(rule: FieldRule, keys: readonly Key[]): Key[] {
  return keys.filter((key) => rule[key] !== undefined && rule[key] !== false);
}

/** Reports the keys that another key, or the field's type, leaves with nothing to do. True if there are any. */
export function checkRivalKeys(
  { reporter }: Planning,
  { rule, path, fields, mayHaveNamesake }: FieldSubject,
): boolean {
  const moot = (keys: Key[], help: string): boolean => {
    for (const key of given(rule, keys)) reporter.noEffect([...path, key], help);
    return given(rule, keys).length > 0;
  };
  const [spare, ...others] = given(rule, SPARE_KEYS);
  if (spare) {
    // A dropped field may still be written, with its constant.
    const rivals = others.filter((key) => spare !== 'drop' || key !== 'const');
    const mayBeExtension = mayHaveNamesake && (spare === 'drop' || spare === 'refuse');
    return moot(
      [...rivals, ...CARRYING_KEYS.filter((key) => key !== 'extension' || !mayBeExtension)],
      `\`${spare}\` already says what the field is for: keep one of the two`,
    );
  }
  const [route] = given(rule, ROUTE_KEYS);
  return [
    route && moot(['json'], `\`${route}\` already says what the field holds: keep one of the two`),
    !fields.some(enumOf) && moot(['values'], 'only an enum field has a table of values: remove it'),
  ].includes(true);
}

function followsZero({ zero, absentAs, supply, selects }: MemberPlan, wanted: FieldRule['zero']): boolean {
  return zero === wanted || absentAs !== undefined || (zero === 'absent' && Boolean(supply ?? selects));
}

/**
 * Whether the field's `when` does anything. On a list it cannot filter the items, and only chooses an arm of the
 * enclosing union.
 */
function choosesArm({ shapes }: Planning, field: protobuf.Field, { when }: FieldRule): boolean {
  const arms = (shapes.get(field.parent as protobuf.Type) ?? []).map((type) => ({ type }));
  return (
    isSingular(field) ||
    listOf(when).some((name) => /^(array|object|any)$/.test(name) || arms.some((arm) => isCalled(arm, name)))
  );
}

/** Reports the keys that changed nothing in any of the field's `uses`. */
export function checkFieldEffects(
  planning: Planning,
  { rule, path, fields }: FieldSubject,
  uses: FieldUse[],
): void {
  const check = (key: Key, acts: () => boolean, help: string): void => {
    if (rule[key] !== undefined && !acts()) planning.reporter.noEffect([...path, key], help);
  };
  const shows = (fates: FieldRule['elsewhere']): boolean =>
    uses.some(({ wireOnly }) => wireOnly && fates?.[wireOnly.fate] === wireOnly.reason);
  for (const fate of FATES)
    check(
      fate,
      () => shows(rule),
      'a more particular rule says what the field is for wherever it is used: keep one of the two',
    );
  check(
    'elsewhere',
    () => shows(rule.elsewhere),
    'the field carries a member wherever its message is used: remove this, or to carry none write `drop` or `refuse` in its place',
  );
  check(
    'zero',
    () => uses.some(({ member }) => member && followsZero(member, rule.zero)),
    'what an unset field means is settled here, by its presence or by the member that it carries: remove it',
  );
  check(
    'related',
    () => uses.some(({ isRelatedId }) => isRelatedId),
    'only a field of the envelope itself can hold a related id: remove it',
  );
  const converts = ({ carrier, isFlag }: FieldUse): boolean =>
    rule.as === 'one-or-many' ? carrier?.collect === rule.as : Boolean(carrier ?? isFlag);
  check(
    'as',
    () => rule.related !== undefined || uses.some(converts),
    rule.as === 'one-or-many'
      ? 'it is for a repeated field whose member can be a lone value: remove it'
      : 'the field holds no value of its own to convert: remove it',
  );
  check(
    'when',
    () => fields.some((field) => choosesArm(planning, field, rule)),
    'it does not limit the items of a list: put it on a field of their message, or list the other arms under `refuse`',
  );
}
