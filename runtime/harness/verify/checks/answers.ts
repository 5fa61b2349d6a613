import { setTimeout } from 'node:timers/promises';
import { difference } from '../../../json-value.js';
import { MODERN_REVISION } from '../../../mcp/era.js';
import { NotApplicable, type Attempt, type Check } from '../../check.js';
import { expectSame, preview, Violation } from '../../expect.js';
import { ODD_IDS } from '../../oddities.js';
import {
  CANCELLED,
  ErrorCode,
  errorResponse,
  isId,
  isResponse,
  LISTEN,
  type Request,
} from '../../../mcp/message.js';
import { QUIET_MS, type Examiner } from '../examiner.js';
import { MIRROR_TOOL, type MirrorOrders } from '../mirror.js';
import { describeAnswer, hasError, type Answer, type RawClient } from '../raw/client.js';
import { StreamClient } from '../raw/stream-client.js';
import { harmlessRequests, MANY } from '../requests.js';
import { objectionsToEnvelope } from '../stock-client.js';
import { endsNotificationCall } from './calls.js';

/** A server that keeps ids in a field of fixed size cuts these short. */
const LONG_IDS = ['3F2504E0-4f89-41d3-9a0c-0305e82c3301', `${'ü🦉'.repeat(100)} "\\ `];

async function echoesIds(examiner: Examiner): Promise<void> {
  const { ids } = examiner.target.plan;
  if (ids === 'implied') throw new NotApplicable('no id is on this wire');
  await examiner.use(async (client) => {
    const plain = harmlessRequests(client)[0]!;
    const odd = (ids === 'carried' ? [...ODD_IDS, ...LONG_IDS] : []).map((id) => ({ ...plain, id }));
    for (const request of [...odd, plain]) {
      const frame = client.encode(request);
      if (!frame || client.reading(frame, request)?.id !== request.id) continue;
      const name = `a request with the id ${preview(request.id)}`;
      const { id } = (await client.ask({ name, request })).message;
      // A call pairs the two, so its answer may leave the id out.
      if (id !== undefined || client instanceof StreamClient) expectSame(name, { id: request.id }, { id });
    }
  });
}

/** The answers that came for no request, once the server has had time to send them. */
async function strayAnswers(client: StreamClient): Promise<Answer[]> {
  await setTimeout(QUIET_MS);
  return client.unclaimed;
}

function expectEnvelope(method: string, { message }: Answer): void {
  const [objection] = objectionsToEnvelope(message);
  if (objection) throw new Violation(`the answer to ${method}`, objection.problem, objection.path);
}

async function answersOnce(examiner: Examiner, attempt: Attempt): Promise<void> {
  for (const [method, answer] of examiner.openingAnswers) await attempt(() => expectEnvelope(method, answer));
  await examiner.use(async (client) => {
    for (const request of harmlessRequests(client))
      expectEnvelope(request.method, await client.ask({ name: request.method, request }));
    if (!(client instanceof StreamClient)) return;
    const second = (await strayAnswers(client)).find(({ message }) => client.answeredIds.has(message.id));
    if (second)
      throw new Violation(`the request with the id ${preview(second.message.id)}`, 'a second answer came');
  });
}

/** Fails if the connection no longer serves, or has had an answer to no request, other than the `earlier` ones. */
async function expectSilence(
  examiner: Examiner,
  client: StreamClient,
  name: string,
  earlier: Answer[],
): Promise<void> {
  await examiner.expectServing(client, `a request after ${name}`);
  const stray = (await strayAnswers(client)).find((answer) => {
    const { id } = answer.message;
    return !earlier.includes(answer) && !(isId(id) && client.answeredIds.has(id));
  });
  if (stray) throw new Violation(name, `it was answered with ${preview(stray.message)}`);
}

async function ignoresNotifications(examiner: Examiner): Promise<void> {
  const sound = await examiner.soundRequest();
  await examiner.use(async (client) => {
    if (!(client instanceof StreamClient)) return endsNotificationCall(client);
    const unknown = 'notifications/omcp-mapgen/unknown';
    if (!client.carries(unknown) && !client.carries(CANCELLED))
      throw new NotApplicable('the mapping carries no harmless notification');
    await client.notify(unknown);
    await client.notify(CANCELLED, { requestId: client.again(sound).id });
    await expectSilence(examiner, client, 'a notification', []);
  });
}

