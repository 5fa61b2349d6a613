import { describe, test } from 'vitest';
import { formatFailure, runCheck, type Check } from './check.js';

/** The checks have time limits of their own, which say more when they run out. */
const TIMEOUT_MS = 120_000;

/** Declares a vitest test for each check. */
export function describeChecks(name: string, checks: Check[]): void {
  describe(name, () => {
    for (const check of checks) {
      test(check.name, { timeout: TIMEOUT_MS }, async ({ skip }) => {
        const { status, failures, note } = await runCheck(check);
        if (status === 'skipped') skip(note);
        if (status === 'failed') throw new Error(failures.map(formatFailure).join('\n'));
      });
    }
  });
}
