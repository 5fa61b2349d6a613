import type protobuf from 'protobufjs';
import type { FieldRule } from '../../spec/mapping.js';
import type { Planning } from './context.js';
import { isRoute, ROUTE_KEYS } from './leaves.js';
import { own } from './rules.js';
import { enumOf } from './wire.js';

type Key = keyof FieldRule;

/** Each says that the field carries no member. */
const SPARE_KEYS: Key[] = ['rest', 'const', 'drop', 'refuse'];
const CARRYING_KEYS: Key[] = ['json', 'as', 'values', 'when', 'extension', 'related', 'elsewhere'];

/** Reports the keys of a field's own rule that another key, or the field's type, leaves with nothing to do. */
export function checkMootKeys({ rules, report, model }: Planning, field: protobuf.Field): void {
  const rule = own(rules.message(field.parent as protobuf.Type)?.fields, field.name);
  if (!rule) return;
  const given = (keys: readonly Key[]): Key[] =>
    keys.filter((key) => rule[key] !== undefined && rule[key] !== false);
  const moot = (keys: Key[], help: string): void => {
    for (const key of given(keys))
      report.add('no-effect', model.places.key(rule, key), { what: `\`${key}\``, help });
  };
  const [spare] = given(SPARE_KEYS);
  if (spare) moot(CARRYING_KEYS, `with \`${spare}\`, the field carries no member: keep one of the two`);
  else if (isRoute(rule))
    moot(['json'], `\`${given(ROUTE_KEYS)[0]}\` already says what the field holds: keep one of the two`);
  else if (!enumOf(field)) moot(['values'], 'only an enum field has a table of values');
}
