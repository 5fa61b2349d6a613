import { printJson } from '../../codec/json/text.js';
import { NotApplicable, type Attempt } from '../check.js';
import { ELSEWHERE } from '../checks/messages.js';
import { oddSamples } from '../corpus.js';
import { Violation } from '../expect.js';
import { carriedPart } from '../fates.js';
import { replaceAt } from '../mutate.js';
import { errorSamples, methodSamples, pairsOf, type Sample } from '../samples.js';
import type { Parcel } from '../session.js';
import {
  memberAt,
  Meta,
  PROGRESS_TOKEN,
  withMember,
  type Message,
  type RequestId,
} from '../../mcp/message.js';
import { isModern, withModernMeta } from '../../mcp/era.js';
import type { PeerSession } from './peer-session.js';

// With the mirror behind the peer, each message is compared on both sides of it.

async function expectHeard(session: PeerSession, parcel: Parcel): Promise<void> {
  const heard = (await session.mirror({}))?.at(-1);
  if (!heard) throw new Violation(parcel.name, 'it did not reach the server behind the peer');
  // A proxy for a stateless wire shares its server, and has to rename progress tokens.
  const token = session.isStateless ? memberAt(parcel.expected, ...PROGRESS_TOKEN) : undefined;
  const seen = token === undefined ? heard : withMember(heard, PROGRESS_TOKEN, token);
  session.compare(
    { ...parcel, name: `${parcel.name}, as the peer decoded it` },
    session.isStateless ? { ...seen, id: parcel.expected.id } : seen,
  );
}

function expectSent(session: PeerSession, parcel: Parcel, arrived: Message): void {
  const name = `${parcel.name}, as the peer encoded it`;
  session.compare({ ...parcel, name }, arrived);
  const planned = carriedPart(session.subject.mapping!, { ...parcel, revision: session.revision });
  const route = session.routes.get(printJson(arrived));
  if (route === 'embedded' && planned?.frame.route === 'typed' && !session.isStateless) {
    throw new Violation(name, 'it came embedded, but it fits its typed case');
  }
}

async function fromClient(session: PeerSession, call: Sample, answer: Sample | undefined): Promise<void> {
  // A proxy for a stateless wire may give a request for logs a server of its own, which is then not our mirror.
  if (session.isStateless)
    call = { ...call, message: replaceAt(call.message, ['params', '_meta', Meta.logLevel], undefined) };
  const parcel = session.parcel(
    call,
    typeof call.message.id === 'number' && call.message.id === 1 ? undefined : (call.message.id as RequestId),
  );
  if (!parcel) return;
  const reply = answer && session.parcel(answer, parcel.message.id as RequestId);
  await session.mirror({ answer: reply && printJson(reply.message) });
  if (!answer) await session.post(session.client, parcel.message);
  const arrived = answer && (await session.ask(parcel.name, parcel.message));
  await expectHeard(session, parcel);
  if (reply && arrived) expectSent(session, reply, arrived);
}

async function fromServer(session: PeerSession, call: Sample, answer: Sample | undefined): Promise<void> {
  const parcel = session.parcel(call);
  if (!parcel) return;
  await session.mirror({ send: printJson(parcel.message) });
  const { message } = await session.next('client', parcel.name);
  expectSent(session, parcel, message);
  const reply = answer && session.parcel(answer, message.id as RequestId);
  if (!reply) return;
  await session.post(session.client, reply.message);
  await expectHeard(session, { ...reply, expected: { ...reply.expected, id: parcel.message.id } });
}

export async function checkTranslation(session: PeerSession, attempt: Attempt): Promise<void> {
  if (!(await session.mirror({})))
    throw new NotApplicable('the mapping does not carry a call of the mirror, or its result');
  // A proxy acts on the opening and on cancellations, and need not pass them on as they are.
  const pairs = methodSamples(session.catalogue)
    .filter(
      ({ method, calls }) =>
        !ELSEWHERE.includes(method.name) &&
        !(session.isStateless && (calls[0]!.from === 'server' || !method.result)),
    )
    .flatMap(pairsOf);
  const call = pairs.find(([{ method }]) => method === 'tools/call')![0];
  for (const error of errorSamples(session.catalogue)) pairs.push([call, error]);
  const odd = oddSamples(session.revision);
  for (let index = 0; index < odd.length; index += 2) {
    const { message } = odd[index]!;
    const sent = isModern(session.revision)
      ? withModernMeta(message, { name: 'verify', version: '1' })
      : message;
    pairs.push([{ ...odd[index]!, message: sent }, odd[index + 1]]);
  }
  for (const [sample, answer] of pairs)
    await attempt(() => (sample.from === 'client' ? fromClient : fromServer)(session, sample, answer));
}
