import { describeError } from '../../runtime/errors.js';
import { formatReport, runChecks, type Report } from '../../runtime/harness/check.js';
import { loadMapping } from '../pipeline/load.js';
import { verifyRecording, type RecordingReport } from '../../runtime/harness/recording/verify.js';
import { count } from '../../runtime/count.js';
import type { LoadedMapping } from '../../runtime/harness/loaded-mapping.js';
import { Exit } from './exit.js';
import { describeLoss } from '../../runtime/harness/recording/losses.js';
import type { VerifyArguments } from './options.js';

/** A day. Much more would overflow a timer, which then fires at once. */
const LONGEST_TIMEOUT_MS = 86_400_000;

/** What `--format json` prints. */
interface Verdict {
  passed: boolean;
  recordings: RecordingReport[];
  report?: Report;
  /** With `--connect`: the rules for which there is no check. */
  neverTested?: string[];
  /** Why the command could not finish. */
  error?: string;
}

function formatRecording({ path, messages, fates, problems, losses }: RecordingReport): string {
  const parts = Object.entries(fates).flatMap(([fate, times]) => (times > 0 ? `${times} ${fate}` : []));
  const summary = `${path}: ${count(messages, 'message')} (${parts.join(', ') || 'none'}), ${count(problems, 'problem')}`;
  return [summary, ...losses.map((loss) => `  ${describeLoss(loss)}`), ''].join('\n');
}

async function checkPeer(
  loaded: LoadedMapping,
  address: string,
  argv: VerifyArguments,
): Promise<Pick<Verdict, 'report' | 'neverTested'>> {
  const [{ NEVER_TESTED, verifyPeer }, { clientOptions }] = await Promise.all([
    import('../../runtime/harness/verify/peer.js'),
    import('./credentials.js'),
  ]);
  const timeoutMs = argv.timeout && Math.min(argv.timeout * 1000, LONGEST_TIMEOUT_MS);
  const report = await verifyPeer(loaded, address, {
    ...clientOptions(argv),
    timeoutMs,
    maxMessageBytes: argv['max-message-bytes'],
  });
  return { report, neverTested: NEVER_TESTED };
}

async function checkCodec({ codec, plan }: LoadedMapping): Promise<Report> {
  const { codecChecks } = await import('../../runtime/harness/checks/codec.js');
  const { emitVectors, vectorsOf } = await import('../emit/vectors/index.js');
  return runChecks(codecChecks({ codec, mapping: plan, vectors: emitVectors(vectorsOf(plan)) }));
}

export async function runVerify(argv: VerifyArguments): Promise<number> {
  const { mapping, recordings = [], connect, include, format } = argv;
  const show = (text: string): void => void (format === 'text' && process.stdout.write(text));
  const verdict: Verdict = { passed: false, recordings: [] };
  try {
    const loaded = await loadMapping(mapping, include);
    for (const path of recordings) {
      verdict.recordings.push(await verifyRecording(loaded, path, argv['max-message-bytes']));
      show(formatRecording(verdict.recordings.at(-1)!));
    }
    if (connect !== undefined) Object.assign(verdict, await checkPeer(loaded, connect, argv));
    else if (recordings.length === 0) verdict.report = await checkCodec(loaded);
    if (verdict.report) show(formatReport(verdict.report));
    for (const rule of verdict.neverTested ?? []) show(`never tested: ${rule}\n`);
    verdict.passed =
      verdict.recordings.every(({ problems }) => problems === 0) && (verdict.report?.passed ?? true);
    return verdict.passed ? Exit.fine : Exit.findings;
  } catch (error) {
    verdict.error = describeError(error);
    throw error;
  } finally {
    if (format === 'json') process.stdout.write(`${JSON.stringify(verdict, undefined, 2)}\n`);
  }
}
