import { difference } from '../../../../runtime/json-value.js';
import { ignoredConstants } from '../../../ir/codec-queries.js';
import type { Case, CasesNode, EitherNode, ExcludedArm } from '../../../ir/nodes.js';
import type { Guard } from '../../../ir/rules.js';
import {
  access,
  block,
  constantName,
  declare,
  Expression,
  indent,
  literal,
  when,
  type Lines,
} from '../code.js';
import { and } from '../conditions.js';
import {
  codeFor,
  guardCondition,
  isZeroValue,
  objectCondition,
  testExpression,
  writeAttempt,
  writeConstant,
} from './expressions.js';
import { Locals } from './names.js';
import {
  collectionType,
  readCarrier,
  readConstant,
  readLoop,
  readWireOnly,
  takeCollection,
} from './read-fields.js';

function exclusions(excluded: ExcludedArm[]): Lines {
  return excluded.flatMap(({ guard, fate, reason }) => {
    const place = guard.result ? "'result'" : 'undefined';
    const act =
      fate === 'drop'
        ? `return w.omit(${literal(reason)});`
        : `w.forbid(value, ${place}, ${literal(reason)});`;
    return when(objectCondition(guard, 'value'), act);
  });
}

function noField(type: string): Lines {
  return [
    '// This is the reason if nothing below takes the value.',
    `w.misfit(${literal(`no field for this kind of ${type}`)});`,
  ];
}

export function writeEither(node: EitherNode): Lines {
  const attempts = node.carriers.map((carrier, index) =>
    index === node.defaultCarrier
      ? `${isZeroValue(carrier.zero, 'value')} || ${writeAttempt(carrier, 'value', false)}`
      : writeAttempt(carrier, 'value', true),
  );
  return [
    ...exclusions(node.excluded),
    ...[...(node.constants ?? []), ...ignoredConstants(node.wireOnly)].flatMap(writeConstant),
    ...(node.carriers.every(({ guard }) => guard) ? noField(node.type) : []),
    ...attempts.slice(0, -1).flatMap((attempt) => when(attempt, 'return true;')),
    `return ${attempts.at(-1) ?? 'false'};`,
  ];
}

export function readEither(node: EitherNode, skipsUnknown: boolean): Lines {
  const locals = new Locals();
  const collections = node.carriers.filter(({ collect }) => collect);
  const target = (carrier: EitherNode['carriers'][number]): string =>
    carrier.collect ? locals.for(carrier, carrier.field.name) : 'value';
  const constants = new Map(node.constants?.map((each) => [each, locals.for(each, 'has', each.field.name)]));
  const steps = [
    ...[...constants].map(([each, seen]) => readConstant(each, seen)),
    ...node.carriers.flatMap((carrier) => readCarrier(carrier, target(carrier))),
    ...node.wireOnly.map((each) => readWireOnly(node.message, each)),
  ];
  const zero = node.carriers[node.defaultCarrier ?? -1]?.zero;
  const missing = `r.needValue(value, ${codeFor(node, node.message)})`;
  return [
    ...declare([
      ...['value', ...constants.values()].map((name) => `${name}: unknown`),
      ...collections.map((each) => `${target(each)}: ${collectionType(each)}`),
    ]),
    ...readLoop(steps, node, skipsUnknown),
    ...collections.flatMap((each) => takeCollection(each, target(each), 'value')),
    `return ${zero === undefined ? missing : `value === undefined ? ${literal(zero)} : value`};`,
  ];
}

/** From this many cases on, they are found with a `switch`. */
const SWITCH_FROM = 4;

export function writeCases(name: string, node: CasesNode): Lines {
  const attempt = ({ node: each, verify }: Case): string =>
    `w.attempt(${['value', `write${each}`, ...(verify ? [constantName(name, 'CASES')] : [])].join(', ')})`;
  const tryCase = (each: Case, guard: Guard | undefined): Lines =>
    when(and(guardCondition(guard, 'value'), attempt(each)), 'return true;');
  let remaining = node.cases.filter(({ guard }) => guard);

  const switchOn = (subject: string, labels: (guard: Guard) => string[] | undefined, done: Guard): Lines => {
    const found = remaining.filter(({ guard }) => labels(guard!));
    if (found.length < SWITCH_FROM) return [];
    remaining = remaining.filter(({ guard }) => !labels(guard!));
    // What all of the cases ask is tested once, before the switch.
    const [first, ...others] = found.map(({ guard }): Guard => ({ has: guard!.has, not: guard!.not }));
    const shared = others.some((other) => difference(first, other)) ? undefined : first;
    const tested = shared ? { ...done, has: undefined, not: undefined } : done;
    const tries = new Map<string, Lines>();
    for (const each of found) {
      for (const label of labels(each.guard!)!)
        tries.set(label, [...(tries.get(label) ?? []), ...tryCase(each, { ...each.guard, ...tested })]);
    }
    const clauses = [...tries].flatMap(([label, lines]) => [
      `case ${literal(label)}:`,
      ...indent([...lines, 'break;']),
    ]);
    const condition = and(`typeof ${subject} === 'string'`, guardCondition(shared, 'value'));
    return when(condition, ...block(`switch (${subject})`, clauses));
  };
  const tag = remaining.find(({ guard }) => guard!.equals)?.guard!.equals!.member ?? '';
  const byTag = switchOn(
    access('value', tag),
    ({ equals }) => (equals?.member === tag ? equals.values : undefined),
    { equals: undefined },
  );
  const byAnswer = switchOn('w.answers', ({ answers }) => answers, { answers: undefined });
  const guarded = [...byTag, ...byAnswer, ...remaining.flatMap((each) => tryCase(each, each.guard))];
  const others = node.cases.filter(({ guard }) => !guard);
  return [
    ...exclusions(node.excluded),
    ...(others.length === 0 ? noField(node.type) : []),
    ...when('isObject(value)', ...guarded),
    ...others.slice(0, -1).flatMap((each) => tryCase(each, undefined)),
    `return ${others.length > 0 ? attempt(others.at(-1)!) : 'false'};`,
  ];
}

export function caseTable(node: CasesNode): string {
  const rows = node.readOrder.map((index) => {
    const { wire, node: name, kind } = node.cases[index]!;
    return new Expression(
      `[${[testExpression(wire), `read${name}`, `write${name}`, ...(kind ? [literal(kind)] : [])].join(', ')}]`,
    );
  });
  const otherwise = node.otherwise === undefined ? '' : `, read${node.cases[node.otherwise]!.node}`;
  return `new CaseTable(${literal(node.message)}, ${literal(rows)}${otherwise})`;
}
