import {
  exclusionsOf,
  type Carrier,
  type Conversion,
  type EnumPlan,
  type WireField,
  type WireTest,
} from '../../ir/nodes.js';
import type { Guard, Rule } from '../../ir/rules.js';
import { code, json, link, series, text } from './markdown.js';

/** The heading of a node's or enum's section, which no method or chapter can share. */
export function headingOf(name: string, kind: 'message' | 'enum' = 'message'): string {
  return `${name} ${kind}`;
}

export function nodeLink(name: string): string {
  return link(name, headingOf(name));
}

export function fieldName({ name, path }: WireField): string {
  return path.length === 0 ? 'the whole message' : `${code(name)} (${path.join('.')})`;
}

/** Names the conversion, as the table of conversions has it. */
export function conversionName(item: Conversion): string {
  return (
    { bool: 'boolean', json: 'JSON text', struct: 'Struct', value: 'Struct', 'list-value': 'Struct' }[
      item.as as string
    ] ?? item.as
  );
}

export function carried({ item, collect }: Carrier): string {
  const one =
    item.as === 'message'
      ? nodeLink(item.node)
      : item.as === 'enum'
        ? link(item.table, headingOf(item.table, 'enum'))
        : conversionName(item);
  return collect ? `${collect === 'packed' ? 'list' : collect} of ${one}` : one;
}

export function guardPhrase(guard: Guard | undefined, prefix = ''): string {
  if (!guard) return '';
  const name = (member: string): string => code(prefix + member);
  const negative = (other: Guard): string => {
    if (other.equals && !other.has)
      return `${name(other.equals.member)} is not ${series(other.equals.values.map(json), 'or')}`;
    return !other.equals && other.has?.length === 1
      ? `it has no ${name(other.has[0]!)}`
      : `not (${guardPhrase(other, prefix)})`;
  };
  return [
    guard.answers && `it answers ${series(guard.answers.map(code), 'or')}`,
    guard.equals && `${name(guard.equals.member)} is ${series(guard.equals.values.map(json), 'or')}`,
    guard.has && `it has ${series(guard.has.map(name))}`,
    ...exclusionsOf(guard).map(negative),
    guardPhrase(guard.result, 'result.'),
  ]
    .filter(Boolean)
    .join('; ');
}

export function wirePhrase(test: WireTest): string {
  if ('of' in test)
    return test.of.length === 0
      ? 'otherwise'
      : series(
          test.of.map((each) => ('of' in each ? `(${wirePhrase(each)})` : wirePhrase(each))),
          test.test === 'all' ? 'and' : 'or',
        );
  return `${code(test.field.name)} ${test.test === 'holds' ? `is ${json(test.value)}` : test.test === 'has' ? 'is set' : 'is not zero'}`;
}

export function rulePhrase({ fate, reason }: Rule): string {
  return `**${fate === 'drop' ? 'dropped' : 'refused'}**: ${text(reason).replace(/\.$/, '')}.`;
}

export function enumRows({ values }: EnumPlan): string[][] {
  return values.map(({ name, number, json: value }) => [`${code(name)} (${number})`, json(value)]);
}
