import { describeError } from '../errors.js';
import type { Side } from '../mcp/message.js';
import { NotApplicable, type Attempt, type Check } from './check.js';
import { Violation, withSeed } from './expect.js';
import { SIDES } from './plain-samples.js';
import { plainestRevision } from './samples.js';
import { revisionsOf, Session } from './session.js';
import type { Subject } from './subject.js';
import { Traffic } from './traffic.js';

export interface SessionOptions {
  revision?: string;
  maxMessageBytes?: number;
  /** The check breaks or ends something on purpose, so errors are to be expected. */
  disrupts?: boolean;
  /** In place of connecting and opening in the usual way. */
  begin?(session: Session): Promise<void>;
}

export const DISRUPTS: SessionOptions = { disrupts: true };

export function needsTap(session: Session): void {
  if (!session.tap.route) throw new NotApplicable('`connect` did not use the tap');
}

export function needsOneStream(session: Session): void {
  if (session.hasStreamPerRequest) throw new NotApplicable('each request has a stream of its own');
}

export function expectNoErrors(session: Session): void {
  for (const side of SIDES) {
    const [error] = session.reported[side];
    if (error)
      throw new Violation(
        `the ${side}'s onerror`,
        `it was called though nothing was wrong: ${describeError(error)}`,
      );
  }
}

/** After ordinary traffic, every send has resolved, nothing is left over, and the connection is still open. */
export async function expectCalm(session: Session): Promise<void> {
  await session.until('send()', 'it never finished', () => session.unfinishedSends === 0);
  await session.expectQuiet();
  expectNoErrors(session);
  if (session.errors[0]) throw new Violation('send()', `it failed: ${describeError(session.errors[0])}`);
  if (session.closes.has(session.client))
    throw new Violation("the client's onclose", 'it was called though nobody closed the connection');
}

/** Runs `use` with one more connection than those `open`, or with none if `connect` can make no more at a time. */
export async function withSecondConnection<T>(
  open: Session[],
  use: (second: Session | undefined) => Promise<T>,
): Promise<T> {
  const { subject, revision } = open[0]!;
  const second = new Session(subject, revision);
  for (const each of open) each.heir = second;
  try {
    const isConnected = await second.connect(subject).then(
      () => true,
      (error: unknown) => (error instanceof Violation ? Promise.reject(error) : false),
    );
    if (isConnected) await second.open().then(() => second.exchange('on a second connection'));
    for (const each of open) each.heir = undefined;
    return await use(isConnected ? second : undefined);
  } finally {
    await second.dispose();
  }
}

/** A check that runs on a new connection, after the revision's opening. */
export function sessionCheck(
  subject: Subject,
  name: string,
  run: (session: Session, attempt: Attempt) => Promise<void>,
  options: SessionOptions = {},
): Check {
  const { revision = plainestRevision(revisionsOf(subject)), maxMessageBytes, disrupts } = options;
  const usual = (session: Session): Promise<void> =>
    session.connect(subject, maxMessageBytes).then(() => session.open());
  return {
    name,
    async run(attempt, leaveOut) {
      const session = new Session(subject, revision);
      try {
        await (options.begin ?? usual)(session);
        const opening = session.arrivals;
        await run(session, attempt);
        if (session.arrivals === opening && !options.begin)
          throw new NotApplicable('the mapping carries none of its messages');
        if (!disrupts) await expectCalm(session);
        if (session.misconduct) throw session.misconduct;
      } finally {
        session.untested.forEach((what) => leaveOut(what));
        await session.dispose();
      }
    },
  };
}

/** A check that makes its own traffic. */
export function trafficCheck(
  subject: Subject,
  name: string,
  run: (traffic: Traffic) => Promise<void>,
  options: SessionOptions = {},
): Check {
  const withTraffic = async (session: Session): Promise<void> => {
    const traffic = await Traffic.on(session);
    await run(traffic).catch((error: unknown) => Promise.reject(withSeed(error, session.seed)));
    if (!options.disrupts) await traffic.finish();
  };
  return sessionCheck(subject, name, withTraffic, options);
}

/** The same check with each side as the sender. */
export function bothWays(
  subject: Subject,
  name: string,
  run: (traffic: Traffic, from: Side) => Promise<void>,
  options?: SessionOptions,
): Check[] {
  return SIDES.map((from) =>
    trafficCheck(subject, `${name}, from the ${from}`, (traffic) => run(traffic, from), options),
  );
}
