import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist/generator/cli/main.js');

export const fixture = (name) => join(ROOT, 'test/fixtures', name);

/** For running npm. What npm tells the scripts that it runs would point an inner npm at this checkout. */
export const shellEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache|userconfig))|VITEST)/i.test(name),
  ),
);

export function run(command, args, options = {}) {
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    ...options,
  });
  if (error) throw error;
  return { status, stdout, stderr };
}

export const cli = (args, options) => run(process.execPath, [CLI, ...args], options);

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Collects what has to be undone, and undoes it last first. */
export class Cleanup {
  #steps = [];

  add(step) {
    this.#steps.push(step);
  }

  /** Returns `thing`, which is closed later. */
  closing(thing) {
    this.add(() => thing.close());
    return thing;
  }

  /** A new folder, with a space in its path as users' folders have. */
  folder(files = {}, prefix = 'omcp test ') {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), prefix)));
    this.add(() => rmSync(folder, { recursive: true, force: true }));
    writeFiles(folder, files);
    return folder;
  }

  /** A folder in which this package and the tools for tests can be imported. */
  project(files = {}) {
    const folder = this.folder({ 'package.json': '{ "type": "module" }', ...files });
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(ROOT, join(folder, 'node_modules/omcp-mapgen'));
    for (const name of ['vitest', '@types', '@modelcontextprotocol', 'zod'])
      symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name));
    return folder;
  }

  /** Starts a program. `said(pattern)` waits for its output to match. */
  start(command, args, { stopWith = 'SIGTERM', ...options } = {}) {
    const child = spawn(command, args, options);
    child.output = '';
    for (const stream of [child.stdout, child.stderr]) stream?.on('data', (chunk) => (child.output += chunk));
    child.exited = once(child, 'close');
    child.said = (pattern) =>
      until(
        () => pattern.exec(child.output),
        () => `${command} did not say ${pattern}: ${child.output.slice(-2000)}`,
      );
    this.add(async () => {
      child.kill(stopWith);
      await Promise.race([child.exited, setTimeout(5000, undefined, { ref: false })]);
      child.kill('SIGKILL');
    });
    return child;
  }

  /** Starts the proxy's command. `url` is where it listens. */
  async proxy(args, options) {
    const child = this.start(process.execPath, [CLI, 'proxy', ...args], options);
    child.url = (await child.said(/"url":"([^"]+)"/))[1];
    return child;
  }

  async run() {
    for (const step of this.#steps.splice(0).reverse()) await step();
  }
}

export async function until(find, explain = () => `never true: ${find}`, ms = 20_000) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await setTimeout(10)) {
    const found = await find();
    if (found) return found;
  }
  throw new Error(explain());
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export function portOpen(port) {
  return until(() => {
    const socket = connect(port, '127.0.0.1');
    return once(socket, 'connect').then(
      () => socket.destroy(),
      () => false,
    );
  });
}

/** A zombie, which no parent has collected yet, counts as gone. */
export function isAlive(pid) {
  return /^[^Z]/.test(run('ps', ['-o', 'stat=', '-p', String(pid)]).stdout.trim());
}

/** On Linux: the memory in use, or the most that has been, in MiB. */
export function memoryOf(pid, field = 'VmRSS') {
  return (
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024
  );
}
