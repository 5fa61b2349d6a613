import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, shellEnv } from './processes.mjs';

const COMMIT = '01676d318b37';

/** Where release 0.2.0 is built. Git ignores the folder. */
export const RELEASED = join(ROOT, '.released');

/** Takes the release from git, and builds it with its own lockfile. Later calls find it there. */
export function buildReleased() {
  const stamp = join(RELEASED, `built-${COMMIT}`);
  if (existsSync(stamp)) return;
  rmSync(RELEASED, { recursive: true, force: true });
  mkdirSync(RELEASED, { recursive: true });
  const archive = join(RELEASED, 'source.tar');
  execFileSync('git', ['archive', '--output', archive, COMMIT, '.', ':!test'], { cwd: ROOT });
  execFileSync('tar', ['-xf', archive], { cwd: RELEASED });
  execFileSync('npm', ['ci'], { cwd: RELEASED, env: shellEnv });
  // The SDK is a peer, so the release must use the same copy as the program that imports it.
  rmSync(join(RELEASED, 'node_modules/@modelcontextprotocol'), { recursive: true });
  writeFileSync(stamp, '');
}
