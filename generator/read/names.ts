// Resolves the names of messages and enums that a mapping uses, and reports unknown or ambiguous ones.

import type protobuf from 'protobufjs';
import type { JsonObject } from '../../runtime/json-value.js';
import type { Mapping } from '../../spec/mapping.js';
import type { Report } from '../diagnostics/report.js';
import type { Place } from '../diagnostics/source.js';
import { merge } from './merge.js';
import { NameIndex } from './name-index.js';
import type { Places } from './places.js';
import { fullName, type Protos } from './protos.js';

export function findNamed<T extends protobuf.ReflectionObject>(
  candidates: NameIndex<T>,
  what: string,
  name: string,
  place: Place,
  report: Report,
): T | undefined {
  const found = candidates.find(name);
  if (found.length === 1) return found[0];
  if (found.length > 1) report.add('ambiguous-name', place, { name, choices: found.map(fullName) });
  else report.add('unknown-name', place, { what, name, choices: candidates.all.map((each) => each.name) });
  return undefined;
}

/** Rewrites the keys of `messages` and `enums` as full names, and checks the names beneath them. */
export function qualifyNames(model: Partial<Mapping>, protos: Protos, places: Places, report: Report): void {
  const checkKeys = (holder: object | undefined, what: string, choices: string[]): void => {
    for (const name of Object.keys(holder ?? {}).filter((key) => !choices.includes(key))) {
      report.add('unknown-name', places.key(holder, name), { what, name, choices });
    }
  };
  const qualify = <T extends protobuf.ReflectionObject, R extends object>(
    rules: Record<string, R>,
    what: string,
    candidates: NameIndex<T>,
    check: (rule: R, object: T) => void,
  ): Record<string, R> => {
    const qualified: Record<string, R> = {};
    for (const [name, rule] of Object.entries(rules)) {
      const object =
        name === '*' ? undefined : findNamed(candidates, what, name, places.key(rules, name), report);
      if (object) check(rule, object);
      else if (name !== '*') continue;
      const key = object ? fullName(object) : name;
      const earlier = Object.hasOwn(qualified, key) ? (qualified[key] as JsonObject) : undefined;
      qualified[key] = earlier ? (merge(earlier, rule as JsonObject, places, report) as R) : rule;
      places.set(qualified, key, places.entry(rules, name));
    }
    return qualified;
  };
  model.messages &&= qualify(model.messages, 'message', protos.names.messages, (rule, message) => {
    for (const { fields } of [rule, ...Object.values(rule.cases ?? {})])
      checkKeys(fields, `field in ${message.name} named`, Object.keys(message.fields));
  });
  model.enums &&= qualify(model.enums, 'enum', protos.names.enums, (values, enumeration) =>
    checkKeys(values, `value in ${enumeration.name} named`, Object.keys(enumeration.values)),
  );
}
