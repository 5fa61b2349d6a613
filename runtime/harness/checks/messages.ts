import { CANCELLED, cancellation, cancelledId, type RequestId } from '../../mcp/message.js';
import { NotApplicable, type Attempt, type Check } from '../check.js';
import { expectSame } from '../expect.js';
import { ODD_IDS, ODDITIES } from '../oddities.js';
import { answerSample, pingSample, pongSample } from '../plain-samples.js';
import { errorSamples, methodSamples, pairsOf, type MethodSamples } from '../samples.js';
import { DISRUPTS, sessionCheck } from '../session-check.js';
import { revisionsOf, type ArrivedRequest, type Session } from '../session.js';
import type { Subject } from '../subject.js';

/** These have their turn when a session opens, or in a check of their own. */
export const ELSEWHERE = ['initialize', 'notifications/initialized', CANCELLED];

async function exercise(session: Session, samples: MethodSamples, attempt: Attempt): Promise<void> {
  const { calls, results } = samples;
  const fromServer = calls[0]!.from === 'server';
  // A server speaks while a request is open, which is the only time that every transport lets it.
  const during = fromServer ? await session.deliver(session.toolCall('a call to hold open')) : undefined;
  for (const [call, result] of pairsOf(samples)) {
    const parcel = session.parcel(call);
    const request = parcel && (await session.deliver(parcel, during, attempt));
    if (request && result) await session.answer(request, result, attempt);
  }
  const failing = results.length > 0 && session.parcel(calls[0]!);
  if (failing) {
    const error = { code: -32602, message: 'Invalid params', data: { at: [0] } };
    const answer = answerSample(`${failing.method} error`, calls[0]!, { error });
    await session.answer(await session.deliver(failing, during, attempt), answer, attempt);
  }
  if (during) await session.answer(during, session.toolResult('the result of the call held open'));
}

async function everyMethod(session: Session, attempt: Attempt): Promise<void> {
  const uncarried: string[] = [];
  for (const samples of methodSamples(session.catalogue)) {
    const { name } = samples.method;
    const { from } = samples.calls[0]!;
    if (ELSEWHERE.includes(name)) continue;
    const before = session.arrivals;
    if (session.travels(name, from)) await exercise(session, samples, attempt);
    // The call that is held open for a server, and its result, do not count.
    if (session.arrivals <= before + (from === 'server' ? 2 : 0)) uncarried.push(`${name} from the ${from}`);
  }
  if (uncarried.length > 0)
    session.untested.add(`what the mapping does not carry here: ${uncarried.join(', ')}`);
  for (const error of session.travels('tools/call', 'client') ? errorSamples(session.catalogue) : []) {
    await session.answer(
      await session.deliver(session.toolCall(`the request for ${error.name}`)),
      error,
      attempt,
    );
  }
}

async function oddities(session: Session, attempt: Attempt): Promise<void> {
  for (const { name, method, params, answer } of ODDITIES.filter(({ needsBigint }) => !needsBigint)) {
    const parcel = session.request(`${name}: request`, method, params);
    const sample = {
      name: `${name}: answer`,
      from: 'server' as const,
      method,
      message: { jsonrpc: '2.0', id: 1, ...answer },
    };
    if (parcel)
      await attempt(async () =>
        session.answer(await session.deliver(parcel, undefined, attempt), sample, attempt),
      );
    else session.untested.add(`${name}: the mapping does not carry it`);
  }
}

async function ids(session: Session, attempt: Attempt): Promise<void> {
  const open: ArrivedRequest[] = [];
  for (const id of ODD_IDS) {
    const parcel = session.request(
      `a request with the id ${JSON.stringify(id)}`,
      'tools/call',
      { name: 'probe' },
      id,
    );
    if (parcel) open.push(await session.deliver(parcel, undefined, attempt));
  }
  // Each direction has ids of its own.
  const during = open.find(({ message }) => typeof message.id === 'number');
  const ping = pingSample("a server's request with an id that the client is using", 'server');
  const parcel =
    session.catalogue.methods.has('ping') && during && session.parcel(ping, during.message.id as RequestId);
  if (parcel) await session.answer(await session.deliver(parcel, during), pongSample(ping));
  for (const request of open.reverse()) {
    await session.answer(
      request,
      session.toolResult(`the answer to ${request.parcel.name}`, JSON.stringify(request.parcel.message.id)),
      attempt,
    );
  }
}

async function cancelling(session: Session): Promise<void> {
  const fate = session.subject.mapping?.methods.find(({ name }) => name === CANCELLED)?.fate;
  if (fate === 'drop' || fate === 'refuse')
    throw new NotApplicable('the mapping does not carry cancellation');
  const bystander = await session.deliver(session.toolCall('a call that is not cancelled'));
  const request = await session.deliver(session.toolCall('a call to cancel'));
  const notice = cancellation(request.parcel.message.id as RequestId, 'no longer needed');
  const carried =
    fate === 'local'
      ? notice
      : (session.parcel({ name: CANCELLED, from: 'client', message: notice })?.message ?? notice);
  void session.post(session.client, carried);
  const { message } = await session.next('server', CANCELLED);
  expectSame('the id that the cancellation names', request.message.id, cancelledId(message));
  await session.answer(bystander, session.toolResult('the result of the call that was not cancelled'));
  await session.exchange('after a cancellation');
}

export function messageChecks(subject: Subject): Check[] {
  return [
    ...revisionsOf(subject).map((revision) =>
      sessionCheck(subject, `${revision}: the opening, and every method, result and error`, everyMethod, {
        revision,
      }),
    ),
    sessionCheck(subject, 'unusual messages arrive as they were sent', oddities),
    sessionCheck(subject, 'ids keep their type and value, and answers may come in any order', ids),
    sessionCheck(subject, 'a cancellation names its request', cancelling, DISRUPTS),
  ];
}
