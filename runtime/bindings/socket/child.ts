import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { toTransportError, TransportError } from '../../errors.js';
import type { Channel, CommonOptions, Receiver } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import type { Framing } from './framing.js';
import { HAS_GROUPS, signalGroup, watchGroup } from './process-groups.js';
import { channelOver, flushed, receiveFrom } from './streams.js';

/** A server to run as a child, with no shell between. */
export interface Command {
  command: string;
  args?: string[];
  /** The child's whole environment. By default, this process's. */
  env?: Record<string, string | undefined>;
  cwd?: string;
}

export interface ChildSettings {
  /** Leaves the child on this process's terminal, so that it can ask for a passphrase. */
  interactive?: boolean;
  /** Makes the error for a failed exit, from the end of the child's stderr. */
  explain?: (code: number | null, stderr: string) => TransportError | undefined;
}

/** How long a child gets at each step: after the end of its stdin, and after TERM. */
const STOP_MS = 1000;
const POLL_MS = 25;
const KEPT_STDERR = 2048;

async function stop(child: ChildProcess, exited: Promise<unknown>, isGroup: boolean): Promise<void> {
  const signal = (name: NodeJS.Signals | 0): boolean =>
    isGroup ? signalGroup(child.pid!, name) : child.kill(name);
  await within(STOP_MS, Promise.race([flushed(child.stdin!), exited]));
  await within(STOP_MS, exited);
  // Even if the child has gone, what it started may not have.
  if (!signal('SIGTERM')) return;
  for (let waited = 0; waited < STOP_MS && signal(0); waited += POLL_MS) await setTimeout(POLL_MS);
  signal('SIGKILL');
  await exited;
}

export async function openChild(
  target: Command,
  framing: Framing,
  receiver: Receiver,
  options: CommonOptions,
  settings: ChildSettings = {},
): Promise<Channel> {
  const { command, args = [], env, cwd } = target;
  const isGroup = HAS_GROUPS && !settings.interactive;
  const child = spawn(command, args, {
    env,
    cwd,
    detached: isGroup,
    windowsHide: true,
    stdio: ['pipe', 'pipe', settings.explain ? 'pipe' : 'inherit'],
  });
  await once(child, 'spawn').catch((error: unknown) =>
    Promise.reject(toTransportError(error, 'connection', `could not start ${command}`)),
  );
  const unwatch = isGroup ? watchGroup(child.pid!) : undefined;
  const streams = { input: child.stdout!, output: child.stdin! };
  let stderr = '';
  child.stderr?.on('data', (chunk: Buffer) => {
    process.stderr.write(chunk);
    stderr = (stderr + chunk.toString()).slice(-KEPT_STDERR);
  });

  const exited = new Promise((resolve) => child.once('exit', resolve));
  const closed = new Promise((resolve) => child.once('close', resolve));
  // Output can end before the exit is known, and something that the child started can hold it open after.
  const report = async (): Promise<void> => {
    await within(STOP_MS / 4, closed);
    const { exitCode, signalCode } = child;
    const how = signalCode
      ? `was killed by ${signalCode}`
      : exitCode === null
        ? 'closed its stdin or stdout'
        : `exited with code ${exitCode}`;
    receiver.close(
      exitCode === 0
        ? undefined
        : (settings.explain?.(exitCode, stderr) ?? new TransportError('connection', `${command} ${how}`)),
    );
  };
  receiveFrom(streams.input, framing, receiver, options, () => void report());
  streams.output.on('error', () => void report());
  void exited.then(report);
  const channel = channelOver(streams, framing, async () => {
    await stop(child, exited, isGroup);
    streams.input.destroy();
    unwatch?.();
  });
  return { ...channel, mayBeStarting: true };
}
