import { describeError } from '../errors.js';
import { Violation } from './expect.js';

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
}

/** Records a violation, and lets the check go on to the next message. */
export type Attempt = (step: () => unknown) => Promise<void>;

export interface Check {
  name: string;
  run(attempt: Attempt): void | Promise<void>;
}

export interface Report {
  passed: boolean;
  outcomes: Outcome[];
}

const MOST_FAILURES = 5;

class Enough extends Error {}

export async function runCheck({ name, run }: Check): Promise<Outcome> {
  const failures: Failure[] = [];
  const record = (error: unknown): void => {
    const { subject, path } = error instanceof Violation ? error : { subject: name, path: undefined };
    failures.push({ subject, path, detail: describeError(error) });
  };
  const attempt: Attempt = async (step) => {
    try {
      await step();
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      record(error);
      if (failures.length >= MOST_FAILURES) throw new Enough();
    }
  };
  try {
    await run(attempt);
  } catch (error) {
    if (error instanceof NotApplicable) return { name, status: 'skipped', failures: [], note: error.message };
    if (!(error instanceof Enough)) record(error);
  }
  return { name, status: failures.length > 0 ? 'failed' : 'passed', failures };
}

export async function runChecks(checks: Check[]): Promise<Report> {
  const outcomes: Outcome[] = [];
  for (const check of checks) outcomes.push(await runCheck(check));
  return { passed: outcomes.every(({ status }) => status !== 'failed'), outcomes };
}

export function formatFailure({ subject, path, detail }: Failure): string {
  return `${subject}${path ? ` at ${path}` : ''}: ${detail}`;
}

export function formatReport({ outcomes }: Report): string {
  const labels = { passed: 'ok  ', failed: 'FAIL', skipped: 'skip' };
  const lines = outcomes.flatMap(({ name, status, failures, note }) => [
    `${labels[status]} ${name}${note ? ` (${note})` : ''}`,
    ...failures.map((failure) => `       ${formatFailure(failure)}`),
  ]);
  const count = (wanted: Outcome['status']): string =>
    `${outcomes.filter(({ status }) => status === wanted).length} ${wanted}`;
  return `${lines.join('\n')}\nchecks: ${count('passed')}, ${count('failed')}, ${count('skipped')}\n`;
}
