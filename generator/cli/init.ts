import { createReadStream, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { UsageError } from '../../runtime/errors.js';
import { packagePath } from '../../runtime/package-path.js';
import { compileMapping } from '../pipeline/compile.js';
import { formatDiagnostics } from '../diagnostics/print.js';
import { Report } from '../diagnostics/report.js';
import { render } from '../emit/templates.js';
import { draftOverlay } from '../init/overlay.js';
import { scaffold } from '../init/scaffold.js';
import { runTrial, type Recording } from '../init/trial.js';
import { Files } from '../read/files.js';
import { Exit } from './exit.js';
import { printCoverage, printDoubts, printFates, printTrial, printVerdict } from './init-summary.js';
import { LineReader } from '../../runtime/harness/recording/lines.js';
import { messageOf } from '../../runtime/harness/recording/replay.js';
import { isBygone } from '../../runtime/mcp/era.js';
import type { InitArguments } from './options.js';

function nameFor(wish: string): string {
  const words = wish.toLowerCase().match(/[a-z0-9]+/g) ?? ['transport'];
  return words.join('-').slice(0, 60).replace(/-$/, '');
}

function write(path: string, text: string): void {
  const shown = relative('.', path);
  if (existsSync(path)) return console.log(`kept ${shown}, which was already there`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag: 'wx' });
  console.log(`wrote ${shown}`);
}

async function readRecording(path: string): Promise<Recording> {
  const reader = new LineReader();
  const recording: Recording = [];
  await reader.read(
    createReadStream(path),
    path,
    (line) => void recording.push({ from: line.from, message: messageOf(line) }),
  );
  if (reader.problems > 0) throw new UsageError(`${path} is not a recording, so nothing was written`);
  if (recording.length === 0) throw new UsageError(`${path} is empty, so nothing was written`);
  return recording;
}

/** What stock clients and servers of SDK v1 and v2 said to each other, as far as it is of these revisions. */
async function sdkTraffic(revisions: string[]): Promise<Recording[]> {
  const recorded = revisions.filter((revision) => !isBygone(revision));
  return Promise.all(
    recorded.map((revision) => readRecording(packagePath('spec', 'traffic', `${revision}.jsonl`))),
  );
}

/** The commands that do the job of the package.json that was not written. */
function stepsWithin(manifest: string): string {
  const { devDependencies } = JSON.parse(manifest) as { devDependencies: object };
  const needed = Object.keys(devDependencies).filter((name) =>
    /^@modelcontextprotocol\/|^vitest$/.test(name),
  );
  return `npm install --save-dev ${needed.join(' ')} && npx omcp-mapgen build && npx vitest run`;
}

export async function runInit(argv: InitArguments): Promise<number> {
  const { dir, from = [], service, include = [], recording: recordingPaths = [] } = argv;
  const folder = resolve(dir);
  const name = nameFor(argv.name ?? basename(folder));
  const missing = from.find((file) => !['.', ...include].some((base) => existsSync(resolve(base, file))));
  const absent = missing ?? recordingPaths.find((each) => !existsSync(each));
  if (absent) throw new UsageError(`${absent} does not exist`);
  const recordings = await Promise.all(recordingPaths.map(readRecording));
  const file = `mappings/${name}/${from.length > 0 ? 'mapping.yaml' : 'mapping.proto'}`;
  const path = join(folder, file);
  const hadPackage = existsSync(join(folder, 'package.json'));
  // After a mapping that had to be mended, a second run writes the rest.
  const isResuming = existsSync(path);
  if (isResuming && hadPackage)
    throw new UsageError(
      `${relative('.', path)} already exists, and \`init\` replaces nothing: choose another --name`,
    );

  const overlay =
    from.length > 0 && !isResuming
      ? await draftOverlay({ path, name, from, include, service, recordings, trafficFor: sdkTraffic })
      : undefined;
  const text =
    overlay?.text ??
    render('init/mapping.proto', { name, package: name.replaceAll('-', '_').replace(/^(?=\d)/, 'mcp_') });
  write(path, text);
  const report = new Report();
  const compiled = compileMapping(path, [], new Files(report), report);
  process.stderr.write(formatDiagnostics(report.diagnostics));
  if (!compiled) {
    const next = hadPackage ? '`omcp-mapgen build`' : 'this command again';
    console.error(`These could not be settled from the protos alone. Edit the mapping, and run ${next}.`);
    return Exit.findings;
  }
  const { plan } = compiled;
  const files = scaffold(folder, plan, file);
  for (const [each, content] of files) write(join(folder, each), content);
  if (overlay) console.log(`\nThe service is ${overlay.style}.`);
  printCoverage(plan);
  if (from.length > 0) {
    printFates(plan);
    if (overlay) printDoubts(overlay);
    const outcome = await runTrial(plan, await sdkTraffic(plan.revisions));
    printTrial('the traffic of stock SDKs', outcome);
    if (recordings.length > 0) printTrial(recordingPaths.join(', '), await runTrial(plan, recordings));
    printVerdict(outcome);
  }
  const steps = hadPackage ? stepsWithin(files.get('package.json')!) : 'npm install && npm test';
  console.log(`\nNext${dir === '.' ? '' : `, in ${dir}`}: ${steps}`);
  return Exit.fine;
}
