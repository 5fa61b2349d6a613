// Reports the entries of a message's `supply`, `drop`, `refuse` and `zero` that do nothing.

import type protobuf from 'protobufjs';
import type { Shape } from '../../../runtime/mcp/catalogue/types.js';
import type { CaseRule } from '../../../spec/mapping.js';
import { addTo, own } from '../../read/collections.js';
import type { Planning } from '../protobuf/context.js';
import { describeShapes } from '../protobuf/match/arms.js';
import { followPath } from '../protobuf/match/paths.js';
import { FATES, UNKNOWN } from '../protobuf/rules.js';
import type { Layer, MemberUse } from './uses.js';

const TABLES = ['supply', ...FATES] as const;

/** Conversions that take every value of their JSON type. */
const WHOLE_CONVERSIONS = ['string', 'text', 'bool', 'negated', 'json', 'text-or-json'];

/**
 * The pattern to suggest for a rule such as `annotations.title`, if `annotations` travels as JSON and so has no record.
 */
function patternFor(key: string, shapes: Shape[], members: MemberUse[]): string | undefined {
  const path = shapes.map((shape) => followPath(shape, key, false)).find((each) => each?.at(-1)!.member);
  if (!path || path.length === 1) return undefined;
  const outer = members.filter((use) => use.key === path[0]!.name);
  const hasFields = outer.some(
    ({ member }) => member.scope ?? member.carriers.some(({ item }) => item.as === 'message'),
  );
  const isHeldBack = outer.every(({ member }) => member.rule && member.carriers.length === 0);
  return hasFields || isHeldBack ? undefined : `**.${path.at(-1)!.name}`;
}

/** The fix for an entry that planning never came to. Undefined if its name is neither a member nor a type. */
function helpFor({ catalogue }: Planning, name: string, shapes: Shape[]): string | undefined {
  if (name === UNKNOWN || shapes.some((shape) => followPath(shape, name.replace(`.${UNKNOWN}`, ''), false)))
    return 'remove it, or move it to the message whose own member this is. A more particular rule comes first, and an object with fields for its members takes rules for each of those';
  return (
    catalogue.type(name) &&
    'a rule for an arm holds only where the arm has no field: remove it, or mark that field `refuse`'
  );
}

/** Reports the entries of `supply`, `drop` and `refuse` that planning never came to. */
export function checkUnusedMembers(
  planning: Planning,
  { rule, path, message }: Layer,
  members: MemberUse[],
): void {
  const { rules, report, reporter } = planning;
  for (const table of TABLES) {
    for (const name of rules.unusedKeys(rule[table])) {
      const at = [...path, table, name];
      const shapes = message ? (planning.shapes.get(message) ?? []) : [...planning.shapes.values()].flat();
      const governed = members.filter(({ layers }) => layers.includes(rule));
      const pattern = table === 'supply' ? undefined : patternFor(name, shapes, governed);
      const help = pattern
        ? `the object around it has no message of its own: write the pattern \`'${pattern}'\` under the top-level \`${table}\` instead, which holds for every member of that name without a field`
        : helpFor(planning, name, shapes);
      if (table === 'drop' && own(rule.refuse, name) !== undefined) reporter.alsoRefused(at);
      else if (help) reporter.unused(at, help);
      else if (message) report.add('unknown-member', reporter.place(at), { name, ...describeShapes(shapes) });
      else reporter.unused(at, 'no message has a member of this name: check its spelling, or remove it');
    }
  }
}

/** Whether the member's fields hold every value that MCP allows, so that a rule for misfits has nothing to act on. */
function alwaysFits({ shapes, inferred }: Planning, { member, key, field }: MemberUse): boolean {
  const { carriers, narrow, excluded, zero } = member;
  if (!field || narrow || excluded.length > 0 || zero === 'exact') return false;
  if (!carriers.every(({ item }) => WHOLE_CONVERSIONS.includes(item.as))) return false;
  const parent = field.parent as protobuf.Type;
  // A member that MCP does not define can hold anything.
  return (shapes.get(parent) ?? []).some(
    (shape) => shape !== inferred.get(parent) && followPath(shape, key, false)?.at(-1)!.member,
  );
}

function followsGeneralZero({ member }: MemberUse): boolean {
  return (
    member.scope?.emptyIsLost ?? (!member.required && (member.zero === 'absent' || member.zero === 'value'))
  );
}

/** By table of rules, and by entry: the members that it was applied to. */
function applications(members: MemberUse[]): Map<object, Map<string, MemberUse[]>> {
  const found = new Map<object, Map<string, MemberUse[]>>();
  for (const use of members) {
    const tablesOf = (keys: readonly (typeof TABLES)[number][]): CaseRule['supply'][] =>
      use.layers.flatMap((layer) => keys.map((key) => layer[key]));
    for (const tables of [tablesOf(['supply']), tablesOf(FATES)]) {
      const table = tables.find((each) => own(each, use.key) !== undefined);
      if (!table) continue;
      if (!found.has(table)) found.set(table, new Map());
      addTo(found.get(table)!, use.key, use);
    }
  }
  return found;
}

/** Reports the rules for members that were applied, and changed nothing. */
export function checkMemberEffects(planning: Planning, layers: Layer[], members: MemberUse[]): void {
  const { reporter } = planning;
  const applied = applications(members);
  const zeros = new Set(members.filter(followsGeneralZero).map((use) => use.layers.find(({ zero }) => zero)));
  for (const { rule, path, message } of layers) {
    // Under `'*'`, as at the top level, `zero` is a default for whichever field may come to need it.
    if (rule.zero && message && !zeros.has(rule))
      reporter.noEffect(
        [...path, 'zero'],
        `no field of ${message.name} is left with a zero that could mean absent: remove it`,
      );
    const unreached = planning.rules.unusedKeys(rule.supply);
    for (const name of Object.keys(rule.supply ?? {}).filter((each) => !unreached.includes(each))) {
      const at = [...path, 'supply', name];
      const uses = applied.get(rule.supply!)?.get(name) ?? [];
      if (!uses.some(({ member }) => member.supply) && !reporter.isShared(at))
        reporter.unused(
          at,
          'the revisions under `mcp` do not have this member: remove it, or add one that does',
        );
    }
    for (const fate of FATES) {
      for (const [name, uses] of (rule[fate] && applied.get(rule[fate])) ?? []) {
        if (!uses.every((use) => use.member.rule && alwaysFits(planning, use))) continue;
        const { field } = uses[0]!;
        const help = `${field!.parent!.name}.${field!.name} carries every value that MCP allows there, and this rule is only for values that do not fit. To ${fate} the member, mark that field \`${fate}\` too; otherwise remove this`;
        // A `drop` still saves a message with a `null` there, unless the field takes that too.
        const seesMisfits = uses.some(({ member }) => !member.carriers[0]!.item.as.endsWith('json'));
        reporter.noEffect(
          [...path, fate, name],
          help,
          `\`${fate}\` of \`${name}\``,
          fate === 'drop' && seesMisfits,
        );
      }
    }
  }
}
