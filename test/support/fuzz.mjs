const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);

export const FUZZ_TIMEOUT = 1000 * SECONDS + 300_000;

/** Runs `step` for the first `count` seeds or, with FUZZ_SECONDS, for as many as fit in that time. */
export async function fuzz(count, step) {
  const deadline = Date.now() + 1000 * SECONDS;
  let seed = 0;
  for (; seed < count || Date.now() < deadline; seed++) {
    await step(seed);
    // The test runner needs a turn now and then.
    if (seed % 64 === 0) await new Promise(setImmediate);
  }
  if (SECONDS > 0) console.log(`${seed} seeds`);
}
