import { setImmediate, setTimeout } from 'node:timers/promises';
import { callsOf } from '../../../generator/ir/plan.js';
import {
  CANCELLED,
  isRequest,
  otherSide,
  PROGRESS,
  type Message,
  type RequestId,
  type Side,
} from '../../mcp/message.js';
import { NotApplicable, type Check } from '../check.js';
import { callSample, SIDES } from '../plain-samples.js';
import { methodSamples, SMALLEST, type MethodSamples } from '../samples.js';
import { bothWays, needsOneStream, sessionCheck, trafficCheck } from '../session-check.js';
import { OPENING, type ArrivedRequest, type Session } from '../session.js';
import type { Subject } from '../subject.js';
import type { Outgoing, Traffic } from '../traffic.js';
import { boundaries, filler, shuffled, times } from '../values.js';
import { cancelling, carriesId } from './history.js';

// However many messages there are, and whenever they are sent, each arrives once and in its turn.

/** Each count is past the round numbers at which a queue, table or counter is likely to end. */
const BURST = 10_100;
const IN_FLIGHT = 4200;
const LIFETIME = 66_000;

/** Where a message costs a call, or even a socket. */
const MOST_CALLS = 1100;

/** The smallest messages of each method that `from` can send in the middle of a session. */
export function methodsOf(session: Session, from: Side): MethodSamples[] {
  return methodSamples(session.catalogue, [SMALLEST]).filter(
    ({ method: { name }, calls }) =>
      calls[0]!.from === from &&
      ![...OPENING, CANCELLED, PROGRESS].includes(name) &&
      session.travels(name, from),
  );
}

/** Messages of every kind, method and size, sent at every pace: none may overtake another. */
async function order(traffic: Traffic, from: Side): Promise<void> {
  const { session, random } = traffic;
  if (!traffic.keepsOrder(from)) throw new NotApplicable(`the ${from}'s messages take several streams`);
  const peer = otherSide(from);
  const sized = (): string =>
    filler(random.pick([0, 0, 0, 0, 10, 300, 2000, 20_000, random.pick([70_000, 300_000])]), 'é');
  const canAnswer = !session.hasStreamPerRequest && traffic.canAsk(peer);
  const owed = canAnswer ? await traffic.openRequests(peer, 40) : [];
  const asks = traffic.canAsk(from);
  const results = new Map(
    methodsOf(session, from).map(({ calls, results }) => [session.parcel(calls[0]!), results[0]]),
  );
  const withCancellation = (request: Outgoing): Outgoing[] => [request, ...cancelling(traffic, request)];
  const cancelled = times(asks ? 5 : 0, () => withCancellation(traffic.request(from, sized()))).filter(
    ([, notice]) => notice,
  );
  const groups: (() => Outgoing[])[] = [
    ...times(traffic.carries('notification', from) ? 100 : 0, () => () => [
      traffic.notification(from, sized(), random.below(2)),
    ]),
    ...times(asks ? 40 : 0, () => () => [traffic.request(from, sized())]),
    ...owed.map((request, index) => () => [
      index % 3 ? traffic.answer(request, sized()) : traffic.answer(request, '', 'error'),
    ]),
    ...[...results.keys()].map((parcel) => () => (parcel ? [traffic.route(parcel)] : [])),
    ...cancelled.map((pair) => () => pair),
  ];
  const parcels = shuffled(random, groups).flatMap((make) => make());
  for (const [index, parcel] of parcels.entries()) {
    void traffic.post(parcel);
    if (index > parcels.length / 2 && random.chance(40))
      await random.pick([() => undefined, () => setImmediate(), () => setTimeout(random.below(4))])();
  }
  const byMessage = new Map([...results].map(([parcel, result]) => [parcel?.message, result]));
  for (const request of await traffic.receive(parcels)) {
    const result = byMessage.get(request.parcel.message);
    if (result) await session.answer(request, result);
    else if (isRequest(request.message) && !cancelled.some(([each]) => each === request.parcel))
      await traffic.pass([traffic.answer(request)]);
  }
}

