/** Exceptions that the harness has thrown on purpose, and whether each has reached the process. */
const expected = new Map<unknown, boolean>();

const FATAL_EVENTS: unknown[] = ['uncaughtException', 'unhandledRejection'];

let restore: (() => void) | undefined;

/** A listener could not keep the event from a test runner's listeners, so `emit` itself is wrapped. */
function intercept(): () => void {
  const { emit } = process;
  process.emit = function (this: unknown, ...args: unknown[]): boolean {
    const [event, error] = args;
    if (!FATAL_EVENTS.includes(event) || !expected.has(error))
      return Reflect.apply(emit, this, args) as boolean;
    expected.set(error, true);
    return true;
  } as typeof emit;
  return () => (process.emit = emit);
}

/** While `run` lasts, `error` does not end the process if nobody catches it. Any other error does as before. */
export async function catchingEscapes(
  error: Error,
  run: (hasEscaped: () => boolean) => Promise<void>,
): Promise<void> {
  if (expected.size === 0) restore = intercept();
  expected.set(error, false);
  try {
    await run(() => expected.get(error) === true);
  } finally {
    expected.delete(error);
    if (expected.size === 0) restore?.();
  }
}
