import { setTimeout } from 'node:timers/promises';
import { cancelledId, isRequest, otherSide, type Side } from '../../mcp/message.js';
import type { Check } from '../check.js';
import { Violation } from '../expect.js';
import { SIDES } from '../plain-samples.js';
import {
  bothWays,
  DISRUPTS,
  expectNoErrors,
  needsOneStream,
  needsTap,
  sessionCheck,
  trafficCheck,
} from '../session-check.js';
import type { Session } from '../session.js';
import type { Subject } from '../subject.js';
import type { Outgoing, Traffic } from '../traffic.js';
import { filler, times } from '../values.js';
import { onNextChunk } from './framing.js';

/** How long a callback that should not come is given to come. */
const AFTERMATH_MS = 40;

/** By position among the last messages. One is more than a pipe takes in one write. */
const LAST_LENGTHS: Record<number, number> = { 5: 100_000, 15: 100_000, 25: 1_000_000 };

function expectOnclose(traffic: Traffic, side: Side, cause: string): Promise<unknown> {
  return traffic.session.untilClosed(cause, side, [traffic.end(side)]);
}

/** Closes an end: twice at once, and again later. */
async function close(traffic: Traffic, side: Side): Promise<void> {
  const { session } = traffic;
  const [end, name] = [traffic.end(side), `the ${side}'s close()`];
  await session.finishes(name, Promise.all([end.close(), end.close()]));
  await expectOnclose(traffic, side, name);
  await session.finishes(`${name}, once more`, end.close());
}

/** No kind of message may pass for sent once an end is closed. */
async function expectSendsFail(traffic: Traffic, side: Side): Promise<void> {
  const { session } = traffic;
  const late = [
    side === 'client' ? traffic.route(session.toolCall('a request')) : traffic.answer(traffic.held),
    ...(traffic.carries('notification', side) ? [traffic.notification(side)] : []),
  ];
  for (const { name, via, message, options } of late) {
    const sent = session.post(via, message, options);
    await session.settles(`${name}, sent after onclose`, sent);
    if (!(await sent)) throw new Violation(`${name}, sent after onclose`, 'send did not fail');
  }
}

/** The client must learn that its request will get no result: by an error for it, or by the end of the connection. */
function expectFailure({ session }: Traffic, name: string): Promise<unknown> {
  const hasFailed = (): boolean =>
    session.closes.has(session.client) || session.inbox.client.some(({ message }) => message.error);
  return session.until(name, 'the request in flight was neither failed nor closed', hasFailed);
}

/** At the end of stdin, a server may rightly stay until it has answered. */
function answerLate({ session, held }: Traffic): void {
  void session.post(held.via, session.answerTo(held, session.toolResult('a late answer'))!.message);
}

async function clientCloses(traffic: Traffic): Promise<void> {
  const { session, held } = traffic;
  await close(traffic, 'client');
  answerLate(traffic);
  const hasNoticed = (): boolean =>
    session.closes.has(held.via) ||
    session.inbox.server.some(({ message }) => cancelledId(message) !== undefined);
  await session.until("the client's close()", 'the server was not told', hasNoticed);
  await expectSendsFail(traffic, 'client');
  await setTimeout(AFTERMATH_MS);
}

async function serverCloses(traffic: Traffic): Promise<void> {
  await close(traffic, 'server');
  await expectFailure(traffic, "the server's close()");
  await expectSendsFail(traffic, 'server');
  await setTimeout(AFTERMATH_MS);
}

/** With nothing in flight, both ends close, once each, and neither has an error to report. */
async function orderlyClose(traffic: Traffic, from: Side): Promise<void> {
  const peer = otherSide(from);
  needsOneStream(traffic.session);
  await traffic.finish();
  // An owner that cleans up in `onclose` closes the transport again.
  const again: Promise<void>[] = [];
  traffic.session.onClosing = (end) => again.push(Promise.resolve(end.close()).catch(() => {}));
  await close(traffic, from);
  await expectOnclose(traffic, peer, `the ${from}'s close()`);
  await setTimeout(AFTERMATH_MS);
  expectNoErrors(traffic.session);
  await expectSendsFail(traffic, peer);
  await close(traffic, peer);
  await traffic.session.settles('a close() inside onclose', Promise.all(again));
}

