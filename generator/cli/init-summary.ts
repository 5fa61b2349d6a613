import type { Overlay } from '../init/overlay.js';
import type { Outcome } from '../init/trial.js';
import type { Plan } from '../plan/plan.js';
import { count } from './count.js';
import { coverageLine, FATE_WORDS } from './coverage.js';

// What `init` prints about the mapping that it wrote.

function printList(heading: string, lines: string[]): void {
  if (lines.length > 0) console.log(`\n${heading}\n${lines.map((line) => `  ${line}`).join('\n')}`);
}

export function printCoverage(plan: Plan): void {
  console.log(`\ncoverage: ${coverageLine(plan)}`);
  for (const [fate, words] of Object.entries(FATE_WORDS)) {
    const names = plan.methods.filter((method) => method.fate === fate).map(({ name }) => name);
    if (names.length > 0) console.log(`  ${words}: ${names.join(', ')}`);
  }
}

/** The subjects of losses, with the members of one type on one line. */
function byOwner({ losses, methods }: Plan, isWanted: (loss: Plan['losses'][number]) => boolean): string[] {
  const owners = new Map<string, Set<string>>();
  for (const { subject, detail } of losses.filter(isWanted)) {
    if (subject === 'other methods' || methods.some(({ name }) => name === subject)) continue;
    const isField = detail.startsWith('a field that MCP lacks');
    const dot = isField ? subject.lastIndexOf('.') : subject.indexOf('.');
    const owner =
      dot === -1 ? 'others' : isField ? `fields of ${subject.slice(0, dot)}` : subject.slice(0, dot);
    const isPartial = !isField && detail.includes(': ');
    owners.set(
      owner,
      (owners.get(owner) ?? new Set<string>()).add(
        subject.slice(dot + 1) + (isPartial ? ' (some values)' : ''),
      ),
    );
  }
  return [...owners].map(([owner, names]) => `${owner}: ${[...names].join(', ')}`).sort();
}

export function printFates(plan: Plan): void {
  const isLost = ({ effect, detail }: Plan['losses'][number]): boolean =>
    effect === 'dropped' || detail.startsWith('always arrives');
  printList('Dropped, as a call does the same without them:', byOwner(plan, isLost));
  printList(
    'Refused, as losing them could change what a call does:',
    byOwner(plan, ({ effect }) => effect === 'refused'),
  );
}

export function printDoubts({ guesses, questions }: Overlay): void {
  printList('Guesses to check, each marked in the mapping:', guesses);
  printList('Questions, each marked in the mapping:', questions);
}

export function printTrial(what: string, { tried, refusals }: Outcome): void {
  const reasons = new Set(
    refusals.map(({ method, error }) => `${method}: ${error.message.replace(/\[\d+\]/g, '[*]')}`),
  );
  console.log(`\nTrial with ${what}: ${tried - refusals.length} of ${count(tried, 'message')} went through.`);
  if (reasons.size > 0) console.log('These are refused:');
  for (const reason of reasons) console.log(`  ${reason}`);
}
