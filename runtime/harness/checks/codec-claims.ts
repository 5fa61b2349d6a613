import type { Plan } from '../../../generator/plan/plan.js';
import type { Codec, Context } from '../../codec/codec.js';
import { TransportError } from '../../errors.js';
import { identityOf, type Message } from '../../message.js';
import { NotApplicable, type Attempt } from '../check.js';
import { catalogueFor } from '../corpus.js';
import { expectNoBigint, expectSame, Violation } from '../expect.js';
import { carriedPart, contextOf, type Carried } from '../fates.js';
import { send } from '../interpreter/index.js';
import { outcomeOf } from '../round-trip.js';
import { methodSamples, type Sample } from '../samples.js';

// What a mapping claims of its codec, beyond the fate of each message.

function checkRoutes(
  codec: Codec,
  plan: Plan,
  fate: string | undefined,
  samples: Sample[],
  isComplete = false,
): void {
  const [first] = samples;
  if (!first || fate === undefined || fate === 'local') return;
  const routeOf = (sample: Sample): string | undefined => {
    const frame = outcomeOf(sample.name, () => codec.toFrame(sample.message, contextOf(sample)));
    return frame instanceof TransportError ? undefined : frame?.route;
  };
  const routes = new Set(samples.map((sample) => routeOf(carriedPart(plan, sample)?.sample ?? sample)));
  const isRefused = (sample: Sample): boolean =>
    send(plan, sample.message, contextOf(sample)).outcome === 'refused';
  if (fate !== 'typed' && fate !== 'embedded') {
    if (routes.has('typed') || routes.has('embedded'))
      throw new Violation(first.name, `the mapping says ${fate}, but it was carried`);
    return;
  }
  // A member that cannot be left out may have no field, or may itself be declared as refused.
  const isExcused = samples.every(isRefused) || (routes.has('embedded') && !isComplete);
  if (!routes.has(fate) && !routes.has('typed') && !isExcused)
    throw new Violation(first.name, `the mapping says ${fate}, but no sample went that way`);
}

/** Embedding everything would lose nothing, so the routes in the document's table of methods are checked too. */
export async function expectTypedRoutes(codec: Codec, plan: Plan, attempt: Attempt): Promise<void> {
  for (const { method, calls, results } of plan.revisions.flatMap((revision) =>
    methodSamples(catalogueFor(revision, plan)),
  )) {
    const declared = plan.methods.find(({ name }) => name === method.name);
    if ([declared?.unsupportedFrom, declared?.embeddedFrom].flat().includes(calls[0]!.from)) continue;
    await attempt(() => checkRoutes(codec, plan, declared?.fate, calls, declared?.complete));
    await attempt(() => checkRoutes(codec, plan, declared?.resultFate, results, declared?.complete));
  }
}

/** A transport answers a frame that it cannot take by the id and the kind that `identify` finds in it. */
export async function expectIdentified(
  codec: Codec,
  plan: Plan,
  smallest: Carried[],
  attempt: Attempt,
): Promise<void> {
  for (const { sample } of smallest) {
    const ids = sample.message.id === undefined || plan.ids !== 'carried' ? [sample.message.id] : [1, 'one'];
    // The second has to go embedded, if the wire has such a route.
    const extras = [{}, { other: '\ud800' }, { other: '\ud800'.padEnd(300) }];
    for (const message of ids.flatMap((id) =>
      extras.map((extra): Message => ({ ...sample.message, id, ...extra })),
    )) {
      const context = { ...contextOf({ ...sample, message }), method: sample.method };
      const sent = send(plan, message, context);
      if (sent.outcome !== 'carried' || sent.frame.status || sent.frame.parts) continue;
      const { kind, id } = identityOf(message);
      const found = codec.identify(sent.frame.bytes, sent.frame.bytes, context);
      // A call says what its frames are, and a notification is not answered, so these need only not be mistaken.
      const isOptional = plan.binding.kind === 'grpc-calls' || kind === 'notification';
      const expected = {
        kind: isOptional ? found.kind && kind : kind,
        id: isOptional && found.id === undefined ? undefined : id,
      };
      await attempt(() => expectSame(`${sample.name}, identified`, expected, found));
    }
  }
}

/** The mode in which a transport faces an SDK, which has no bigint. */
export async function expectPlainNumbers(codec: Codec, plan: Plan, attempt: Attempt): Promise<void> {
  const context: Context = { from: 'client', id: 1, plainNumbers: true };
  const callWith = (value: unknown): Message => ({
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'probe', arguments: { value } },
  });
  const carried = [7, -0.5, 2 ** 53, -(2 ** 62), 1e20, 1e21, 1e300, 2n ** 60n, -(2n ** 60n)].flatMap(
    (value) => {
      const sent = send(plan, callWith(value), context);
      return sent.outcome === 'carried' && sent.losses.length === 0 ? { value, frame: sent.frame } : [];
    },
  );
  if (carried.length === 0) throw new NotApplicable("the mapping does not carry a tool's arguments");
  for (const { value, frame } of carried) {
    const name = `the number ${value}`;
    await attempt(() => {
      const own = outcomeOf(name, () => codec.toFrame(callWith(Number(value)), context));
      if (!own || own instanceof TransportError)
        throw new Violation(name, `it was not encoded: ${own?.message}`);
      for (const each of [frame, own]) {
        const read = outcomeOf(name, () => codec.fromFrame(each, context));
        expectSame(name, callWith(Number(value)), read);
        expectNoBigint(name, read);
      }
    });
  }
}
