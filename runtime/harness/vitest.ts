import { describe, test } from 'vitest';
import { formatFailure, runCheck, type Check } from './check.js';

/** The checks have time limits of their own, which say more when they run out. */
const TIMEOUT_MS = 120_000;

/** Declares a vitest test for each check. */
export function describeChecks(name: string, checks: Check[]): void {
  describe(name, () => {
    for (const check of checks) {
      test(check.name, { timeout: TIMEOUT_MS }, async ({ skip, annotate }) => {
        const { status, failures, note, untested = [] } = await runCheck(check);
        if (status === 'skipped') skip(note);
        // Vitest has annotations from 3.2 on.
        for (const what of untested) await annotate?.(`not tested: ${what}`);
        if (status === 'failed') throw new Error(failures.map(formatFailure).join('\n'));
      });
    }
  });
}
