import { setTimeout } from 'node:timers/promises';
import { isObject, visit, type JsonObject } from '../../json-value.js';
import { isRequest, otherSide, type Message, type Side } from '../../mcp/message.js';
import { NotApplicable, type Check } from '../check.js';
import { copyOf } from '../copy.js';
import { catchingEscapes } from '../escapes.js';
import { expectSame, Violation } from '../expect.js';
import { pingSample, pongSample, SIDES } from '../plain-samples.js';
import {
  bothWays,
  DISRUPTS,
  needsOneStream,
  sessionCheck,
  trafficCheck,
  withSecondConnection,
} from '../session-check.js';
import type { ArrivedRequest, Session } from '../session.js';
import type { Subject } from '../subject.js';
import { Traffic, type Outgoing } from '../traffic.js';
import { filler, times } from '../values.js';
import { dribbledFromHead } from './framing.js';

// What the code that uses a transport may do: with its messages, with its callbacks, and with other connections.

const LATE_START_MS = 100;
const EARLY_PINGS = 130;

function eachHolder(message: Message, act: (holder: JsonObject) => void): void {
  const holders: JsonObject[] = [];
  visit(message, (value) => typeof value === 'object' && value !== null && holders.push(value as JsonObject));
  holders.forEach(act);
}

function scribbleOn(message: Message): void {
  eachHolder(message, (holder) => {
    for (const [name, value] of Object.entries(holder))
      if (typeof value !== 'object') holder[name] = 'changed later';
  });
}

function expectUnfrozen(name: string, message: Message): void {
  eachHolder(message, (holder) => {
    if (!Object.isExtensible(holder)) throw new Violation(name, 'it has been frozen');
  });
}

async function leftAlone(traffic: Traffic, from: Side): Promise<void> {
  const kept: [name: string, now: Message, then: Message][] = [];
  for (const isFrozen of [false, true]) {
    for (const parcel of await traffic.oneOfEach(from, filler(isFrozen ? 10 : 70_000))) {
      kept.push([`${parcel.name}, as its sender holds it`, parcel.message, copyOf(parcel.message)]);
      if (isFrozen) eachHolder(parcel.message, Object.freeze);
      const [arrival] = await traffic.pass([parcel]);
      if (!isFrozen) {
        expectUnfrozen(`${parcel.name}, as its sender holds it`, parcel.message);
        expectUnfrozen(`${parcel.name}, as its receiver holds it`, arrival!.message);
      }
      kept.push([`${parcel.name}, as its receiver holds it`, arrival!.message, copyOf(arrival!.message)]);
      await traffic.answerAll([arrival!]);
    }
  }
  await traffic.complete(times(100, () => traffic.call(from, filler(500))));
  await setTimeout(30);
  for (const [name, now, then] of kept) expectSame(name, then, now);
}

async function notShared(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  // Behind a message that keeps the wire busy, a sender changes its object as soon as `send` has resolved.
  for (const parcel of await traffic.oneOfEach(from)) {
    const isAwaitable = !(session.hasStreamPerRequest && isRequest(parcel.message));
    if (!isAwaitable) {
      await traffic.complete([parcel]);
      continue;
    }
    const { id } = parcel.message;
    const ahead =
      traffic.keepsOrder(from) && !session.hasStreamPerRequest ? [traffic.call(from, filler(40_000))] : [];
    for (const each of ahead) void traffic.post(each);
    await session.settles(
      parcel.name,
      traffic.post(parcel).then(() => scribbleOn(parcel.message)),
    );
    const original = {
      ...parcel,
      name: `${parcel.name}, which was changed after send`,
      message: { ...parcel.expected, id },
    };
    await traffic.answerAll(await traffic.receive([...ahead, original]));
  }
  if (!traffic.carries('notification', from)) return;
  // A receiver changes what it got, and then gets the same again. After that, the sender fills its object anew.
  const reused = traffic.notification(from);
  for (let count = 0; count < 2; count++) {
    const before = copyOf(reused.message);
    const [{ message }] = (await traffic.pass([reused])) as [ArrivedRequest];
    scribbleOn(message);
    expectSame(
      `${reused.name}, as its sender holds it after its receiver changed it`,
      before,
      reused.message,
    );
  }
  const next = traffic.notification(from);
  Object.assign(reused.message.params as JsonObject, next.message.params);
  await traffic.pass([{ ...next, message: reused.message }]);
}

/** An SDK leaves members `undefined`, and JSON has no such value. */
async function undefinedMembers(traffic: Traffic, from: Side): Promise<void> {
  for (const parcel of await traffic.oneOfEach(from)) {
    const { params, result, error } = parcel.message;
    const holder = (params ?? result) as JsonObject;
    if (isObject(error)) error.data = undefined;
    else Object.assign(holder, { _meta: undefined, absent: undefined, ...holder });
    await traffic.complete([parcel]);
  }
}