async function ignoresAnswers(examiner: Examiner): Promise<void> {
  const sound = await examiner.soundRequest();
  await examiner.use(async (raw) => {
    const client = raw as StreamClient;
    const [first, second] = [client.again(sound).id, client.again(sound).id];
    const strays = [
      { id: first, message: { jsonrpc: '2.0', id: first, result: {} } },
      { id: second, message: errorResponse(second, ErrorCode.internal, 'nobody asked') },
    ].flatMap(({ id, message }) => {
      const frame = client.encode(message);
      // A server may take a frame that it cannot read for a request.
      return frame && isResponse(client.reading(frame, message) ?? {}) ? { id, frame } : [];
    });
    if (strays.length === 0) throw new NotApplicable('the mapping carries no answer from a client');
    const earlier = [...client.unclaimed];
    for (const { id, frame } of strays) await client.post(frame.bytes, id);
    await expectSilence(examiner, client, 'an answer to no request', earlier);
  });
}

/** What tells the answers to different methods apart, and stays the same from one call to the next. */
function outline(answer: Answer): unknown {
  return hasError(answer) ? 'an error' : Object.keys(answer.message.result ?? {}).sort();
}

function expectAsAlone(name: string, alone: Answer, now: Answer): void {
  if (difference(outline(alone), outline(now)))
    throw new Violation(name, `alone it gets ${describeAnswer(alone)}, but now ${describeAnswer(now)}`);
}

async function servesMany(examiner: Examiner): Promise<void> {
  await examiner.soundRequest();
  await examiner.use(async (client) => {
    const kinds = harmlessRequests(client);
    const alone: Answer[] = [];
    for (const request of kinds) alone.push(await client.ask({ name: request.method, request }));
    const questions = Array.from({ length: MANY }, (_, index) => {
      const request = client.again(kinds[index % kinds.length]!);
      return { name: `${request.method}, as request ${index + 1} of ${MANY} in flight`, request };
    });
    (await client.askAll(questions)).forEach((answer, index) =>
      expectAsAlone(questions[index]!.name, alone[index % kinds.length]!, answer),
    );
  });
}

async function overtake(client: RawClient, slow: Request): Promise<void> {
  const request = harmlessRequests(client)[0]!;
  const alone = await client.ask({ name: request.method, request });
  const isWaiting = client.leaveOpen(slow);
  await setTimeout(QUIET_MS);
  const name = `${request.method}, while ${slow.method} is in flight`;
  expectAsAlone(name, alone, await client.ask({ name, request: client.again(request) }));
  if (!isWaiting())
    throw new NotApplicable(`the server answers ${slow.method} at once, so no request stays in flight`);
  await client.notify(CANCELLED, { requestId: slow.id });
}

async function doesNotBlock(examiner: Examiner): Promise<void> {
  await examiner.soundRequest();
  if (await examiner.isMirror()) {
    const params = { name: MIRROR_TOOL, arguments: { hold: true } satisfies MirrorOrders };
    return examiner.use((client) => overtake(client, client.request('tools/call', params)));
  }
  if (!examiner.spoken.includes(MODERN_REVISION))
    throw new NotApplicable('only a 2026 server or the mirror has a harmless request that stays in flight');
  await examiner.inRevision(MODERN_REVISION, (client) =>
    overtake(client, client.request(LISTEN, { notifications: { toolsListChanged: true } })),
  );
}

export function answerChecks(examiner: Examiner): Check[] {
  return [
    examiner.check('Ids: an answer has the id of its request', () => echoesIds(examiner)),
    // It runs even if the server did not open, as it may say why.
    {
      name: 'Lifecycle: a request gets one answer, with a result or an error',
      run: (attempt) => answersOnce(examiner, attempt),
    },
    examiner.check('Lifecycle: a notification gets no answer', () => ignoresNotifications(examiner)),
    ...(examiner.target.plan.binding.kind === 'grpc-calls'
      ? []
      : [
          examiner.check('Lifecycle: an answer to no request gets no answer', () => ignoresAnswers(examiner)),
        ]),
    examiner.check('Lifecycle: each of many requests in flight gets its own answer', () =>
      servesMany(examiner),
    ),
    examiner.check('Lifecycle: a request in flight does not hold up the next', () => doesNotBlock(examiner)),
  ];
}
