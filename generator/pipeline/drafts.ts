import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { isFolder } from '../read/files.js';

// A file is written beside its place as a draft, and then moved in. No draft is to outlive its build.

const DRAFT = /\.(?:ts|md|html|jsonl?|proto)\.(\d+)\.tmp$/;

/** No build takes this long to write, so an older draft's process id has gone to another program. */
const LONGEST_WRITE_MS = 60_000;

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export function draftOf(path: string): string {
  return `${path}.${process.pid}.tmp`;
}

function isBeingWritten(path: string, pid: number): boolean {
  try {
    return (
      pid !== process.pid && Date.now() - statSync(path).mtimeMs < LONGEST_WRITE_MS && process.kill(pid, 0)
    );
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** The drafts that a killed build has left under `folder`. Those of a build that is still running are its own. */
export function abandonedDrafts(folder: string): string[] {
  if (!isFolder(folder)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : abandonedDrafts(path);
    const pid = DRAFT.exec(entry.name)?.[1];
    return pid && !isBeingWritten(path, Number(pid)) ? [path] : [];
  });
}

/** Runs `write` to its end. A signal that would have ended the process meanwhile does so afterwards. */
export async function withoutInterruption(write: () => void): Promise<void> {
  let received: NodeJS.Signals | undefined;
  const hold = (signal: NodeJS.Signals): void => void (received = signal);
  const held = SIGNALS.filter((signal) => process.listenerCount(signal) === 0);
  for (const signal of held) process.on(signal, hold);
  try {
    write();
  } finally {
    // Signals are delivered when the event loop polls, which it is sure to have done by the second turn.
    await setImmediate();
    await setImmediate();
    for (const signal of held) process.off(signal, hold);
    if (received) process.kill(process.pid, received);
  }
}