async function bothClose(traffic: Traffic): Promise<void> {
  needsOneStream(traffic.session);
  await Promise.all(SIDES.map((side) => close(traffic, side)));
  await setTimeout(AFTERMATH_MS);
}

/** A connection is closed before it has carried anything. */
async function closeUnused(session: Session): Promise<void> {
  const name = "the client's close()";
  await session.finishes(name, session.client.close());
  await session.untilClosed(name, 'client');
  await setTimeout(AFTERMATH_MS);
  // Over a network, a client need not have connected before its first message.
  if (session.tap.route === 'pipes') await session.untilClosed(name, 'server');
}

/** A receiver closes its end from inside `onmessage`, while more messages of the same chunk are waiting. */
async function closeFromInside(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  needsOneStream(session);
  const side = otherSide(from);
  const parcels = times(12, () => traffic.notification(from));
  await traffic.finishEarly(from);
  let closing: Promise<void> | undefined;
  session.onArrival = () => {
    if (session.inbox[side].length === 3)
      closing = Promise.resolve(traffic.end(side).close()).catch(() => {});
  };
  await traffic.postInOneChunk(parcels);
  await expectOnclose(traffic, side, 'a close() inside onmessage');
  await session.settles('a close() inside onmessage', Promise.resolve(closing));
  await setTimeout(AFTERMATH_MS);
}

/** An end is closed while its peer is still talking. After `onclose`, it must deliver nothing. */
async function closeUnderTraffic(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  needsOneStream(session);
  const talk = (): void => {
    for (const { via, message, options } of times(20, () => traffic.notification(from)))
      void session.post(via, message, options);
  };
  talk();
  const closing = close(traffic, otherSide(from));
  talk();
  if (from === 'server') answerLate(traffic);
  await closing;
  talk();
  await setTimeout(AFTERMATH_MS);
}

async function lastAnswer(traffic: Traffic): Promise<void> {
  const { session, held } = traffic;
  const parcel = session.answerTo(
    held,
    session.toolResult('the answer sent just before close()', filler(100_000)),
  )!;
  await session.finishes(parcel.name, session.post(held.via, parcel.message));
  await session.finishes("the server's close()", held.via.close());
  session.compare(parcel, (await session.next('client', parcel.name)).message);
}

/** Whatever `send` has resolved for arrives, though `close` comes right behind it and the line is slow. */
function lastWords(waitsForSends: boolean): (traffic: Traffic, from: Side) => Promise<void> {
  return async (traffic, from) => {
    const { session } = traffic;
    needsOneStream(session);
    const parcels = [
      ...times(40, (index) => traffic.notification(from, filler(LAST_LENGTHS[index] ?? 0), index >> 3)),
      // A request is left out, as nobody could answer it.
      ...(await traffic.oneOfEach(from)).filter(({ message }) => !isRequest(message)),
    ];
    const straggler = traffic.notification(from);
    await traffic.finishEarly(from);
    const release = session.tap.hold(from);
    void setTimeout(AFTERMATH_MS).then(release);
    const outcomes = new Map<Outgoing, 'resolved' | 'failed'>();
    const post = async (parcel: Outgoing): Promise<unknown> =>
      outcomes.set(parcel, (await session.post(parcel.via, parcel.message)) ? 'failed' : 'resolved');
    for (const parcel of parcels) {
      const sent = post(parcel);
      if (waitsForSends) await session.settles(parcel.name, sent);
    }
    const closing = traffic.end(from).close();
    if (!waitsForSends) {
      parcels.push(straggler);
      void post(straggler);
    }
    await session.finishes(`the ${from}'s close()`, closing);
    // A stream that has been ended says no more of its writes, so a send may stay pending if its message arrives.
    const inbox = session.inbox[otherSide(from)];
    await session.until('a send that close() overtook', 'it neither arrived nor ended', () =>
      parcels.every((parcel, index) => outcomes.has(parcel) || index < inbox.length),
    );
    // One that failed may still have got through, so only those before the first failure are certain.
    const firstFailure = parcels.findIndex((parcel) => outcomes.get(parcel) === 'failed');
    if (waitsForSends && firstFailure >= 0) throw new Violation('a send before close()', 'it failed');
    await traffic.receive(firstFailure < 0 ? parcels : parcels.slice(0, firstFailure));
    if (waitsForSends) await session.expectQuiet();
  };
}

