import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/**
 * Reads the live groups, a line at each change. When its input ends this process is gone, however it died,
 * and the groups go too.
 */
const WATCHDOG = `
while read -r line; do groups=$line; done
[ -z "$groups" ] || { kill -s TERM -- $groups; sleep 1; kill -s KILL -- $groups; }
`;

export const HAS_GROUPS = process.platform !== 'win32';

const groups = new Set<number>();
let watchdog: Socket | undefined;

function tellWatchdog(): void {
  if (!watchdog) {
    const shell = spawn('/bin/sh', ['-c', WATCHDOG], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    // Without a shell there is no watchdog, and children are still stopped on every orderly exit.
    shell.on('error', () => {}).unref();
    watchdog = (shell.stdin as Socket).on('error', () => {}).unref();
  }
  watchdog.write(`${[...groups].map((pid) => -pid).join(' ')}\n`);
}

/** Sees to it that a process group does not outlive this process. Returns what to call once it is gone. */
export function watchGroup(pid: number): () => void {
  groups.add(pid);
  tellWatchdog();
  return () => {
    if (groups.delete(pid)) tellWatchdog();
  };
}

/** False if the group has no process left. */
export function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}
