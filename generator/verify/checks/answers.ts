import { setTimeout } from 'node:timers/promises';
import { difference } from '../../../runtime/codec/json-value.js';
import { NotApplicable, type Check } from '../../../runtime/harness/check.js';
import { expectSame, preview, Violation } from '../../../runtime/harness/expect.js';
import { ODD_IDS } from '../../../runtime/harness/oddities.js';
import { CANCELLED, isId, LISTEN, MODERN_REVISION, type Request } from '../../../runtime/message.js';
import { QUIET_MS, type Examiner } from '../examiner.js';
import { MIRROR_TOOL, type MirrorOrders } from '../mirror.js';
import { describeAnswer, type Answer, type RawClient } from '../raw/client.js';
import { StreamClient } from '../raw/stream-client.js';
import { harmlessRequests } from '../requests.js';
import { objectionsToEnvelope } from '../stock-client.js';
import { endsNotificationCall } from './calls.js';

const IN_FLIGHT = 48;

async function echoesIds(examiner: Examiner): Promise<void> {
  const { ids } = examiner.target.plan;
  if (ids === 'implied') throw new NotApplicable('no id is on this wire');
  await examiner.use(async (client) => {
    const plain = harmlessRequests(client)[0]!;
    const odd = (ids === 'carried' ? ODD_IDS : []).map((id) => ({ ...plain, id }));
    for (const request of [...odd, plain]) {
      const frame = client.encode(request);
      if (!frame || client.reading(frame, request)?.id !== request.id) continue;
      const name = `a request with the id ${preview(request.id)}`;
      expectSame(name, { id: request.id }, { id: (await client.ask({ name, request })).message.id });
    }
  });
}

/** The answers that came for no request, once the server has had time to send them. */
async function strayAnswers(client: StreamClient): Promise<Answer[]> {
  await setTimeout(QUIET_MS);
  return client.unclaimed;
}

async function answersOnce(examiner: Examiner): Promise<void> {
  await examiner.use(async (client) => {
    for (const request of harmlessRequests(client)) {
      const name = `the answer to ${request.method}`;
      const [objection] = objectionsToEnvelope((await client.ask({ name, request })).message);
      if (objection) throw new Violation(name, objection.problem, objection.path);
    }
    if (!(client instanceof StreamClient)) return;
    const second = (await strayAnswers(client)).find(({ message }) => client.answeredIds.has(message.id));
    if (second)
      throw new Violation(`the request with the id ${preview(second.message.id)}`, 'a second answer came');
  });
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
    await examiner.expectServing(client, 'a request after a notification');
    const stray = (await strayAnswers(client)).find(
      ({ message: { id } }) => !isId(id) || !client.answeredIds.has(id),
    );
    if (stray) throw new Violation('a notification', `it was answered with ${preview(stray.message)}`);
  });
}

/** What tells the answers to different methods apart, and stays the same from one call to the next. */
function outline({ message }: Answer): unknown {
  return message.error === undefined ? Object.keys(message.result ?? {}).sort() : 'an error';
}

async function servesMany(examiner: Examiner): Promise<void> {
  await examiner.soundRequest();
  await examiner.use(async (client) => {
    const kinds = harmlessRequests(client);
    const alone: Answer[] = [];
    for (const request of kinds) alone.push(await client.ask({ name: request.method, request }));
    const questions = Array.from({ length: IN_FLIGHT }, (_, index) => {
      const request = client.again(kinds[index % kinds.length]!);
      return { name: `${request.method}, as request ${index + 1} of ${IN_FLIGHT} in flight`, request };
    });
    (await client.askAll(questions)).forEach((answer, index) => {
      const usual = alone[index % kinds.length]!;
      if (difference(outline(usual), outline(answer)))
        throw new Violation(
          questions[index]!.name,
          `alone it gets ${describeAnswer(usual)}, but now ${describeAnswer(answer)}`,
        );
    });
  });
}

async function overtake(client: RawClient, slow: Request): Promise<void> {
  const isWaiting = client.leaveOpen(slow);
  await setTimeout(QUIET_MS);
  await client.ask({
    name: `a request while ${slow.method} is in flight`,
    request: harmlessRequests(client)[0]!,
  });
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
    examiner.check('Lifecycle: a request gets one answer, with a result or an error', () =>
      answersOnce(examiner),
    ),
    examiner.check('Lifecycle: a notification gets no answer', () => ignoresNotifications(examiner)),
    examiner.check('Lifecycle: each of many requests in flight gets its own answer', () =>
      servesMany(examiner),
    ),
    examiner.check('Lifecycle: a request in flight does not hold up the next', () => doesNotBlock(examiner)),
  ];
}
