import type { JsonObject } from '../../json-value.js';
import { MAX_DEPTH } from '../../limits.js';
import { isLegacy, isModern } from '../../mcp/era.js';
import { CANCELLED, ErrorCode, LOG, otherSide, PROGRESS, type Side } from '../../mcp/message.js';
import type { Check } from '../check.js';
import {
  answerSample,
  callSample,
  PLAIN_METHOD,
  requestHolding,
  resultHolding,
  SIDES,
  toolResultSample,
} from '../plain-samples.js';
import { withSeed } from '../expect.js';
import { Random } from '../random.js';
import { methodSamples, pairsOf, plainestRevision, SMALLEST, type Sample } from '../samples.js';
import { DISRUPTS, sessionCheck } from '../session-check.js';
import { revisionsOf, Session } from '../session.js';
import { awkwardStyles, lookalikeStyles, mainStyles } from '../styles.js';
import type { Subject } from '../subject.js';
import { bulkSweeps, EDGE_TEXTS, sweeps } from '../sweeps.js';
import { runTestCases, type TestCase } from '../test-cases.js';
import {
  boundaries,
  cycle,
  EDGE_INTEGERS,
  EDGE_REALS,
  filler,
  randomJson,
  shuffled,
  times,
  untidyText,
} from '../values.js';
import { ELSEWHERE } from './messages.js';

// Whatever a message holds, it arrives as it was sent.

/** The levels that a message and a wire's own envelope may need around a free-form value. */
const LEVELS_AROUND = 6;

/** Codes that mean something to JSON-RPC, MCP, HTTP or gRPC. */
const KNOWN_CODES = [
  -32700,
  ...times(4, (step) => -32600 - step),
  ...times(45, (step) => -32000 - step),
  404,
  500,
];

const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

function maySend({ catalogue }: Session, method: string, from: Side): boolean {
  return catalogue.methods.get(method)?.from.includes(from) ?? false;
}

/** A value in each kind of message that one side sends. */
function* testCasesHolding(
  session: Session,
  from: Side,
  name: string,
  value: JsonObject,
): Iterable<TestCase> {
  const { revision } = session;
  const peer = otherSide(from);
  if (maySend(session, PLAIN_METHOD[from], from)) {
    const answer = resultHolding('a result', peer, revision, 'done');
    yield { call: requestHolding(`${name}, in a request`, from, revision, value), answer };
  }
  if (maySend(session, PLAIN_METHOD[peer], peer)) {
    const call = requestHolding('a request', peer, revision, {});
    yield { call, answer: resultHolding(`${name}, in a result`, from, revision, 'done', value) };
    const error = { code: -32603, message: 'failed', data: value };
    yield { call, answer: answerSample(`${name}, in an error`, call, { error }) };
  }
  const notification =
    from === 'server'
      ? { method: LOG, params: { level: 'debug', data: value } }
      : { method: PROGRESS, params: { progressToken: 1, progress: 1, _meta: { value } } };
  if (maySend(session, notification.method, from))
    yield { call: callSample(`${name}, in a notification`, from, revision, notification) };
}

function* freeForm(session: Session, random: Random, from: Side): Iterable<TestCase> {
  const levels = (session.subject.maxDepth ?? MAX_DEPTH) - LEVELS_AROUND;
  for (const { name, value } of sweeps(random, levels)) yield* testCasesHolding(session, from, name, value);
  for (const { name, value } of bulkSweeps(random)) {
    const testCases = [...testCasesHolding(session, from, name, value)];
    // The usual place for a client's data is a request, and for a server's a result.
    const usual = testCases.find(({ answer, call }) => (from === 'client' ? call : answer)?.from === from);
    if (usual) yield usual;
  }
  if (from === 'server') yield* contents(session, random);
}

