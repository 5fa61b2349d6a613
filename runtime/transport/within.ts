/** Waits for `promise`, but no longer than `ms`. Tells whether it settled. */
export async function within(ms: number, promise: Promise<unknown> | void): Promise<boolean> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, ms, false)));
  const settled = (): boolean => true;
  const result = await Promise.race([Promise.resolve(promise).then(settled, settled), late]);
  clearTimeout(timer);
  return result;
}
