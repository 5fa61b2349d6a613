import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { compileMapping } from '../build/compile.js';
import { formatDiagnostics } from '../diagnostics/print.js';
import { Report } from '../diagnostics/report.js';
import { render } from '../emit/templates.js';
import { draftOverlay } from '../init/overlay.js';
import { scaffold } from '../init/scaffold.js';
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
  if (existsSync(path))
    throw new UsageError(
      `${relative('.', path)} already exists, and \`init\` replaces nothing: choose another --name`,
    );

  const overlay = from.length > 0 ? draftOverlay({ path, name, from, include, service }) : undefined;
  const text =
    overlay?.text ??
    render('init/mapping.proto', { name, package: name.replaceAll('-', '_').replace(/^(?=\d)/, 'mcp_') });
  const report = new Report();
  const compiled = compileMapping(path, [], new Files(report, new Map([[path, text]])), report);
  write(path, text);
  process.stderr.write(formatDiagnostics(report.diagnostics));
  if (!compiled) {
    console.error(
      'These could not be settled from the protos alone. Edit the mapping, and run `omcp-mapgen build`.',
    );
    return Exit.findings;
  }
  for (const [each, content] of scaffold(folder, compiled.plan, file)) write(join(folder, each), content);
  if (overlay)
    console.log(`\nThe service is ${overlay.shape}. The comments in the mapping say what to check.`);
  printCoverage(compiled.plan);
  console.log(`\nNext${dir === '.' ? '' : `, in ${dir}`}: npm install && npm test`);
  return Exit.fine;
}
