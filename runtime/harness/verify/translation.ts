import { printJson } from '../../codec/json/text.js';
import { NotApplicable, type Attempt } from '../check.js';
import { oddSamples } from '../corpus.js';
import { Violation } from '../expect.js';
import { carriedPart } from '../fates.js';
import { replaceAt } from '../mutate.js';
import { errorSamples, methodSamples, type Sample } from '../samples.js';
import type { Parcel } from '../session.js';
import {
  CANCELLED,
  memberAt,
  Meta,
  PROGRESS_TOKEN,
  withMember,
  type Message,
  type RequestId,
} from '../../mcp/message.js';
import { isModern, withModernMeta } from '../../mcp/era.js';
import type { Probe } from './probe.js';

// With the mirror behind the peer, each message is compared on both sides of it.

/** A proxy acts on these, and need not pass them on as they are. */
const ACTED_ON = ['initialize', 'notifications/initialized', CANCELLED];

async function expectHeard(probe: Probe, parcel: Parcel): Promise<void> {
  const heard = (await probe.mirror({}))?.at(-1);
  if (!heard) throw new Violation(parcel.name, 'it did not reach the server behind the peer');
  // A proxy for a stateless wire shares its server, and has to rename progress tokens.
  const token = probe.isStateless ? memberAt(parcel.expected, ...PROGRESS_TOKEN) : undefined;
  const seen = token === undefined ? heard : withMember(heard, PROGRESS_TOKEN, token);
  probe.compare(
    { ...parcel, name: `${parcel.name}, as the peer decoded it` },
    probe.isStateless ? { ...seen, id: parcel.expected.id } : seen,
  );
}

function expectSent(probe: Probe, parcel: Parcel, arrived: Message): void {
  const name = `${parcel.name}, as the peer encoded it`;
  probe.compare({ ...parcel, name }, arrived);
  const planned = carriedPart(probe.subject.mapping!, { ...parcel, revision: probe.revision });
  const route = probe.routes.get(printJson(arrived));
  if (route === 'embedded' && planned?.frame.route === 'typed' && !probe.isStateless) {
    throw new Violation(name, 'it came embedded, but it fits its typed case');
  }
}

async function fromClient(probe: Probe, call: Sample, answer: Sample | undefined): Promise<void> {
  // A proxy for a stateless wire may give a request for logs a server of its own, which is then not our mirror.
  if (probe.isStateless)
    call = { ...call, message: replaceAt(call.message, ['params', '_meta', Meta.logLevel], undefined) };
  const parcel = probe.parcel(
    call,
    typeof call.message.id === 'number' && call.message.id === 1 ? undefined : (call.message.id as RequestId),
  );
  if (!parcel) return;
  const reply = answer && probe.parcel(answer, parcel.message.id as RequestId);
  await probe.mirror({ answer: reply && printJson(reply.message) });
  if (!answer) await probe.post(probe.client, parcel.message);
  const arrived = answer && (await probe.ask(parcel.name, parcel.message));
  await expectHeard(probe, parcel);
  if (reply && arrived) expectSent(probe, reply, arrived);
}

async function fromServer(probe: Probe, call: Sample, answer: Sample | undefined): Promise<void> {
  const parcel = probe.parcel(call);
  if (!parcel) return;
  await probe.mirror({ send: printJson(parcel.message) });
  const { message } = await probe.next('client', parcel.name);
  expectSent(probe, parcel, message);
  const reply = answer && probe.parcel(answer, message.id as RequestId);
  if (!reply) return;
  await probe.post(probe.client, reply.message);
  await expectHeard(probe, { ...reply, expected: { ...reply.expected, id: parcel.message.id } });
}

export async function checkTranslation(probe: Probe, attempt: Attempt): Promise<void> {
  if (!(await probe.mirror({})))
    throw new NotApplicable('the mapping does not carry a call of the mirror, or its result');
  const pairs: [Sample, Sample | undefined][] = methodSamples(probe.catalogue)
    .filter(
      ({ method, calls }) =>
        !ACTED_ON.includes(method.name) &&
        !(probe.isStateless && (calls[0]!.from === 'server' || !method.result)),
    )
    .flatMap(({ calls, results }) =>
      Array.from(
        { length: Math.max(calls.length, results.length) },
        (_, index): [Sample, Sample | undefined] => [
          calls[index % calls.length]!,
          results[index % results.length],
        ],
      ),
    );
  const call = pairs.find(([{ method }]) => method === 'tools/call')![0];
  for (const error of errorSamples(probe.catalogue)) pairs.push([call, error]);
  const odd = oddSamples(probe.revision);
  for (let index = 0; index < odd.length; index += 2) {
    const { message } = odd[index]!;
    pairs.push([
      {
        ...odd[index]!,
        message: isModern(probe.revision)
          ? withModernMeta(message, { name: 'verify', version: '1' })
          : message,
      },
      odd[index + 1],
    ]);
  }
  for (const [sample, answer] of pairs)
    await attempt(() => (sample.from === 'client' ? fromClient : fromServer)(probe, sample, answer));
}
