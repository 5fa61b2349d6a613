import type { JsonObject } from '../../json-value.js';
import { CANCELLED, LOG, otherSide, PROGRESS, type RequestId, type Side } from '../../mcp/message.js';
import { NotApplicable, type Check } from '../check.js';
import { answerSample, callSample, requestHolding } from '../plain-samples.js';
import { bothWays, trafficCheck } from '../session-check.js';
import type { ArrivedRequest, Parcel, Session } from '../session.js';
import type { Subject } from '../subject.js';
import { blanks } from '../sweeps.js';
import type { Outgoing, Traffic } from '../traffic.js';
import { untidyText } from '../values.js';

// A transport may keep track of ids, tokens and subscriptions. What it remembers must not decide what arrives.

export function carriesId(session: Session, id: RequestId): boolean {
  return session.request('an id', 'tools/call', { name: 'probe' }, id) !== undefined;
}

export function cancelling(traffic: Traffic, { from, message }: Parcel): Outgoing[] {
  const { random, session } = traffic;
  const full = { reason: untidyText(random), _meta: { value: blanks() } };
  const reason = session.isLossless
    ? random.pick([{}, { reason: '' }, full])
    : { reason: 'no longer needed' };
  const notice = { jsonrpc: '2.0', method: CANCELLED, params: { requestId: message.id, ...reason } };
  const parcel = session.passesIdsOn && session.parcel({ name: CANCELLED, from, message: notice });
  return parcel ? [traffic.route(parcel)] : [];
}

/** A cancellation is passed on as it is, and touches neither a request with a like id nor the other side's. */
async function cancellations(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  if (!session.passesIdsOn) throw new NotApplicable('the wire has its own way to name a request');
  const peer = otherSide(from);
  for (const [id, like] of [
    [7, '7'],
    ['8', 8],
    [0, ''],
    ['a', 'A'],
    [2 ** 40, 2 ** 40 + 1],
  ] as [RequestId, RequestId][]) {
    if (!carriesId(session, id) || !carriesId(session, like)) continue;
    const doomed = traffic.request(from, '', id);
    const notices = cancelling(traffic, doomed);
    if (notices.length === 0) throw new NotApplicable('the mapping does not carry cancellation');
    const others = traffic.canAsk(peer) ? await traffic.pass([traffic.request(peer, '', id)]) : [];
    const [cancelled, bystander] = await traffic.pass([doomed, traffic.request(from, '', like)]);
    await traffic.pass(notices);
    await traffic.answerAll([bystander!]);
    await traffic.answerAll(others);
    // A cancellation and an answer may cross on their way.
    await traffic.pass(cancelling(traffic, bystander!.parcel));
    // The other side may take up the id only now.
    if (traffic.canAsk(peer)) await traffic.complete([traffic.request(peer, '', id)]);
    if (!session.isLossless) continue;
    // What the other side sends before it learns of the cancellation is for the SDK to ignore.
    const options = { relatedRequestId: cancelled!.message.id as RequestId };
    if (traffic.carries('notification', peer))
      await traffic.pass([{ ...traffic.notification(peer), options }]);
    await traffic.pass(notices);
    await traffic.answerAll([cancelled!]);
    await traffic.complete([traffic.request(from, '', id)]);
  }
  // A cancellation may name a request that this connection has not carried, such as one from before a reconnection.
  for (const id of [session.newId(), 'never sent'].filter((each) => carriesId(session, each))) {
    const unseen = traffic.request(from, '', id);
    await traffic.pass(cancelling(traffic, unseen));
    await traffic.complete([unseen]);
  }
}

const ROUND = 130;

/** A request that fails or is cancelled gives back its place, in a transport that limits how many are in flight. */
async function endings(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  if (!traffic.canAsk(from)) throw new NotApplicable(`the mapping carries no request of the ${from}'s`);
  const ways = [(open: ArrivedRequest): Outgoing[] => [traffic.answer(open, '', 'error')]];
  if (cancelling(traffic, traffic.request(from)).length > 0)
    ways.push(({ parcel }) => cancelling(traffic, parcel));
  else session.untested.add('cancelled requests: the wire has its own way to name a request, or none');
  const rounds = session.hasStreamPerRequest ? 1 : 8;
  for (const end of ways)
    for (let round = 0; round < rounds; round++)
      await traffic.pass((await traffic.openRequests(from, ROUND)).flatMap(end));
  await traffic.complete([traffic.request(from)]);
}

