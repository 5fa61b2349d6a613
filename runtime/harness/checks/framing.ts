import { setImmediate, setTimeout } from 'node:timers/promises';
import { otherSide, type Side } from '../../message.js';
import { NotApplicable, type Check } from '../check.js';
import { Violation } from '../expect.js';
import { SIDES } from '../plain-samples.js';
import type { Random } from '../random.js';
import { bothWays, needsOneStream, needsTap, trafficCheck } from '../session-check.js';
import type { Subject } from '../subject.js';
import type { Shaper } from '../tap.js';
import type { Traffic } from '../traffic.js';
import { filler, times } from '../values.js';
import { IDLE_MS } from './flow.js';

// However the bytes are cut up, the same messages come out.

/** Each width of UTF-8, and what a careless splitter takes for the end of a frame. */
const AWKWARD = 'ü漢🦉\u2028\ufeff \\"}{\r\n ';

/** Passes bytes on in pieces, each in a turn of its own. */
function inPieces(size: () => number): Shaper {
  return async function* (chunk) {
    for (let at = 0; at < chunk.length;) {
      yield chunk.subarray(at, (at += size()));
      await setImmediate();
    }
  };
}

export function dribbled(bytes: number): Shaper {
  return inPieces(() => bytes);
}

function cutAtRandom(random: Random): Shaper {
  return inPieces(() => 1 + random.below(random.pick([8, 200, 2000])));
}

/** Applies a shaper to the next chunk alone. */
export function onNextChunk({ session: { tap } }: Traffic, from: Side, shaper: Shaper): void {
  tap.shapers[from] = (chunk) => {
    delete tap.shapers[from];
    return shaper(chunk);
  };
}

async function partialWrites(traffic: Traffic, from: Side): Promise<void> {
  const { session, random } = traffic;
  needsTap(session);
  session.tap.shapers[from] = dribbled(1);
  await traffic.complete(times(2, () => traffic.call(from, AWKWARD.repeat(3))));
  // Held back, many frames gather in one chunk. Its pieces then hold the end of one frame and the start of another.
  for (const shaper of [undefined, cutAtRandom(random)]) {
    session.tap.shapers[from] = shaper;
    const release = session.tap.hold(from);
    const parcels = times(80, () => traffic.call(from, AWKWARD.repeat(random.below(12))));
    for (const parcel of parcels) void traffic.post(parcel);
    await setTimeout(10);
    release();
    await traffic.answerAll(await traffic.receive(parcels));
  }
}

async function pausedFrame(traffic: Traffic): Promise<void> {
  const { session } = traffic;
  needsTap(session);
  const senders = SIDES.filter((from) => from === 'client' || traffic.carries('notification', from));
  const parcels = senders.map((from) => traffic.call(from, filler(2000)));
  let pause: Promise<void> | undefined;
  for (const parcel of parcels) {
    onNextChunk(traffic, parcel.from, async function* (chunk) {
      yield chunk.subarray(0, chunk.length >> 1);
      await (pause ??= setTimeout((session.subject.idleMs ?? IDLE_MS) / 2));
      yield chunk.subarray(chunk.length >> 1);
    });
    void traffic.post(parcel);
  }
  await session.until('a message', 'no byte of it was written', () => pause !== undefined);
  await pause;
  const arrivals = [];
  for (const parcel of parcels) arrivals.push(await traffic.receive([parcel]));
  for (const each of arrivals) await traffic.answerAll(each);
}

/** How to frame a body, if the bytes of one message show it to be a line of JSON, or to follow four bytes of length. */
function framingOf(bytes: Buffer): ((body: string) => Buffer) | undefined {
  if (/^\{[^\n]*\}\r?\n$/.test(bytes.toString('latin1'))) return (body) => Buffer.from(`${body}\n`);
  const order = (['BE', 'LE'] as const).find(
    (each) => bytes.length > 4 && bytes[`readUInt32${each}`]() === bytes.length - 4,
  );
  return (
    order &&
    ((body) => {
      const frame = Buffer.from(`....${body}`);
      frame[`writeUInt32${order}`](body.length);
      return frame;
    })
  );
}

/** A frame that holds no message is reported. Then the connection ends, or goes on with nothing lost. */
async function badFrame(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  needsTap(session);
  needsOneStream(session);
  const side = otherSide(from);
  const written: Buffer[] = [];
  session.tap.shapers[from] = (chunk) => (written.push(chunk), [chunk]);
  const open = await traffic.pass([traffic.call(from)]);
  const frame = framingOf(Buffer.concat(written));
  if (!frame)
    throw new NotApplicable('the tap can forge only a line of JSON, or a frame after four bytes of length');
  const receiver = session.watch(traffic.end(side), side);
  const isClosed = (): boolean => session.closes.has(receiver);
  // On stdio, what is not JSON may be a child's noise and be passed over. JSON that is no message has no such excuse.
  for (const body of ['{"jsonrpc":"2.0","method":', '42']) {
    if (session.reported[side].length > 0) break;
    onNextChunk(traffic, from, (chunk) => [Buffer.concat([frame(body), chunk])]);
    const parcels = times(3, () => traffic.call(from));
    for (const { via, message, options } of parcels) void session.post(via, message, options);
    const name = 'a message after a bad frame';
    const count = (): number =>
      session.inbox[side].filter(({ message }) => message?.method !== undefined).length;
    await session.until(
      name,
      'it never arrived, and the connection stayed open',
      () => count() >= parcels.length || isClosed(),
    );
    if (isClosed()) break;
    open.push(...(await traffic.receive(parcels)));
  }
  if (session.reported[side].length === 0)
    throw new Violation('a bad frame', `the ${side}'s onerror was not called`);
}

export function framingChecks(subject: Subject): Check[] {
  return [
    ...bothWays(subject, 'partial writes change nothing', partialWrites),
    trafficCheck(subject, 'a pause in the middle of a frame changes nothing', pausedFrame),
    ...bothWays(subject, 'a bad frame is reported, and loses no other in silence', badFrame, {
      disrupts: true,
    }),
  ];
}
