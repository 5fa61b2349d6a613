import type { Plan } from '../../../generator/ir/plan.js';
import type { Codec, Context, Loss } from '../../codec/codec.js';
import { formatPath, type JsonPath } from '../../json-value.js';
import { TransportError } from '../../errors.js';
import { identityOf, type Message } from '../../mcp/message.js';
import { NotApplicable, type Attempt } from '../check.js';
import { catalogueFor } from '../corpus.js';
import { expectNoBigint, expectSame, valueAt, Violation } from '../expect.js';
import { carriedPart, contextOf, cutDown } from '../fates.js';
import { rootNode, send } from '../interpreter/index.js';
import { startsWith } from '../interpreter/json.js';
import type { Sent } from '../interpreter/verdict.js';
import { withoutRules } from '../probes/envelopes.js';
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
  samples: Sample[],
  attempt: Attempt,
): Promise<void> {
  const nodes = plan.encoding.kind === 'protobuf' ? plan.encoding.nodes : {};
  for (const sample of samples) {
    const ids = sample.message.id === undefined || plan.ids !== 'carried' ? [sample.message.id] : [1, 'one'];
    // The last two have to go embedded, if the wire has such a route.
    const extras = [{}, { other: '\ud800' }, { other: '\ud800'.padEnd(300) }];
    for (const message of ids.flatMap((id) =>
      extras.map((extra): Message => ({ ...sample.message, id, ...extra })),
    )) {
      const context = { ...contextOf({ ...sample, message }), method: sample.method };
      const sent = send(plan, message, context);
      if (sent.outcome !== 'carried' || sent.frame.status || sent.frame.parts) continue;
      const { frame } = sent;
      const { kind, id } = identityOf(message);
      const found = codec.identify(frame.bytes, frame.bytes, context);
      // Outside an envelope's typed cases, a call says what its frames are, and a notification needs no answer.
      const root = rootNode(plan, frame, context);
      const hasCase =
        frame.route === 'typed' &&
        nodes[root!]?.kind === 'cases' &&
        root === rootNode(plan, { bytes: frame.bytes }, context);
      const isOptional = plan.binding.kind === 'grpc-calls' ? !hasCase : kind === 'notification' && !hasCase;
      const expected = {
        kind: isOptional ? found.kind && kind : kind,
        id: (isOptional || plan.ids === 'implied') && found.id === undefined ? undefined : id,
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
      // Past 2^53, a number that prints as digits stands for an integer, which a field for a double does not hold.
      const isAsExact = Math.abs(Number(value)) < 2 ** 53 || String(value).includes('e');
      if (isAsExact) expectSame(`${name}: its route`, frame.route, own.route);
      for (const each of [frame, own]) {
        const read = outcomeOf(name, () => codec.fromFrame(each, context));
        expectSame(name, callWith(Number(value)), read);
        expectNoBigint(name, read);
      }
    });
  }
}

/** The places that the author's rules refuse or drop. */
function ruledPaths({ reasons }: Plan, sent: Sent): JsonPath[] {
  if (sent.outcome === 'refused') return sent.refusal.isDeclared ? sent.refusal.paths : [];
  const dropped = sent.losses.filter(
    ({ reason, becomes }) => becomes === undefined && !Object.values(reasons).includes(reason),
  );
  return dropped.map(({ steps }) => steps);
}

/**
 * A `drop` or `refuse` that acts on a message in its fields must act on the same message when it travels as JSON. This
 * does not rest on the plan's rule tables, so it finds a gap in them too.
 */
export async function expectNoLeak(
  codec: Codec,
  plan: Plan,
  samples: Sample[],
  attempt: Attempt,
): Promise<void> {
  for (const [sample, sent] of samples.flatMap((each) => [...cutDown(withoutRules(plan), each)])) {
    const { name, message } = sample;
    const ruled = ruledPaths(plan, sent).filter(
      (path) => path.length > 1 && valueAt(message, path) !== undefined,
    );
    if (ruled.length === 0) continue;
    await attempt(() => {
      const losses: Loss[] = [];
      const context: Context = { ...contextOf(sample), onLoss: (loss) => losses.push(loss) };
      // No typed case takes another version of JSON-RPC.
      const frame = outcomeOf(name, () => codec.toFrame({ ...message, jsonrpc: '3.0' }, context));
      if (!frame || frame instanceof TransportError) return;
      const leaked = ruled.find((path) => !losses.some(({ steps }) => startsWith(path, steps)));
      if (leaked)
        throw new Violation(
          name,
          'a rule keeps this off the wire, but it travels embedded',
          formatPath(leaked),
        );
    });
  }
}
