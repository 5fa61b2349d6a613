import { createReadStream } from 'node:fs';
import { TransportError } from '../../errors.js';
import type { LoadedMapping } from '../loaded-mapping.js';
import { RecordedConnections } from './connections.js';
import { LineReader, type Finding } from './lines.js';
import { LossTally, type CountedLoss } from './losses.js';
import { messageOf } from './replay.js';
import { Crossing, type RecordedFate } from './crossing.js';
import { SimulatedConnection } from './simulated-connection.js';

export interface RecordingReport {
  path: string;
  messages: number;
  fates: Record<RecordedFate, number>;
  losses: CountedLoss[];
  problems: number;
  /** The first of those problems. */
  findings: Finding[];
}

/** Says what the mapping's transport would do with each message of a recording. `-` is stdin. */
export async function verifyRecording(
  loaded: LoadedMapping,
  path: string,
  maxMessageBytes?: number,
): Promise<RecordingReport> {
  const reader = new LineReader();
  const losses = new LossTally();
  const crossing = new Crossing(loaded, losses.note, maxMessageBytes);
  const connections = new RecordedConnections(() => new SimulatedConnection(loaded.plan, crossing));
  const fates = { typed: 0, embedded: 0, 'answered locally': 0, dropped: 0, refused: 0, changed: 0 };
  await reader.read(path === '-' ? process.stdin : createReadStream(path), path, (line) => {
    const { fate, problem } = connections.of(line).send(messageOf(line), line.from);
    fates[fate]++;
    if (problem !== undefined) throw new TransportError('refused', problem);
  });
  const messages = Object.values(fates).reduce((sum, each) => sum + each);
  if (messages === 0 && reader.problems === 0) reader.problem(path, 'the recording is empty');
  return {
    path,
    messages,
    fates,
    losses: losses.list(),
    problems: reader.problems,
    findings: reader.findings,
  };
}
