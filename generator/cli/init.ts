import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { compileMapping } from '../build/compile.js';
import { loadCodec } from '../build/in-memory.js';
import { formatDiagnostics } from '../diagnostics/print.js';
import { Report } from '../diagnostics/report.js';
import { render } from '../emit/templates.js';
import { draftOverlay } from '../init/overlay.js';
import { scaffold } from '../init/scaffold.js';
import { obstacles } from '../init/trial.js';
import type { Plan } from '../plan/plan.js';
import { Files } from '../read/files.js';
import { coverageLine, FATE_WORDS } from './coverage.js';
import { Exit, UsageError } from './exit.js';

interface Arguments {
  dir: string;
  from?: string[];
  name?: string;
  service?: string;
  include?: string[];
}

function nameFor(wish: string): string {
  return (
    wish
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('-')
      .slice(0, 60)
      .replace(/-$/, '') ?? 'transport'
  );
}

function write(path: string, text: string): void {
  const shown = relative('.', path);
  if (existsSync(path)) return console.log(`kept ${shown}, which was already there`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag: 'wx' });
  console.log(`wrote ${shown}`);
}

function printCoverage(plan: Plan): void {
  console.log(`\ncoverage: ${coverageLine(plan)}`);
  for (const [fate, words] of Object.entries(FATE_WORDS)) {
    const names = plan.methods.filter((method) => method.fate === fate).map(({ name }) => name);
    if (names.length > 0) console.log(`  ${words}: ${names.join(', ')}`);
  }
}

function printObstacles(found: Map<string, string>): void {
  if (found.size === 0) return;
  console.log(
    '\nThese do not work yet, as even a plain message is refused. Consider `json`, `supply` or `drop`:',
  );
  for (const [method, reason] of found) console.log(`  ${method}: ${reason}`);
}

/** The commands that do the job of the package.json that was not written. */
function stepsWithin(manifest: string): string {
  const { devDependencies } = JSON.parse(manifest) as { devDependencies: object };
  const needed = Object.keys(devDependencies).filter((name) =>
    /^@modelcontextprotocol\/|^vitest$/.test(name),
  );
  return `npm install --save-dev ${needed.join(' ')} && npx omcp-mapgen build && npx vitest run`;
}

export async function runInit({
  dir,
  from = [],
  name: given,
  service,
  include = [],
}: Arguments): Promise<number> {
  const folder = resolve(dir);
  const name = nameFor(given ?? basename(folder));
  const missing = from.find((file) => !['.', ...include].some((base) => existsSync(resolve(base, file))));
  if (missing) throw new UsageError(`${missing} does not exist`);
  const file = `mappings/${name}/${from.length > 0 ? 'mapping.yaml' : 'mapping.proto'}`;
  const path = join(folder, file);
  // After a mapping that had to be mended, a second run writes the rest.
  const isResuming = existsSync(path);
  if (isResuming && existsSync(join(folder, 'package.json')))
    throw new UsageError(
      `${relative('.', path)} already exists, and \`init\` replaces nothing: choose another --name`,
    );

  const overlay =
    from.length > 0 && !isResuming ? draftOverlay({ path, name, from, include, service }) : undefined;
  const text =
    overlay?.text ??
    render('init/mapping.proto', { name, package: name.replaceAll('-', '_').replace(/^(?=\d)/, 'mcp_') });
  write(path, text);
  const report = new Report();
  const compiled = compileMapping(path, [], new Files(report), report);
  process.stderr.write(formatDiagnostics(report.diagnostics));
  if (!compiled) {
    const next = existsSync(join(folder, 'package.json')) ? '`omcp-mapgen build`' : 'this command again';
    console.error(`These could not be settled from the protos alone. Edit the mapping, and run ${next}.`);
    return Exit.findings;
  }
  const { plan } = compiled;
  const hadPackage = existsSync(join(folder, 'package.json'));
  const files = scaffold(folder, plan, file);
  for (const [each, content] of files) write(join(folder, each), content);
  if (overlay)
    console.log(`\nThe service is ${overlay.shape}. The comments in the mapping say what to check.`);
  printCoverage(plan);
  if (from.length > 0) printObstacles(obstacles(plan, (await loadCodec(plan)).codec));
  const steps = hadPackage ? stepsWithin(files.get('package.json')!) : 'npm install && npm test';
  console.log(`\nNext${dir === '.' ? '' : `, in ${dir}`}: ${steps}`);
  return Exit.fine;
}
