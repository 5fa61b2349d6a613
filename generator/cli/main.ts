#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Argv } from 'yargs';
import { UsageError } from '../../runtime/errors.js';
import { packagePath } from '../../runtime/package-path.js';
import { Exit } from './exit.js';
import { repeatFrom } from './from-paths.js';
import { BUILD_OPTIONS, INCLUDE, INIT_OPTIONS, PROXY_OPTIONS, VERIFY_OPTIONS } from './options.js';

// Each command imports its own code, so that `--help` and the proxy load no compiler.

const MAPPING = {
  type: 'string',
  demandOption: true,
  describe: 'A .yaml or .proto file, or a shipped name',
} as const;

async function run(command: Promise<number>): Promise<void> {
  process.exitCode = await command;
}

function parser(args: string[]): Argv {
  // The CommonJS build is one file, and starts in half the time.
  const yargs: (args: string[]) => Argv = createRequire(import.meta.url)('yargs/yargs');
  return yargs(args)
    .scriptName('omcp-mapgen')
    .usage(
      '$0 <command>\n\nCompiles a mapping of MCP onto a wire into a transport, its document and its tests.',
    )
    .parserConfiguration({
      'populate--': true,
      'greedy-arrays': false,
      'parse-positional-numbers': false,
      'dot-notation': false,
    })
    .command(
      'init [dir]',
      'Start a transport package, from nothing or from a .proto',
      (command) => command.positional('dir', { type: 'string', default: '.' }).options(INIT_OPTIONS),
      async (argv) => run((await import('./init.js')).runInit(argv)),
    )
    .command(
      'build [mappings..]',
      'Compile mappings; by default, all of ./mappings',
      (command) => command.positional('mappings', { type: 'string', array: true }).options(BUILD_OPTIONS),
      async (argv) => run((await import('./build.js')).runBuild(argv)),
    )
    .command(
      'verify <mapping> [recordings..]',
      'Test a mapping: alone, on recordings, or against a running peer',
      (command) =>
        command
          .positional('mapping', MAPPING)
          .positional('recordings', { type: 'string', array: true })
          .options(VERIFY_OPTIONS),
      async (argv) => run((await import('./verify.js')).runVerify(argv)),
    )
    .command(
      'encode <mapping>',
      'Turn a recording on stdin into frames',
      (command) => command.positional('mapping', MAPPING).options(INCLUDE),
      async (argv) => run((await import('./transcode.js')).runEncode(argv)),
    )
    .command(
      'decode <mapping>',
      'Turn frames on stdin into a recording',
      (command) => command.positional('mapping', MAPPING).options(INCLUDE),
      async (argv) => run((await import('./transcode.js')).runDecode(argv)),
    )
    .command(
      'breaking <old> <new>',
      'Report changes that break the wire or lose coverage',
      (command) => {
        const side = { ...MAPPING, describe: 'A mapping, or a published mapping.json' };
        return command.positional('old', side).positional('new', side).options(INCLUDE);
      },
      async (argv) => run((await import('./breaking.js')).runBreaking(argv)),
    )
    .command(
      'proxy',
      'Relay MCP from any transport to any other',
      (command) =>
        command
          .usage('$0 proxy --listen ENDPOINT (--connect ENDPOINT | --config FILE | -- COMMAND ...)')
          .options(PROXY_OPTIONS),
      async (argv) => run((await import('./proxy.js')).runProxy(argv)),
    )
    .command(
      'pack-runtime <paths..>',
      'Pack the parts of omcp-mapgen that your code imports, for a server with no compiler',
      (command) => command.positional('paths', { type: 'string', array: true, demandOption: true }),
      async ({ paths }) =>
        console.log(await (await import('../pipeline/runtime-package.js')).packRuntime(paths)),
    )
    .command('mirror', 'A stdio server to put behind a proxy that `verify --connect` tests', {}, async () =>
      run((await import('./mirror.js')).runMirror()),
    )
    .demandCommand(1, 'name a command')
    .recommendCommands()
    .strict()
    .version(JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version)
    .alias('h', 'help')
    .locale('en')
    .wrap(Math.min(110, process.stdout.columns ?? 110))
    .fail((message, error) => {
      throw error && error.name !== 'YError'
        ? error
        : new UsageError(`${message ?? error.message} (see --help)`);
    });
}

/** A mistake of the user's, or a refusal by the system, is told in a line. Anything else is our bug, and keeps its stack. */
function exitCodeFor(
  error: Error & { diagnostics?: unknown[]; kind?: string; syscall?: string },
): number | undefined {
  if (error.name === 'MappingError') return error.diagnostics!.length > 0 ? Exit.findings : Exit.wrongUse;
  if (error.name === 'TransportError') return error.kind === 'configuration' ? Exit.wrongUse : Exit.findings;
  return error instanceof UsageError || error.syscall ? Exit.wrongUse : undefined;
}

try {
  await parser(repeatFrom(process.argv.slice(2))).parseAsync();
} catch (thrown) {
  const error = thrown as Error & { diagnostics?: unknown[] };
  process.exitCode = exitCodeFor(error);
  if (process.exitCode === undefined) throw error;
  console.error(error.diagnostics?.length ? error.message : `omcp-mapgen: ${error.message}`);
}
