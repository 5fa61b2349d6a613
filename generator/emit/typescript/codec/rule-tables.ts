import type { MemberFields, RuleTablePlan } from '../../../ir/nodes.js';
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
  const printed = Object.entries(tables).map(([name, table]) => [
    name,
    {
      ...table,
      members: table.members?.map((member) => ({
        ...member,
        unlessFits: member.unlessFits && fitTest(member.unlessFits),
      })),
    },
  ]);
  return {
    constant: RULE_TABLES,
    doc: 'What is dropped or refused, even where a value travels as JSON in place of its fields.',
    type: 'RuleTables',
    value: literal(Object.fromEntries(printed)),
  };
}
