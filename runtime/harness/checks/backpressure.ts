import { setImmediate, setTimeout } from 'node:timers/promises';
import { otherSide, type Side } from '../../mcp/message.js';
import { within } from '../../transport/within.js';
import { NotApplicable, type Check } from '../check.js';
import { Violation } from '../expect.js';
import { bothWays, DISRUPTS, needsOneStream, needsTap } from '../session-check.js';
import type { Subject } from '../subject.js';
import type { Outgoing, Traffic } from '../traffic.js';
import { filler, times } from '../values.js';
import { methodsOf } from './flow.js';
import { cancelling } from './history.js';
import { MIB } from './sizes.js';

/** Far more than the buffers of the system and of any library between the two ends. */
const STALL_BYTES = 96 * MIB;
const STEP_BYTES = MIB / 4;
const MOST_STEPS = STALL_BYTES / STEP_BYTES;

/** A send that takes this long is being held back. */
const STALL_MS = 150;

/** Time for the other end to learn of a close. */
const CLOSE_MS = 60;

/** Sends into a line that is held, until `send` waits. Gives what was sent, and the send that is waiting. */
async function fill(
  traffic: Traffic,
  from: Side,
  make = (text: string): Outgoing => traffic.call(from, text),
): Promise<{ parcels: Outgoing[]; waiting: Promise<unknown> }> {
  const text = filler(STEP_BYTES);
  const parcels: Outgoing[] = [];
  while (parcels.length < MOST_STEPS) {
    const parcel = make(text);
    parcels.push(parcel);
    const sent = traffic.session.post(parcel.via, parcel.message, parcel.options);
    if (!(await within(STALL_MS, sent))) return { parcels, waiting: sent };
    const error = await sent;
    if (error)
      throw new Violation('a reader that stalls', `send failed, where it should wait: ${error.message}`);
  }
  throw new Violation(
    'a reader that stalls',
    `send took ${STALL_BYTES / MIB} MiB without making its caller wait`,
  );
}

/** What a queue might merge or withdraw while it waits: each notification twice, and a request with its cancellation. */
function redundant(traffic: Traffic, from: Side): Outgoing[] {
  const { session } = traffic;
  if (!traffic.keepsOrder(from)) return [];
  const twice = methodsOf(session, from).flatMap(({ calls, results }) => {
    const parcel = results.length === 0 && session.parcel(calls[0]!);
    return parcel ? times(2, () => traffic.route(parcel)) : [];
  });
  if (!session.isLossless || !traffic.canAsk(from)) return twice;
  const request = traffic.request(from);
  return [...twice, request, ...cancelling(traffic, request)];
}

async function stalledReader(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  needsTap(session);
  if (traffic.callsEachTime(from)) throw new NotApplicable('each request has a stream of its own');
  const others = session.hasStreamPerRequest
    ? []
    : [...(await traffic.oneOfEach(from)), ...redundant(traffic, from)];
  let release = session.tap.hold(from);
  try {
    const { parcels } = await fill(traffic, from);
    parcels.push(...others);
    for (const parcel of others) void traffic.post(parcel);
    // Other callers do not know that one is waiting, and some come just as the line clears.
    const more = (count: number): void => {
      for (const parcel of times(count, (index) =>
        traffic.call(from, index % 100 === 9 ? filler(20_000) : '', index >> 4),
      )) {
        parcels.push(parcel);
        void traffic.post(parcel);
      }
    };
    more(1100);
    release();
    session.onArrival = () => void (parcels.length < 1500 && more(1));
    await traffic.answerAll(await traffic.receive(parcels));
    session.onArrival = undefined;
    // It must hold back a second time too, and answers as well as calls.
    const canAnswer = !session.hasStreamPerRequest && traffic.canAsk(otherSide(from));
    const owed = canAnswer ? await traffic.openRequests(otherSide(from), MOST_STEPS) : [];
    release = session.tap.hold(from);
    const second = await fill(
      traffic,
      from,
      canAnswer ? (text) => traffic.answer(owed.pop()!, text) : undefined,
    );
    release();
    await traffic.answerAll(await traffic.receive(second.parcels));
    await traffic.answerAll(owed);
  } finally {
    release();
  }
}

/**
 * A caller that waits in `send` for a peer that is gone would otherwise never end. With `closer`, that side calls `close`
 * before the connection breaks.
 */
async function waitingSend(traffic: Traffic, from: Side, closer?: Side): Promise<void> {
  const { session } = traffic;
  needsTap(session);
  needsOneStream(session);
  const others = await traffic.oneOfEach(from);
  const release = session.tap.hold(from);
  try {
    const { waiting } = await fill(traffic, from);
    const behind = [...times(4, () => traffic.call(from, filler(STEP_BYTES))), ...others].map(
      ({ via, message, options }) => session.post(via, message, options),
    );
    await setImmediate();
    if (closer)
      void traffic
        .end(closer)
        .close()
        .catch(() => {});
    if (closer) await setTimeout(CLOSE_MS);
    session.tap.reset();
    await session.settles('a send that was waiting when the connection broke', waiting);
    await session.settles('a send that was queued when the connection broke', Promise.all(behind));
  } finally {
    release();
  }
}

export function backpressureChecks(subject: Subject): Check[] {
  return [
    ...bothWays(subject, 'a reader that stalls holds the sender back', stalledReader),
    ...bothWays(subject, 'a waiting send ends with its connection', waitingSend, DISRUPTS),
    ...bothWays(
      subject,
      'a waiting send ends after its own close',
      (traffic, from) => waitingSend(traffic, from, from),
      DISRUPTS,
    ),
    ...bothWays(
      subject,
      "a waiting send ends after the peer's close",
      (traffic, from) => waitingSend(traffic, from, otherSide(from)),
      DISRUPTS,
    ),
  ];
}
