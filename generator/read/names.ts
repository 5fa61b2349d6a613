import type protobuf from 'protobufjs';
import type { JsonObject } from '../../runtime/json-value.js';
import type { Mapping, MessageRule } from '../../spec/mapping.js';
import type { Report } from '../diagnostics/report.js';
import type { Place } from '../diagnostics/source.js';
import { merge } from './merge.js';
import type { Places } from './places.js';
import { fullName, type Protos } from './protos.js';

const indexes = new WeakMap<object, Map<string, protobuf.ReflectionObject[]>>();

/** Those of `candidates` whose full name is `name`, or else ends in it. */
export function named<T extends protobuf.ReflectionObject>(candidates: T[], name: string): T[] {
  if (!indexes.has(candidates)) {
    const index = new Map<string, T[]>();
    for (const object of candidates) index.set(object.name, [...(index.get(object.name) ?? []), object]);
    indexes.set(candidates, index);
  }
  const dotted = name.startsWith('.') ? name : `.${name}`;
  const namesakes = (indexes.get(candidates)!.get(dotted.split('.').at(-1)!) ?? []) as T[];
  const exact = namesakes.filter((object) => object.fullName === dotted);
  if (exact.length > 0) return exact;
  const endings = namesakes.filter((object) => object.fullName.endsWith(dotted));
  const own = endings.filter((object) => !object.fullName.startsWith('.google.protobuf.'));
  return own.length > 0 ? own : endings;
}

export function findNamed<T extends protobuf.ReflectionObject>(
  candidates: T[],
  what: string,
  name: string,
  place: Place,
  report: Report,
): T | undefined {
  const found = named(candidates, name);
  if (found.length === 1) return found[0];
  if (found.length > 1) report.add('ambiguous-name', place, { name, choices: found.map(fullName) });
  else report.add('unknown-name', place, { what, name, choices: candidates.map((object) => object.name) });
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
    candidates: T[],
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
  model.messages &&= qualify(model.messages, 'message', protos.messages, (rule: MessageRule, message) => {
    for (const { fields } of [rule, ...Object.values(rule.cases ?? {})]) {
      checkKeys(fields, `field in ${message.name} named`, Object.keys(message.fields));
    }
  });
  model.enums &&= qualify(model.enums, 'enum', protos.enums, (values, enumeration) =>
    checkKeys(values, `value in ${enumeration.name} named`, Object.keys(enumeration.values)),
  );
}
