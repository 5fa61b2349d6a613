// Reports the patterns under the top-level `drop` and `refuse` that do nothing.

import { builtInDefinitions } from '../../../runtime/mcp/catalogue/load.js';
import { suggest } from '../../diagnostics/suggest.js';
import type { Planning } from '../protobuf/context.js';
import { carriersOf, membersOf, recordsOf, scopesOf } from '../../ir/nodes.js';
import { own } from '../../read/collections.js';
import { FATES, matcherOf, namesItsSubject } from '../protobuf/rules.js';

function matchesEverything(pattern: string): boolean {
  return /^[*.]+$/.test(pattern);
}

function patternsFor(type: string, path: string[]): string[] {
  return [`${type}.${path.join('.')}`, `**.${path.at(-1)}`];
}

/** The patterns that name a member or type of MCP, in any revision. */
function knownPatterns(): string[] {
  return Object.entries(builtInDefinitions().$defs).flatMap(([type, { properties = {} }]) => [
    type,
    ...Object.keys(properties).flatMap((name) => patternsFor(type, [name])),
  ]);
}

/** Warns of a `refuse` that acts on some types, while a field carries the same member of another. */
function checkBypassed({ mapping, nodes, rules, reporter }: Planning): void {
  const carried = recordsOf(nodes)
    .flatMap(({ scope }) => scopesOf(scope))
    .flatMap(({ type, members }) =>
      members.flatMap(({ name, carriers }) => (carriers.length > 0 ? `${type}.${name}` : [])),
    );
  const { refuse = {} } = mapping;
  for (const pattern of Object.keys(refuse).filter(
    (key) => namesItsSubject(key) && !rules.unusedKeys(refuse).includes(key),
  )) {
    const subject = carried.find((each) => matcherOf(pattern).test(each));
    const help =
      'a pattern is for what has no field: mark that field `refuse` too, or name the other types one by one';
    if (subject)
      reporter.noEffect(['refuse', pattern], help, `for ${subject}, which has a field, \`${pattern}\``, true);
  }
}

/** Whether the wire has a `rest` or an embedded field. */
export function hasFallback({ nodes }: Planning): boolean {
  return Object.values(nodes).some(
    (node) => (node.kind === 'record' && node.rest) || carriersOf(node).some(({ embeds }) => embeds),
  );
}

export function checkPatterns(planning: Planning): void {
  const { rules, mapping, reporter } = planning;
  checkBypassed(planning);
  const unused = FATES.flatMap((fate) =>
    rules.unusedKeys(mapping[fate]).map((pattern) => ({ fate, pattern })),
  );
  if (unused.length === 0) return;
  const records = recordsOf(planning.nodes);
  const placed = records.flatMap(({ type, scope }) =>
    membersOf(scope).flatMap(({ path }) => patternsFor(type, path)),
  );
  const known = [...new Set([...placed, ...knownPatterns()])];
  const catchAlls = FATES.flatMap((fate) => Object.keys(mapping[fate] ?? {})).filter(matchesEverything);
  // A catch-all that has nothing left to catch is harmless, unless what it was meant for travels some other way.
  const mayCatchNothing =
    !hasFallback(planning) ||
    catchAlls.length > unused.filter(({ pattern }) => matchesEverything(pattern)).length;

  const helpFor = (fate: string, pattern: string): string => {
    if (!namesItsSubject(pattern))
      return `a wildcard is for what has no field and no \`rest\`, and nothing is left for this one: remove it, or name the members to ${fate}`;
    if (placed.includes(pattern))
      return `the member has a field or a more particular rule, which comes before a pattern: remove this, or ${fate} the member under its message and mark its field \`${fate}\``;
    if (known.includes(pattern))
      return 'in the revisions under `mcp`, no message that travels has this without a field for it: remove the pattern, or add the revision';
    const hint = suggest(pattern, known);
    const advice = hint.startsWith('did you')
      ? `${hint} Otherwise remove it`
      : 'remove it, or check its spelling';
    return `${advice}: a pattern has the form \`Type.member\`, and is for what has no field`;
  };
  for (const { fate, pattern } of unused) {
    const isHarmless = !namesItsSubject(pattern) && matchesEverything(pattern) && mayCatchNothing;
    if (fate === 'drop' && own(mapping.refuse, pattern) !== undefined) reporter.alsoRefused([fate, pattern]);
    else reporter.unused([fate, pattern], helpFor(fate, pattern), isHarmless);
  }
}
