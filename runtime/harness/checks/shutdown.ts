import { cancelledId } from '../../message.js';
import { within } from '../../transport/within.js';
import type { Check } from '../check.js';
import { Violation } from '../expect.js';
import { sessionCheck, type Session } from '../session.js';
import type { AnyTransport, Subject } from '../subject.js';
import { needsTap } from './framing.js';

async function expectClosed(session: Session, end: AnyTransport, name: string): Promise<void> {
  await session.finishes(name, end.close());
  await session.until(name, 'onclose was not called', () => session.closes.has(end));
  await session.finishes(`${name}, a second time`, end.close());
}

/** The client must learn that its request will get no result: by an error for it, or by the end of the connection. */
function expectFailure(session: Session, name: string): Promise<unknown> {
  const hasFailed = (): boolean =>
    session.closes.has(session.client) || session.inbox.client.some(({ message }) => message.error);
  return session.until(name, 'the request in flight was neither failed nor closed', hasFailed);
}

async function clientCloses(session: Session): Promise<void> {
  const request = await session.deliver(session.toolCall('a call in flight'));
  const { via } = request;
  await expectClosed(session, session.client, "the client's close()");
  // At the end of stdin, a server may rightly stay until it has answered.
  void session.post(via, session.answerTo(request, session.toolResult('a late answer'))!.message);
  const hasNoticed = (): boolean =>
    session.closes.has(via) || session.inbox.server.some(({ message }) => cancelledId(message) !== undefined);
  await session.until("the client's close()", 'the server was not told', hasNoticed);
  const late = session.post(session.client, session.toolCall('a late call').message);
  if (!(await within(session.timeoutMs, late)) || !(await late))
    throw new Violation('send() after close()', 'it did not fail');
  if (session.closes.get(session.client) !== 1)
    throw new Violation("the client's close()", 'onclose was called more than once');
}

async function serverCloses(session: Session): Promise<void> {
  const { via } = await session.deliver(session.toolCall('a call in flight'));
  await expectClosed(session, via, "the server's close()");
  await expectFailure(session, "the server's close()");
}

async function lastAnswer(session: Session): Promise<void> {
  const request = await session.deliver(session.toolCall('a last call'));
  const parcel = session.answerTo(
    request,
    session.toolResult('the answer sent just before close()', 'x'.repeat(100_000)),
  )!;
  await session.finishes(parcel.name, session.post(request.via, parcel.message));
  await session.finishes("the server's close()", request.via.close());
  session.compare(parcel, (await session.next('client', parcel.name)).message);
}

async function peerDies(session: Session): Promise<void> {
  needsTap(session);
  await session.deliver(session.toolCall('a call in flight'));
  session.tap.sever();
  await expectFailure(session, 'a peer that dies');
}

export function shutdownChecks(subject: Subject): Check[] {
  return [
    sessionCheck(subject, 'shutdown by the client', clientCloses),
    sessionCheck(subject, 'shutdown by the server', serverCloses),
    sessionCheck(subject, 'what was sent before close arrives', lastAnswer),
    sessionCheck(subject, 'a peer that dies fails the requests in flight', peerDies),
  ];
}
