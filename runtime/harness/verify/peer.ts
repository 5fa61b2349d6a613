import { NotApplicable, runChecks, type Check, type Report } from '../check.js';
import { Violation } from '../expect.js';
import { MAX_MESSAGE_BYTES } from '../../limits.js';
import type { ClientOptions } from '../../transport/types.js';
import type { LoadedMapping } from '../loaded-mapping.js';
import { answerChecks } from './checks/answers.js';
import { callChecks } from './checks/calls.js';
import { fallbackChecks } from './checks/fallback.js';
import { frameChecks } from './checks/frames.js';
import { framingChecks, serverFramesCheck } from './checks/framing.js';
import { shutdownChecks } from './checks/shutdown.js';
import { checkStockClient } from './checks/stock.js';
import { Examiner } from './examiner.js';
import { PeerSession } from './peer-session.js';
import { checkTranslation } from './translation.js';

const TIMEOUT_MS = 5000;

/** Rules of the document that no check covers, whatever the server. */
export const NEVER_TESTED = [
  'Shutdown: what a server does when it is told to stop',
  "Cancellation: that a cancelled request's handler stops",
  'Credentials: that a client without them is turned away',
];

export interface PeerOptions extends ClientOptions {
  /** How long an answer may take. */
  timeoutMs?: number;
}

function openingChecks(examiner: Examiner): Check[] {
  const { eras, spoken } = examiner;
  return eras.map((revision) => ({
    name: `Lifecycle: a ${revision} client can open`,
    run: () =>
      examiner.checkOpening(revision).catch((error: unknown) => {
        // A server may lack one era, but not all.
        const isLastChance =
          error instanceof NotApplicable && revision === eras.at(-1) && spoken.length === 0;
        throw isLastChance ? new Violation('the server opened in no revision', error.message) : error;
      }),
  }));
}

/** The checks that go through our own client transport, and see what a client on top of it would. */
function transportChecks(examiner: Examiner): Check[] {
  const withSession = async (
    revision: string,
    run: (session: PeerSession) => Promise<void>,
  ): Promise<void> => {
    if (!examiner.spoken.includes(revision))
      throw new NotApplicable(`the server did not open in ${revision}`);
    await examiner.close();
    const session = new PeerSession(examiner.target, revision);
    try {
      await session.open();
      await run(session);
    } finally {
      await session.dispose();
    }
  };
  const accepts = (revision: string): Check =>
    examiner.check(`Lifecycle: a stock ${revision} client accepts the answers`, (_, attempt) =>
      withSession(revision, (session) => checkStockClient(session, attempt)),
    );
  const translates = (revision: string): Check =>
    examiner.check(
      `Methods: every message of ${revision} is translated as the tables say`,
      async (_, attempt) => {
        if (!(await examiner.isMirror()))
          throw new NotApplicable(
            'the server is not `omcp-mapgen mirror`, so only its side of the wire can be seen',
          );
        await withSession(revision, (session) => checkTranslation(session, attempt));
      },
    );
  return [...examiner.eras.map(accepts), ...examiner.eras.map(translates)];
}

/** Tests someone else's server or proxy. Each check is named after the section of MAPPING.md that states its rule. */
export async function verifyPeer(
  loaded: LoadedMapping,
  address: string,
  options: PeerOptions = {},
): Promise<Report> {
  const { timeoutMs = TIMEOUT_MS, maxMessageBytes = MAX_MESSAGE_BYTES } = options;
  const binding = await loaded.transport();
  const examiner = new Examiner({ plan: loaded.plan, binding, address, options, maxMessageBytes, timeoutMs });
  try {
    await examiner.checkAccess();
    return await runChecks([
      ...openingChecks(examiner),
      ...[answerChecks, fallbackChecks, callChecks, frameChecks, framingChecks, shutdownChecks].flatMap(
        (checksOf) => checksOf(examiner),
      ),
      serverFramesCheck(examiner),
      ...transportChecks(examiner),
    ]);
  } finally {
    await examiner.close();
  }
}
