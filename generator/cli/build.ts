import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { packagePath } from '../../runtime/package-path.js';
import { build, DEFAULT_FOLDER, type BuildOptions, type BuildResult } from '../pipeline/index.js';
import { formatDiagnostics, type Format } from '../diagnostics/print.js';
import { isShipped } from '../pipeline/shipped.js';
import { count } from '../../runtime/count.js';
import { UsageError } from '../../runtime/errors.js';
import { coverageLine } from './coverage.js';
import { Exit } from './exit.js';
import { watchAndBuild } from './watch.js';

interface BuildArguments extends BuildOptions {
  watch?: boolean;
  format: Format;
}

function printResult({ ok, diagnostics, built }: BuildResult, { format, check }: BuildArguments): void {
  (format === 'text' ? process.stderr : process.stdout).write(formatDiagnostics(diagnostics, format));
  if (format === 'json') return;
  for (const { plan, folder, changed } of built) {
    const state = changed === 0 ? 'up to date' : `${count(changed, 'file')} written`;
    console.log(`${plan.name}: ${coverageLine(plan)}\n  ${relative('.', folder)}: ${state}`);
  }
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  if (!ok) console.error(`${count(errors, 'error')}${check ? '' : '; nothing was written'}`);
}

export async function runBuild(argv: BuildArguments): Promise<number> {
  const mappings =
    argv.mappings?.map((name) => (isShipped(name) ? packagePath('mappings', name) : name)) ?? [];
  const missing = [...(mappings.length > 0 ? mappings : [DEFAULT_FOLDER]), ...(argv.include ?? [])].find(
    (path) => !existsSync(path),
  );
  if (missing)
    throw new UsageError(
      `${missing} does not exist${mappings.length === 0 ? ': name a mapping, or run `omcp-mapgen init`' : ''}`,
    );
  const options = { ...argv, mappings };
  if (argv.watch) return watchAndBuild(options, (result) => printResult(result, options));
  const result = await build(options);
  printResult(result, options);
  return result.ok ? Exit.fine : Exit.findings;
}
