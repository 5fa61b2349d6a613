function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const next = [i];
    for (let j = 1; j <= b.length; j++) {
      next[j] = Math.min(row[j]! + 1, next[j - 1]! + 1, row[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1));
    }
    row = next;
  }
  return row[b.length]!;
}

/** Whether `typed` is `meant` but for case and one letter, or two letters that have changed places. */
export function isSlipFor(typed: string, meant: string): boolean {
  const [a, b] = [typed.toLowerCase(), meant.toLowerCase()];
  if (Math.abs(a.length - b.length) > 1) return false;
  const cost = distance(a, b);
  return cost <= 1 || (cost === 2 && [...a].sort().join() === [...b].sort().join());
}

const MOST_LISTED = 12;

/** The likeliest meant of `choices`, or else the first few of them. */
export function suggest(typed: string, choices: readonly string[]): string {
  const scored = choices.map((choice) => ({
    choice,
    cost: distance(typed.toLowerCase(), choice.toLowerCase()),
  }));
  const best = scored.sort((a, b) => a.cost - b.cost)[0];
  if (!best) return 'remove it';
  if (best.cost <= Math.max(2, typed.length / 3)) return `did you mean \`${best.choice}\`?`;
  const listed = choices.slice(0, MOST_LISTED).map((choice) => `\`${choice}\``);
  return `use one of ${listed.join(', ')}${choices.length > MOST_LISTED ? ', …' : ''}`;
}
