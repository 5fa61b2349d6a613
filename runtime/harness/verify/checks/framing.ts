import { setTimeout } from 'node:timers/promises';
import { STATUS_NAMES } from '../../../../generator/ir/statuses.js';
import { framePieces, type Framing } from '../../../bindings/socket/framing.js';
import { CloseCode, type WebSocketSettings } from '../../../bindings/websocket/protocol.js';
import { NotApplicable, type Attempt, type Check } from '../../check.js';
import { Violation } from '../../expect.js';
import { QUIET_MS, type Examiner, type Step } from '../examiner.js';
import { bytesOf, withSpare } from '../forge.js';
import { describeAnswer, hasResult, type Answer } from '../raw/client.js';
import { connectRaw, isChannelOnly } from '../raw/connect.js';
import type { StreamClient } from '../raw/stream-client.js';
import { greeting, harmlessRequests } from '../requests.js';

// How each binding connects, and cuts its stream into frames.

/** Long enough for each piece to arrive by itself. */
const PIECE_MS = 20;

async function guardsOpening(
  { target }: Examiner,
  { subprotocol }: WebSocketSettings,
  attempt: Attempt,
): Promise<void> {
  const { openingStatus } = await import('../raw/websocket-link.js');
  const expectStatus = (name: string, wanted: number, offered: string, origin?: string): Promise<void> =>
    attempt(async () => {
      const status = await openingStatus(target, offered, origin);
      if (status !== wanted)
        throw new Violation(name, `expected the HTTP status ${wanted}, but got ${status}`);
    });
  // This throws if the server does not select the subprotocol.
  await attempt(async () => (await connectRaw(target, target.plan.revisions[0]!, new Set())).close());
  await expectStatus('a client that offers only another subprotocol', 400, 'omcp-mapgen.other');
  await expectStatus('a client with an unknown Origin', 403, subprotocol, 'https://omcp-mapgen.invalid');
}

async function closesOnOtherType(examiner: Examiner): Promise<void> {
  await examiner.use(async (raw) => {
    const client = raw as StreamClient;
    // Text has to be UTF-8, or the WebSocket library would be the one to object.
    client.link.sendOtherType!(bytesOf('{}'));
    const ending = await client.ended();
    if (ending?.code !== CloseCode.wrongType)
      throw new Violation(
        'a message of the other type',
        `expected the close code 1003, but ${ending ? `got ${ending.how}` : 'the connection stayed open'}`,
      );
  });
}

async function checksConstants(examiner: Examiner, constants: Record<string, string>): Promise<void> {
  const { target, spoken, faults } = examiner;
  const opening = async (name: string, metadata: Record<string, string>): Promise<StreamClient> => {
    const plan = { ...target.plan, binding: { ...target.plan.binding, metadata } };
    const client = (await connectRaw({ ...target, plan }, spoken[0]!, faults)) as StreamClient;
    const request = client.tryRequest(...greeting(client.revision)) ?? harmlessRequests(client)[0]!;
    await client.ask({ name, request }).catch(() => {});
    return client;
  };
  await examiner.close();
  for (const key of Object.keys(constants)) {
    const name = `a stream with another value of ${key}`;
    const client = await opening(name, { ...constants, [key]: 'another' });
    const { ending } = client;
    client.drop();
    if (STATUS_NAMES[ending?.code ?? 0] !== 'INVALID_ARGUMENT')
      throw new Violation(
        name,
        `expected the status INVALID_ARGUMENT, but ${ending ? `got ${ending.how}` : 'the stream stayed open'}`,
      );
  }
  const name = 'a stream without the metadata';
  const client = await opening(name, {});
  client.drop();
  if (client.answeredIds.size === 0) throw new Violation(name, 'it was not served');
}

function expectResults(name: string, answers: Answer[]): void {
  const failed = answers.find((answer) => !hasResult(answer));
  if (failed) throw new Violation(name, `expected a result, but got ${describeAnswer(failed)}`);
}

async function splitsStream(examiner: Examiner, framing: Framing, step: Step): Promise<void> {
  if (isChannelOnly(examiner.target))
    throw new NotApplicable('the ssh command decides how the bytes are cut');
  const sound = await examiner.soundRequest();
  const framed = (frame: Uint8Array): Buffer => bytesOf(...framePieces(framing, frame));
  const send = (name: string, count: number, cut: (frames: Uint8Array[]) => Uint8Array[]): Promise<void> =>
    step(async (raw) => {
      const client = raw as StreamClient;
      const questions = Array.from({ length: count }, () => {
        const request = client.again(sound);
        return { name, request, frame: client.encode(withSpare(request, '🦉')) };
      });
      const write = async (frames: Uint8Array[]): Promise<void> => {
        for (const piece of cut(frames)) await setTimeout(PIECE_MS, client.link.write!(piece));
      };
      const earlier = client.unclaimed.length;
      expectResults(name, await client.askAll(questions, (frames) => void write(frames)));
      await setTimeout(QUIET_MS / 2);
      const stray = client.unclaimed
        .slice(earlier)
        .find(({ message }) => message.error !== undefined && message.id === undefined);
      if (stray) throw new Violation(name, `it was also answered with ${describeAnswer(stray)}`);
    });
  await send('three frames in one write', 3, (frames) => [bytesOf(...frames.map(framed))]);
  await send('a frame that arrives in pieces', 1, ([frame]) => {
    const bytes = framed(frame!);
    const withinCharacter = Math.max(2, bytes.indexOf('🦉') + 2);
    return [bytes.subarray(0, 2), bytes.subarray(2, withinCharacter), bytes.subarray(withinCharacter)];
  });
  if (framing === 'lines')
    await send('blank lines, and a line that ends with 0x0D', 1, ([frame]) => [
      bytesOf('\n\r\n', frame!, '\r\n'),
    ]);
}

export function framingChecks(examiner: Examiner): Check[] {
  const { binding } = examiner.target.plan;
  switch (binding.kind) {
    case 'websocket':
      return [
        // It runs even if the server did not open, as it may say why.
        {
          name: 'Connecting: the server selects the subprotocol, and checks Origin',
          run: (attempt) => guardsOpening(examiner, binding, attempt),
        },
        examiner.check('Framing: a message of the other type closes the connection with 1003', () =>
          closesOnOtherType(examiner),
        ),
      ];
    case 'socket':
      return [
        examiner.check('Framing: frames are found however the stream is cut', (step) =>
          splitsStream(examiner, binding.framing, step),
        ),
      ];
    case 'grpc':
      return binding.metadata
        ? [
            examiner.check('Connecting: the metadata may be left out, and may have no other value', () =>
              checksConstants(examiner, binding.metadata!),
            ),
          ]
        : [];
    default:
      return [];
  }
}

/** Judges all that the earlier checks heard. */
export function serverFramesCheck({ faults, spoken }: Examiner): Check {
  return {
    name: 'Framing: the server sends only well-formed frames',
    async run(attempt) {
      if (faults.size === 0 && spoken.length === 0)
        throw new NotApplicable('the server opened in no revision');
      for (const fault of faults)
        await attempt(() => Promise.reject(new Violation('what the server sent', fault)));
    },
  };
}
