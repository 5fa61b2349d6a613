import { createReadStream } from 'node:fs';
import { TransportError } from '../../runtime/errors.js';
import { formatFailure, formatReport, runChecks, type Check } from '../../runtime/harness/check.js';
import { Violation } from '../../runtime/harness/expect.js';
import { roundTrip } from '../../runtime/harness/fates.js';
import { loadMapping, type LoadedMapping } from '../load.js';
import { count } from './count.js';
import { Exit } from './exit.js';
import { LineReader, type Line } from './lines.js';
import type { ClientArguments } from './options.js';
import { messageOf, Replay } from './replay.js';

interface Arguments extends ClientArguments {
  mapping: string;
  recordings?: string[];
  connect?: string;
  include?: string[];
}

async function verifyRecording({ plan, codec }: LoadedMapping, path: string): Promise<boolean> {
  const reader = new LineReader();
  const replay = new Replay(plan);
  const fates = new Map(
    ['typed', 'embedded', 'answered locally', 'dropped', 'refused', 'changed'].map((fate) => [fate, 0]),
  );
  const tally = (fate: string): void => void fates.set(fate, fates.get(fate)! + 1);
  const verify = (line: Line): void => {
    const { from } = line;
    const message = replay.outbound(messageOf(line), from);
    if (!message) return tally('answered locally');
    const context = replay.context(message, from);
    replay.observe(message, from);
    try {
      const trip = roundTrip(
        codec,
        plan,
        { name: 'the message', from, message, revision: '' },
        { ...context, onLoss: undefined },
      );
      tally(trip.outcome === 'carried' ? trip.frame.route : trip.outcome);
      if (trip.outcome === 'refused')
        throw new TransportError(trip.error.kind, `refused: ${trip.error.message}`);
      trip.losses.forEach(replay.noteLoss);
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      tally('changed');
      throw new TransportError('malformed', formatFailure({ ...error, detail: error.message }));
    }
  };
  await reader.read(path === '-' ? process.stdin : createReadStream(path), path, verify);
  const total = [...fates.values()].reduce((sum, each) => sum + each);
  if (total === 0 && reader.problems === 0) reader.problem(path, 'the recording is empty');
  const parts = [...fates].filter(([, times]) => times > 0).map(([fate, times]) => `${times} ${fate}`);
  console.log(
    `${path}: ${count(total, 'message')} (${parts.join(', ') || 'none'}), ${count(reader.problems, 'problem')}`,
  );
  for (const loss of replay.lossReport()) console.log(`  ${loss}`);
  return reader.problems === 0;
}

async function report(checks: Check[]): Promise<boolean> {
  const outcome = await runChecks(checks);
  process.stdout.write(formatReport(outcome));
  return outcome.passed;
}

export async function runVerify(argv: Arguments): Promise<number> {
  const { mapping, recordings = [], connect, include } = argv;
  const loaded = await loadMapping(mapping, include);
  const results: boolean[] = [];
  for (const path of recordings) results.push(await verifyRecording(loaded, path));
  if (connect !== undefined) {
    const [{ peerChecks }, { clientOptions }] = await Promise.all([
      import('../verify/peer.js'),
      import('./credentials.js'),
    ]);
    results.push(await report(await peerChecks(loaded, connect, clientOptions(argv))));
  } else if (recordings.length === 0) {
    const { codecChecks } = await import('../../runtime/harness/checks/codec.js');
    results.push(await report(codecChecks({ codec: loaded.codec, mapping: loaded.plan })));
  }
  return results.every(Boolean) ? Exit.fine : Exit.findings;
}
