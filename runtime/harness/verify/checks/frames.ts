import type { ReceivedFrame } from '../../../codec/codec.js';
import { NotApplicable, type Check } from '../../check.js';
import { Violation } from '../../expect.js';
import { MAX_DEPTH } from '../../../limits.js';
import type { Examiner, Step } from '../examiner.js';
import { textOf, withSpare, withSpareItem, withSpareText, withText, type Forge } from '../forge.js';
import { AMBIGUOUS, UNREADABLE, UNUSUAL } from '../forgeries.js';
import { describeAnswer, hasResult, type Question, type RawClient } from '../raw/client.js';
import type { StreamClient } from '../raw/stream-client.js';
import { expectRefusal, isRefusal, type Defect } from '../refusal.js';
import { MANY } from '../requests.js';

/** Past the 4 MiB at which gRPC stops by default, and within the 10 MB at which the SDK's stdio server does. */
const LARGE_BYTES = 5 * 2 ** 20;

/** Room for the request around its padding. */
const REQUEST_BYTES = 1024;

/** The message, `params` and `_meta` are the levels around a spare member. */
const SPARE_LEVEL = 3;

type Judge = (client: RawClient, question: Question) => Promise<void>;

/**
 * Sends each changed form of a sound request. A form that this mapping lacks, or that its tables read otherwise than
 * `isReadable` says, is passed over: an unknown field is malformed in one mapping and skipped in the next.
 */
async function sendEach(
  examiner: Examiner,
  step: Step,
  forgeries: Record<string, Forge>,
  isReadable: boolean | undefined,
  judge: Judge,
): Promise<void> {
  const sound = await examiner.soundRequest();
  let absent = 0;
  for (const [name, forge] of Object.entries(forgeries)) {
    await step(async (client) => {
      const request = client.again(sound);
      const frame = forge(client, request);
      if (
        !frame ||
        (isReadable !== undefined && isReadable !== (client.reading(frame, request) !== undefined))
      )
        absent++;
      else await judge(client, { name, request, frame });
    });
  }
  if (absent === Object.keys(forgeries).length)
    throw new NotApplicable('the mapping has no such frame for a harmless request');
}

const expectResult: Judge = async (client, question) => {
  const answer = await client.ask(question);
  if (!hasResult(answer))
    throw new Violation(
      question.name,
      `its usual form gets a result, but this gets ${describeAnswer(answer)}`,
    );
};

/** The handler may object to what the frame holds. */
const expectNoRefusal: Judge = async (client, question) => {
  const answer = await client.ask(question);
  if (isRefusal(client, question, answer, 'over a limit'))
    throw new Violation(
      question.name,
      `it is within the limit, but was refused with ${describeAnswer(answer)}`,
    );
};

function nested(levels: number): Record<string, Forge> {
  const arrays = levels - SPARE_LEVEL;
  const text = '['.repeat(arrays) + ']'.repeat(arrays);
  return {
    [`a message of ${levels} levels`]: (client, request) =>
      withSpareItem(client, request, `${'\x81'.repeat(arrays - 1)}\x80`) ??
      withSpareText(client, request, text) ??
      withText(client, request, textOf(withSpare(request, 'placeholder')).replace('"placeholder"', text)),
  };
}

function withLongMember(bytes: number): Forge {
  return (client, request) => {
    const frame = client.encode(withSpare(request, 'x'.repeat(bytes)));
    return frame && frame.bytes.length > bytes ? frame : undefined;
  };
}

/** Spaces make a large frame of a small message, so a stdio server with a lower limit behind a proxy is spared. */
function withSpaces(bytes: number): Forge {
  return (client, request) => withText(client, request, textOf(request).padEnd(bytes));
}

function padded(name: string, bytes: number, ways = [withLongMember, withSpaces]): Record<string, Forge> {
  const forge: Forge = (client, request) =>
    ways.reduce<ReceivedFrame | undefined>((frame, way) => frame ?? way(bytes)(client, request), undefined);
  return { [name]: forge };
}

async function takesBatch(examiner: Examiner, step: Step): Promise<void> {
  const sound = await examiner.soundRequest();
  await step(async (raw) => {
    const client = raw as StreamClient;
    const requests = Array.from({ length: MANY }, () => client.again(sound));
    const frame = client.encode(requests as never);
    if (!frame) throw new NotApplicable('the mapping has no place for a batch');
    const questions = requests.map((request, index) => ({ name: `item ${index + 1} of a batch`, request }));
    const before = client.batchesHeard;
    const failed = (await client.askAll(questions, () => client.link.send(frame.bytes))).find(
      (each) => !hasResult(each),
    );
    if (failed)
      throw new Violation('a batch', `an item that gets a result alone gets ${describeAnswer(failed)}`);
    if (client.batchesHeard > before)
      throw new Violation('a batch', 'its answers came in one frame, and not one by one');
  });
  for (const [name, batch] of Object.entries({ 'an empty batch': [], 'a batch of a number': [1] })) {
    await step(async (client) => {
      const frame = client.encode(batch as never);
      if (frame)
        await expectRefusal(examiner, client, { name, request: client.again(sound), frame }, 'malformed');
    });
  }
}

export function frameChecks(examiner: Examiner): Check[] {
  const { maxMessageBytes, plan } = examiner.target;
  const refusing =
    (defect: Defect): Judge =>
    (client, question) =>
      expectRefusal(examiner, client, question, defect);
  const check = (
    name: string,
    forgeries: Record<string, Forge>,
    isReadable: boolean | undefined,
    judge: Judge,
  ): Check => examiner.check(name, (step) => sendEach(examiner, step, forgeries, isReadable, judge));
  const largest = Math.max(0, maxMessageBytes - REQUEST_BYTES);
  const large = Math.min(LARGE_BYTES, largest);
  const malformed = plan.encoding.kind === 'json' ? 'The encoding' : 'Malformed frames';
  return [
    check('The encoding: a reader takes every spelling of a frame', UNUSUAL, true, expectResult),
    check(
      `${malformed}: a frame that cannot be read is refused, and fails alone`,
      UNREADABLE,
      false,
      refusing('malformed'),
    ),
    check(
      `${malformed}: a frame with two readings is refused, and fails alone`,
      AMBIGUOUS,
      false,
      refusing('malformed'),
    ),
    check(
      'Limits: a frame within the limits is taken',
      {
        ...nested(MAX_DEPTH),
        ...padded(`a frame of about ${large} bytes`, large),
        ...padded(`a frame of just under ${maxMessageBytes} bytes`, largest, [withSpaces, withLongMember]),
      },
      undefined,
      expectNoRefusal,
    ),
    check(
      'Limits: a message that is too deep is refused, and fails alone',
      nested(MAX_DEPTH + 1),
      undefined,
      refusing('over a limit'),
    ),
    check(
      'Limits: a frame that is too large is refused, and fails alone',
      padded(`a frame of just over ${maxMessageBytes} bytes`, maxMessageBytes + 1),
      undefined,
      refusing('over a limit'),
    ),
    ...(plan.binding.kind === 'grpc-calls'
      ? []
      : [
          examiner.check('Limits: the items of a batch are answered one by one', (step) =>
            takesBatch(examiner, step),
          ),
        ]),
  ];
}
