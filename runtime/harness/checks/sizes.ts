import { isRequest, otherSide, type Side } from '../../mcp/message.js';
import { NotApplicable, type Check } from '../check.js';
import { Violation } from '../expect.js';
import { SIDES } from '../plain-samples.js';
import { bothWays, DISRUPTS, trafficCheck } from '../session-check.js';
import type { Subject } from '../subject.js';
import type { Outgoing, Traffic } from '../traffic.js';
import { filler, times } from '../values.js';

const KIB = 1024;
export const MIB = KIB * KIB;
const SMALL_LIMIT = MIB / 4;
const VOLUME_MIB = 68;

/** What a wire may add to a message's JSON. */
const FRAME_BYTES = 24;

/** A result where the side can send one, as that is where large data goes, and else a call. */
async function bearing(traffic: Traffic, from: Side, text: string): Promise<Outgoing> {
  if (from === 'client') return traffic.request(from, text);
  const [request] = await traffic.openRequests('client', 1);
  return traffic.answer(request!, text);
}

/** The size of a frame is not known here, so every length is tried from which a frame could reach a boundary. */
async function everySize(traffic: Traffic, from: Side): Promise<void> {
  const around = JSON.stringify(traffic.call(from).message).length;
  const reaching = (size: number): number[] => times(around + FRAME_BYTES, (less) => size + 1 - less);
  const asJson = (size: number): number[] => times(12, (less) => size - around + 2 - less);
  const all = [
    ...times(2 * KIB, (length) => length),
    ...[4, 8, 16, 32, 64].flatMap((size) => reaching(size * KIB)),
    ...[10_000, 128 * KIB, 256 * KIB, MIB].flatMap(asJson),
  ];
  const lengths = traffic.callsEachTime(from) ? all.filter((_, index) => index % 13 === 0) : all;
  if (lengths !== all) traffic.session.untested.add('12 of every 13 sizes: each costs a call');
  const text = filler(MIB);
  while (lengths.length > 0)
    await traffic.complete(lengths.splice(0, 64).map((length) => traffic.call(from, text.slice(0, length))));
}

async function large(traffic: Traffic, from: Side): Promise<void> {
  // The first has three bytes of UTF-8 for each of its two units or so; the second shrinks to nothing if compressed.
  for (const text of [filler(1.25 * MIB, 'ü漢🦉'), 'x'.repeat(3 * MIB)])
    await traffic.complete([await bearing(traffic, from, text)]);
  for (const parcel of await traffic.oneOfEach(from, filler(1.1 * MIB)))
    await traffic.complete(traffic.callsEachTime(from) ? [parcel] : [parcel, traffic.call(from)]);
}

/** Both sides send large messages at once, and more bytes in all than any one message may have. */
async function volume(traffic: Traffic): Promise<void> {
  const senders = SIDES.filter((from) => from === 'client' || traffic.carries('notification', from));
  const text = filler(MIB / 2);
  const step = 4;
  await traffic.endure(VOLUME_MIB, step, 'MiB', async () => {
    const batches = senders.map((from) => times(2 * step, () => traffic.call(from, text)));
    for (const parcel of batches.flat()) void traffic.post(parcel);
    const arrivals = [];
    for (const batch of batches) arrivals.push(await traffic.receive(batch));
    for (const each of arrivals) await traffic.answerAll(each);
  });
}

type Delivery = 'arrived' | 'failed' | 'closed';

/** Sends a message that the transport may turn away. It must arrive whole, or somebody must be told. */
async function fateOf(traffic: Traffic, parcel: Outgoing): Promise<Delivery> {
  const { session } = traffic;
  const { name, from, via, message, options } = parcel;
  const isAnswer = message.method === undefined;
  const asker = isAnswer ? otherSide(from) : from;
  const earlierErrors = session.errors.length;
  let isRefused = false;
  void session.post(via, message, options).then((error) => (isRefused = error !== undefined));
  const fate = await session.until(
    name,
    'it neither arrived nor failed, and the connection stayed open',
    (): Delivery | false => {
      if (session.inbox[asker].some((arrival) => arrival.message.error)) return 'failed';
      if (session.inbox[otherSide(from)].length > 0) return 'arrived';
      if (session.closes.has(session.client)) return 'closed';
      // A transport that takes a limit must fail the request too, whose sender would otherwise wait for its timeout.
      if (isAnswer) return isRefused && !session.subject.takesLimit && 'failed';
      return (isRequest(message) ? isRefused : session.errors.length > earlierErrors) && 'failed';
    },
  );
  if (fate === 'arrived') await traffic.answerAll(await traffic.receive([parcel]));
  else session.inbox[asker].splice(0);
  return fate;
}

async function veryLarge(traffic: Traffic, from: Side): Promise<void> {
  // Past what 24 bits can count or, if no smaller limit can be set, past the usual limit too.
  // The last of these is past that limit in bytes, and within it in characters.
  const texts = traffic.session.subject.takesLimit
    ? [filler(17 * MIB)]
    : [filler(33 * MIB), '漢'.repeat(11 * MIB)];
  for (const text of texts) {
    await fateOf(traffic, await bearing(traffic, from, text));
    await traffic.expectGoesOnOrCloses(from, 'after a very large message');
    if (traffic.hasEnded) return;
  }
}

async function oversized(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  if (!session.subject.takesLimit) throw new NotApplicable('the subject does not set `takesLimit`');
  // The limit is on one message, not on all that have come, or that one read holds.
  await traffic.complete([await bearing(traffic, from, filler(SMALL_LIMIT - 2 * KIB))]);
  await traffic.complete(times(12, () => traffic.call(from, filler(SMALL_LIMIT / 4))));
  // The second is over the limit in bytes, and under it in characters.
  for (const text of [filler(SMALL_LIMIT), '漢'.repeat(0.6 * SMALL_LIMIT)]) {
    const parcels = [await bearing(traffic, from, text)];
    if (traffic.carries('notification', from)) parcels.push(traffic.notification(from, text));
    for (const parcel of parcels) {
      const name = `${parcel.name}, which is oversized`;
      const fate = await fateOf(traffic, { ...parcel, name });
      if (fate === 'arrived') throw new Violation(name, 'it was delivered, though it is over the limit');
      if (fate === 'closed') throw new Violation(name, 'it ended the connection');
      await session.exchange('after an oversized message');
    }
  }
}

export function sizeChecks(subject: Subject): Check[] {
  const maxMessageBytes = subject.takesLimit ? SMALL_LIMIT : undefined;
  return [
    ...bothWays(subject, 'a message of any size arrives', everySize),
    ...bothWays(subject, 'a large message arrives whole', large),
    trafficCheck(subject, 'a connection lasts for many bytes', volume),
    ...bothWays(subject, 'a very large message arrives whole, or fails clearly', veryLarge, DISRUPTS),
    ...bothWays(subject, 'an oversized message fails alone', oversized, { maxMessageBytes, disrupts: true }),
  ];
}
