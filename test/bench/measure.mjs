export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

export const times = (ratio) => `${ratio.toFixed(2)}x`;

const ROUNDS = 9;
const ROUND_MS = 50;

function millisecondsEach(task, ms) {
  const start = performance.now();
  let count = 0;
  do {
    task();
    count++;
  } while (performance.now() - start < ms);
  return (performance.now() - start) / count;
}

/** The median time of each task. They take turns, so that a noisy moment falls on all alike. */
export function race(tasks) {
  const entries = Object.entries(tasks);
  for (const [, task] of entries) millisecondsEach(task, 4 * ROUND_MS);
  const rounds = Array.from({ length: ROUNDS }, () =>
    entries.map(([, task]) => millisecondsEach(task, ROUND_MS)),
  );
  return Object.fromEntries(
    entries.map(([name], index) => [name, median(rounds.map((round) => round[index]))]),
  );
}

/** Calls a second, with `width` in flight for `ms`. */
export async function rate(call, width, ms) {
  const start = performance.now();
  let count = 0;
  const caller = async () => {
    for (; performance.now() - start < ms; count++) await call();
  };
  await Promise.all(Array.from({ length: width }, caller));
  return (1000 * count) / (performance.now() - start);
}

export function printTable(title, header, rows) {
  const all = [header, header.map(() => '---'), ...rows].map((row) => row.map(String));
  const widths = header.map((_, column) => Math.max(...all.map((row) => row[column].length)));
  console.log(`\n### ${title}\n`);
  for (const row of all)
    console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
}
