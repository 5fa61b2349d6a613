import { setTimeout } from 'node:timers/promises';
import type { Check } from '../check.js';
import { SIDES } from '../plain-samples.js';
import { expectCalm, trafficCheck, withSecondConnection } from '../session-check.js';
import type { ArrivedRequest, Session } from '../session.js';
import type { Subject } from '../subject.js';
import { Traffic } from '../traffic.js';
import { filler, times } from '../values.js';
import { onNextChunk } from './framing.js';

// No timer gives up a connection, a request or a frame. The waits share one check, so that they pass together.

const IDLE_MS = 5200;
const PAUSE_MS = 1100;

/** After its pause the frame trickles in, as over a slow link, until this much time has passed in all. */
const SLOW_FRAME_MS = 3300;
const TRICKLES = 10;

async function pausedFrame(traffic: Traffic): Promise<void> {
  const { session } = traffic;
  const senders = SIDES.filter((from) => from === 'client' || traffic.carries('notification', from));
  const parcels = senders
    .map((from) => traffic.call(from, filler(2000)))
    .map((parcel) => ({ ...parcel, name: `${parcel.name}, with a pause in its frame` }));
  const { idleMs = IDLE_MS } = session.subject;
  const pauseMs = Math.min(PAUSE_MS, idleMs);
  const trickleMs = (Math.min(SLOW_FRAME_MS, idleMs) - pauseMs) / TRICKLES;
  let pause: Promise<void> | undefined;
  for (const parcel of parcels) {
    onNextChunk(traffic, parcel.from, async function* (chunk) {
      const half = chunk.length >> 1;
      pause ??= setTimeout(pauseMs + TRICKLES * trickleMs);
      yield chunk.subarray(0, half);
      await setTimeout(pauseMs);
      const end = Math.min(half + TRICKLES, chunk.length - 1);
      for (let at = half; at < end; at++) yield await setTimeout(trickleMs, chunk.subarray(at, at + 1));
      yield chunk.subarray(end);
    });
    void traffic.post(parcel);
  }
  await session.until('a message', 'no byte of it was written', () => pause !== undefined);
  // What is sent meanwhile waits all that time, and must not be given up.
  const queues = parcels.map((parcel) => {
    const behind = times(traffic.callsEachTime(parcel.from) ? 0 : 8, () =>
      traffic.call(parcel.from, filler(60_000)),
    );
    for (const each of behind) void traffic.post(each);
    return [parcel, ...behind];
  });
  await pause;
  const arrivals = [];
  for (const queue of queues) arrivals.push(await traffic.receive(queue));
  for (const each of arrivals) await traffic.answerAll(each);
}

/** Pauses a frame on one more connection. Tells whether `connect` made one. */
async function pausedFrameAside(open: Session[]): Promise<boolean> {
  return withSecondConnection(open, async (other) => {
    if (!other) return false;
    const traffic = await Traffic.on(other);
    await pausedFrame(traffic);
    await traffic.finish();
    await expectCalm(other);
    if (other.misconduct) throw other.misconduct;
    return true;
  });
}

/** One connection has requests in flight over a silence, and another has none. Both go on after it. */
async function idle(traffic: Traffic): Promise<void> {
  const { session } = traffic;
  const open: ArrivedRequest[] = [];
  for (const from of SIDES) if (traffic.canAsk(from)) open.push(...(await traffic.openRequests(from, 1)));
  await withSecondConnection([session], async (second) => {
    if (!second)
      session.untested.add('a silence with nothing in flight: `connect` made no second connection');
    const silence = setTimeout(session.subject.idleMs ?? IDLE_MS);
    const hasTap = session.tap.route !== undefined;
    if (!hasTap) session.untested.add('a pause in a frame: `connect` did not use the tap');
    const isPauseOwed = hasTap && !(second && (await pausedFrameAside([session, second])));
    await silence;
    await session.expectQuiet();
    for (const request of open) await traffic.answerAll([request]);
    for (const from of SIDES)
      if (traffic.carries('notification', from)) await traffic.pass([traffic.notification(from)]);
    if (second) await second.exchange('after a silence').then(() => expectCalm(second));
    if (isPauseOwed) await pausedFrame(traffic);
  });
  await session.exchange('after a silence');
}

export function waitChecks(subject: Subject): Check[] {
  return [trafficCheck(subject, 'a connection lasts through a silence, and a pause in a frame', idle)];
}