async function resultComesLast(session: Session): Promise<void> {
  const { rpcs = [], notifications } = callsOf(session.subject.mapping) ?? {};
  const call = rpcs.find(({ methods }) => methods.includes('tools/call'));
  if (notifications && call?.notifications.length === 0)
    throw new NotApplicable('notifications have a stream of their own, which keeps no order with a call');
  const request = await session.deliver(session.toolCall('a call with progress'));
  const parcels = times(200, (step) => {
    // Sizes vary, so that a transport which lets small messages overtake large ones shows it.
    const params = {
      progressToken: 1,
      progress: step + 1,
      message: 'é'.repeat(step % 25 === 0 ? 40_000 : 3),
    };
    const message = { jsonrpc: '2.0', method: PROGRESS, params };
    const parcel = session.parcel({ name: `notification ${step + 1}`, from: 'server', message });
    if (!parcel) throw new NotApplicable('the mapping does not carry progress');
    return parcel;
  });
  parcels.push(session.answerTo(request, session.toolResult('the result after its notifications'))!);
  const during = { relatedRequestId: request.message.id as RequestId };
  for (const { message } of parcels)
    void session.post(request.via, message, message.method ? during : undefined);
  for (const parcel of parcels) session.compare(parcel, (await session.next('client', parcel.name)).message);
}

async function burst(traffic: Traffic, from: Side): Promise<void> {
  // A transport that sends in batches may go wrong only when the last one is just full, or has one message.
  const lengths = traffic.callsEachTime(from)
    ? [2, 3, 200]
    : [
        ...times(34, (more) => 1 + more),
        ...boundaries(257).filter((length) => length > 34),
        50,
        traffic.session.isGrpc ? 2 * MOST_CALLS : BURST,
      ];
  for (const length of lengths)
    await traffic.complete(times(length, (index) => traffic.call(from, '', Math.floor(index / 1500))));
  if (!traffic.keepsOrder(from)) return;
  // A limit on the rate may be for one method alone.
  for (const { calls, results } of methodsOf(traffic.session, from)) {
    const parcel = results.length === 0 && traffic.session.parcel(calls[0]!);
    if (parcel) await traffic.pass(times(130, () => traffic.route(parcel)));
  }
}

async function manyInFlight(traffic: Traffic, from: Side): Promise<void> {
  const open = await traffic.openRequests(
    from,
    traffic.session.hasStreamPerRequest || traffic.session.isGrpc ? MOST_CALLS : IN_FLIGHT,
  );
  const answers = shuffled(traffic.random, open).map((request, index) =>
    traffic.answer(request, '', index % 5 === 0 ? 'error' : 'result'),
  );
  // A client may need a call for each answer too.
  while (answers.length > 0)
    await traffic.pass(answers.splice(0, traffic.callsEachTime(otherSide(from)) ? 100 : Infinity));
}

async function repeats(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  if (traffic.carries('notification', from)) {
    const same = traffic.notification(from);
    if (traffic.keepsOrder(from))
      await traffic.pass(times(5, () => ({ ...same, message: structuredClone(same.message) })));
    for (let count = 0; count < 3; count++) await traffic.pass([same]);
    // These differ in one place alone, and `Aa` and `BB` have the same hash in many a table.
    const padding = filler(1500);
    const long = traffic.notification(from, `${padding}<?>${padding}<?>`);
    for (const [middle, end] of [
      ['Aa', 'Aa'],
      ['Aa', 'BB'],
      ['BB', 'BB'],
      ['BB', 'Aa'],
      ['Aa', 'Aa'],
    ] as const) {
      const filled = (message: Message): Message =>
        JSON.parse(JSON.stringify(message).replace('<?>', middle).replace('<?>', end)) as Message;
      await traffic.pass([{ ...long, message: filled(long.message), expected: filled(long.expected) }]);
    }
  }
  for (const { calls, results } of methodsOf(session, from)) {
    const parcels = times(3, () => session.parcel(calls[0]!)).flatMap((parcel) =>
      parcel ? [traffic.route(parcel)] : [],
    );
    const arrivals = traffic.keepsOrder(from) ? await traffic.pass(parcels.splice(0, 2)) : [];
    const answer = async (request: ArrivedRequest): Promise<unknown> =>
      results[0] && session.answer(request, results[0]);
    for (const request of arrivals) await answer(request);
    for (const parcel of parcels)
      await answer(await session.deliver(parcel, from === 'server' ? traffic.held : undefined));
  }
  if (!traffic.canAsk(from)) return;
  // An id is free again once its request has been answered, in either way.
  const request = traffic.request(from, '', 7);
  for (const [index, each] of [request, request, request, traffic.request(from, 'other', 7)].entries()) {
    const [open] = await traffic.pass([each]);
    await traffic.pass([traffic.answer(open!, '', index === 1 ? 'error' : 'result')]);
  }
}

/** Ids that a table would take for one, if it kept them as text, in few bits, or in part. */
const LIKE_IDS: RequestId[] = [
  ...[0, 1, 2 ** 8 + 1, 2 ** 16 + 1, 2 ** 32 + 1, -1, 2 ** 53 - 2, 2 ** 53 - 1],
  ...[
    '',
    '0',
    '1',
    '01',
    '1.0',
    ' 1',
    'a',
    'A',
    'Aa',
    'BB',
    '\u00e9',
    'e\u0301',
    'null',
    'undefined',
    '__proto__',
  ],
  ...['a', 'b'].flatMap((letter) => [filler(300) + letter, letter + filler(300)]),
];

