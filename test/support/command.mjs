import { pathToFileURL } from 'node:url';
import { format } from 'node:util';
import { vi } from 'vitest';
import { CLI } from './processes.mjs';

/**
 * As `cli`, but runs the program inside this process, where the compiler is already loaded and warm: a tenth of the time.
 * It is for tests of what a command writes and says. Those of stdin, signals and the exit itself need `cli`.
 * It changes the working folder meanwhile, so no concurrent test may use it.
 */
export async function command(args, { cwd = '.' } = {}) {
  const said = { stdout: '', stderr: '' };
  const spies = Object.entries({ stdout: 'log', stderr: 'error' }).flatMap(([stream, method]) => [
    vi.spyOn(process[stream], 'write').mockImplementation((text) => Boolean((said[stream] += text))),
    vi.spyOn(console, method).mockImplementation((...parts) => (said[stream] += `${format(...parts)}\n`)),
  ]);
  const [argv, home] = [process.argv, process.cwd()];
  try {
    process.argv = [process.execPath, CLI, ...args];
    process.chdir(cwd);
    // A module runs once for each URL.
    await import(`${pathToFileURL(CLI)}?${crypto.randomUUID()}`);
    return { status: process.exitCode, ...said };
  } finally {
    Object.assign(process, { argv, exitCode: undefined }).chdir(home);
    for (const spy of spies) spy.mockRestore();
  }
}
