import type { Side } from '../../message.js';
import { within } from '../../transport/within.js';
import { NotApplicable, type Check } from '../check.js';
import { Violation } from '../expect.js';
import { bothWays, needsOneStream, needsTap, trafficCheck } from '../session-check.js';
import type { Subject } from '../subject.js';
import type { Outgoing, Traffic } from '../traffic.js';
import { filler, times } from '../values.js';
import { callsEachTime } from './flow.js';
import { MIB } from './sizes.js';

/** Far more than the buffers of the system and of any library between the two ends. */
const STALL_BYTES = 96 * MIB;
const STEP_BYTES = MIB / 4;

/** A send that takes this long is being held back. */
const STALL_MS = 300;

/** Sends into a line that is held, until `send` waits. Gives what was sent, and the send that is waiting. */
async function fill(
  traffic: Traffic,
  from: Side,
): Promise<{ parcels: Outgoing[]; waiting: Promise<unknown> }> {
  const text = filler(STEP_BYTES);
  const parcels: Outgoing[] = [];
  while (parcels.length * STEP_BYTES <= STALL_BYTES) {
    const parcel = traffic.call(from, text);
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

async function stalledReader(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  needsTap(session);
  if (callsEachTime(traffic, from)) throw new NotApplicable('each request has a stream of its own');
  let release = session.tap.hold(from);
  try {
    const { parcels } = await fill(traffic, from);
    // Other callers do not know that one is waiting, and some come just as the line clears.
    const more = (count: number): void => {
      for (const parcel of times(count, (index) =>
        traffic.call(from, index % 100 === 9 ? filler(20_000) : ''),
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
    // It must hold back a second time too.
    release = session.tap.hold(from);
    const second = await fill(traffic, from);
    release();
    await traffic.answerAll(await traffic.receive(second.parcels));
  } finally {
    release();
  }
}

/** A server's handler that waits in `send` for a client that is gone would otherwise never end. */
async function waitingSend(traffic: Traffic): Promise<void> {
  const { session } = traffic;
  needsTap(session);
  needsOneStream(session);
  const release = session.tap.hold('server');
  try {
    const { waiting } = await fill(traffic, 'server');
    session.tap.reset();
    await session.settles('a send that was waiting when the connection broke', waiting);
  } finally {
    release();
  }
}

export function backpressureChecks(subject: Subject): Check[] {
  return [
    ...bothWays(subject, 'a reader that stalls holds the sender back', stalledReader),
    trafficCheck(subject, "a server's waiting send ends with its connection", waitingSend, {
      disrupts: true,
    }),
  ];
}