/** Both sides have requests with the same ids in flight. */
async function likeIds(traffic: Traffic): Promise<void> {
  const ids = LIKE_IDS.filter((id) => carriesId(traffic.session, id));
  const open: ArrivedRequest[][] = [];
  for (const from of SIDES)
    if (traffic.canAsk(from)) open.push(await traffic.pass(ids.map((id) => traffic.request(from, '', id))));
  // Each id can be named as the request that a notification is about, `0` and `""` too.
  for (const { parcel, message, via } of traffic.session.isLossless ? open.flat() : []) {
    const from = otherSide(parcel.from);
    const options = { relatedRequestId: message.id as RequestId };
    if (traffic.carries('notification', from))
      await traffic.pass([{ ...traffic.notification(from), via, options }]);
  }
  for (const requests of open) await traffic.answerAll(shuffled(traffic.random, requests));
}

/** Both sides talk at once, for more messages than sixteen bits can count. */
async function longLife(traffic: Traffic): Promise<void> {
  const { session } = traffic;
  const talkers = SIDES.filter(
    (from) => !traffic.callsEachTime(from) && traffic.carries('notification', from),
  );
  const askers = SIDES.filter((from) => traffic.canAsk(from));
  await traffic.endure(LIFETIME, 1000, 'messages', async () => {
    const batches = talkers.map((from) => times(1000, () => traffic.notification(from)));
    for (const parcel of batches.flat()) void traffic.post(parcel);
    for (const batch of batches) await traffic.receive(batch);
    for (const from of askers)
      await traffic.complete(times(session.hasStreamPerRequest ? 2 : 20, () => traffic.request(from)));
  });
}

/** What belongs to no request: a notification out of the blue or after an answer, and the error for a message whose id was unreadable. */
async function unprompted(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  needsOneStream(session);
  await traffic.complete([{ ...traffic.call(from), options: undefined }]);
  if (traffic.canAsk(otherSide(from)) && traffic.carries('notification', from)) {
    const [over] = await traffic.openRequests(otherSide(from), 1);
    const options = { relatedRequestId: over!.message.id as RequestId };
    await traffic.pass([traffic.answer(over!), { ...traffic.notification(from), options }]);
    if (session.isLossless) {
      if (traffic.canAsk(from)) await traffic.complete([{ ...traffic.request(from), options }]);
      await traffic.pass([{ ...traffic.notification(from), options: { relatedRequestId: 'never asked' } }]);
    }
  }
  const message = { jsonrpc: '2.0', error: { code: -32700, message: 'Parse error' } };
  const parcel = session.passesIdsOn && session.parcel({ name: 'an error without an id', from, message });
  if (parcel) await session.deliver(parcel, traffic.held);
  else session.untested.add('an error without an id: the mapping does not carry it');
}

/** A table that numbers the names it has seen must not fill up, or take one for another when they come again. */
async function vocabulary(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  const count = traffic.callsEachTime(from) ? 270 : 1100;
  for (const indexes of [times(count, (index) => index), [0, 1, 255, 256, count - 1]]) {
    const parcels = indexes.flatMap((index) => {
      const params = { label: traffic.newLabel(), name: `name${index}`, [`key${index}`]: `value${index}` };
      const call = { method: `notifications/example/${index}`, params };
      return session.parcel(callSample(call.method, from, session.revision, call)) ?? [];
    });
    if (parcels.length === 0) throw new NotApplicable('the mapping carries no methods but those of MCP');
    while (parcels.length > 0)
      await traffic.pass(parcels.splice(0, 100).map((parcel) => traffic.route(parcel)));
  }
}

export function flowChecks(subject: Subject): Check[] {
  return [
    sessionCheck(subject, 'notifications and their result keep their order', resultComesLast),
    ...bothWays(subject, 'messages of every kind and size keep their order', order),
    ...bothWays(subject, 'a burst arrives whole', burst),
    ...bothWays(subject, 'many requests can be in flight', manyInFlight),
    ...bothWays(subject, 'what is sent again arrives again', repeats),
    ...bothWays(subject, 'many different methods and names are kept apart', vocabulary),
    trafficCheck(subject, 'ids that are nearly alike are kept apart', likeIds),
    ...bothWays(subject, 'a message that belongs to no request arrives', unprompted),
    trafficCheck(subject, 'a connection lasts for many messages', longLife),
  ];
}