/** A token is free again once its request has ended, and a like token or the other side's is another one. */
async function tokens(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  const { revision } = session;
  const peer = otherSide(from);
  if (session.subject.mapping?.exchange?.progressTokens)
    throw new NotApplicable('the wire has its own way to name a token');
  const reports = (side: Side): boolean =>
    traffic.canAsk(otherSide(side)) &&
    (session.catalogue.methods.get(PROGRESS)?.from.includes(side) ?? false) &&
    session.travels(PROGRESS, side);
  if (!reports(peer)) throw new NotApplicable(`the mapping does not carry the ${peer}'s progress`);
  const ask = async (side: Side, progressToken: RequestId): Promise<ArrivedRequest> => {
    const { name, message } = requestHolding(
      `a request with the token ${JSON.stringify(progressToken)}`,
      side,
      revision,
      {},
    );
    const params = { ...(message.params as JsonObject), _meta: { progressToken } };
    const parcel = session.parcel(
      callSample(name, side, revision, { id: 1, method: message.method as string, params }),
    );
    if (!parcel) throw new NotApplicable(`the mapping does not carry ${name}`);
    return session.deliver(parcel, side === 'server' ? traffic.held : undefined);
  };
  const report = async (
    request: ArrivedRequest,
    progressToken: RequestId,
    steps: number[],
  ): Promise<void> => {
    for (const progress of steps) {
      const name = `progress ${progress} of ${request.parcel.name}`;
      const call = { method: PROGRESS, params: { progressToken, progress, total: 3 } };
      const parcel = session.parcel(callSample(name, otherSide(request.parcel.from), revision, call));
      if (parcel) await session.deliver(parcel, request);
    }
  };
  for (const [token, like] of [
    [5, '5'],
    ['6', 6],
    [0, ''],
  ] as [RequestId, RequestId][]) {
    const bystander = await ask(from, like);
    const opposite = reports(from) ? await ask(peer, token) : undefined;
    for (const ending of ['result', 'error', 'result'] as const) {
      const request = await ask(from, token);
      await report(request, token, [0, 1, 3]);
      await traffic.pass([traffic.answer(request, '', ending)]);
      // Progress and the answer may be sent by different tasks, and so in either order.
      if (session.passesIdsOn && session.isLossless) await report(request, token, [4]);
    }
    await report(bystander, like, [1, 2]);
    await traffic.answerAll([bystander]);
    if (!opposite) continue;
    await report(opposite, token, [1, 2]);
    await traffic.answerAll([opposite]);
  }
}

type MethodWithParams = [method: string, params: JsonObject];

const UPDATED = 'notifications/resources/updated';

/** Updates of a resource, of a part of it and of another one, and a log that is below any level. */
const NEWS: MethodWithParams[] = [
  ...['file:///a', 'file:///a/part', 'file:///b'].map((uri): MethodWithParams => [UPDATED, { uri }]),
  [LOG, { level: 'debug', data: 'detail' }],
  [LOG, { level: 'error', logger: 'other', data: 'trouble' }],
];

const WISHES: MethodWithParams[] = [
  ['resources/subscribe', { uri: 'file:///a' }],
  ['resources/subscribe', { uri: 'file:///b' }],
  ['resources/unsubscribe', { uri: 'file:///a' }],
  ['resources/unsubscribe', { uri: 'file:///never' }],
  ['resources/subscribe', { uri: 'file:///a' }],
  ['logging/setLevel', { level: 'emergency' }],
  ['logging/setLevel', { level: 'debug' }],
];

/** It is for the server to heed subscriptions and log levels. Whatever it does send arrives. */
async function wishes(traffic: Traffic): Promise<void> {
  const { session } = traffic;
  const { revision, catalogue } = session;
  const isCarried = (method: string, from: Side): boolean =>
    catalogue.methods.has(method) && session.travels(method, from);
  const carried = WISHES.filter(([method]) => isCarried(method, 'client'));
  if (carried.length === 0) throw new NotApplicable('the mapping carries no subscription and no log level');
  for (const [method, params] of carried) {
    const wish = callSample(`${method} ${JSON.stringify(params)}`, 'client', revision, {
      id: 1,
      method,
      params,
    });
    const request = session.parcel(wish);
    if (!request) continue;
    await session.answer(await session.deliver(request), answerSample('its result', wish, { result: {} }));
    for (const [method, params] of NEWS.filter(([each]) => isCarried(each, 'server'))) {
      const name = `${method} ${JSON.stringify(params)}, after ${wish.name}`;
      const parcel = session.parcel(callSample(name, 'server', revision, { method, params }));
      if (parcel) await session.deliver(parcel, traffic.held);
    }
  }
}

export function historyChecks(subject: Subject): Check[] {
  return [
    ...bothWays(subject, 'a cancellation touches no other request', cancellations),
    ...bothWays(subject, 'requests that fail or are cancelled leave nothing behind', endings),
    ...bothWays(subject, 'a progress token can be used again', tokens),
    trafficCheck(subject, 'subscriptions and log levels are left to the server', wishes),
  ];
}