/** A message that cannot be encoded must not pass for sent, and must not spoil those after it. */
async function unsendable(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  const { via, message, options } = traffic.call(from);
  const params = message.params as JsonObject;
  const loop: JsonObject = {};
  loop.self = loop;
  const place = ['arguments', 'metadata', 'data'].find((name) => name in params) ?? '_meta';
  const name = 'a message that holds itself';
  const sent = session.post(via, { ...message, params: { ...params, [place]: { loop } } }, options);
  const inbox = session.inbox[otherSide(from)];
  // A wire that needs no encoding may deliver it, as may a mapping that drops the member.
  await session.until(
    name,
    'it was not sent, and nobody was told',
    () => session.errors.length > 0 || inbox.length > 0 || session.inbox[from].length > 0,
  );
  if (inbox.splice(0).length === 0) await session.settles(name, sent);
  await setTimeout(20);
  session.inbox[from].splice(0);
  if (!session.closes.has(via)) await traffic.complete([traffic.call(from)]);
}

/** Each side sends from inside `onmessage`, as a server does that has its answer at hand. */
async function fromInside(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  const peer = otherSide(from);
  const requests = times(60, () => traffic.request(from));
  const answers: Outgoing[] = [];
  let sent = 0;
  const sendNext = (): void => void (sent < requests.length && traffic.post(requests[sent++]!));
  session.onArrival = (side, arrival) => {
    if (side === from) return sendNext();
    const parcel = requests[answers.length];
    if (!parcel || !isRequest(arrival.message)) return;
    answers.push(traffic.answer({ ...arrival, parcel }));
    void traffic.post(answers.at(-1)!);
  };
  if (!traffic.canAsk(from)) throw new NotApplicable(`the mapping does not carry the ${peer}'s results`);
  // Several at a time, where their order tells which is which.
  times(session.hasStreamPerRequest ? 1 : 4, sendNext);
  await traffic.receive(requests);
  await traffic.receive(answers);
  session.onArrival = undefined;
}

/** A receiver throws in the middle of a burst. Unless the connection or the process ends, the rest must arrive. */
async function throwingReceiver(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  needsOneStream(session);
  const side = otherSide(from);
  const thrown = new Error('the harness threw this from onmessage');
  const parcels = times(12, () => traffic.notification(from));
  session.onArrival = () => {
    if (session.inbox[side].length !== 3) return;
    session.onArrival = undefined;
    throw thrown;
  };
  await catchingEscapes(thrown, async (hasEscaped) => {
    const isOver = (): boolean => hasEscaped() || session.tap.caught === thrown || session.closes.size > 0;
    await traffic.postInOneChunk(parcels);
    await session.until(
      'a message after one at which onmessage threw',
      'it never arrived, and the connection stayed open',
      () => session.inbox[side].length >= parcels.length || isOver(),
    );
    await setTimeout(10);
    if (isOver())
      throw new NotApplicable('the transport lets the exception end the connection or the process');
  });
  await traffic.receive(parcels);
  await session.exchange('after onmessage threw');
}

/** An `async` receiver may be waiting for a later message, so a transport must not wait for its promise. */
async function busyReceiver(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  const failure = new Error('the harness rejected the promise of onmessage with this');
  let settle!: (outcome?: Promise<void>) => void;
  const beBusy = (): void => {
    const work = new Promise<void>((resolve) => (settle = resolve));
    work.catch(() => {});
    session.onArrival = (side) => (side === from ? undefined : work);
  };
  const passEachKind = async (when: string): Promise<void> => {
    for (const parcel of await traffic.oneOfEach(from))
      await traffic.complete([{ ...parcel, name: `${parcel.name}, ${when}` }]);
  };
  beBusy();
  try {
    await passEachKind('while onmessage is busy');
    await passEachKind('while onmessage is still busy');
  } finally {
    session.onArrival = undefined;
    settle();
  }
  if (session.hasStreamPerRequest) return;
  await catchingEscapes(failure, async () => {
    beBusy();
    await traffic.complete([traffic.call(from)]);
    session.onArrival = undefined;
    settle(Promise.reject(failure));
    await setTimeout(10);
    await traffic.expectGoesOnOrCloses(from, 'after the promise of onmessage was rejected');
  });
}

async function replacedCallbacks(traffic: Traffic): Promise<void> {
  const { session } = traffic;
  for (const side of SIDES) session.watch(traffic.end(side), side);
  await session.exchange('after the callbacks were replaced');
  await traffic.finish();
  await session.finishes("the client's close()", session.client.close());
  await session.untilClosed("the client's close()", 'client');
  await session.finishes("the server's close()", traffic.end('server').close());
}

/** The client speaks before the server's end has callbacks and is started. */
async function beginWithLateServer(session: Session): Promise<void> {
  session.serverDelayMs = LATE_START_MS;
  await session.prepare(session.subject);
  const isWiredByHand = session.servers.length > 0;
  await session.startClient();
  try {
    await session.open();
  } catch (error) {
    // A server's end that takes one HTTP request after the other gets them from its owner, who starts it first.
    if (isWiredByHand) needsOneStream(session);
    throw error;
  }
}