/** Every awkward text, and binary data of many lengths, where a server usually puts them. */
function* contents({ revision }: Session, random: Random): Iterable<TestCase> {
  const texts = [...EDGE_TEXTS, filler(70_000, '\n')];
  const noise = Buffer.from(new Uint8Array(2 ** 20 + 1).map(() => random.below(256)));
  const blobs = [...boundaries(2 ** 16 + 1), noise.length].map((length) =>
    noise.toString('base64', 0, length),
  );
  const call = requestHolding('a request', 'client', revision, {});
  for (const content of [
    texts.map((text) => ({ type: 'text', text })),
    blobs.map((data) => ({ type: 'image', mimeType: 'image/png', data })),
    [
      { type: 'hologram', frames: 3 },
      { type: 'text', text: 'after a block that MCP does not have' },
    ],
  ])
    yield { call, answer: toolResultSample('a result with many blocks', revision, { content }) };
  const uri = 'file:///a';
  const read = callSample('a request', 'client', revision, {
    id: 1,
    method: 'resources/read',
    params: { uri },
  });
  const items = [...texts.map((text) => ({ uri, text })), ...blobs.map((blob) => ({ uri, blob }))];
  const modern = isModern(revision) && { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
  yield {
    call: read,
    answer: answerSample('a resource with many parts', read, { result: { contents: items, ...modern } }),
  };
}

function* everyMember(session: Session, random: Random): Iterable<TestCase> {
  const isFirstEra = session.revision === plainestRevision(revisionsOf(session.subject));
  // The eras share most of their types, and a wire with a call for each request is slow.
  if (isFirstEra && session.isStateless)
    session.untested.add('some sorts of value: each message costs a call');
  const styles =
    isFirstEra && !session.isStateless
      ? [...awkwardStyles(random), ...lookalikeStyles(random)]
      : mainStyles(random);
  for (const [what, style] of styles) {
    const named = (sample: Sample): Sample => ({ ...sample, name: `${sample.name}, with ${what}` });
    for (const [call, result] of methodSamples(session.catalogue, [style]).flatMap(pairsOf))
      if (!ELSEWHERE.includes(call.method!) && session.travels(call.method!, call.from))
        yield { call: named(call), answer: result && named(result) };
  }
}

/** An opening happens once on a connection, so each takes a new one. */
async function openings(first: Session, random: Random): Promise<void> {
  const { subject, revision } = first;
  await first.exchange('after the opening');
  await first.expectQuiet();
  await first.dispose();
  for (const style of [SMALLEST, ...mainStyles(random).values()]) {
    const session = new Session(subject, revision);
    try {
      await session.connect(subject);
      await session.open(style);
    } catch (error) {
      throw withSeed(error, session.seed);
    } finally {
      await session.dispose();
    }
  }
}

/** Methods that MCP does not have, some of them nearly spelt as one that it has. */
function unknownMethods({ catalogue }: Session, random: Random): string[] {
  const near = ['ping', 'tools/call', 'initialize', CANCELLED].flatMap((name) => [
    ...[name.toUpperCase(), `${name}/`, `${name}2`, `/${name}`, `x/${name}`, ` ${name} `],
    name.replace('/', '.'),
  ]);
  const own = ['$/ping', '_x', 'a.b_c-d/eF', 'heartbeat', 'notifications/example', filler(300)];
  return [
    ...near,
    ...own,
    ...shuffled(random, EDGE_TEXTS).slice(0, 40),
    '__proto__',
    'constructor',
    'é/漢🦉',
  ].filter((name) => !catalogue.methods.has(name) && !catalogue.dormantMethods.has(name));
}

/** What a transport is likeliest to look at: ids, tokens, methods and errors. `from` makes the requests. */
function* envelopes(session: Session, random: Random, from: Side): Iterable<TestCase> {
  const { revision } = session;
  const texts = ['', ...EDGE_TEXTS, filler(300), untidyText(random)];
  const ids = [...texts, ...EDGE_INTEGERS];
  const [id, token] = [cycle(random, ids), cycle(random, ids)];
  const method = cycle(random, unknownMethods(session, random));
  // In the 2026 era, this one tells an HTTP client to send its request again.
  const knownCodes = KNOWN_CODES.filter((each) => isLegacy(revision) || each !== ErrorCode.headerMismatch);
  const code = cycle(random, [
    ...knownCodes,
    ...EDGE_INTEGERS.filter((each, index) => Math.abs(each) < 20 || index % 3 === 0),
  ]);
  const text = cycle(random, [...texts, filler(1100), filler(70_000, 'é')]);
  const level = cycle(random, LOG_LEVELS);
  const number = cycle(random, [...EDGE_REALS, 0, 1, 100]);
  const data = cycle(random, [undefined, null, false, 0, '', [], {}, 'text', 1.5, [1], true]);
  const asks = maySend(session, PLAIN_METHOD[from], from) && session.travels(PLAIN_METHOD[from], from);
  if (!asks) session.untested.add(`requests from the ${from}: the mapping carries none`);
  if (asks && session.isStateless) session.untested.add('two of every three ids: each costs a call');
  const turns = session.isStateless ? ids.length / 3 : ids.length;
  for (let turn = 0; turn < (asks ? turns : 0); turn++) {
    const plain = requestHolding('a request with a drawn id and token', from, revision, {}).message;
    const params = { ...(plain.params as JsonObject), _meta: { progressToken: token() } };
    const call = callSample('a request with a drawn id, method and token', from, revision, {
      id: 1,
      method: turn % 8 === 0 ? method() : PLAIN_METHOD[from],
      params,
    });
    const extra = data();
    const error = (): JsonObject => ({
      code: code(),
      message: text(),
      ...(extra !== undefined && { data: extra }),
    });
    const answer = answerSample(
      'its drawn answer',
      call,
      turn % 2 === 1 ? { error: error() } : { result: {} },
    );
    yield { call, answer, id: id() };
  }
  for (const known of asks ? knownCodes : []) {
    const call = requestHolding('a request', from, revision, {});
    const error = { code: known, message: 'Failed', data: { uri: 'file:///a', retry: [1] } };
    yield { call, answer: answerSample('an error with a code that has a meaning', call, { error }) };
  }
  for (let turn = 0; turn < 80; turn++) {
    const notify = (name: string, params?: JsonObject): TestCase => ({
      call: callSample('a drawn notification', from, revision, { method: name, ...(params && { params }) }),
    });
    yield notify(method(), random.pick([undefined, {}, { value: randomJson(random, { longest: 12 }) }]));
    const progress = number();
    if (maySend(session, PROGRESS, from) && session.travels(PROGRESS, from))
      yield notify(PROGRESS, {
        progressToken: token(),
        progress,
        total: turn % 4 === 0 ? progress : number(),
        message: text(),
      });
    if (maySend(session, LOG, from) && session.travels(LOG, from))
      yield notify(LOG, { level: level(), data: data() ?? null });
  }
}

export function contentChecks(subject: Subject): Check[] {
  const seeded = (): Random => new Random(subject.seed ?? 1);
  const check = (
    name: string,
    testCases: (session: Session, random: Random) => Iterable<TestCase>,
    revision?: string,
  ): Check =>
    sessionCheck(subject, name, (session) => runTestCases(session, testCases(session, seeded())), {
      revision,
    });
  const revisions = revisionsOf(subject);
  const eras = new Set([plainestRevision(revisions), ...revisions.filter(isModern)]);
  return [
    ...SIDES.map((from) =>
      check(`free-form JSON arrives as it was sent, from the ${from}`, (session, random) =>
        freeForm(session, random, from),
      ),
    ),
    ...[...eras].map((revision) =>
      check(`${revision}: every member takes any value of its type`, everyMember, revision),
    ),
    sessionCheck(
      subject,
      'an opening takes any value of its type',
      (session) => openings(session, seeded()),
      DISRUPTS,
    ),
    ...SIDES.map((from) =>
      check(`ids, tokens, methods and errors are kept, when the ${from} asks`, (session, random) =>
        envelopes(session, random, from),
      ),
    ),
  ];
}
