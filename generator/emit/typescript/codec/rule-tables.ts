import type { MemberFields, RuleTablePlan } from '../../../ir/nodes.js';
import type { MemberRule } from '../../../ir/rules.js';
import { Expression, literal } from '../code.js';
import { or } from '../conditions.js';
import type { Declaration } from '../module.js';
import { isZeroValue, writeAttempt } from './expressions.js';

export const RULE_TABLES = 'RULE_TABLES';

function fitTest({ carriers, zero }: MemberFields): Expression {
  const unwritten =
    zero === 'value' || zero === 'absent' ? [isZeroValue(carriers[0]!.zero ?? {}, 'value')] : [];
  const attempts = carriers.map((carrier) => writeAttempt(carrier, 'value', zero === 'exact'));
  return new Expression(`(w, value) => ${or(...unwritten, ...attempts)}`);
}

export function ruleTables(tables: Record<string, RuleTablePlan>): Declaration {
  const withTest = (rule: MemberRule<MemberFields>): object =>
    rule.unlessFits ? { ...rule, unlessFits: fitTest(rule.unlessFits) } : rule;
  const withTests = (table: RuleTablePlan): object => ({ ...table, members: table.members?.map(withTest) });
  const printed = Object.entries(tables).map(([name, table]) => [name, withTests(table)]);
  const doc = 'What is dropped or refused, even where a value travels as JSON in place of its fields.';
  return { constant: RULE_TABLES, doc, type: 'RuleTables', value: literal(Object.fromEntries(printed)) };
}
