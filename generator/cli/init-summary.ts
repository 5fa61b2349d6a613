import type { Overlay } from '../init/overlay.js';
import type { TrialResult } from '../init/trial.js';
import type { DeclaredLoss, Plan } from '../ir/plan.js';
import { count } from '../../runtime/count.js';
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

/** A member that this many types share is listed once. */
const MANY_TYPES = 4;

const FIELDS = 'wire fields, in the calls where they carry no member';

/** The owner and the name under which a loss is listed. */
function entryOf({ subject, detail }: DeclaredLoss): [string, string] {
  if (detail.startsWith('a field that MCP lacks')) return [FIELDS, subject.split('.').slice(-2).join('.')];
  // A type that is known only from the proto has its package in its name.
  const dot = /^[a-z]\w*\./.test(subject) ? subject.lastIndexOf('.') : subject.indexOf('.');
  if (dot === -1)
    return ['others', detail.includes(': ') ? `${subject} (${detail.split(': ')[0]})` : subject];
  return [subject.slice(0, dot), subject.slice(dot + 1) + (detail.includes(': ') ? ' (some values)' : '')];
}

/** The subjects of losses, with the members of one type on one line. Methods are listed elsewhere. */
function byOwner({ losses, methods }: Plan, isWanted: (loss: DeclaredLoss) => boolean): string[] {
  const isMethod = ({ subject }: DeclaredLoss): boolean =>
    subject === 'other methods' || methods.some(({ name }) => name === subject);
  const entries = losses.filter((loss) => isWanted(loss) && !isMethod(loss)).map(entryOf);
  const last = (name: string): string => name.slice(name.lastIndexOf('.') + 1);
  const times = new Map<string, number>();
  for (const [owner, name] of entries)
    if (owner !== FIELDS) times.set(last(name), (times.get(last(name)) ?? 0) + 1);
  const owners = new Map<string, Set<string>>();
  for (const [owner, name] of entries) {
    const isCommon = owner !== FIELDS && times.get(last(name))! >= MANY_TYPES;
    const key = isCommon ? 'Many types' : owner;
    owners.set(key, (owners.get(key) ?? new Set<string>()).add(isCommon ? last(name) : name));
  }
  return [...owners].map(([owner, names]) => `${owner}: ${[...names].join(', ')}`).sort();
}

export function printFates(plan: Plan): void {
  const refused = new Set(
    plan.losses.filter(({ effect }) => effect === 'refused').map(({ subject }) => subject),
  );
  const isLost = ({ subject, effect, detail }: DeclaredLoss): boolean =>
    effect === 'dropped' || (detail.startsWith('always arrives') && !refused.has(subject));
  printList('Dropped, as a call does the same without them:', byOwner(plan, isLost));
  printList(
    'Refused, as losing them could change what a call does:',
    byOwner(plan, ({ effect }) => effect === 'refused'),
  );
}

export function printDoubts({ guesses, questions, unused }: Overlay): void {
  printList('Not used. A mapping binds one service; choose another with --service:', unused);
  printList('Guesses to check, each marked in the mapping:', guesses);
  printList('Questions, each marked in the mapping:', questions);
}

export function printTrial(what: string, { tried, refusals, untried }: TrialResult): void {
  const reasons = new Set(
    refusals.map(({ method, error }) => `${method}: ${error.message.replace(/\[\d+\]/g, '[*]')}`),
  );
  console.log(`\nTrial with ${what}: ${tried - refusals.length} of ${count(tried, 'message')} went through.`);
  if (untried.size > 0)
    console.log(`The others are of what the wire does not carry: ${[...untried].join(', ')}.`);
  if (reasons.size > 0) console.log('These are refused:');
  for (const reason of reasons) console.log(`  ${reason}`);
}

/** Said last, as everything else that `init` prints would otherwise read as success. */
export function printVerdict({ refusals, untried }: TrialResult): void {
  const isStuck = (method: string): boolean =>
    untried.has(method) ||
    refusals.some(
      (refusal) =>
        refusal.method === method &&
        /^\$\.(params\.(name|arguments)|result\.(tools|content):.*no field)/.test(refusal.error.message),
    );
  const stuck = ['tools/list', 'tools/call'].filter(isStuck);
  if (stuck.length > 0) console.log(`\nThis draft needs your edit before ${stuck.join(' and ')} can work.`);
}
