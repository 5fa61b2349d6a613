import { loadMapping } from 'omcp-mapgen';
import { verifyPeer } from '../../dist/runtime/harness/verify/peer.js';
import { cleanup } from './cleanup.mjs';
import { CLI } from './processes.mjs';

/** The outcome of each check. The timeout is only there for a machine that is busy. */
export async function outcomesOf(mapping, url, maxMessageBytes) {
  return (await verifyPeer(await loadMapping(mapping), url, { maxMessageBytes, timeoutMs: 20_000 })).outcomes;
}

export const namesOf = (outcomes, wanted) =>
  outcomes.filter(({ status }) => status === wanted).map(({ name }) => name);

export function detailsOf(outcomes) {
  const failures = outcomes.flatMap((outcome) => outcome.failures);
  return failures
    .map(({ subject, path, detail }) => `${subject}${path ? ` at ${path}` : ''}: ${detail}`)
    .join('\n');
}

/** Runs the command without blocking, as the server may be in this process. */
export async function runVerify(...args) {
  const child = cleanup.start(process.execPath, [CLI, 'verify', ...args]);
  let stdout = '';
  child.stdout.on('data', (chunk) => (stdout += chunk));
  return { status: (await child.exited)[0], stdout, output: child.output };
}
