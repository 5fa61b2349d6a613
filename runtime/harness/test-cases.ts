import { isObject } from '../json-value.js';
import { isWellFormed, memberAt, type Message, type RequestId } from '../mcp/message.js';
import { copyOf } from './copy.js';
import { preview, Timeout, Violation } from './expect.js';
import type { Sample } from './samples.js';
import { Session, type ArrivedRequest } from './session.js';
import { shrink } from './shrink.js';

/** A notification, or a request and its answer. */
export interface TestCase {
  call: Sample;
  answer?: Sample | undefined;
  /** The request's id, where that is what is being tested. */
  id?: RequestId;
}

/** While shrinking, a message that has not come by now is taken for lost. */
const REPLAY_TIMEOUT_MS = 150;

/** Runs test cases one after the other on one connection. */
class Runner {
  readonly session: Session;
  /** Which message of the last test case was on its way. */
  stage: 'call' | 'answer' = 'call';
  /** How many messages the mapping does not carry. */
  uncarried = 0;
  private held: ArrivedRequest | undefined;

  constructor(session: Session) {
    this.session = session;
  }

  async run({ call, answer, id }: TestCase): Promise<void> {
    const { session } = this;
    this.stage = 'call';
    if (call.from === 'client') await this.finish();
    else this.held ??= await session.deliver(session.toolCall('a call to hold open'));
    const parcel = session.parcel(call, id);
    if (!parcel) return void this.uncarried++;
    const request = await session.deliver(parcel, this.held);
    this.stage = 'answer';
    if (answer && !(await session.answer(request, answer))) this.uncarried++;
  }

  async finish(): Promise<void> {
    const { held, session } = this;
    this.held = undefined;
    if (held) await session.answer(held, session.toolResult('the result of the call held open'));
  }
}

/** Whether a smaller message is still one of the same sort, which a sound transport must carry. */
function isFair(candidate: Message, original: Message, session: Session): boolean {
  const { jsonrpc, method, error } = candidate;
  const isKnown = session.catalogue.methods.has(original.method as string);
  return (
    isWellFormed(candidate) &&
    jsonrpc === original.jsonrpc &&
    'id' in candidate === 'id' in original &&
    (isKnown ? method === original.method : method !== '') &&
    (!isObject(error) || ['code', 'message'].every((name) => memberAt(error, name) !== undefined))
  );
}

/** Characters that look alike or cannot be seen are often the very cause. */
function inAscii(text: string): string {
  return text.replace(/[^ -~…]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Sends ever smaller forms of the message that failed, each on a connection where nothing has gone wrong yet. */
async function shrunk(failed: Runner, testCase: TestCase, violation: Violation): Promise<Violation> {
  const { stage, session } = failed;
  const sample = testCase[stage]!;
  const original = testCase.id === undefined ? sample.message : { ...sample.message, id: testCase.id };
  let runner: Runner | undefined;
  let last: Violation | undefined;
  const fails = async (message: Message): Promise<boolean> => {
    if (!isFair(message, original, session)) return false;
    const id = testCase.id === undefined ? undefined : (message.id as RequestId);
    try {
      if (!runner) {
        runner = new Runner(new Session(session.subject, session.revision));
        await runner.session.connect(session.subject);
        await runner.session.open();
        if (violation instanceof Timeout) runner.session.timeoutMs = REPLAY_TIMEOUT_MS;
      }
      await runner.run({ ...testCase, id, [stage]: { ...sample, message: copyOf(message, new Map()) } });
      return false;
    } catch (error) {
      const isSame = error instanceof Violation && runner?.stage === stage && !error.path === !violation.path;
      if (isSame) last = error;
      await runner?.session.dispose();
      runner = undefined;
      return isSame;
    }
  };
  await session.dispose();
  const isRepeatable = await fails(original);
  const smallest = isRepeatable
    ? await shrink(original, fails, { ms: Math.min(3000, session.timeoutMs) })
    : original;
  await runner?.session.dispose();
  const { subject, message, path } = last ?? violation;
  const how = isRepeatable ? 'shrunk to' : 'it fails only after the messages before it';
  const detail = `${message} (seed ${session.seed}; ${how}: ${preview(smallest, 400)})`;
  return new (violation instanceof Timeout ? Timeout : Violation)(subject, inAscii(detail), path);
}

/** Runs test cases until one fails, and reports that one with its seed and as small as it can be made. */
export async function runTestCases(session: Session, testCases: Iterable<TestCase>): Promise<void> {
  const runner = new Runner(session);
  for (const testCase of testCases) {
    try {
      // A transport that changes what it is given must not change the test case.
      await runner.run(copyOf(testCase, new Map()));
    } catch (error) {
      throw error instanceof Violation ? await shrunk(runner, testCase, error) : error;
    }
  }
  await runner.finish();
  if (runner.uncarried > 0)
    session.untested.add(`${runner.uncarried} messages that the mapping does not carry`);
}
