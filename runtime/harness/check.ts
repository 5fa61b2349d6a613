import { describeError } from '../errors.js';
import { Timeout, Violation } from './expect.js';

/** Thrown by a check that does not apply to its subject. */
export class NotApplicable extends Error {}

export interface Failure {
  /** The message, or the step, at which it went wrong. */
  subject: string;
  path?: string;
  detail: string;
}

export interface Outcome {
  name: string;
  status: 'passed' | 'failed' | 'skipped';
  failures: Failure[];
  /** Why it was skipped. */
  note?: string;
  /** What a check that ran had to leave out, and why. */
  untested?: string[];
  /** It ended while waiting for something that never happened. */
  timedOut?: boolean;
}

/** Records a violation, and lets the check go on to the next message. */
export type Attempt = (step: () => unknown) => Promise<void>;

export interface Check {
  name: string;
  /** `leaveOut` says what the check could not test, and why. */
  run(attempt: Attempt, leaveOut: (what: string) => void): void | Promise<void>;
}

export interface Untested {
  check: string;
  reason: string;
}

export interface Report {
  /** No check failed, and at least one passed. */
  passed: boolean;
  /** Nothing was skipped or left out. */
  complete: boolean;
  untested: Untested[];
  outcomes: Outcome[];
}

const MOST_FAILURES = 5;

/** A transport that loses everything would otherwise be waited for in every check. */
const MOST_TIMEOUTS = 6;

class Enough extends Error {}

export async function runCheck({ name, run }: Check): Promise<Outcome> {
  const failures: Failure[] = [];
  const untested = new Set<string>();
  let timedOut = false;
  const record = (error: unknown): void => {
    const { subject, path } = error instanceof Violation ? error : { subject: name, path: undefined };
    failures.push({ subject, path, detail: describeError(error) });
    timedOut ||= error instanceof Timeout;
  };
  const attempt: Attempt = async (step) => {
    try {
      await step();
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      record(error);
      if (timedOut || failures.length >= MOST_FAILURES) throw new Enough();
    }
  };
  try {
    await run(attempt, (what) => void untested.add(what));
  } catch (error) {
    if (error instanceof NotApplicable && failures.length === 0) return skipped(name, error.message);
    if (error instanceof NotApplicable) untested.add(error.message);
    else if (!(error instanceof Enough)) record(error);
  }
  return {
    name,
    status: failures.length > 0 ? 'failed' : 'passed',
    failures,
    ...(untested.size > 0 && { untested: [...untested] }),
    ...(timedOut ? { timedOut } : undefined),
  };
}

function skipped(name: string, note: string): Outcome {
  return { name, status: 'skipped', failures: [], note };
}

export function reportOf(outcomes: Outcome[]): Report {
  const has = (wanted: Outcome['status']): boolean => outcomes.some(({ status }) => status === wanted);
  const untested = outcomes.flatMap(({ name, status, note = 'it was skipped', untested = [] }) =>
    (status === 'skipped' ? [note] : untested).map((reason) => ({ check: name, reason })),
  );
  return {
    passed: has('passed') && !has('failed'),
    complete: outcomes.length > 0 && untested.length === 0,
    untested,
    outcomes,
  };
}

export async function runChecks(checks: Check[]): Promise<Report> {
  const outcomes: Outcome[] = [];
  for (const check of checks) {
    const hasGivenUp = outcomes.filter(({ timedOut }) => timedOut).length >= MOST_TIMEOUTS;
    outcomes.push(
      hasGivenUp
        ? skipped(check.name, `${MOST_TIMEOUTS} checks had already timed out`)
        : await runCheck(check),
    );
  }
  return reportOf(outcomes);
}

export function formatFailure({ subject, path, detail }: Failure): string {
  return `${subject}${path ? ` at ${path}` : ''}: ${detail}`;
}

export function formatReport({ outcomes }: Pick<Report, 'outcomes'>): string {
  const labels = { passed: 'ok  ', failed: 'FAIL', skipped: 'skip' };
  const lines = outcomes.flatMap(({ name, status, failures, note, untested = [] }) => [
    `${labels[status]} ${name}${note ? ` (${note})` : ''}`,
    ...failures.map((failure) => `       ${formatFailure(failure)}`),
    ...untested.map((what) => `       not tested: ${what}`),
  ]);
  const count = (wanted: Outcome['status']): number =>
    outcomes.filter(({ status }) => status === wanted).length;
  const inPart = outcomes.filter(({ untested }) => untested?.length).length;
  if (count('skipped') === outcomes.length) lines.push('Nothing was tested, so this is not a pass.');
  else if (count('skipped') + inPart > 0)
    lines.push(
      `Not everything was tested: ${count('skipped')} of the checks did not run, and ${inPart} ran in part.`,
    );
  lines.push(`checks: ${count('passed')} passed, ${count('failed')} failed, ${count('skipped')} skipped`);
  return `${lines.join('\n')}\n`;
}
