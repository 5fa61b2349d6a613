// Pairs the values of a protobuf enum with JSON strings.

import type protobuf from 'protobufjs';
import type { FieldRule } from '../../../../spec/mapping.js';
import { fullName } from '../../../read/protos.js';
import type { Planning } from '../context.js';
import type { EnumPlan } from '../../../ir/nodes.js';
import { enumOf, plainName } from '../fields.js';

const NO_VALUE = /(^|_)(UNSPECIFIED|UNKNOWN|UNSET|INVALID|UNDEFINED)$/i;

/** The longest of `wanted` that the name ends in, word for word: `ROLE_USER` is `user`. */
function conventionalValue(name: string, wanted: string[]): string | undefined {
  const words = name.split('_');
  const endings = words.map((_, index) => plainName(words.slice(index).join('')));
  return endings.flatMap((ending) =>
    wanted.filter((value) => plainName(value.replaceAll('/', '')) === ending),
  )[0];
}

function declaredValues(
  planning: Planning,
  enumeration: protobuf.Enum,
  rule: FieldRule,
): Record<string, string> {
  return { ...planning.rules.take(planning.mapping.enums, fullName(enumeration)), ...rule.values };
}

/** The number of the enum value that stands for one JSON string. */
export function enumNumber(
  planning: Planning,
  field: protobuf.Field,
  rule: FieldRule,
  json: string,
): number | undefined {
  const enumeration = enumOf(field)!;
  const declared = declaredValues(planning, enumeration, rule);
  const names = Object.keys(enumeration.values);
  const name =
    names.find((each) => declared[each] === json) ??
    names.find((each) => !Object.hasOwn(declared, each) && conventionalValue(each, [json]));
  return name === undefined ? undefined : enumeration.values[name];
}

/**
 * Plans an enum's table, and returns its name. `wanted` has the strings that MCP defines. With `byName`, a value that
 * matches none of them stands for its own name.
 */
export function planEnum(
  planning: Planning,
  field: protobuf.Field,
  rule: FieldRule,
  wanted: string[],
  byName: boolean,
): string {
  const { report, protos, rules } = planning;
  const enumeration = enumOf(field)!;
  const declared = declaredValues(planning, enumeration, rule);
  const choices = Object.keys(enumeration.values);
  for (const name of Object.keys(rule.values ?? {}).filter((key) => !choices.includes(key)))
    report.add('unknown-name', rules.fieldPlace(field, 'values'), { what: 'enum value', name, choices });
  const values: EnumPlan['values'] = [];
  for (const [name, number] of Object.entries(enumeration.values)) {
    const place = protos.place(`${fullName(enumeration)}.${name}`);
    const invalid = (problem: string, help: string): void =>
      report.add('enum-table', place, { enum: fullName(enumeration), value: name, problem, help });
    const isNothing = number === 0 && NO_VALUE.test(name);
    const json = Object.hasOwn(declared, name)
      ? declared[name]
      : (conventionalValue(name, wanted) ?? (byName && !isNothing ? name : undefined));
    const twin = values.find((value) => value.number === number || value.json === json);
    if (twin?.number === number || (json === undefined && isNothing)) continue;
    if (json === undefined) {
      const problem = `${enumeration.name}.${name} stands for no JSON string`;
      const example = wanted.length > 0 ? ` MCP has ${wanted.join(', ')}.` : '';
      invalid(problem, `give it one under \`enums\`, or with \`(omcp.value).json\`.${example}`);
    } else if (twin) {
      const problem = `${name} and ${twin.name} both stand for "${json}", so one would come back as the other`;
      invalid(problem, 'give each a string of its own under `enums`');
    } else values.push({ name, number, json });
  }
  const preferredNames = [enumeration.name, planning.shortName(enumeration), `${enumeration.name}Enum`];
  return planning.once(JSON.stringify([enumeration.fullName, values]), preferredNames, (name) => {
    planning.enums[name] = { enum: fullName(enumeration), values };
  });
}
