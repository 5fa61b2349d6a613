import type { RequestId } from '../../message.js';
import { within } from '../../transport/within.js';
import { NotApplicable, type Check } from '../check.js';
import { Violation } from '../expect.js';
import { sessionCheck, type OpenRequest, type Parcel, type Session } from '../session.js';
import type { Subject } from '../subject.js';

const MIB = 1024 * 1024;
const SMALL_LIMIT = MIB / 4;

/** Far more than the buffers of the system and of any library between the two ends. */
const STALL_BYTES = 96 * MIB;
const STALL_MS = 400;

export function needsTap(session: Session): void {
  if (!session.tap.isUsed) throw new NotApplicable('`connect` did not use the tap');
}

function progress(session: Session, step: number, text: string): Parcel {
  const params = { progressToken: 1, progress: step, message: text };
  const parcel = session.parcel({
    name: `notification ${step}`,
    from: 'server',
    message: { jsonrpc: '2.0', method: 'notifications/progress', params },
  });
  if (!parcel) throw new NotApplicable('the mapping does not carry progress');
  return parcel;
}

function during(request: OpenRequest): { relatedRequestId: RequestId } {
  return { relatedRequestId: request.message.id as RequestId };
}

async function interleaved(session: Session): Promise<void> {
  const { rpcs = [], notifications } = session.subject.mapping?.binding ?? {};
  const call = rpcs.find(({ methods }) => methods.includes('tools/call'));
  if (notifications && call?.notifications.length === 0)
    throw new NotApplicable('notifications have a stream of their own, which keeps no order with a call');
  const request = await session.deliver(session.toolCall('a call with progress'));
  // Sizes vary, so that a transport which lets small messages overtake large ones shows it.
  const parcels = Array.from({ length: 200 }, (_, step) =>
    progress(session, step + 1, 'é'.repeat(step % 25 === 0 ? 40_000 : 3)),
  );
  parcels.push(session.answerTo(request, session.toolResult('the result after its notifications'))!);
  for (const { message } of parcels)
    void session.post(request.via, message, message.method ? during(request) : undefined);
  for (const parcel of parcels) session.compare(parcel, (await session.next('client', parcel.name)).message);
  await session.expectQuiet();
}

async function echo(session: Session, name: string, text: string): Promise<void> {
  await session.answer(
    await session.deliver(session.toolCall(`${name}: request`, { text })),
    session.toolResult(`${name}: result`, text),
  );
}

async function partialWrites(session: Session): Promise<void> {
  needsTap(session);
  await echo(session, 'a message that arrives in pieces', 'ü漢🦉\u2028'.repeat(30));
}

/** The message must arrive whole or fail clearly, and with a stated limit it must fail, and fail alone. */
async function oversized(session: Session): Promise<void> {
  const { takesLimit } = session.subject;
  const name = 'an oversized result';
  const request = await session.deliver(session.toolCall('a call with an oversized result'));
  const small = session.answerTo(request, session.toolResult(name, 'x'))!;
  const text = 'x'.repeat(takesLimit ? SMALL_LIMIT : 33 * MIB);
  const message = { ...session.toolResult(name, text).message, id: small.message.id };
  void session.post(request.via, message);
  const isClosed = (): boolean => session.closes.has(session.client);
  await session.until(
    name,
    'the request was left without an answer, and the connection open',
    () => session.inbox.client.length > 0 || isClosed(),
  );
  const answer = session.inbox.client.shift()?.message;
  if (answer?.result && takesLimit)
    throw new Violation(name, 'it was delivered, though it is over the limit');
  if (answer?.result) session.compare({ ...small, expected: { ...message, id: small.expected.id } }, answer);
  if (!takesLimit) return;
  if (isClosed()) throw new Violation(name, 'it ended the connection');
  const large = session.toolCall('an oversized request', { text }).message;
  // A wire that has no place for arguments leaves no way to make a request large.
  if (JSON.stringify(large).length < SMALL_LIMIT) return session.exchange('after an oversized result');
  const refused = session.post(session.client, large);
  if (!(await within(session.timeoutMs, refused)) || !(await refused)) {
    const { message: error } = await session.next('client', 'the answer to an oversized request');
    if (!error.error) throw new Violation('an oversized request', 'it was not turned away');
  }
  await session.exchange('after an oversized message');
}

async function stalledReader(session: Session): Promise<void> {
  needsTap(session);
  const request = await session.deliver(session.toolCall('a call whose client stops reading'));
  const filler = progress(session, 1, 'x'.repeat(MIB / 4));
  if (JSON.stringify(filler.expected).length < MIB / 4)
    throw new NotApplicable('the mapping does not carry the text of progress');
  const release = session.tap.hold();
  let count = 0;
  try {
    for (let isHeldBack = false; !isHeldBack; count++) {
      if (count * (MIB / 4) > STALL_BYTES)
        throw new Violation(
          'a reader that stalls',
          `send took ${STALL_BYTES / MIB} MiB without making its caller wait`,
        );
      const sent = session.post(request.via, filler.message, during(request));
      isHeldBack = !(await within(STALL_MS, sent));
      const error = isHeldBack ? undefined : await sent;
      if (error)
        throw new Violation('a reader that stalls', `send failed, where it should wait: ${error.message}`);
    }
  } finally {
    release();
  }
  for (; count > 0; count--)
    session.compare(filler, (await session.next('client', 'a notification sent during the stall')).message);
  await session.answer(request, session.toolResult('the result after the stall'));
}

export function framingChecks(subject: Subject): Check[] {
  return [
    sessionCheck(subject, 'notifications and their result keep their order', interleaved),
    sessionCheck(subject, 'partial writes change nothing', partialWrites, { dribbles: true }),
    sessionCheck(subject, 'a large message arrives whole', (session) =>
      echo(session, 'a message of 3 MiB', 'aü漢'.repeat(MIB / 2)),
    ),
    sessionCheck(subject, 'an oversized message gets a clear outcome', oversized, {
      maxMessageBytes: subject.takesLimit ? SMALL_LIMIT : undefined,
    }),
    sessionCheck(subject, 'a reader that stalls holds the sender back', stalledReader),
  ];
}
