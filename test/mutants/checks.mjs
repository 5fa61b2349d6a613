// Runs the codec checks of the generated test in a child process, since a mutant may loop or eat all memory.
import { fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { codecChecks, runCheck } from 'omcp-mapgen/harness';
import { load } from './subject.mjs';

const THIS_FILE = fileURLToPath(import.meta.url);

async function firstFailure({ script, mapping, vectors }) {
  let checks;
  try {
    checks = codecChecks({ codec: load(script), mapping, vectors });
  } catch (error) {
    return { verdict: 'unloadable', detail: String(error) };
  }
  for (const check of checks) {
    const { status, failures } = await runCheck(check);
    if (status === 'failed') return { verdict: 'failed', detail: `${check.name}: ${failures[0]?.detail}` };
  }
  return { verdict: 'passed' };
}

export class Checker {
  constructor({ mapping, vectors }) {
    this.files = { mapping, vectors };
  }

  /** The verdict is `passed`, `failed`, `unloadable`, or `runaway` for one that runs out of time or memory. */
  run(script, limitMs) {
    const options = { execArgv: ['--max-old-space-size=1024'], stdio: 'ignore' };
    const child = (this.child ??= fork(THIS_FILE, options));
    return new Promise((resolve) => {
      const timer = setTimeout(() => child.kill('SIGKILL'), limitMs);
      const finish = (result) => {
        clearTimeout(timer);
        child.removeAllListeners('message').removeAllListeners('exit');
        resolve(result);
      };
      child.on('message', finish).on('exit', (code, signal) => {
        this.child = undefined;
        finish({ verdict: 'runaway', detail: `the checks ended with ${signal ?? `exit code ${code}`}` });
      });
      child.send({ script, ...this.files });
    });
  }

  close() {
    this.child?.kill('SIGKILL');
  }
}

if (process.argv[1] === THIS_FILE)
  process.on('message', async (job) => process.send(await firstFailure(job)));
