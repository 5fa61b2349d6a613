import { NotApplicable, type Attempt, type Check } from '../../runtime/harness/check.js';
import { expectSame, preview, Violation } from '../../runtime/harness/expect.js';
import { ODD_IDS } from '../../runtime/harness/oddities.js';
import { plainestRevision } from '../../runtime/harness/samples.js';
import { memberAt, type Message, type RequestId } from '../../runtime/message.js';
import type { ClientOptions } from '../../runtime/transport/types.js';
import { craftedVectors, type Vector } from '../emit/vectors.js';
import type { LoadedMapping } from '../load.js';
import { Probe, type Peer } from './probe.js';
import { checkTranslation } from './translation.js';

/** Requests that change nothing, and so are safe to send to any server. */
const HARMLESS = ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list', 'ping'];

function harmless(probe: Probe, id?: RequestId): Message {
  const parcel = HARMLESS.map((method) => probe.request(method, method, {}, id)).find(Boolean);
  if (!parcel) throw new NotApplicable('the mapping carries no list request');
  return parcel.message;
}

async function answers(probe: Probe, attempt: Attempt): Promise<void> {
  for (const parcel of HARMLESS.flatMap(
    (method) => (probe.catalogue.methods.has(method) && probe.request(method, method, {})) || [],
  )) {
    await attempt(async () =>
      expectSame(
        `the id of the answer to ${parcel.name}`,
        parcel.message.id,
        (await probe.ask(parcel.name, parcel.message)).id,
      ),
    );
  }
}

async function ids(probe: Probe, attempt: Attempt): Promise<void> {
  for (const id of ODD_IDS) {
    const name = `a request with the id ${JSON.stringify(id)}`;
    await attempt(async () =>
      expectSame(name, { id }, { id: (await probe.ask(name, harmless(probe, id))).id }),
    );
  }
}

async function unknownMethod(probe: Probe): Promise<void> {
  const parcel = probe.request('an unknown method', 'omcp-mapgen/unknown', {});
  if (!parcel) throw new NotApplicable('the mapping does not carry unknown methods');
  const answer = await probe.ask(parcel.name, parcel.message);
  if (!answer.error) throw new Violation(parcel.name, `expected an error, but got ${preview(answer)}`);
}

function forgeries(
  { plan, binding }: Peer,
  expect: 'decode' | 'malformed',
): (Omit<Vector, 'parts'> & { bytes: Buffer })[] {
  const vectors = craftedVectors(plan, binding.wire.codec).filter((vector) => vector.expect === expect);
  if (vectors.length === 0) throw new NotApplicable('the mapping has no such frames');
  return vectors.map((vector) => ({ ...vector, bytes: Buffer.from(vector.frame!, 'base64') }));
}

async function readsAnyForm(peer: Peer, probe: Probe, attempt: Attempt): Promise<void> {
  for (const vector of forgeries(peer, 'decode').filter(({ decoded }) =>
    HARMLESS.includes(decoded!.method as string),
  )) {
    await attempt(async () => {
      const usual = await probe.ask(vector.name, { ...vector.decoded, id: 2 });
      const answer = await probe.askForged(vector.name, vector);
      expectSame(
        `the error code for ${vector.name}`,
        memberAt(usual.error, 'code'),
        memberAt(answer.error, 'code'),
      );
    });
  }
}

async function refusesMalformed(peer: Peer, probe: Probe, attempt: Attempt): Promise<void> {
  for (const vector of forgeries(peer, 'malformed')) {
    await attempt(async () => {
      const answer = await probe.askForged(vector.name, vector);
      const code = memberAt(answer.error, 'code');
      // A status has no code of its own. Otherwise, any other code is the server's, which should not have seen the frame.
      const isRefusal = probe.isStateless ? code !== undefined : code === -32700 || code === -32600;
      if (!isRefusal)
        throw new Violation(vector.name, `expected the error -32700 or -32600, but got ${preview(answer)}`);
      await probe.ask(`a request after ${vector.name}`, harmless(probe));
    });
  }
}

/** Checks of someone else's server or proxy. Each is named after the section of MAPPING.md that states its rule. */
export async function peerChecks(
  loaded: LoadedMapping,
  address: string,
  options: ClientOptions,
): Promise<Check[]> {
  const peer: Peer = { plan: loaded.plan, binding: await loaded.transport(), address, options };
  const plainest = plainestRevision(peer.plan.revisions);
  const eras = [...new Set([plainest, peer.plan.revisions.at(-1)!])];
  const connected = async (revision: string, run: (probe: Probe) => Promise<void>): Promise<void> => {
    const probe = new Probe(peer, revision);
    try {
      await probe.open();
      await run(probe);
    } finally {
      await probe.dispose();
    }
  };
  // A wrong address or credential is one error, and not a failure of every check.
  const trial = peer.binding.clientTransport(address, options);
  await trial.start().finally(() => trial.close());

  const spoken: string[] = [];
  const check = (
    name: string,
    run: (probe: Probe, attempt: Attempt) => Promise<void>,
    revision?: string,
  ): Check => ({
    name,
    async run(attempt) {
      if (!revision && spoken.length === 0)
        throw new Violation(name, 'the peer opened in no revision of the mapping');
      await connected(revision ?? spoken[0]!, (probe) => run(probe, attempt));
    },
  });
  return [
    ...eras.map((revision) =>
      check(`Lifecycle: a ${revision} client can open`, async () => void spoken.push(revision), revision),
    ),
    check('Methods: each request gets one well-formed answer', answers),
    check('Ids: an answer has the id of its request', ids),
    check('Fallback: an unknown method travels, and is answered', unknownMethod),
    check('Fallback: a reader takes any message in the embedded form', (probe, attempt) =>
      readsAnyForm(peer, probe, attempt),
    ),
    check('Malformed frames: each is refused, and the connection goes on', (probe, attempt) =>
      refusesMalformed(peer, probe, attempt),
    ),
    ...eras.map((revision) =>
      check(
        `Messages: every message of ${revision} is translated as the tables say`,
        checkTranslation,
        revision,
      ),
    ),
  ];
}
