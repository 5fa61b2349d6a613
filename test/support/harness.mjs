import { codecChecks, runChecks, transportChecks } from 'omcp-mapgen/harness';

/** Checks that take long, and try the runtime more than the mapping. The shipped mappings' own tests run them. */
const SLOW =
  /burst|many different|nothing behind|in flight, from|lasts|any size|large message|free-form|stalls|waiting send|2026-07-28: every member|an opening takes/;

/** As `certify`, without the slow checks. */
export function certifyBriefly(subject) {
  const { codec, mapping } = subject;
  return runChecks([
    ...(codec ? codecChecks({ codec, mapping }) : []),
    ...transportChecks(subject).filter(({ name }) => !SLOW.test(name)),
  ]);
}
