// Measures how many mutants of a generated codec its generated test catches. It takes minutes, so CI leaves it out.
//
//   npm run mutants -- [NAME...] [--seed N] [--count N] [--all]
//
// NAME is a shipped mapping, the path of a mapping, or `lossy`: the draft that `init` writes for depot.proto.
// `--count` is the number of mutants for each mapping. `--all` also lists the survivors that are not counted.
//
// A mutant that fails a codec check is caught. One that passes is missed if a search finds an input on which it
// behaves unlike the original. The score is caught / (caught + missed), and the command fails below 95%.
import { parseArgs } from 'node:util';
import { Random } from '../../dist/runtime/harness/random.js';
import { Checker } from './checks.mjs';
import { drawMutants, findSites, KINDS } from './mutations.mjs';
import { prepareSearch, show } from './search.mjs';
import { buildSubject, bundle } from './subject.mjs';

const DEFAULT_NAMES = ['grpc', 'grpc-calls', 'websocket-cbor', 'lossy'];
const PASS_MARK = 0.95;

const SURVIVORS = { behaviour: 'missed', wording: 'wording only', none: 'no change found' };
const COLUMNS = ['caught', ...Object.values(SURVIVORS)];

const clip = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);
const oneLine = (code) => clip(code.trim().replace(/\s+/g, ' '), 130);

/** Two long texts, from shortly before they differ. */
function aroundDifference(a, b) {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  return [a, b].map((text) => clip(same > 120 ? `…${text.slice(same - 80)}` : text, 240));
}

function printSurvivor({ kind, edits }, outcome, { input, original, mutant }) {
  console.log(`\n${outcome}: ${kind}`);
  for (const { node, file, start, end, text } of edits) {
    const source = node.getSourceFile();
    const { line } = source.getLineAndCharacterOfPosition(start);
    const owner = source.statements.find((each) => each.end > start);
    const name = (owner.declarationList?.declarations[0] ?? owner).name?.getText();
    console.log(`  ${file}:${line + 1} in ${name}: ${oneLine(source.text.split('\n')[line])}`);
    console.log(`    ${oneLine(source.text.slice(start, end))}  =>  ${oneLine(text) || '(removed)'}`);
  }
  if (!input) return;
  const texts = [original, mutant].map(({ behaviour, wording = '' }) => `${behaviour} ${wording}`);
  const [before, after] = aroundDifference(...texts);
  console.log(`  input:    ${clip(show(input), 900)}\n  original: ${before}\n  mutant:   ${after}`);
}

function tally(results) {
  const counts = COLUMNS.map((column) => results.filter(({ outcome }) => outcome === column).length);
  const [caught, missed] = counts;
  return { counts, score: caught / (caught + missed) };
}

const percent = (score) => (Number.isNaN(score) ? '-' : `${(Math.floor(score * 1000) / 10).toFixed(1)}%`);

function printTable(results) {
  const row = (label, cells) =>
    console.log(label.padEnd(10) + cells.map((c) => `${c}`.padStart(17)).join(''));
  console.log();
  row('kind', [...COLUMNS, 'score']);
  for (const kind of [...KINDS, 'all']) {
    const { counts, score } = tally(results.filter((each) => kind === 'all' || each.kind === kind));
    if (counts.some(Boolean)) row(kind, [...counts, percent(score)]);
  }
  const withVerdict = (wanted) => results.filter(({ verdict }) => verdict === wanted);
  const failed = withVerdict('failed');
  const confirmed = failed.filter(({ change }) => change === 'behaviour');
  console.log(
    `\nOf those caught, ${withVerdict('runaway').length} ran out of time or memory, ` +
      `${withVerdict('unloadable').length} did not load and ${failed.length} failed a check.\n` +
      `As a test of the search: it finds a change of behaviour in ${confirmed.length} of those ${failed.length}.`,
  );
}

async function measure(name, { seed, count, all }) {
  const subject = buildSubject(name);
  const checker = new Checker(subject);
  try {
    const started = Date.now();
    const control = await checker.run(await bundle(subject), 600_000);
    if (control.verdict !== 'passed') throw new Error(`${name} fails with no mutation: ${control.detail}`);
    // The limit is generous, since a slow survivor must not pass for a caught mutant.
    const limitMs = 5000 + 5 * (Date.now() - started);

    const sites = findSites(subject.sources);
    const mutants = drawMutants(sites, count, new Random(seed));
    const { size, search } = await prepareSearch(subject, mutants, new Random(seed));
    console.log(`\n== ${name}: ${mutants.length} of ${sites.length} sites, seed ${seed}, ${size} inputs`);
    const results = [];
    for (const mutant of mutants) {
      const script = await bundle(subject, mutant.edits);
      const { verdict } = await checker.run(script, limitMs);
      const finding = ['passed', 'failed'].includes(verdict) ? search(mutant, script) : {};
      const outcome = verdict === 'passed' ? SURVIVORS[finding.change] : 'caught';
      results.push({ kind: mutant.kind, verdict, outcome, change: finding.change });
      if (outcome === 'missed' || (all && outcome !== 'caught')) printSurvivor(mutant, outcome, finding);
      else if (all && verdict === 'failed' && finding.change !== 'behaviour')
        printSurvivor(mutant, 'caught, though not by the search', finding);
    }
    printTable(results);
    return { ...tally(results), seconds: Math.round((Date.now() - started) / 1000) };
  } finally {
    checker.close();
  }
}

function wholeNumber(option, text) {
  if (!/^\d+$/.test(text)) throw new Error(`--${option} takes a whole number, not "${text}"`);
  return Number(text);
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      seed: { type: 'string', default: '1' },
      count: { type: 'string', default: '200' },
      all: { type: 'boolean' },
    },
  });
  const [seed, count] = ['seed', 'count'].map((option) => wholeNumber(option, values[option]));
  const lines = [];
  for (const name of positionals.length > 0 ? positionals : DEFAULT_NAMES) {
    const { counts, score, seconds } = await measure(name, { seed, count, all: values.all });
    const [caught, missed] = counts;
    const passed = score >= PASS_MARK;
    if (!passed) process.exitCode = 1;
    lines.push(
      `${passed ? 'ok  ' : 'FAIL'} ${name}: ${percent(score)}, ${caught} of ${caught + missed} caught (${seconds} s)`,
    );
  }
  console.log(`\n${lines.join('\n')}`);
}

// Most inputs of the search end in an error, and stack traces would take most of its time.
Error.stackTraceLimit = 0;

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
