import { setImmediate, setTimeout } from 'node:timers/promises';
import { otherSide, type Side } from '../../mcp/message.js';
import { NotApplicable, type Check } from '../check.js';
import { Violation } from '../expect.js';
import { bothWays, DISRUPTS, needsOneStream, needsTap } from '../session-check.js';
import type { Subject } from '../subject.js';
import type { Shaper } from '../tap.js';
import type { Traffic } from '../traffic.js';
import { times } from '../values.js';

// However the bytes are cut up, the same messages come out.

/** Each width of UTF-8, and what a careless splitter takes for the end of a frame. */
const AWKWARD = 'ü漢🦉\u2028\ufeff \\"}{\r\n ';

/** Passes bytes on in pieces, each in a turn of its own. */
function inPieces(size: (at: number) => number): Shaper {
  return async function* (chunk) {
    for (let at = 0; at < chunk.length;) {
      yield chunk.subarray(at, (at += size(at)));
      await setImmediate();
    }
  };
}

/** Passes on pieces of `bytes`, except that a frame's first bytes, where its length is, come one by one. */
export function dribbledFromHead(bytes: number): Shaper {
  return inPieces((at) => (at < 12 ? 1 : bytes));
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
  session.tap.shapers[from] = inPieces(() => 1);
  await traffic.complete(times(2, () => traffic.call(from, AWKWARD.repeat(3))));
  const cutAtRandom = inPieces(() => 1 + random.below(random.pick([8, 200, 2000])));
  // Held back, many frames gather in one chunk. Its pieces then hold the end of one frame and the start of another.
  for (const shaper of [undefined, cutAtRandom]) {
    session.tap.shapers[from] = shaper;
    const release = session.tap.hold(from);
    const parcels = times(80, () => traffic.call(from, AWKWARD.repeat(random.below(12))));
    for (const parcel of parcels) void traffic.post(parcel);
    await setTimeout(10);
    release();
    await traffic.answerAll(await traffic.receive(parcels));
  }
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

const JSON_MARK = '"jsonrpc"';

/** Spoils the JSON in a frame and keeps its length, which needs no knowledge of the framing. */
const spoil: Shaper = (chunk) => [
  Buffer.from(chunk.toString('latin1').replace(JSON_MARK, '?jsonrpc?'), 'latin1'),
];

/** Ways to put one bad frame on the line, given the bytes of a good one. */
function forgeries(traffic: Traffic, from: Side, sample: Buffer): (() => Promise<void>)[] {
  const { session } = traffic;
  const frame = framingOf(sample);
  if (frame)
    return ['{"jsonrpc":"2.0","method":', '42'].map(
      (body) => async () => onNextChunk(traffic, from, (chunk) => [Buffer.concat([frame(body), chunk])]),
    );
  if (!sample.includes(JSON_MARK) || session.subject.codec)
    throw new NotApplicable(
      'the tap can forge only frames of plain JSON, or those after four bytes of length',
    );
  return [
    async () => {
      const { via, message, options } = traffic.notification(from);
      session.tap.shapers[from] = (chunk) => {
        if (chunk.includes(JSON_MARK)) delete session.tap.shapers[from];
        return spoil(chunk);
      };
      void session.post(via, message, options);
      await session.until('a message', 'it was not written', () => !session.tap.shapers[from]);
    },
  ];
}

/** Each frame that holds no message is reported once. Then the connection ends, or goes on with nothing lost. */
async function badFrame(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  needsTap(session);
  needsOneStream(session);
  const side = otherSide(from);
  const written: Buffer[] = [];
  session.tap.shapers[from] = (chunk) => (written.push(chunk), [chunk]);
  await traffic.pass([traffic.call(from)]);
  const receiver = session.watch(traffic.end(side), side);
  const isClosed = (): boolean => session.closes.has(receiver);
  const reported = session.reported[side];
  const reportsOf = async (forge: () => Promise<void>): Promise<number> => {
    const before = reported.length;
    await forge();
    const parcels = times(3, () => traffic.call(from));
    for (const { via, message, options } of parcels) void session.post(via, message, options);
    await session.until(
      'a message after a bad frame',
      'it never arrived, and the connection stayed open',
      () =>
        session.inbox[side].filter(({ message }) => message?.method).length >= parcels.length || isClosed(),
    );
    if (!isClosed()) await traffic.receive(parcels);
    // An error may be reported a turn later than the messages behind it.
    await setTimeout(1);
    return reported.length - before;
  };
  const blame = (detail: string): Violation =>
    new Violation('a bad frame', `the ${side}'s onerror ${detail}`);
  // On stdio, what is not JSON may be a child's noise and be passed over. JSON that is no message has no such excuse.
  for (const forge of forgeries(traffic, from, Buffer.concat(written))) {
    if (isClosed() || (await reportsOf(forge)) === 0) continue;
    if (new Set(reported).size < reported.length) throw blame('was called twice with one error');
    if (!isClosed() && (await reportsOf(forge)) === 0) throw blame('was called for the first one only');
    return;
  }
  throw blame('was not called');
}

export function framingChecks(subject: Subject): Check[] {
  return [
    ...bothWays(subject, 'partial writes change nothing', partialWrites),
    ...bothWays(subject, 'a bad frame is reported, and loses no other in silence', badFrame, DISRUPTS),
  ];
}