/** The server speaks before the client has callbacks and is started. */
async function beginWithLateClient(session: Session): Promise<void> {
  await session.prepare(session.subject);
  const [server] = session.servers;
  if (!server) return session.startClient().then(() => session.open());
  const isPossible = !session.hasStreamPerRequest && session.catalogue.methods.has('ping');
  const early = times(isPossible ? 3 : 0, () =>
    session.parcel(pingSample('a ping before start()', 'server')),
  );
  await setTimeout(10);
  const taken = early.flatMap((parcel) =>
    parcel ? [{ parcel, sent: session.post(server, parcel.message) }] : [],
  );
  await setTimeout(LATE_START_MS);
  await session.startClient();
  for (const { parcel, sent } of taken) {
    await session.settles(parcel.name, sent);
    if (await sent) continue;
    const arrival = await session.next('client', parcel.name);
    session.compare(parcel, arrival.message);
    await session.answer({ ...arrival, parcel }, pongSample(parcel));
  }
  await session.open();
}

/** The client speaks and closes before the server's end is started. What it sent arrives, and then the end closes. */
async function beginWithClientGone(session: Session): Promise<void> {
  session.serverDelayMs = LATE_START_MS;
  // A transport need not keep an `onclose` for a callback that it does not have yet.
  session.watchesServerEarly = true;
  await session.connect(session.subject);
  needsOneStream(session);
  if (session.tap.route?.startsWith('http')) throw new NotApplicable('an HTTP request needs its answer');
  if (!session.catalogue.methods.has('ping') || session.subject.mapping?.lifecycle)
    throw new NotApplicable('the wire has no ping before its opening');
  const pings = times(EARLY_PINGS, (index) =>
    session.request(`ping ${index + 1} before start()`, 'ping', {}),
  );
  if (!pings.every((ping) => ping !== undefined)) throw new NotApplicable('the mapping does not carry ping');
  const sent = Promise.all(pings.map(({ message }) => session.post(session.client, message)));
  // The first bytes may be what shows that each request has a stream.
  await session.until(
    'a ping before start()',
    'send never finished',
    () => session.unfinishedSends === 0 || session.hasStreamPerRequest,
  );
  needsOneStream(session);
  if ((await sent).some(Boolean)) throw new NotApplicable('the transport refuses a ping before its opening');
  await session.finishes("the client's close()", session.client.close());
  const arrivals = [];
  for (const ping of pings) {
    arrivals.push(await session.next('server', ping.name));
    session.compare(ping, arrivals.at(-1)!.message);
  }
  // At the end of stdin, a server may rightly stay until it has answered.
  for (const { via, message } of arrivals)
    void session.post(via, { jsonrpc: '2.0', id: message.id, result: {} });
  await session.untilClosed('a client that closed before start()', 'server');
}

/** Two connections use the same ids at the same time, their bytes interleave, and one outlives the other. */
async function twoConnections(first: Traffic): Promise<void> {
  await withSecondConnection([first.session], async (session) => {
    if (!session) throw new NotApplicable('`connect` made no second connection');
    const both = [first, await Traffic.on(session)];
    for (const from of SIDES.filter((side) => first.canAsk(side))) {
      for (const each of both) each.session.tap.shapers[from] = dribbledFromHead(40);
      const requests = both.map((each, which) =>
        times(3, (id) => each.request(from, `${which}漢🦉`.repeat(20 + 45 * which), id + 1)),
      );
      const open = await Promise.all(both.map((each, which) => each.pass(requests[which]!)));
      await Promise.all(
        both.map((each, which) => each.pass(open[which]!.map((request) => each.answer(request, `${which}`)))),
      );
    }
    const open = await first.openRequests('client', 1);
    await both[1]!.finish();
    await session.expectQuiet();
    await session.dispose();
    await first.answerAll(open);
  });
  await first.session.exchange('after the other connection has ended');
}

export function callerChecks(subject: Subject): Check[] {
  const exchange = (session: Session): Promise<void> => session.exchange('after a late start');
  return [
    ...bothWays(subject, 'a message is not changed, then or later', leftAlone),
    ...bothWays(subject, 'sender and receiver share no object', notShared),
    ...bothWays(subject, 'a member that is undefined is left out', undefinedMembers),
    ...bothWays(subject, 'a message that cannot be encoded fails alone', unsendable, DISRUPTS),
    ...bothWays(subject, 'a send from inside onmessage arrives', fromInside),
    ...bothWays(subject, 'an onmessage that throws loses no other message', throwingReceiver, DISRUPTS),
    ...bothWays(subject, 'an async onmessage holds up no other message', busyReceiver, DISRUPTS),
    trafficCheck(subject, 'callbacks can be replaced after start', replacedCallbacks, DISRUPTS),
    sessionCheck(subject, "what is sent before the server's start is kept", exchange, {
      begin: beginWithLateServer,
    }),
    sessionCheck(subject, "what is sent before the client's start is kept", exchange, {
      begin: beginWithLateClient,
      disrupts: true,
    }),
    sessionCheck(subject, "a client may come and go before the server's start", async () => {}, {
      begin: beginWithClientGone,
      disrupts: true,
    }),
    trafficCheck(subject, 'two connections share nothing', twoConnections),
  ];
}