async function peerDies(traffic: Traffic): Promise<void> {
  const { session } = traffic;
  needsTap(session);
  session.tap.sever();
  await expectFailure(traffic, 'a peer that dies');
  if (session.hasStreamPerRequest) return;
  answerLate(traffic);
  for (const side of SIDES) {
    await expectOnclose(traffic, side, 'a peer that dies');
    await expectSendsFail(traffic, side);
    await close(traffic, side);
  }
}

/** What came before the cut is delivered, and the half of a message is not. */
async function diesInFrame(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  needsTap(session);
  needsOneStream(session);
  const side = otherSide(from);
  const { via, message } = traffic.notification(from, filler(3000));
  await traffic.finishEarly(from);
  onNextChunk(traffic, from, function* (chunk) {
    yield chunk.subarray(0, chunk.length >> 1);
    session.tap.sever();
  });
  void session.post(via, message);
  await expectOnclose(traffic, side, 'a peer that dies in the middle of a frame');
  if (session.inbox[side].some((arrival) => arrival.message.method !== undefined))
    throw new Violation('half of a message', 'it was delivered');
}

/** A connection that breaks with an error is not passed over in silence at either end. */
async function connectionBreaks(traffic: Traffic): Promise<void> {
  const { session } = traffic;
  needsTap(session);
  needsOneStream(session);
  await traffic.finish();
  session.tap.reset();
  for (const side of SIDES) await expectOnclose(traffic, side, 'a connection that is reset');
  await setTimeout(AFTERMATH_MS);
  // A socket's reset may be no more than a rude goodbye. The tap's pipes fail with an error that is none.
  const silent = SIDES.find((side) => session.reported[side].length === 0);
  if (silent && session.tap.route === 'pipes')
    throw new Violation('a stream that fails', `the ${silent}'s onerror was not called`);
}

export function shutdownChecks(subject: Subject): Check[] {
  return [
    trafficCheck(subject, 'shutdown by the client', clientCloses, DISRUPTS),
    trafficCheck(subject, 'shutdown by the server', serverCloses, DISRUPTS),
    ...bothWays(subject, 'an orderly close reaches both ends once', orderlyClose, DISRUPTS),
    trafficCheck(subject, 'both ends can close at once', bothClose, DISRUPTS),
    ...bothWays(subject, 'nothing is delivered after onclose', closeUnderTraffic, DISRUPTS),
    ...bothWays(subject, 'a close inside onmessage ends the deliveries', closeFromInside, DISRUPTS),
    sessionCheck(subject, 'a connection that carried nothing closes', closeUnused, {
      disrupts: true,
      begin: (session) => session.connect(subject),
    }),
    trafficCheck(subject, 'an answer sent just before close arrives', lastAnswer, DISRUPTS),
    ...bothWays(subject, 'what was sent before close arrives', lastWords(true), DISRUPTS),
    ...bothWays(subject, 'a send that close overtakes arrives or fails', lastWords(false), DISRUPTS),
    trafficCheck(subject, 'a peer that dies fails the requests in flight', peerDies, DISRUPTS),
    ...bothWays(subject, 'half a message is not delivered', diesInFrame, DISRUPTS),
    trafficCheck(subject, 'a connection that is reset closes both ends', connectionBreaks, DISRUPTS),
  ];
}
